"""What a sheet's amounts and words come to, and when staff must decide instead."""

import json
from decimal import Decimal

import pytest

from changke.importers import BadRecords

LINES = "order,status,item,qty,price"


@pytest.fixture
def read(write, load, orders):
    """Imports each sheet in turn, and returns the order B1."""

    def read(*sheets, **options):
        for sheet in sheets:
            load(write("o.csv", sheet), **options)
        return orders()["B1"]

    return read


def sheet(headers, *rows):
    return "\n".join([f"{LINES},{headers}", *(f"B1,{row}" for row in rows)])


def nets(order):
    return [item.net_of(item.quantity) for item in order.items]


@pytest.mark.parametrize(
    ("headers", "rows", "total", "lines"),
    [
        ("Discount", ["paid,Fan,2,45,$15"], 75, [75]),
        ("Discount", ["paid,Fan,2,45,-$15"], 75, [75]),
        ("Discount", ["paid,Fan,2,45,20%"], 72, [72]),
        ("Discount (%)", ["paid,Fan,2,45,20"], 72, [72]),
        ("折扣", ["paid,Fan,2,45,85折"], "76.5", ["76.5"]),
        ("Discount,Postage", ["paid,Fan,1,45,5,7", "paid,Mat,1,30,,7"], 77, [40, 30]),
        ("Order discount", ["paid,Fan,1,45,15", "paid,Mat,1,30,15"], 60, [45, 30]),
        ("Discount,Total", ["paid,Fan,1,45,15,60", ",Mat,1,30,,"], 60, [45, 30]),
        ("Discount,Total", ["paid,Fan,1,45,5,65", "paid,Mat,1,30,5,65"], 65, [40, 25]),
        ("Discount,Total", ["paid,Fan,1,45,0,45", "paid,Mat,1,30,30,45"], 45, [45, 0]),
        ("Discount,Total", ["paid,Fan,1,45,SPRING,40"], 40, [45]),
        ("Line total", ["paid,Fan,1,45,45", "paid,Mat,2,30,30"], 75, [45, 30]),
        ("Subtotal,Shipping", ["paid,Fan,2,45,80,5"], 85, [90]),
        ("实付", ["paid,Fan,1,45,45", "paid,Mat,1,30,0"], 45, [45, 0]),
        ("实付", ["paid,Fan,1,45,50", "paid,Mat,1,30,50"], 50, [45, 30]),
        ("Order total", ["paid,Fan,1,45,40", "paid,Mat,1,45,40"], 40, [45, 45]),
        ("金额,运费", ["paid,Fan,1,45,45,8", "paid,Mat,1,30,30,8"], 83, [45, 30]),
        ("实付,运费,优惠", ["paid,Fan,1,45,45,8,8"], 45, [45]),
        ("Total,Tax", ["paid,Fan,1,45,49.50,4.50"], "49.5", [45]),
        ("Total,Currency", ["paid,Fan,1,$45,$45,CAD"], 45, [45]),
    ],
)
def test_amounts_that_have_one_reading_need_no_staff(read, headers, rows, total, lines):
    order = read(sheet(headers, *rows))
    assert (order.total_paid, nets(order), order.unsettled) == (Decimal(total), list(map(Decimal, lines)), None)


@pytest.mark.parametrize(
    ("headers", "rows", "total", "mark"),
    [
        ("实付", ["paid,Fan,1,45,36", "paid,Mat,1,45,36"], 72, "unclear_total"),
        ("Amount,Postage", ["paid,Fan,2,45,90,8"], 98, "unclear_total"),
        ("Amount,Postage", ["paid,Fan,1,45,40,8", "paid,Mat,1,30,25,8"], 65, "unclear_total"),
        ("Discount", ["paid,Fan,1,45,5", "paid,Mat,1,30,5"], 70, "unclear_total"),
        ("Discount", ["paid,Fan,1,45,SPRING"], 45, "unclear_total"),
        ("Discount", ["paid,Fan,1,45,0.2"], 45, "unclear_total"),
        ("Discount", ["paid,Fan,1,45,60"], 0, "unclear_total"),
        ("折扣", ["paid,Fan,1,45,8"], 45, "unclear_total"),
        ("店铺红包", ["paid,Fan,1,45,5"], 45, "unclear_total"),
        ("VAT", ["paid,Fan,1,45,9"], 45, "unclear_total"),
        ("Total", ["paid,Fan,1,45,13700001111"], 13700001111, "unclear_total"),
        ("实付", ["paid,Fan,1,45,0"], 0, "unclear_total"),
        ("Total", ["paid,Fan,1,£45,€52"], 52, "two_currencies"),
        ("Currency", ["paid,Fan,1,45,GBP", "paid,Mat,1,30,EUR"], 75, "two_currencies"),
        ("Payment status", ["delivered,Fan,1,45,pending"], 0, "not_paid"),
        ("Payment,Total", ["shipped,Fan,1,45,Unpaid,45"], 0, "not_paid"),
        ("Total,Balance due", ["paid,Fan,1,45,45,30"], 15, "part_paid"),
        ("Amount paid,Balance due", ["paid,Fan,1,45,15,30"], 15, "part_paid"),
        ("实付", ["已付定金,Fan,1,45,15"], 15, "part_paid"),
        ("支付方式,金额", ["待发货,Fan,1,45,货到付款,45"], 0, "cash_on_delivery"),
        ("Payment method", ["delivered,Fan,1,45,Cash on Delivery (COD)"], 45, "cash_on_delivery"),
        ("支付状态", ["已签收,Fan,1,45,部分退款"], 45, "part_refunded"),
        ("退款状态,退款金额", ["已签收,Fan,1,45,卖家已经同意退款，等待买家退货,45"], 45, "refund_under_way"),
        ("售后状态", ["已签收,Fan,1,45,待收货"], 45, "refund_under_way"),
        ("实付", ["已发货，退款中,Fan,1,45,45"], 45, "refund_under_way"),
        ("实付", ["退款中,Fan,1,45,45"], 45, "refund_under_way"),
    ],
)
def test_money_that_the_rows_do_not_settle_is_marked_and_named(write, load, orders, headers, rows, total, mark):
    report = load(write("o.csv", sheet(headers, *rows)))
    order = orders()["B1"]
    assert (order.total_paid, order.refunded, order.unsettled) == (total, 0, mark)
    assert any("staff approve" in warning and "B1 (row 2)" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("headers", "row"),
    [
        ("Payment status", "paid,Fan,1,45,Completed"),
        ("Payment status,Payment method", "paid,Fan,1,45,paid,COD"),
        ("Payment method", "paid,Fan,1,45,QR code"),
        ("售后状态,退款金额", "待发货,Fan,1,45,退款关闭,无退款申请"),
    ],
)
def test_words_that_leave_an_order_paid_and_clean(read, headers, row):
    order = read(sheet(headers, row))
    assert (order.status, order.total_paid, order.unsettled) == ("paid", 45, None)


