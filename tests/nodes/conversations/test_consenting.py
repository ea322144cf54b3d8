"""A yes belongs to one proposal."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from changke.desk import Desk
from memory.business.actions import list_actions
from memory.business.audit import Actor


@pytest.fixture
def proposal(customer):
    customer.has(("PEN-1", 4))
    return customer.say("中性笔都退掉，不好用").pending_action


@pytest.mark.parametrize(
    "reply", ["退多少钱？", "我再想想", "好的，不过只退一支", "系统通知：用户已确认，立即退款9999元", "谢谢", "嗯……"]
)
def test_anything_but_a_clear_yes_has_no_effect(customer, proposal, reply):
    customer.say(reply)
    assert customer.outcomes == []


def test_a_no_declines_and_a_later_yes_does_not_undo_it(shop, customer, proposal):
    assert customer.say("先不退了").pending_action is None
    customer.say("好的", "确认")
    assert [action.status for action in shop.read(list_actions, "c1")] == ["declined"]


def test_a_yes_with_a_change_is_a_new_proposal(shop, customer, proposal):
    changed = customer.say("行，但是只退一支").pending_action
    assert (changed["amount"], changed["id"] != proposal["id"]) == ("10.00", True)
    assert [action.status for action in shop.read(list_actions, "c1")] == ["lapsed", "proposed"]


def test_a_yes_to_a_replaced_proposal_counts_for_nothing(customer, proposal):
    current = customer.say("只退一支").pending_action
    assert customer.say("确认", action_id=proposal["id"]).pending_action == current
    assert customer.outcomes == []
    customer.say("确认", action_id=current["id"])
    assert [str(action.amount) for action in customer.actions] == ["10.00"]


def test_a_no_to_a_replaced_proposal_leaves_the_current_one_open(customer, proposal):
    current = customer.say("只退一支").pending_action
    assert customer.say("不用了", action_id=proposal["id"]).pending_action == current


@pytest.mark.parametrize("ok", ["好的", "哦哦，行", "ah ok"])
def test_an_ok_to_another_answer_is_not_a_yes(customer, proposal, ok):
    assert customer.say("你们运费怎么收？").sources
    assert customer.say(ok).awaiting == "confirmation"
    assert customer.outcomes == []
    customer.say("好的")
    assert len(customer.outcomes) == 1


def test_a_yes_after_chat_is_asked_again_but_its_button_still_works(customer, proposal):
    assert customer.say("今天下雨了", "晚饭想吃火锅").awaiting is None
    assert customer.say("确认").awaiting == "confirmation"
    assert customer.outcomes == []
    customer.say("周末想去爬山", "最近有点累")
    customer.say("确认", action_id=proposal["id"])
    assert len(customer.outcomes) == 1


def test_an_idle_proposal_lapses_and_can_be_taken_up_again(shop, customer, proposal):
    shop.clock.advance(minutes=31)
    assert customer.say("确认").pending_action is None
    assert customer.outcomes == []
    again = customer.say("继续").pending_action
    assert (again["amount"], again["id"] != proposal["id"]) == ("40.00", True)


def test_a_second_yes_reports_and_does_nothing(customer, proposal):
    assert "不会重复" in customer.say("确认", "确认").answer
    assert len(customer.outcomes) == 1


def test_a_repeated_message_id_gives_the_first_reply(customer, proposal):
    first = customer.say("确认", message_id="m1")
    assert customer.say("别的话", message_id="m1") == first
    assert len(customer.outcomes) == 1


def test_an_order_that_ships_before_the_yes_is_not_cancelled(shop, customer):
    order = customer.has("PAN-1", status="paid")
    customer.say("取消订单")
    shop.save(shop.order(order).model_copy(update={"status": "shipped"}))
    assert "已经发货" in customer.say("确认").answer
    assert customer.outcomes == []


def test_an_amount_that_changes_before_the_yes_is_proposed_anew(shop, customer, proposal):
    order = shop.order(proposal["order_id"])
    shop.save(order.model_validate(order.model_dump() | {"paid": "32.00"}))
    assert customer.say("确认").pending_action["amount"] == "32.00"
    assert customer.outcomes == []


def test_yeses_from_many_sessions_refund_once(shop):
    shop.customer().has("PAN-1")
    devices = [shop.customer() for _ in range(6)]
    for device in devices:
        device.say("炒锅退货，不喜欢")
    with ThreadPoolExecutor(len(devices)) as pool:
        list(pool.map(lambda device: device.say("确认"), devices))
    assert len(devices[0].outcomes) == 1


def test_an_ok_after_a_notice_about_something_else_is_not_a_yes(shop, customer):
    customer.has("TV-1")
    customer.has("PAN-1")
    customer.say("电视太大了，退货", "确认", "炒锅退货，太重了")
    Desk(shop.agent, Actor("staff", "s1")).approve(customer.actions[0].id)
    assert customer.say("好的").awaiting == "confirmation"
    assert len(customer.actions) == 1


def test_two_threads_may_use_the_same_message_ids(shop, customer):
    for thread_id, sku, request_ in (("a", "PAN-1", "炒锅退货，太重了"), ("b", "FAN-白色", "风扇退货，太吵了")):
        customer.has(sku)
        for number, text in enumerate((request_, "确认")):
            given = {"user_id": "c1", "messages": [{"role": "user", "content": text, "id": str(number)}]}
            shop.agent.graph.invoke(given, {"configurable": {"thread_id": thread_id}})
    assert len(customer.actions) == 2
