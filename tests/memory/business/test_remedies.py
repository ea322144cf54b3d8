"""Changing items before shipping, goods that never came, a new recipient, and returns with no address."""

import pytest

from memory.business.cases import Case, open_case
from memory.errors import Conflict
from tests.support.till import line, terms

TO_M, TO_XL = ("SHIRT-XL", 1, "SHIRT-M"), ("SHIRT-M", 1, "SHIRT-XL")


def test_items_change_only_before_shipping_and_for_a_variant_in_stock(till):
    order = till.sell(line("FAN-白色", 5), "SHIRT-M", status="paid")
    for pick, cause in [
        (("FAN-白色", 1, "FAN-黑色"), "out_of_stock"),
        (("FAN-白色", 5, "FAN-绿色"), "out_of_stock"),
        (("FAN-白色", 1, "FAN-白色"), "same_variant"),
        (("FAN-白色", 1, "SHIRT-L"), "no_variant"),
    ]:
        assert terms(till.ask("change_items", order, pick)) == cause
    change = till.ask("change_items", order, ("FAN-白色", 2, "FAN-绿色"), ("SHIRT-M", 1, "SHIRT-L"))
    assert (change.status, change.amount, till.cases, till.stock_of("FAN-绿色")) == ("done", 0, [], 2)
    assert till.units(order) == {"FAN-白色": 3, "FAN-绿色": 2, "SHIRT-L": 1}
    till.export(order, "shipped")
    assert terms(till.ask("change_items", order, ("FAN-白色", 1, "FAN-绿色"))) == "shipped"


def test_changed_items_survive_imports_and_staff_hear_if_the_old_ones_ship(till):
    ignored, applied = (till.sell("SHIRT-XL", "PEN-1", status="paid") for _ in range(2))
    for order in (ignored, applied):
        till.ask("change_items", order, TO_M)
        for old in ("SHIRT-XL", line("SHIRT-XL") | {"sku": None}):
            assert till.export(order, "paid", old, "PEN-1").unchanged == 1
    assert till.export(applied, "shipped", "SHIRT-M", "PEN-1", "CAKE-1").conflicts == 0
    assert [till.export(ignored, "shipped", "SHIRT-XL", "PEN-1").conflicts for _ in range(2)] == [1, 0]
    assert (list(till.units(ignored)), len(till.units(applied))) == (["PEN-1", "SHIRT-M"], 3)


def test_a_cancellation_after_a_change_returns_what_the_shop_still_holds(till):
    for change, shop_says, expected in [
        (TO_M, {}, ("120.00", None)),
        (TO_M, {"paid": "120"}, ("120.00", None)),
        (TO_M, {"paid": "135", "refunded": "15"}, ("120.00", "unclear_history")),
        (TO_XL, {"paid": "135"}, ("135.00", None)),
        # Nothing shows whether the 15 was collected.
        (TO_XL, {}, ("120.00", "unsettled")),
    ]:
        order = till.sell(change[0], status="paid")
        till.ask("change_items", order, change)
        till.export(order, "paid", change[0], **shop_says)
        assert terms(till.ask("cancel_order", order)) == expected


def test_changing_back_does_not_count_the_difference_as_collected(till):
    order = till.sell("SHIRT-XL", status="paid")
    for change in (TO_M, TO_XL):
        till.ask("change_items", order, change)
    assert terms(till.ask("cancel_order", order)) == ("120.00", "unsettled")


def test_a_change_moves_the_share_of_its_own_line_alone(till):
    order = till.sell("SHIRT-XL", "PAN-1", "PEN-1", status="paid", paid="236")
    assert till.ask("change_items", order, TO_M).amount == 15
    till.export(order, "delivered", delivered_at=till.clock.now())
    refunds = [terms(till.ask("refund", order, key)) for key in ("PAN-1", "SHIRT-M", "PEN-1")]
    assert refunds == [("120.00", None), ("93.00", None), ("8.00", None)]


def test_a_change_that_waits_for_staff_keeps_nothing_back_and_its_stock_returns(open_till):
    till = open_till("[refund]\nlimit = 10")
    order = till.sell("SHIRT-XL", status="paid")
    change = till.ask("change_items", order, TO_M)
    assert (till.units(order), till.stock_of("SHIRT-M")) == ({"SHIRT-XL": 1}, 4)
    assert terms(till.ask("cancel_order", order)) == ("135.00", None)
    with pytest.raises(Conflict, match="cancelled"):
        till.approve(change)
    till.settlement.reject(change)
    assert till.stock_of("SHIRT-M") == 5


def follow(till, order, kind, subject, **details):
    now = till.clock.now()
    about = {"order_id": order, "kind": kind, "subject": subject, "details": details}
    till.read(open_case, Case(user_id="c1", session_id="s", created_at=now, updated_at=now, **about))


def test_a_stalled_parcel_is_refunded_by_staff_and_its_case_ends_with_its_goods(till, time):
    scan = [{"at": till.clock.now(), "text": "sorted"}]
    order, late = (till.sell("PAN-1", "CAKE-1", status="shipped", days_ago=9, tracking=scan) for _ in range(2))
    follow(till, order, "parcel", "stalled")
    assert terms(till.ask("refund", order, "PAN-1", never_came=True)) == "in_transit"
    time.advance(days=4)
    stages = []
    for key, amount in (("PAN-1", "150.00"), ("CAKE-1", "40.00")):
        refund = till.ask("refund", order, key, never_came=True)
        assert (*terms(refund), refund.needs_return) == (amount, "never_came", False)
        till.approve(refund)
        stages += [case.stage for case in till.cases]
    assert (stages, till.order(order).status) == (["open", "settled"], "refunded")

    refund = till.ask("refund", late, "PAN-1", never_came=True)
    till.export(late, "delivered", delivered_at=till.clock.now())
    with pytest.raises(Conflict, match="since been delivered"):
        till.approve(refund)


def test_refunding_a_missing_item_settles_the_request_about_it_and_no_other(till):
    order = till.sell("TENT-1", "BOOTS-8", days_ago=20)
    for part in ("the boots", "tent pegs"):
        follow(till, order, "request", "missing_part", part=part)
    till.approve(till.ask("refund", order, "BOOTS-8", never_came=True))
    assert [case.stage for case in till.cases] == ["settled", "open"]


def test_a_new_recipient_stands_until_the_shop_sends_the_order_elsewhere(till):
    old = {"address": "1 Mill Lane", "recipient": "Ann", "phone": "555 0100"}
    order = till.sell("PAN-1", status="paid", **old)
    assert terms(till.ask("change_address", order, **old)) == "same_address"
    move = till.ask("change_address", order, address=old["address"], recipient="Bo", phone="555 0199")
    assert move.public().items() >= {"recipient": "Bo", "phone": "555 0199"}.items()
    till.export(order, "paid", **old)
    assert (till.order(order).recipient, till.order(order).phone) == ("Bo", "555 0199")
    till.export(order, "paid", address="7 Kiln Road", recipient="Cy")
    assert till.order(order).recipient == "Cy"


def test_a_return_with_no_address_waits_for_one_on_its_own_case(open_till):
    till = open_till()
    till.ask("refund", order := till.sell(line("PAN-1", 2)), "PAN-1")
    open_till('[returns]\naddress = "Dock 4"').ask("refund", order, "PAN-1")
    assert ([case.details for case in till.cases], till.problems) == ([{"waiting_for": "return_address"}, {}], [])
