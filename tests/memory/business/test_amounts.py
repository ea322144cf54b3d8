"""The sum that goes back, and when staff must decide it."""

from decimal import Decimal
from typing import get_args

from memory.business.money import figure
from memory.business.orders import amend_order
from memory.business.payouts import due_payouts
from memory.business.records import Product, Unsettled
from memory.db.migrate import script_of
from tests.support.shop import PRODUCTS
from tests.support.till import line, terms


def test_a_lines_discount_is_its_own_and_the_orders_is_shared(till):
    lines = [line("PAN-1", 2, discount="100"), line("PEN-1", discount="10"), "FAN-白色"]
    order = till.sell(*lines)
    assert [terms(till.ask("refund", order, key)) for key in ("PEN-1", "PAN-1", "FAN-白色", "PAN-1")] == [
        (amount, None) for amount in ("0.00", "100.00", "80.00", "100.00")
    ]
    halved = till.sell(*lines, paid="146", shipping_fee="6")
    assert terms(till.ask("refund", halved, "PAN-1")) == ("50.00", None)


def test_a_currency_without_fractions_is_refunded_in_whole_units(till):
    order = till.sell(line("PEN-1", 3, price="300"), paid="800", currency="KRW")
    assert [figure(till.ask("refund", order, "PEN-1").amount, "KRW") for _ in range(3)] == ["267", "267", "266"]


def test_staff_decide_where_the_rows_settle_no_amount(till):
    for cause in get_args(Unsettled):
        assert till.ask("refund", till.sell("PAN-1", unsettled=cause), "PAN-1").approval == "unsettled"
    order = till.sell("PAN-1", status="paid", paid="50", unsettled="part_paid")
    assert till.ask("change_address", order, address="elsewhere").status == "done"
    assert terms(till.ask("cancel_order", order)) == ("50.00", "unsettled")
    assert till.ask("refund", till.sell("PAN-1", currency="KWD"), "PAN-1").approval == "unsettled"
    unpriced = till.sell(line("PAN-1", price="0"), line("PEN-1", price="0"), paid="160")
    assert till.ask("refund", unpriced, "PAN-1").approval == "unknown_price"
    assert terms(till.ask("refund", till.sell(line("PEN-1", 9, price=9 * 10**11)), ("PEN-1", 9))) == "too_large"


def test_only_a_record_that_can_tell_clears_an_unsettled_order(till):
    order = till.sell("PAN-1", status="shipped", unsettled="cash_on_delivery")
    till.export(order, "delivered")
    till.export(order, "shipped", unsettled=None)
    assert till.order(order).unsettled == "cash_on_delivery"
    till.export(order, "delivered", unsettled=None, bookkeeping={"echoed": "5"})
    assert not {"unsettled", "bookkeeping"} & till.order(order).model_dump().keys()

    order = till.sell("PAN-1", unsettled="part_refunded")
    till.export(order, "delivered", unsettled=None)
    assert till.order(order).unsettled == "part_refunded"


def test_an_exchange_is_priced_by_todays_gap_between_the_variants(till):
    for bought, paid, new, expected in [
        (line("SHIRT-M", price="200"), "90", "SHIRT-L", ("0.00", None)),
        (line("SHIRT-M", price="60"), "60", "SHIRT-L", ("0.00", None)),
        (line("SHIRT-M", price="60"), "60", "SHIRT-XL", ("-15.00", None)),
        (line("SHIRT-XL", price="300"), "300", "SHIRT-M", ("15.00", None)),
        (line("SHIRT-XL"), "9", "SHIRT-M", ("9.00", None)),
        # Bought before its price rose above the other's.
        (line("SHIRT-XL", price="100"), "100", "SHIRT-M", ("0.00", "unknown_price")),
        (
            line("SHIRT-M", price="200") | {"sku": "GONE", "options": {"尺码": "S"}},
            "130",
            "SHIRT-L",
            ("10.00", "unknown_price"),
        ),
    ]:
        order = till.sell(bought, paid=paid)
        assert terms(till.propose("exchange", order, (bought["sku"], 1, new))) == expected


def test_differences_count_towards_the_approval_limit(open_till):
    till = open_till("[refund]\nlimit = 20")
    for kind, status in (("exchange", "delivered"), ("change_items", "paid")):
        order = till.sell(line("SHIRT-XL", 2), status=status)
        swaps = [terms(till.ask(kind, order, ("SHIRT-XL", 1, "SHIRT-M"))) for _ in range(2)]
        assert swaps == [("15.00", None), ("15.00", "over_limit")]


def test_review_is_not_skipped_by_asking_for_less_or_claiming_a_fault(open_till):
    till = open_till("[returns]\nphoto_for_faults = true")
    order = till.sell(line("PAN-1", 8))
    till.settlement.reject(till.ask("refund", order, ("PAN-1", 8)))
    assert terms(till.ask("refund", order, "PAN-1")) == ("150.00", "after_rejection")
    assert till.ask("exchange", order, ("PAN-1", 1, "PAN-1")).approval == "after_rejection"

    order = till.sell(line("PAN-1", 3), days_ago=10)
    assert terms(till.ask("refund", order, "PAN-1")) == "window"
    assert till.ask("refund", order, "PAN-1", faulty=True, after_refusal=True).approval == "after_refusal"
    assert till.ask("refund", order, "PAN-1", faulty=True, lacks_photo=True).approval == "no_photo"
    assert till.ask("refund", order, "PAN-1", faulty=True).status == "done"


