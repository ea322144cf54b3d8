import json
import zipfile
from datetime import datetime
from decimal import Decimal

import pytest
import xlsxwriter

from changke.importers import BadRecords, files, push_records
from memory.business.order_updates import Counts
from memory.errors import InvalidInput, NotFound, TooLarge
from tests.support.shop_records import CLOCK

HEAD = "Order No,Customer,Status,Date,Product,Qty,Unit Price,Total\n"
ROW = "A7,lin,Shipped,2026-05-20 14:30,Crème pot,2,1250.50,2501.00\n"
PLAIN = HEAD + ROW
PLACED = datetime.fromisoformat("2026-05-20T14:30+08:00")
RECORD = {"order_id": "A7", "status": "Paid", "items": [{"title": "Pot", "quantity": 1, "price": "9.5"}]}


def facts(order):
    [item] = order.items
    return order.user_id, order.status, order.placed_at, item.title, item.quantity, str(item.price), order.paid


EXPECTED = ("lin", "shipped", PLACED, "Crème pot", 2, "1250.50", 2501)
SAME_ORDER = {
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace("1250.50", "1.250,50"),
    "tabs": PLAIN.replace(",", "\t"),
    "old line ends": PLAIN.replace("\n", "\r"),
    "title and totals": f"May orders\n\n{PLAIN},,,\nTotal,,,,,2,,2501.00\n",
    "spaces and capitals": HEAD.upper() + ROW.replace(",", " , "),
    "units and thousands": PLAIN.replace("2,1250.50", '2件,"¥1,250.50"'),
    "full-width digits": PLAIN.replace("1250.50", "１２５０．５０"),
    "a full-width id": PLAIN.replace("A7", "Ａ７"),
    "pasted twice": PLAIN + PLAIN,
    "decomposed accent and NUL": PLAIN.replace("è", "e\u0300\x00"),
    "traditional headers": "訂單編號,買家,訂單狀態,下單時間,商品,數量,單價,實付\n" + ROW.replace("Shipped", "已發貨"),
}


@pytest.mark.parametrize("text", SAME_ORDER.values(), ids=SAME_ORDER)
def test_a_sheet_however_it_was_saved(write, load, orders, text):
    load(write("may.CSV", text))
    assert facts(orders()["A7"]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, load, orders, encoding):
    load(write("may.csv", PLAIN, encoding))
    assert facts(orders()["A7"]) == EXPECTED


def test_a_workbook_with_typed_cells_after_a_sheet_of_notes(workbook, load, orders):
    row = [20260520007, "lin", "shipped", PLACED.replace(tzinfo=None), "Crème pot", 2, 1250.5, 2501]
    load(workbook(Notes=[["Kept by the front desk"]], Orders=[[], HEAD.strip().split(","), row]))
    assert facts(orders()["20260520007"]) == EXPECTED


def test_an_id_with_thousands_marks_is_the_same_order(write, load, orders):
    load(write("a.csv", "order,status\n418871,paid"), write("b.csv", 'order,status\n"418,871",shipped'))
    assert {order_id: order.status for order_id, order in orders().items()} == {"418871": "shipped"}


def test_a_failed_formula_is_no_amount_and_no_buyer(tmp_path, load, orders):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["order", "status", "buyer", "total"], ["B1", "paid"], ["B2", "paid", "lin"]]):
            sheet.write_row(number, 0, row)
        sheet.write_formula("C2", "=NA()", None, "#N/A")
        sheet.write_formula("D3", "=1/0", None, "#DIV/0!")
    [problem] = load(tmp_path / "book.xlsx", skip_bad=True).skipped
    assert str(problem) == 'book.xlsx, row 3, column "total": "#DIV/0!" is not a number'
    assert [(order.order_id, order.user_id) for order in orders().values()] == [("B1", None)]


def test_an_unknown_currency_is_named_with_its_cell(write, load):
    with pytest.raises(BadRecords, match='row 2, column "currency": "pounds" is not a currency'):
        load(write("o.csv", "order,status,currency\nB1,paid,pounds"))


