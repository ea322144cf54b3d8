"""Corrections, digressions, fragments and getting stuck."""

from itertools import pairwise

import pytest


@pytest.fixture
def orders(customer):
    return [customer.has(sku, days_ago=days) for sku, days in (("PAN-1", 1), ("FAN-白色", 2), ("SHIRT-M", 3))]


@pytest.mark.parametrize("answer", ["2", "第二单", "风扇那个", "尾号{tail}", "{order}"])
def test_an_order_is_picked_from_the_list(customer, orders, answer):
    asked = customer.say("我想退货，用不上")
    assert [choice.message for choice in asked.choices] == orders
    reply = customer.say(answer.format(order=orders[1], tail=orders[1][-4:]))
    assert (reply.awaiting, reply.selected_order) == ("confirmation", orders[1])


def test_a_correction_moves_the_proposal_and_keeps_the_reason(customer, orders):
    customer.say("炒锅退货，买重复了")
    proposal = customer.say("不对，我说的是风扇").pending_action
    assert (proposal["order_id"], proposal["reason"]) == (orders[1], "买重复了")


def test_a_correction_may_follow_a_bare_no(customer, orders):
    assert customer.say("炒锅退货，买重复了", "不对").pending_action is None
    assert customer.say("是衬衫").pending_action["order_id"] == orders[2]


def test_goods_named_in_a_reason_do_not_move_the_task(customer, orders):
    assert customer.say("衬衫退货", "颜色和我的风扇不搭").pending_action["order_id"] == orders[2]


def test_a_question_in_the_middle_is_answered_and_the_task_comes_back(customer, orders):
    customer.say("我要退炒锅")
    aside = customer.say("对了，满多少免运费？")
    assert ("68" in aside.answer, aside.awaiting, aside.intent) == (True, "reason", "policy_question")
    assert customer.say("太大了").pending_action["order_id"] == orders[0]


def test_asking_about_another_order_does_not_move_the_proposal(customer, orders):
    customer.has("TV-1", status="shipped", tracking=["到达石家庄"])
    proposal = customer.say("炒锅退货，不喜欢").pending_action
    aside = customer.say("我的电视到哪了？")
    assert "石家庄" in aside.answer
    assert aside.pending_action == proposal


@pytest.mark.parametrize("words", ["算了", "不退了，我留着用", "never mind"])
def test_giving_up_ends_the_task(customer, orders, words):
    assert customer.say("我要退炒锅", words).awaiting is None
    assert customer.say("好的").awaiting is None


def test_a_question_and_a_request_in_one_message_are_both_served(customer):
    boots = customer.has("BOOTS-8", status="paid")
    customer.has("TENT-1", status="shipped", tracking=["Left the Fargo hub"])
    reply = customer.say("Where is my tent? Also please cancel the boots")
    assert "Fargo" in reply.answer
    assert reply.pending_action["order_id"] == boots


def test_two_orders_in_one_request_each_get_their_own_yes(customer, orders):
    customer.say("炒锅和风扇都退了吧，用不上")
    assert customer.say("确认").awaiting == "confirmation"
    assert len(customer.outcomes) == 1
    customer.say("确认")
    assert {action.order_id for action in customer.actions} == set(orders[:2])


def test_a_request_may_come_in_fragments(customer, orders):
    reply = customer.say("那个风扇", "噪音太大了", "想退掉")
    assert (reply.pending_action["order_id"], reply.pending_action["reason"]) == (orders[1], "噪音太大了")


def test_the_same_question_gets_an_offer_of_staff_and_then_choices(customer):
    customer.has("PAN-1", status="shipped", tracking=["到达石家庄"])
    replies = [customer.say("我的快递到哪了") for _ in range(6)]
    assert all(before.answer != after.answer for before, after in pairwise(replies))
    assert ["石家庄" in reply.answer for reply in replies] == [True, *[False] * 5]
    assert "人工" in replies[1].answer
    assert replies[3].awaiting == "intent"
    assert not any(reply.handoff for reply in replies)


def test_a_task_that_stalls_three_times_goes_to_staff(customer, orders):
    customer.say("我要退货")
    assert [customer.say("不知道").handoff for _ in range(3)] == [False, False, True]
    assert customer.tickets[0].cause == "stalled"


def test_chat_is_no_stall(customer, orders):
    customer.say("我要退货")
    assert not any(customer.say(line).handoff for line in ["今天好冷啊", "我家猫在睡觉", "周末想去看电影"] * 3)


def test_an_address_in_the_other_language_does_not_switch_the_conversation(customer):
    customer.has("PAN-1", status="paid")
    assert "改寄到" in customer.say("我要改地址", "310 Sample Road, Boise, ID 83702").answer


def test_a_follow_up_asks_the_same_of_another_order(customer):
    customer.has("PAN-1", status="shipped", tracking=["到达石家庄"])
    customer.has("FAN-白色", status="shipped", tracking=["到达邯郸"])
    assert "邯郸" in customer.say("炒锅到哪了", "风扇呢").answer