def test_goods_with_no_sku_keep_the_catalogues_rules(open_till):
    till = open_till('[[products]]\nmatch = ["PAN-1"]\nreturnable = false')
    for title, returnable in (("Earrings", [False, False]), ("Tea", [False, True])):
        for size, flag in zip(("small", "large"), returnable, strict=True):
            till.stock(Product(sku=f"{title} {size}", title=title, options={"size": size}, returnable=flag))
    for title, options, expected in [
        ("Earrings", {}, "not_returnable"),
        ("Tea", {"spec": "Small"}, "not_returnable"),
        ("Tea", {"spec": "large"}, ("30.00", None)),
        ("Tea", {}, ("30.00", "unknown_goods")),
        (PRODUCTS["PAN-1"].title, {"spec": "28 cm"}, "not_returnable"),
    ]:
        order = till.sell({"title": title, "options": options, "quantity": 1, "price": "30"})
        assert terms(till.ask("refund", order, *till.units(order))) == expected


def test_units_that_were_never_sent_go_to_staff_and_need_no_return(till):
    order = till.sell(line("PAN-1", 2, unshipped=1), line("CAKE-1", unshipped=1))
    refunds = [till.ask("refund", order, key) for key in ("PAN-1", "PAN-1", "CAKE-1")]
    assert [(refund.approval, refund.needs_return) for refund in refunds] == [
        (None, True),
        *[("unsent_goods", False)] * 2,
    ]


def test_a_refunded_total_can_be_corrected(till):
    order = till.sell(line("PAN-1", 2), refunded="200")
    till.export(order, "delivered")
    assert till.order(order).refunded == 200
    till.export(order, "delivered", refunded="20")
    assert terms(till.propose("refund", order, ("PAN-1", 2))) == ("280.00", "unclear_history")
    # This may as well be an older export.
    till.export(order, "delivered", refunded="0")
    assert terms(till.propose("refund", order, ("PAN-1", 2))) == ("300.00", "unclear_history")


def test_an_order_closed_by_a_mistyped_refund_is_reopened_by_the_right_one(till):
    order = till.sell("PAN-1")
    till.export(order, "refunded", refunded="150")
    till.export(order, "delivered", refunded="0")
    assert terms(till.propose("refund", order, "PAN-1")) == "refunded"
    till.export(order, "delivered", refunded="15")
    assert terms(till.propose("refund", order, "PAN-1")) == ("135.00", "unclear_history")


def test_a_payout_stays_due_with_a_warning_when_the_shops_refund_may_be_another(till):
    early, timely, larger, silent = (till.sell(line("PAN-1", 2)) for _ in range(4))
    for order in (early, timely, larger, silent):
        till.ask("refund", order, "PAN-1")
    till.export(early, "delivered", refunded="150")
    for case in till.cases:
        till.settlement.move_case(case.id, "received")
    till.export(timely, "delivered", refunded="150")
    till.export(larger, "delivered", refunded="160")
    due = [(payout.order_id, payout.unrecorded) for payout in till.read(due_payouts, False)]
    assert due == [(early, True), (larger, True), (silent, False)]


def test_an_equal_refund_is_taken_for_ours_only_once_ours_has_gone_out(till):
    early, late = (till.sell(line("PAN-1", 2)) for _ in range(2))
    refunds = [till.ask("refund", order, "PAN-1") for order in (early, late)]
    till.export(early, "delivered", refunded="150")
    for refund in refunds:
        till.settle_return(refund)
    for refunded in ("150", "0", "150"):
        till.export(late, "delivered", refunded=refunded)
    till.export(early, "delivered", refunded="150")
    assert terms(till.ask("refund", early, "PAN-1")) == ("150.00", "unclear_history")
    assert terms(till.ask("refund", late, "PAN-1")) == ("150.00", None)


def test_a_refund_reported_before_the_upgrade_that_may_be_ours_goes_to_staff_for_the_full_sum(till):
    ours, other = (till.sell(line("PAN-1", 2)) for _ in range(2))
    for order, refunded in ((ours, "150.00"), (other, "40.00")):
        till.ask("refund", order, "PAN-1")
        with till.database.connection() as conn:
            amend_order(conn, order, refunded=refunded)
    script = script_of("0013_more_actions")
    with till.database.connection() as conn:
        conn.execute(script[script.index("UPDATE orders") :].split(";")[0])
    refunds = [terms(till.ask("refund", order, "PAN-1")) for order in (ours, other)]
    assert refunds == [("150.00", "unclear_history"), ("110.00", "unclear_history")]


def test_staff_hear_once_that_an_order_cancelled_as_unpaid_was_paid(till):
    order, settled = till.sell("PAN-1", status="unpaid", paid="0"), till.sell("PAN-1", status="paid")
    assert [till.ask("cancel_order", each).amount for each in (order, settled)] == [0, Decimal(150)]
    assert [till.export(order, status).conflicts for status in ("unpaid", "paid", "paid", "cancelled")] == [0, 1, 0, 0]
    assert till.export(settled, "paid", paid="150").conflicts == 0
    assert till.problems == [f"Order {order} was cancelled here for 0.00 CNY, but the shop reports 150.00 CNY paid."]
