"""Never asking twice."""

from itertools import cycle, islice

from memory.customer.facts import fact_history
from memory.session.sessions import get_session

CHAT = ["今天好冷啊", "我家猫在睡觉", "周末想去看电影", "刚吃完饭"]


def test_a_fact_is_stored_with_its_evidence_and_replaced_with_history(shop, customer):
    customer.say("以后都给我发韵达")
    customer.comes_back().say("还是改发申通吧，以后都用申通")
    assert customer.facts["carrier"] == "申通"
    [old] = shop.read(fact_history, "c1")
    assert (old.value, old.evidence, old.source) == ("韵达", "以后都给我发韵达", "stated")
    assert "申通" in customer.comes_back().say("我喜欢用哪家快递来着").answer


def test_what_is_remembered_is_told_with_details_masked(customer):
    customer.say("My name is Quinn", "My phone number is +1 415 555 0188")
    answer = customer.comes_back().say("What do you know about me?").answer
    assert "Quinn" in answer
    assert "555 0188" not in answer


def test_a_stated_address_changes_no_order_until_asked_and_then_is_not_asked_for(customer):
    customer.has("PAN-1", status="paid")
    assert customer.say("我搬家了，我的新地址是山西省太原市小店区样板街77号").pending_action is None
    proposal = customer.comes_back().say("炒锅那单地址要改一下").pending_action
    assert proposal["address"] == "山西省太原市小店区样板街77号"


def test_order_and_reason_outlast_a_long_chat_in_a_bounded_state(shop, customer):
    customer.has("FAN-白色")
    order = customer.has("PAN-1")
    customer.say("炒锅的手柄是松的", *islice(cycle(CHAT), 40))
    proposal = customer.say("给我退了吧").pending_action
    assert (proposal["order_id"], "手柄" in proposal["reason"]) == (order, True)
    state = shop.agent.graph.get_state({"configurable": {"thread_id": customer.session_id}}).values
    assert len(state["messages"]) <= 18
    assert "手柄" in state["summary"]
    assert {"kind": "order_id", "value": order} in state["pins"]


def test_a_new_session_offers_and_picks_up_the_unfinished_task(shop, customer):
    customer.has("FAN-白色")
    order = customer.has("PAN-1")
    customer.say("炒锅退货，太重了")
    shop.clock.advance(days=2)
    assert "还没办完" in customer.comes_back().say("你好").answer
    proposal = customer.say("好的").pending_action
    assert (proposal["order_id"], proposal["reason"]) == (order, "太重了")


def test_a_finished_task_is_not_picked_up_again(customer):
    order = customer.has("PAN-1")
    customer.say("炒锅退货，太重了")
    customer.comes_back().say("继续上次的退货", "确认")
    reply = customer.comes_back().say("上次那个退款怎么样了")
    assert (reply.pending_action, reply.selected_order) == (None, order)
    assert "150.00" in reply.answer


def test_a_complaint_from_last_week_is_the_reason_today(shop, customer):
    customer.has("TENT-1")
    customer.say("The tent's zipper is broken")
    shop.clock.advance(days=8)
    assert "zipper" in customer.comes_back().say("I want a refund for the tent").pending_action["reason"]


def test_the_same_problem_means_the_earlier_order(customer):
    earlier = customer.has("TENT-1", status="shipped", tracking=["Left Fargo"], days_ago=2)
    customer.has("BOOTS-8", status="shipped", tracking=["Left Tampa"])
    customer.say("where's my tent?")
    assert customer.comes_back().say("It's the same problem as before").selected_order == earlier


def test_something_said_in_passing_is_found_in_past_conversations(customer):
    customer.say("我家的猫叫年糕，特别黏人")
    assert "年糕" in customer.comes_back().say("你还记得我的猫叫什么吗").answer


def test_one_detail_can_be_forgotten_after_a_yes(shop, customer):
    customer.say("叫我阿棠就好", "我的手机号是13511112222")
    assert customer.say("把我的手机号删掉").awaiting == "confirmation"
    customer.say("确认")
    assert customer.facts == {"name": "阿棠"}
    assert shop.read(get_session, customer.session_id).pins == []


def test_a_fact_and_a_request_in_one_message_are_both_taken(customer):
    customer.has("TENT-1", status="shipped", tracking=["Left Fargo"])
    assert "Fargo" in customer.say("My name is Quinn, can you check where my tent is?").answer
    assert customer.facts["name"] == "Quinn"


def test_a_fact_is_corrected_by_its_value_alone(customer):
    customer.say("我穿39码的鞋", "不对，是40码")
    assert customer.facts["shoe_size"] == "40"
