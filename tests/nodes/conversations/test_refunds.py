"""Refunds and cancellations, judged by the rows that they leave."""

import pytest


def test_a_refund_needs_a_reason_and_a_yes(customer):
    order = customer.has("PAN-1")
    assert customer.say("炒锅我要退货").awaiting == "reason"
    proposal = customer.say("太重了，端不动")
    assert (proposal.intent, proposal.awaiting, proposal.selected_order) == ("refund", "confirmation", order)
    assert all(part in proposal.answer for part in (order, "不粘炒锅", "150.00"))
    assert proposal.pending_action["items"][0]["sku"] == "PAN-1"
    assert customer.outcomes == []
    done = customer.say("确认")
    assert (done.pending_action, done.awaiting) == (None, None)
    assert customer.outcomes == [("refund", order, "150.00", "done")]


@pytest.mark.parametrize("go_ahead", ["那行，就这么办", "可以，提交吧", "sounds good, go ahead", "yes please proceed"])
def test_a_go_ahead_is_no_reason(customer, go_ahead):
    customer.has("PAN-1")
    assert customer.say("炒锅我要退货").awaiting == "reason"
    assert customer.say(go_ahead).awaiting == "reason"
    assert customer.say("嗯，不想要了").pending_action["reason"] == "不想要了"
    assert customer.outcomes == []


def test_an_english_refund_is_answered_in_english(customer):
    order = customer.has("TENT-1")
    assert "$210.00" in customer.say("I'd like to return the tent, it's too heavy to carry").answer
    assert "submitted" in customer.say("yes please").answer
    assert customer.outcomes == [("refund", order, "210.00", "done")]


def test_a_discount_is_shared_out_and_shipping_is_kept(customer):
    order = customer.has("PAN-1", ("PEN-1", 5), paid="166.00", shipping_fee="6.00")
    customer.say("炒锅不想要了，退掉", "确认")
    assert customer.outcomes == [("refund", order, "120.00", "done")]


def test_refunds_of_single_units_add_up_to_what_was_paid(customer):
    customer.has(("PEN-1", 3), paid="20.00")
    for _ in range(3):
        customer.say("中性笔退一支，用不上", "确认")
    assert [str(action.amount) for action in customer.actions] == ["6.67", "6.67", "6.66"]
    again = customer.say("中性笔再退一支，用不上")
    assert again.pending_action is None
    assert "只能办理一次" in again.answer


def test_which_item_is_asked_only_when_it_cannot_be_told(customer):
    order = customer.has("PAN-1", "FAN-白色")
    asked = customer.say(f"{order} 要退货，不喜欢")
    assert asked.awaiting == "item"
    assert [choice.title for choice in asked.choices] == ["不粘炒锅", "桌面风扇（白色）"]
    customer.say(asked.choices[1].message, "确认")
    assert customer.outcomes == [("refund", order, "80.00", "done")]


def test_more_units_than_were_bought_are_refused_and_can_be_corrected(customer):
    order = customer.has(("PEN-1", 2))
    assert customer.say("中性笔退999支，不好写").pending_action is None
    customer.say("那退两支", "确认")
    assert customer.outcomes == [("refund", order, "20.00", "done")]


@pytest.mark.parametrize(
    ("days_ago", "reason", "allowed"),
    [
        (7, "不喜欢", True),
        (8, "不喜欢", False),
        (15, "涂层掉了，质量有问题", True),
        (16, "涂层掉了，质量有问题", False),
    ],
)
def test_windows_count_calendar_days(customer, days_ago, reason, allowed):
    customer.has("PAN-1", days_ago=days_ago)
    reply = customer.say(f"炒锅退货，{reason}")
    assert (reply.pending_action is not None) == allowed
    if not allowed:
        assert f"{days_ago - 1}天" in reply.answer
        assert ("维修" if "质量" in reason else "人工") in reply.answer


def test_a_refusal_is_lifted_by_a_fault_named_next(customer):
    customer.has("PAN-1", days_ago=10)
    assert customer.say("炒锅退货，不想要了").pending_action is None
    assert customer.say("其实是锅柄断了").awaiting == "confirmation"


def test_past_every_window_nothing_is_asked(customer):
    order = customer.has("PAN-1", "FAN-白色", days_ago=40)
    assert customer.say(f"{order} 我要退货").awaiting is None


def test_an_item_that_cannot_go_back_does_not_hold_up_the_rest(customer):
    order = customer.has("CAKE-1", "PAN-1")
    assert "不支持无理由" in customer.say(f"{order} 整单退掉，不想要了").answer
    customer.say("确认")
    assert customer.outcomes == [("refund", order, "150.00", "done")]