def test_a_chinese_street_in_a_city_that_is_spelt_in_letters(write, load, orders):
    load(write("o.csv", "order,status,shipping city,address\nB1,paid,Xiamen,海韵路5号"))
    assert orders()["B1"].address == "Xiamen 海韵路5号"


def test_a_long_id_in_a_number_cell_is_refused(workbook, load):
    with pytest.raises(BadRecords, match=r'book.xlsx, row 2, column "订单号": .*digits are lost'):
        load(workbook(Orders=[["订单号", "状态"], [41880000000000011, "已发货"]]))


@pytest.mark.parametrize(
    ("rows", "paid", "units"),
    [
        ("B1,paid,Cup,1,10,30\nB1,paid,Jug,1,20,30\n", 30, 2),
        ("B1,paid,Cup,1,10,10\nB2,paid,Lid,1,1,1\nB1,paid,Jug,1,20,20\n", 30, 2),
        ("B1,paid,Cup,1,10,10\nB1,paid,Jug,1,10,10\n", 20, 2),
        ("B1,paid,Cup,1,10,30\n,,Jug,1,20,\n", 30, 2),
        ("B1,paid,Cup,1,10,20\nB1,paid,Cup,1,10,20\n", 20, 2),
    ],
    ids=["repeated total", "line amounts, apart", "equal line amounts", "merged cells", "the same item twice"],
)
def test_an_order_over_several_rows(write, load, orders, rows, paid, units):
    load(write("o.csv", "order,status,item,qty,price,amount\n" + rows))
    assert (orders()["B1"].paid, sum(item.quantity for item in orders()["B1"].items)) == (paid, units)


@pytest.mark.parametrize(
    ("good", "bad", "column", "cause"),
    [
        ("A7", "3E+16", "Order No", "digits are lost"),
        ("A7", "", "Order No", "required"),
        ("Shipped", "Mislaid", "Status", "not a known status"),
        ("2026-05-20", "05/06/2026", "Date", "two ways"),
        ("1250.50", "n/a", "Unit Price", "not a number"),
        ("1250.50", "", "Unit Price", "no price"),
        ("1250.50", "-1", "Unit Price", "negative"),
        ("2501.00", "1E+30", "Total", "less than"),
        (",2,", ",1.5,", "Qty", "whole number"),
        (",2,", ",0,", "Qty", "1 or more"),
    ],
)
def test_a_bad_row_stops_the_file_or_is_skipped(write, load, orders, good, bad, column, cause):
    path = write("may.csv", HEAD + ROW.replace("A7", "A6") + ROW.replace(good, bad))
    with pytest.raises(BadRecords, match=f'may.csv, row 3, column "{column}": .*{cause}'):
        load(path)
    assert orders() == {}
    assert [problem.row for problem in load(path, skip_bad=True).skipped] == [3]
    assert list(orders()) == ["A6"]


def test_a_buyer_called_sum_is_not_a_row_of_totals(write, load, orders):
    load(write("o.csv", "buyer,order,status,tracking\nSum,B1,paid,\n"))
    assert orders()["B1"].user_id == "Sum"


def test_a_bad_item_costs_its_whole_order(write, load, orders):
    load(write("may.csv", PLAIN + ROW.replace("1250.50", "?")), skip_bad=True)
    assert orders() == {}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.csv", "", "empty"),
        ("b.csv", "Ref,Status\n1,paid\n", 'no column for order_id among "Ref", "Status"'),
        ("b.csv", HEAD + ROW.replace("Crème", '"Crème') + ROW, "row 2: a quotation mark"),
        ("b.csv", HEAD + ROW.replace("1250.50", "1,250.50"), "row 2: more cells than headers"),
        ("b.csv", "order,product,price\nZ1,Cup,3\n", 'column "status": a value is required'),
        ("b.csv", PLAIN + ROW.replace("lin", "wu"), "another buyer"),
        ("b.xlsx", PLAIN, "not a workbook"),
        ("b.jsonl", f"{json.dumps(RECORD)}\n\n{{oops\n", "row 3: this is not JSON"),
        ("b.jsonl", json.dumps(RECORD | {"order_id": 3e16}), "digits are lost"),
        ("b.jsonl", json.dumps(RECORD | {"items": [{"title": "Pot"}]}), '"items.0.quantity": a value is required'),
        ("b.jsonl", "[" * 100_000, "nested"),
        ("b.pages", PLAIN, "must end in"),
    ],
    ids=lambda value: value[:20],
)
def test_one_bad_file_stops_them_all(write, load, orders, name, text, cause):
    with pytest.raises(InvalidInput, match=f"{name}.*{cause}"):
        load(write("a.csv", PLAIN), write(name, text))
    assert orders() == {}


