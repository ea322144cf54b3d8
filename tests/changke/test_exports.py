import csv
import io
import zipfile
from datetime import date, datetime, timedelta

import pytest
from python_calamine import CalamineWorkbook

from changke.exports import export
from memory.business.actions import ActionItem
from memory.business.cases import Case, open_case, record_parcel_sent
from memory.business.order_updates import save_orders
from memory.business.records import Order
from tests.support.shop_records import CLOCK, NOW, record_action

ORDER = "7123456789012345678"
SCARF = ActionItem(line="SCARF", sku="SCARF", title="围巾", options={"颜色": "灰"}, quantity=1)


@pytest.fixture
def conn(database):
    with database.connection() as conn:
        save_orders(conn, [Order(order_id=ORDER, user_id="lin", status="delivered")], NOW)
        yield conn


def table(conn, subject, file_format, since=None):
    content = export(conn, CLOCK, subject, file_format, since).content
    if file_format == "csv":
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    headers, *rows = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    return [dict(zip(headers, row, strict=True)) for row in rows]


def case_at(moment, **fields):
    return Case(user_id="lin", session_id="s", order_id=ORDER, created_at=moment, updated_at=moment, **fields)


def test_only_agreed_actions_are_exported(conn):
    for status in ("proposed", "declined", "lapsed", "needs_approval", "done"):
        record_action(conn, ORDER, "refund", status=status)
    assert [row["status"] for row in table(conn, "actions", "csv")] == ["needs_approval", "done"]


def test_ids_keep_their_digits_and_amounts_stay_numbers(conn):
    swap = SCARF.model_copy(update={"new_sku": "SCARF-RED", "new_options": {"颜色": "红"}})
    record_action(conn, ORDER, "exchange", amount="-12.50", items=[swap])
    [text], [typed] = table(conn, "actions", "csv"), table(conn, "actions", "xlsx")
    assert (text["order_id"], text["amount"], text["created_at"]) == (f"'{ORDER}", "-12.50", "2026-09-10 12:00:00")
    assert (typed["order_id"], typed["amount"]) == (ORDER, -12.5)
    assert typed["created_at"] == datetime.fromisoformat("2026-09-10 12:00")
    assert typed["items"] == "围巾 灰 [SCARF] × 1 → 红 [SCARF-RED]"


@pytest.mark.parametrize("words", ["=1+1", "+86 看不清", "-太小", "@SUM(A1)", " =A1", "\t=A1", "＝A1"])
def test_a_customers_words_are_never_a_formula(conn, words):
    record_action(conn, ORDER, "refund", reason=words)
    assert table(conn, "actions", "csv")[0]["reason"] == f"'{words}"
    assert table(conn, "actions", "xlsx")[0]["reason"] == words
    with zipfile.ZipFile(io.BytesIO(export(conn, CLOCK, "actions", "xlsx").content)) as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_since_includes_an_old_refund_whose_return_has_moved(conn):
    last_week = NOW - timedelta(days=7)
    record_action(conn, ORDER, "refund", at=last_week)
    action = record_action(conn, ORDER, "refund", at=last_week)
    case = case_at(last_week, kind="return", stage="awaiting_parcel", action_id=action.id)
    open_case(conn, case)
    record_parcel_sent(conn, case.id, "YT8800", NOW.replace(hour=0, minute=5))
    [row] = table(conn, "actions", "csv", date(2026, 9, 10))
    assert (row["id"], row["return_stage"], row["return_tracking_number"]) == (action.id, "in_transit", "YT8800")
    assert table(conn, "actions", "xlsx", date(2026, 9, 11)) == []


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_cases_say_what_is_overdue(conn, file_format):
    open_case(conn, case_at(NOW, kind="request", details={"title": "远山茶业"}, due_at=NOW - timedelta(hours=1)))
    [row] = table(conn, "cases", file_format)
    assert (row["kind"], row["details"], row["overdue"]) == ("request", "title: 远山茶业", "yes")