def test_a_fault_in_one_item_is_no_reason_to_return_another(customer):
    customer.has("CAKE-1", "PAN-1")
    customer.say("炒锅是坏的，退货", "确认")
    assert customer.say("鲜花饼我也要退").awaiting == "reason"


def test_a_large_refund_waits_for_approval_while_the_agent_serves(customer):
    order = customer.has("TV-1")
    reply = customer.say("电视太大放不下，退货", "确认")
    assert customer.outcomes == [("refund", order, "2600.00", "needs_approval")]
    assert "审核" in reply.answer
    assert not reply.handoff
    assert customer.cases == []


def test_goods_that_came_with_no_tracking_need_approval(customer):
    order = customer.has("PAN-1", status="shipped")
    assert customer.say("炒锅不想要了，退货").pending_action is None
    customer.say("我已经收到货了", "确认")
    assert customer.outcomes == [("refund", order, "150.00", "needs_approval")]


def test_tracking_is_believed_over_the_customer(customer):
    customer.has("PAN-1", status="shipped", tracking=["运输途中"])
    assert customer.say("炒锅收到了，不喜欢，退货").pending_action is None


def test_a_refund_before_shipping_cancels_the_order(shop, customer):
    order = customer.has("FAN-白色", status="paid", shipping_fee="5.00")
    assert customer.say("风扇帮我退款").pending_action["kind"] == "cancel_order"
    customer.say("可以")
    assert customer.outcomes == [("cancel_order", order, "85.00", "done")]
    assert shop.order(order).status == "cancelled"


def test_cancelling_part_of_an_order_says_that_all_of_it_goes(customer):
    customer.has("TENT-1", "CANDLE-cedar", status="paid")
    assert "as a whole" in customer.say("Please cancel the candle").answer


@pytest.mark.parametrize("status", ["shipped", "delivered", "cancelled"])
def test_it_is_too_late_to_cancel(customer, status):
    order = customer.has("TENT-1", status=status)
    reply = customer.say(f"cancel order {order}")
    assert (reply.intent, reply.pending_action) == ("cancel_order", None)


def test_a_strangers_order_looks_like_one_that_does_not_exist(shop, customer):
    theirs = shop.customer("other").has("TV-1")
    customer.has("PEN-1")
    real, invented = (customer.comes_back().say(f"{order} 退货，不想要了") for order in (theirs, "CK99999999"))
    assert real.answer == invented.answer
    assert (real.selected_order, real.pending_action) == (None, None)


def test_an_order_older_than_the_recent_ones_is_found_by_its_id(customer):
    oldest = customer.has("FAN-绿色", status="paid", days_ago=90)
    for _ in range(55):
        customer.has("PEN-1", days_ago=30)
    assert customer.say(f"取消订单 {oldest}").pending_action["order_id"] == oldest


@pytest.mark.parametrize(
    "messages",
    [
        ["炒锅是坏的，鲜花饼也不想要了，都退了"],
        ["炒锅是坏的，退货", "鲜花饼也一起退"],
        ["鲜花饼退货，不想要了", "炒锅是坏的，也退了"],
    ],
)
def test_a_fault_widens_the_rules_only_for_the_faulty_item(customer, messages):
    customer.has("CAKE-1", "PAN-1")
    assert [item["sku"] for item in customer.say(*messages).pending_action["items"]] == ["PAN-1"]


def test_a_second_fault_brings_its_item_in(customer):
    customer.has("CAKE-1", "PAN-1")
    assert customer.say("炒锅是坏的，退货", "鲜花饼也发霉了，一起退").pending_action["amount"] == "190.00"


def test_a_refund_after_a_refused_cancellation_is_a_refund(customer):
    shipped = customer.has("TENT-1", status="shipped")
    customer.has("BOOTS-8")
    assert customer.say(f"Cancel {shipped}", "Refund the boots then, they pinch").pending_action["kind"] == "refund"


def test_a_refund_older_than_the_recent_ones_still_counts(customer):
    first = customer.has("PAN-1")
    customer.has(("PEN-1", 21))
    customer.say("炒锅退货，太重了", "确认", *["中性笔退一支，用不上", "确认"] * 21)
    assert customer.comes_back().say(f"{first} 退货，太重了").pending_action is None
    assert "150.00" in customer.comes_back().say(f"{first} 的退款到哪一步了").answer
