"""The shop's policy file."""

import pytest

from memory.errors import BadSetting


def test_windows_and_exceptions_by_product(open_shop):
    customer = open_shop('[refund]\ndays = 30\n[[products]]\nmatch = ["FAN"]\nrefund_days = 3').customer()
    customer.has("PAN-1", "FAN-白色", days_ago=20)
    assert customer.say("炒锅退货，不喜欢").pending_action
    assert "3天" in customer.comes_back().say("风扇退货，不喜欢").answer


@pytest.mark.parametrize(
    ("policy", "sku", "status", "request_"),
    [
        ("[refund.limits]\nusd = 100", "TENT-1", "delivered", "Refund the tent, it's too heavy"),
        ("[refund]\nstaff_approve_faults = true", "PAN-1", "delivered", "炒锅是坏的，退货"),
        ("[approval]\neverything = true", "PAN-1", "paid", "取消订单"),
    ],
)
def test_what_the_shop_wants_to_approve_waits_for_staff(open_shop, policy, sku, status, request_):
    shop = open_shop(policy)
    customer = shop.customer()
    order = customer.has(sku, status=status)
    customer.say(request_, "yes")
    assert (customer.actions[0].status, shop.order(order).status) == ("needs_approval", status)


def test_the_limit_counts_all_of_an_orders_refunds(open_shop):
    customer = open_shop("[refund]\nlimit = 200").customer()
    customer.has("PAN-1", "FAN-白色")
    customer.say("炒锅退货，不喜欢", "确认", "风扇退货，不喜欢", "确认")
    assert [action.status for action in customer.actions] == ["done", "needs_approval"]


def test_the_shop_is_named_and_any_reply_can_be_reworded(open_shop):
    policy = '[shop]\nname = "样板店"\n[replies.zh]\n"ask.reason" = "{goods}哪里不好？"\nsocial.thanks = "客气啥"'
    customer = open_shop(policy).customer()
    customer.has("PAN-1")
    assert "样板店" in customer.say("你好").answer
    assert customer.say("谢谢").answer == "客气啥"
    assert customer.say("我要退货").answer == "不粘炒锅哪里不好？"


@pytest.mark.parametrize(
    ("policy", "named"),
    [
        ("[refund]\ndays = -1", "refund.days"),
        ("[refund]\ndayz = 3", "refund.dayz"),
        ('[staff]\nhours = ["nine to five"]', "staff.hours.0.*09:00-21:00"),
        ("[refund\n", "line 1"),
        ('[replies.zh]\nnothing = "x"', "replies.zh.nothing"),
        ('[replies.en]\n"ask.reason" = "{goods.__class__}"', "replies.en.ask.reason.*unknown"),
        ('[replies.en]\n"ask.reason" = "{goods"', "replies.en.ask.reason"),
    ],
)
def test_a_wrong_policy_is_refused_at_start_with_its_key(open_shop, policy, named):
    with pytest.raises(BadSetting, match=named):
        open_shop(policy)