def test_missing_and_oversized_files_are_refused_unread(tmp_path, load, monkeypatch):
    with pytest.raises(NotFound):
        load(tmp_path / "none.csv")
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(files.MAX_BYTES + 1)
    with pytest.raises(TooLarge, match="500 MB"):
        load(tmp_path / "huge.csv")
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("xl/sharedStrings.xml", " " * 10_001)
    with pytest.raises(TooLarge, match="unpacks"):
        load(tmp_path / "packed.xlsx")


def test_a_dry_run_counts_and_stores_nothing(write, load, orders):
    [file] = load(write("may.csv", PLAIN.replace("Total", "Total (cents)")), dry_run=True).files
    assert (file.counts, file.columns["Qty"], file.columns["Total (cents)"]) == (Counts(added=1), "quantity", None)
    assert orders() == {}


def test_a_shops_own_columns_and_status_words(write, load, orders):
    own = write(
        "own.toml", '[orders]\norder_id = "Slip"\nrecipient = ["Customer"]\n[statuses]\nshipped = ["On the van"]'
    )
    load(write("o.csv", "Slip,Customer,Status\nS1,Lin Yu,on the van\n"), columns=own)
    assert (orders()["S1"].status, orders()["S1"].recipient, orders()["S1"].user_id) == ("shipped", "Lin Yu", None)


@pytest.mark.parametrize(
    "text", ["[order]", "[orders]\nslip = 'A'", "[orders]\norder_id = 3", "[statuses]\nlost = 'x'", "="]
)
def test_a_mistake_in_a_columns_file_is_named(write, load, text):
    with pytest.raises(InvalidInput, match=r"own\.toml"):
        load(write("may.csv", PLAIN), columns=write("own.toml", text))


def test_a_user_column_that_is_not_there_is_refused(write, load, orders):
    with pytest.raises(InvalidInput, match='no column "Member"'):
        load(write("may.csv", PLAIN), user_column="Member")
    assert orders() == {}


@pytest.mark.parametrize(
    ("old", "new", "option", "currency"),
    [
        ("", "", None, "CNY"),
        ("", "", "eur", "EUR"),
        ("2501", "$2501", None, "USD"),
        ("2501", "$2501", "CAD", "CAD"),
        ("Total", "Total (£)", None, "GBP"),
    ],
)
def test_currency(write, load, orders, old, new, option, currency):
    load(write("may.csv", PLAIN.replace(old, new)), currency=option)
    assert orders()["A7"].currency == currency


def test_json_needs_little_and_is_cleaned(write, load, orders):
    given = RECORD | {"user_id": 42, "placed_at": "2026-05-20T14:30", "recipient": "L\x00in\ud800", "tracking": None}
    load(write("o.jsonl", json.dumps(given)))
    order = orders()["A7"]
    assert (order.user_id, order.status, order.placed_at, order.recipient) == ("42", "paid", PLACED, "Lin")
    assert (order.currency, order.total_paid) == ("CNY", Decimal("9.50"))


def test_pushed_objects_are_taken_whole_or_not_at_all(database, orders):
    with pytest.raises(BadRecords, match="orders, row 2: a record must be a JSON object"):
        push_records(database, CLOCK, "orders", [RECORD, "A8"])
    assert orders() == {}
    assert push_records(database, CLOCK, "orders", [RECORD]).counts == Counts(added=1)