def test_a_second_status_column_may_say_that_the_order_has_left(read):
    assert read(sheet("Fulfillment status", "paid,Fan,1,45,fulfilled")).status == "shipped"


@pytest.mark.parametrize(
    ("headers", "before", "after"),
    [
        ("Payment status", "shipped,Fan,1,45,pending", "shipped,Fan,1,45,paid"),
        ("Payment status", "unshipped,Fan,1,45,pending", "unshipped,Fan,1,45,paid"),
        ("Balance due", "paid,Fan,1,45,30", "paid,Fan,1,45,0"),
        ("售后状态", "已签收,Fan,1,45,退款中", "已签收,Fan,1,45,售后关闭"),
        ("Discount", "paid,Fan,1,45,SPRING", "paid,Fan,1,45,0"),
    ],
)
def test_a_later_export_settles_an_order(read, headers, before, after):
    order = read(sheet(headers, before), sheet(headers, after))
    assert (order.total_paid, order.unsettled) == (45, None)


@pytest.mark.parametrize(
    ("headers", "row", "total", "mark"),
    [
        ("Payment status", "shipped,Fan,1,45,pending", 0, "not_paid"),
        ("售后状态", "已发货,Fan,1,45,退款中", 45, "refund_under_way"),
        ("Amount,Postage", "shipped,Fan,1,45,45,8", 53, "unclear_total"),
        # The discount was never stored, since nothing had been paid.
        ("Total", "unpaid,Fan,1,45,30", 45, "unclear_total"),
    ],
)
def test_a_tracking_sheet_settles_nothing(read, headers, row, total, mark):
    order = read(sheet(headers, row), "order,status,tracking\nB1,delivered,YT9")
    assert (order.status, order.total_paid, order.unsettled) == ("delivered", total, mark)


@pytest.mark.parametrize(("cell", "refunded"), [("4", 4), ("-4.00", 4), ("0", 0), ("", 40)])
def test_a_mistyped_refund_can_be_corrected(read, cell, refunded):
    order = read(*(sheet("Total,Refunded", f"delivered,Fan,1,45,45,{given}") for given in ("40", cell)))
    assert order.refunded == refunded


def test_a_refund_that_was_taken_off_the_total_does_not_close_the_order(read):
    order = read(sheet("实付,退款金额", "交易成功,Fan,2,45,45,45"))
    assert (order.status, order.paid, order.refunded, order.unsettled) == ("delivered", 90, 45, "unclear_total")


def test_an_order_pasted_from_two_exports_counts_once(read):
    order = read(sheet("Amount,Tracking", "shipped,Fan,1,45,45,YT9", "paid,Fan,1,45,45,"))
    assert (order.status, order.paid, nets(order), order.unsettled) == ("shipped", 45, [45], "unclear_total")


def test_tax_does_not_pay_for_a_repeated_row(read):
    assert nets(read(sheet("Total", *["paid,Fan,1,45,49"] * 2))) == [45]


def test_a_line_total_that_does_not_divide_is_kept_whole(read):
    assert read("order,status,item,qty,line total\nB1,paid,Fan,3,100").total_paid == 100


def test_sizes_that_share_a_code_stay_apart(read):
    order = read(sheet("货号,尺码", "paid,Vest,1,45,V7,M", "paid,Vest,1,55,V7,XL"))
    assert [(line.key, line.price) for line in order.lines] == [("V7 M", 45), ("V7 XL", 55)]


def test_an_absurd_order_is_refused(write, load, orders):
    record = {"order_id": "B1", "status": "paid", "items": [{"title": "Fan", "quantity": 5000, "price": 9e9}]}
    with pytest.raises(BadRecords, match=r'row 2, column "price": .*too large'):
        load(write("o.csv", f"{LINES}\nB1,paid,Fan,5000,9000000000"))
    with pytest.raises(BadRecords, match=r'row 1, column "items": .*too large'):
        load(write("o.jsonl", json.dumps(record)))
    assert orders() == {}
