"""The money path under approvals, refunds made elsewhere, and other writers."""

import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from memory.business.actions import list_actions, set_told
from memory.business.cases import mark_told
from memory.business.settlement import TermsChanged
from memory.erasure import hold_off_erasure
from memory.errors import Conflict

ALWAYS = "[approval]\neverything = true"
ONE_PAN = "炒锅退一个，太重了"


def shop_says(shop, order_id, **fields):
    shop.save(type(order := shop.order(order_id)).model_validate(order.model_dump() | fields))


def test_an_exports_echo_of_our_refund_is_not_counted_again(shop, customer):
    order = customer.has(("PAN-1", 2))
    customer.say(ONE_PAN, "确认")
    for stage in ("received", "settled"):
        shop.agent.services.settlement.move_case(customer.cases[0].id, stage)
    shop_says(shop, order, refunded="150.00")
    customer.comes_back().say(ONE_PAN, "确认")
    assert customer.outcomes == [("refund", order, "150.00", "done")] * 2


@pytest.mark.parametrize(("before", "between"), [("150.00", "150.00"), ("0", "40.00"), ("0", "190.00")])
def test_money_that_went_back_elsewhere_is_never_paid_again(shop, customer, before, between):
    order = customer.has(("PAN-1", 2), refunded=before)
    customer.say(ONE_PAN, "确认")
    if customer.actions[0].status == "needs_approval":
        shop.agent.services.outbox.send(shop.agent.services.settlement.approve(customer.actions[0]))
    shop_says(shop, order, refunded=between)
    customer.comes_back().say(ONE_PAN, "确认")
    first, second = customer.actions
    assert (first.status, second.approval) == ("done", "unclear_history")
    assert second.amount == max(300 - first.amount - Decimal(between), 0)


@pytest.mark.parametrize("change", [{"refunded": "2600.00"}, {"refunded": "1.00"}, {"user_id": "c2"}])
def test_approval_checks_the_money_and_the_owner_again(shop, customer, change):
    order = customer.has("TV-1")
    customer.say("电视退货，不喜欢", "确认")
    shop_says(shop, order, **change)
    with pytest.raises(Conflict, match="can only be rejected"):
        shop.agent.services.settlement.approve(customer.actions[0])


def test_a_cancellation_for_nothing_is_not_approved_once_the_order_is_paid(open_shop):
    shop = open_shop(ALWAYS)
    customer = shop.customer()
    order = customer.has("PAN-1", status="unpaid")
    customer.say("取消订单", "确认")
    shop_says(shop, order, status="paid", paid="150.00")
    with pytest.raises(Conflict, match="what was paid"):
        shop.agent.services.settlement.approve(customer.actions[0])


def test_an_older_address_is_not_approved_over_a_newer(open_shop):
    shop = open_shop(ALWAYS)
    customer = shop.customer()
    customer.has("PAN-1", status="paid")
    for address in ("山东省济南市历下区样板街18号3单元502", "福建省厦门市思明区范例路77号801室"):
        customer.comes_back().say(f"地址改成{address}", "确认")
    older, newer = customer.actions
    shop.agent.services.settlement.approve(newer)
    with pytest.raises(Conflict, match="another address"):
        shop.agent.services.settlement.approve(older)


def test_sessions_that_agree_at_once_return_a_unit_once(shop, customer):
    order = customer.has("PAN-1")
    sessions = [shop.customer() for _ in range(4)]
    for session in sessions:
        assert session.say(ONE_PAN).awaiting == "confirmation"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda session: session.say("确认"), sessions))
    assert customer.outcomes == [("refund", order, "150.00", "done")]


def test_a_yes_that_crosses_an_erasure_counts_for_nothing(shop, customer):
    customer.has("PAN-1")
    customer.say(ONE_PAN)
    [proposal] = shop.read(list_actions, customer.user_id)
    shop.agent.forget(customer.user_id)
    with pytest.raises(TermsChanged):
        shop.agent.services.settlement.agree(proposal, "yes", 0)


def test_a_withdrawal_does_not_deadlock_with_a_turn_that_reports_the_return(shop, customer):
    customer.has("PAN-1")
    customer.say(ONE_PAN, "确认")
    [action], [case] = customer.actions, customer.cases
    waiters = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    with ThreadPoolExecutor() as pool, shop.database.transaction() as conn:
        hold_off_erasure(conn, customer.user_id)
        mark_told(conn, case.id, case.stage)
        withdrawal = pool.submit(shop.agent.services.settlement.withdraw, action)
        while not withdrawal.done() and not conn.execute(waiters).rowcount:
            time.sleep(0.01)
        set_told(conn, action.id, told=True)
    assert withdrawal.result().status == "withdrawn"


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_fault_that_is_first_claimed_after_a_refusal_waits_for_staff(customer, comes_back):
    customer.has("PAN-1", days_ago=10)
    assert customer.say("炒锅不想要了，退款").pending_action is None
    (customer.comes_back() if comes_back else customer).say("炒锅坏了，我要退款", "确认")
    assert [(action.status, action.approval) for action in customer.actions] == [("needs_approval", "after_refusal")]