def test_a_request_that_says_also_waits_its_turn(customer, orders):
    first = customer.say("炒锅退货，太重了").pending_action
    assert customer.say("风扇也退了，太吵").pending_action == first
    assert customer.say("确认").pending_action["order_id"] == orders[1]


def test_an_address_is_corrected_at_the_confirmation(customer):
    customer.has("PAN-1", status="paid")
    customer.say("地址改到山西省太原市小店区样板街77号")
    assert customer.say("写错了，是山西省太原市小店区样板街17号").pending_action["address"].endswith("17号")


def test_of_two_orders_of_one_product_the_one_that_suits_is_meant(customer):
    delivered = customer.has("FAN-白色")
    unshipped = customer.has("FAN-白色", status="paid")
    customer.say(f"取消订单 {unshipped}", "确认")
    assert customer.say("风扇换成绿色的").pending_action["order_id"] == delivered


@pytest.mark.parametrize("filler", ["。", "那", "好 ", "没", "a ", "退1"])
def test_the_longest_message_is_read_at_any_step(customer, orders, filler):
    message = (filler * 8000)[:7999] + "x"
    for lead in ("我要退货", "炒锅退货", "炒锅退货，太重了"):
        assert customer.comes_back().say(lead, message).answer
    assert customer.outcomes == []


def test_an_offer_of_staff_is_not_taken_by_a_sentence_that_merely_has_its_words(customer):
    customer.has("PAN-1", days_ago=10)
    reply = customer.say("炒锅退货，不想要了", "其实是锅柄断了，所以才要退")
    assert (reply.handoff, reply.awaiting) == (False, "confirmation")


def test_asking_the_amount_gets_the_same_proposal_again(customer, orders):
    proposal = customer.say("炒锅退货，太重了").pending_action
    again = customer.say("能退我多少钱？")
    assert ("150.00" in again.answer, again.pending_action) == (True, proposal)


def test_a_request_buried_in_a_long_message_is_found(customer, orders):
    reply = customer.say("是这样，上个月搬了家，厨房特别小，那口炒锅实在没地方放，麻烦给办个退货")
    assert reply.pending_action["order_id"] == orders[0]


def test_part_of_an_address_can_be_corrected(customer):
    customer.has("PAN-1", status="paid")
    customer.say("地址改到山西省太原市小店区样板街77号502")
    assert customer.say("不是502，是503").pending_action["address"] == "山西省太原市小店区样板街77号503"


def test_the_reason_may_come_long_after_it_was_asked_for(customer, orders):
    customer.say("我要退炒锅", "今天好冷啊", "我家猫在睡觉", "周末想去看电影")
    assert customer.say("对了，原因是和灶台不配套").pending_action["order_id"] == orders[0]


def test_a_no_can_come_with_another_request(customer):
    customer.has("TENT-1")
    boots = customer.has("BOOTS-8", status="paid")
    proposal = customer.say("Refund the tent, it's too heavy", "No, leave the tent. Cancel the boots").pending_action
    assert (proposal["kind"], proposal["order_id"]) == ("cancel_order", boots)


def test_the_same_request_and_reason_can_be_had_for_another_item(customer, orders):
    proposal = customer.say("炒锅退货，用不上", "确认", "风扇也是，同样的原因").pending_action
    assert (proposal["order_id"], proposal["reason"]) == (orders[1], "用不上")


def test_a_correction_that_is_not_understood_says_that_nothing_changed(customer, orders):
    proposal = customer.say("炒锅退货，买重复了").pending_action
    reply = customer.say("应该是上面写的内个")
    assert (reply.pending_action, "原来的" in reply.answer) == (proposal, True)


def test_a_request_after_sarcasm_is_no_pleasantry(customer):
    tent = customer.has("TENT-1")
    assert customer.say("tent came torn. great job, thanks a lot. refund.").pending_action["order_id"] == tent


@pytest.mark.parametrize("words", ["稍等，有人敲门", "hang on, the baby woke up"])
def test_stepping_away_is_no_reason_and_no_stall(customer, orders, words):
    reply = customer.say("我要退炒锅", words, words, words)
    assert (reply.awaiting, reply.handoff) == ("reason", False)


def test_looking_for_an_order_proposes_nothing(customer):
    fan = customer.has("FAN-白色", status="paid")
    reply = customer.say("单号我忘了，帮我找一下风扇那单")
    assert (reply.selected_order, reply.pending_action) == (fan, None)


def test_the_id_of_the_order_in_hand_is_no_question_about_its_parcel(customer):
    pan = customer.has("PAN-1")
    reply = customer.say("我要退炒锅", f"订单号是 {pan}")
    assert (reply.intent, reply.awaiting, "快递单号" in reply.answer) == ("refund", "reason", False)


@pytest.mark.parametrize("words", ["好的，另外风扇我要退掉，太吵", "确认。把风扇退了，太吵"])
def test_a_yes_that_goes_on_to_other_goods_loses_neither_request(customer, orders, words):
    assert customer.say("炒锅退货，买重复了", words).pending_action["order_id"] == orders[0]
    assert customer.say("确认").pending_action["order_id"] == orders[1]
