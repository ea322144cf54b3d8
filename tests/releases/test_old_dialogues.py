"""A conversation that release 0.1.0 stored in mid-task goes on. The file holds what it wrote in the session's row."""

import json
from pathlib import Path

import pytest
from psycopg.types.json import Jsonb

STORED = json.loads(Path(__file__).with_name("0.1.0-dialogues.json").read_text("utf-8"))
FIRST, SECOND = "CK70010001", "CK70011118"


def stored(customer, name):
    customer.say("hi")
    with customer.shop.database.connection() as conn:
        conn.execute("UPDATE sessions SET dialogue = %s", [Jsonb(STORED[name])])
    return customer


@pytest.mark.parametrize(
    ("name", "orders", "messages", "done"),
    [
        ("reason", [("delivered", "PAN-1")], ["太重了", "确认"], [("refund", FIRST)]),
        ("order", [("paid", "PAN-1"), ("paid", "FAN-白色")], ["2", "确认"], [("cancel_order", FIRST)]),
        ("item", [("delivered", "TENT-1", "BOOTS-8")], ["the tent", "yes"], [("refund", FIRST)]),
        ("variant", [("delivered", "SHIRT-M")], ["L", "确认"], [("exchange", FIRST)]),
        ("address", [("paid", "TENT-1")], ["9 Alder Road, Dover, DE 19901", "yes"], [("change_address", FIRST)]),
        (
            "queue",
            [("delivered", "PAN-1"), ("paid", "FAN-白色")],
            ["太重了", "确认", "确认"],
            [("cancel_order", SECOND), ("refund", FIRST)],
        ),
    ],
)
def test_a_task_goes_on_from_its_question(customer, name, orders, messages, done):
    for status, *skus in orders:
        customer.has(*skus, status=status)
    stored(customer, name).say(*messages)
    assert sorted(outcome[:2] for outcome in customer.outcomes) == done


def test_a_request_for_staff_keeps_its_kind(customer):
    customer.has("PAN-1")
    stored(customer, "detail").say("保定青禾商贸有限公司")
    assert [(case.subject, list(case.details.values())) for case in customer.cases] == [
        ("invoice", ["保定青禾商贸有限公司"])
    ]
