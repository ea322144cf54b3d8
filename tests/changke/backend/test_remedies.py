"""What a back end gets only if it says so, and what it must refuse whatever Changke remembers."""

from decimal import Decimal

import pytest

from memory.business.cases import Case, open_case
from memory.business.settlement import TermsChanged
from nodes.notices import announce_restock
from tests.support.shop import ADDRESS
from tests.support.till import Till, terms

TAKES_BOTH = '[backend]\ntakes = ["change_items", "recipient"]'
TO_M = ("SHIRT-XL", 1, "SHIRT-M")


def till_of(shop):
    shop.agent.services.shop.refresh_customer("c1")
    return Till(shop.agent.services.settlement)


def test_a_back_end_that_takes_them_changes_items_and_the_recipient_and_pays_the_right_sum(back_end, open_live):
    order = back_end.sell("SHIRT-XL", status="paid", recipient="Ann")
    till = till_of(open_live(TAKES_BOTH))
    till.ask("change_items", order, TO_M)
    till.ask("change_address", order, address=ADDRESS, recipient="Bo")
    assert terms(till.ask("cancel_order", order)) == ("120.00", None)
    theirs = back_end.order(order)
    assert ([item["sku"] for item in theirs["items"]], theirs["recipient"]) == (["SHIRT-M"], "Bo")
    assert (Decimal(theirs["refunded"]), till.units(order)) == (135, {"SHIRT-M": 1})


def test_any_other_never_receives_them(back_end, open_live):
    order = back_end.sell("SHIRT-XL", status="paid")
    plain = till_of(open_live())
    for request, fields in ((["change_items", order, TO_M], {}), (["change_address", order], {"phone": "555 0199"})):
        with pytest.raises(TermsChanged):
            plain.ask(*request, **fields)
    agreed_earlier = till_of(open_live(TAKES_BOTH)).settlement.agree(
        plain.propose("change_items", order, TO_M), "y", None
    )
    assert (plain.outbox.send(agreed_earlier).status, back_end.keys_sent_to("actions")) == ("needs_approval", [])


def test_the_example_refuses_to_refund_a_unit_that_changke_has_forgotten(back_end, shop):
    order = back_end.sell("PAN-1", "TV-1")
    till = till_of(shop)
    till.ask("refund", order, "PAN-1")
    with till.database.connection() as conn:
        conn.execute("DELETE FROM claimed_units; DELETE FROM cases; DELETE FROM actions")
    assert till.ask("refund", order, "PAN-1").status == "failed"
    assert "already been refunded" in till.problems[0]


def test_stock_that_the_back_end_shows_settles_a_restock_alert(back_end, shop):
    order, services, now = back_end.sell("FAN-白色"), shop.agent.services, shop.clock()
    wish = {"kind": "request", "subject": "restock", "details": {"sku": "FAN-黑色"}}
    shop.read(open_case, Case(user_id="c2", session_id="s", created_at=now, updated_at=now, **wish))
    announced = []
    for stock in (0, 2, 5):
        back_end.change("product", "FAN-黑色", stock=stock)
        services.shop.refresh_order(order)
        announced.append(announce_restock(services))
    assert (announced, shop.customer("c2").cases[0].stage) == ([False, True, False], "settled")
