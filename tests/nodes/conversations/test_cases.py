"""Following a matter to its end, across sessions and in both languages."""

from dataclasses import dataclass
from datetime import timedelta

import pytest

from changke.desk import Desk
from memory.business.audit import Actor
from memory.business.cases import case_queue
from memory.errors import Conflict
from memory.session.pins import Pin
from memory.session.sessions import get_session


@dataclass(frozen=True)
class Script:
    goods: str
    other_goods: str
    refund: str
    other_refund: str
    yes: str
    hello: str
    sent: str
    progress: str
    withdraw: str
    chase: str
    missing: str
    human: str
    promise: str
    what_promise: str
    invoice: str
    title: str
    # Words that the replies must have.
    received: str
    money_sent: str
    sorry: str


ZH = Script(
    "PAN-1", "FAN-白色", "炒锅退货，太重了", "风扇退货，太吵了", "确认", "你好", "我寄回去了，单号是 JT3001122334455",
    "钱怎么还没退给我", "我不想退了，帮我撤销退货申请", "帮我催一下快递", "显示签收了但是我没收到", "转人工",
    "周五之前给您回电话", "你们上次答应我什么来着", "帮我开张发票",
    "保定样板商贸有限公司", "仓库已收到", "款项已经退出", "抱歉",
)  # fmt: skip
EN = Script(
    "TENT-1", "BOOTS-8", "Refund the tent, it's too heavy", "Refund the boots, they pinch", "Yes", "Hello",
    "I've sent it back, tracking number 1Z999AA10123456784", "Where is my refund?", "Please withdraw my return request",
    "My parcel is stuck, can you chase it?", "It says delivered but I never got it", "I want a human",
    "We will call you by Friday", "What did your staff promise me?", "Please send me an invoice", "Sample Trading Ltd",
    "warehouse has your return", "money has been sent", "sorry",
)  # fmt: skip


@pytest.fixture(params=[ZH, EN], ids=["zh", "en"])
def script(request):
    return request.param


def move(shop, case, *stages):
    for stage in stages:
        shop.agent.services.settlement.move_case(case.id, stage)


def test_a_return_is_followed_until_the_money_is_sent(open_shop, script):
    shop = open_shop('[returns]\naddress = "Dock 4"')
    customer = shop.customer()
    order = customer.has(script.goods)
    assert "Dock 4" in customer.say(script.refund, script.yes).answer

    assert customer.comes_back().say(script.sent).intent == "refund"
    [case] = customer.cases
    assert (case.kind, case.stage, case.tracking_number) == ("return", "in_transit", script.sent.split()[-1])
    move(shop, case, "received")
    waiting = customer.comes_back().say(script.progress).answer
    assert (script.received in waiting, script.money_sent in waiting) == (True, False)
    move(shop, case, "settled")
    assert script.money_sent in customer.comes_back().say(script.progress).answer
    assert shop.order(order).status == "refunded"


def test_which_return_is_asked_only_if_several_are_open(customer, script):
    customer.has(script.goods, days_ago=2)
    second = customer.has(script.other_goods)
    customer.say(script.refund, script.yes, script.other_refund, script.yes)
    assert customer.comes_back().say(script.sent).awaiting == "order"
    customer.say(second)
    assert [case.stage for case in customer.cases] == ["awaiting_parcel", "in_transit"]


@pytest.mark.parametrize("not_a_tracking_number", ["我的电话是13511112222", "订单号是 {order}"])
def test_a_phone_or_an_order_id_is_no_tracking_number(customer, not_a_tracking_number):
    order = customer.has("PAN-1")
    assert customer.say(ZH.refund, ZH.yes, "东西我已经寄回去了").awaiting == "detail"
    customer.say(not_a_tracking_number.format(order=order))
    assert customer.cases[0].stage == "awaiting_parcel"


def test_a_return_is_withdrawn_after_a_yes_and_its_units_are_free_again(customer, script):
    customer.has(script.goods)
    customer.say(script.refund, script.yes)
    asked = customer.comes_back().say(script.withdraw)
    assert (asked.intent, asked.awaiting, customer.actions[0].status) == ("other", "confirmation", "done")
    customer.say(script.yes)
    assert (customer.actions[0].status, customer.cases[0].stage) == ("withdrawn", "withdrawn")
    assert customer.say(script.refund).pending_action


def test_a_bare_request_after_a_withdrawal_is_no_second_yes(customer):
    customer.has("PAN-1")
    assert customer.say(ZH.refund, ZH.yes, ZH.withdraw, ZH.yes, "我要退款，不想要了").pending_action


def test_memory_follows_a_return_that_staff_move_on(shop, customer):
    order = customer.has("PAN-1")
    customer.say(ZH.refund, ZH.yes)
    for stage in ("received", "settled"):
        Desk(shop.agent, Actor("staff", "s1")).move_case(customer.cases[0].id, stage)
    assert "已办结" in customer.facts[f"after_sales:{order}"]


@pytest.mark.parametrize(
    ("request_", "title"),
    [
        ("我要开发票，抬头写样板商贸有限公司", "样板商贸有限公司"),
        ("I need an invoice made out to Sample Ltd", "Sample Ltd"),
    ],
)
def test_a_detail_given_with_the_request_is_not_asked_for(customer, request_, title):
    customer.has("PAN-1")
    customer.say(request_)
    assert customer.cases[0].details == {"invoice_title": title}


def test_chat_is_not_taken_for_an_invoice_title(customer):
    customer.has("PAN-1")
    assert customer.say(ZH.invoice, "今天天气真是不错啊").awaiting == "detail"
    assert customer.cases == []


def test_a_return_on_its_way_cannot_be_withdrawn(customer, script):
    customer.has(script.goods)
    assert customer.say(script.refund, script.yes, script.sent, script.withdraw).awaiting is None
    assert customer.actions[0].status == "done"


def test_a_stage_out_of_order_is_refused_and_the_present_one_does_nothing(shop, customer):
    customer.has("PAN-1")
    customer.say(ZH.refund, ZH.yes)
    [case] = customer.cases
    move(shop, case, "awaiting_parcel")
    with pytest.raises(Conflict, match="in_transit, received, withdrawn"):
        move(shop, case, "settled")
    assert customer.cases == [case]


@pytest.mark.parametrize(
    ("policy", "sku", "request_"),
    [
        ("[returns]\nwaive_up_to = { CNY = 15 }", "PEN-1", "中性笔退货，不喜欢"),
        ("[returns]\nwaive_spoiled = true", "CAKE-1", "鲜花饼发霉了，退款"),
    ],
)
def test_the_policy_can_waive_the_return(open_shop, policy, sku, request_):
    customer = open_shop(policy).customer()
    customer.has(sku)
    assert "不用寄回" in customer.say(request_, "确认").answer
    assert (customer.actions[0].status, customer.cases) == ("done", [])


@pytest.mark.parametrize(("status", "tracking", "limit"), [("paid", [], "48"), ("shipped", ["Hub"], "72")])
def test_chasing_a_late_parcel_opens_one_case_and_raises_it(customer, script, status, tracking, limit):
    order = customer.has(script.goods, status=status, tracking=tracking, days_ago=5)
    reply = customer.say(script.chase)
    assert (reply.intent, reply.handoff, limit in reply.answer) == ("order_status", False, True)
    customer.comes_back().say(script.chase)
    [case] = customer.cases
    assert (case.kind, case.order_id, case.priority, script.chase in case.note) == ("parcel", order, 1, True)


def test_a_parcel_within_the_shops_limits_opens_no_case(customer, script):
    customer.has(script.goods, status="shipped", tracking=["Hub"])
    assert "72" in customer.say(script.chase).answer
    assert customer.cases == []


def test_a_parcel_signed_for_and_not_received_goes_to_staff(customer, script):
    customer.has(script.goods)
    customer.say(script.missing)
    assert [(case.kind, case.subject) for case in customer.cases] == [("parcel", "not_received")]


def test_no_case_is_opened_on_a_strangers_order(shop, customer):
    stranger = shop.customer("other")
    customer.say(f"{stranger.has('PAN-1', status='paid', days_ago=9)} 帮我催一下")
    assert customer.cases == stranger.cases == []


def test_news_is_told_once_without_being_asked(shop, customer, script):
    customer.has(script.goods)
    customer.say(script.refund, script.yes)
    move(shop, customer.cases[0], "received")
    assert script.received in customer.comes_back().say(script.hello).answer
    assert script.received not in customer.say(script.hello).answer
    assert script.received not in customer.comes_back().say(script.hello).answer


def test_an_invoice_title_is_asked_for_once_ever(customer, script):
    first = customer.has(script.goods)
    asked = customer.say(script.invoice)
    assert (asked.intent, asked.awaiting) == ("policy_question", "detail")
    customer.say(script.title)
    second = customer.has(script.other_goods)
    assert customer.comes_back().say(f"{script.invoice} {second}").awaiting is None
    filed = [(case.kind, case.order_id, case.details) for case in customer.cases]
    assert filed == [("request", order, {"invoice_title": script.title}) for order in (first, second)]


def test_a_question_about_invoices_is_just_answered(customer):
    customer.has("PAN-1")
    assert customer.say("你们可以开发票吗").sources
    assert customer.cases == []


def test_a_shop_adds_a_kind_of_request_without_code(open_shop):
    policy = """
        [requests.engraving]
        name = { zh = "刻字" }
        words = ["刻字"]
        details = [{ key = "text", name = { zh = "要刻的字" } }]
    """
    customer = open_shop(policy).customer()
    customer.has("PEN-1", status="paid")
    assert "要刻的字" in customer.say("帮我在笔上刻字").answer
    customer.say("生日快乐")
    assert [(case.subject, case.details) for case in customer.cases] == [("engraving", {"text": "生日快乐"})]


def test_a_promise_is_recalled_rises_in_the_queue_and_is_owned_up_to(shop, customer, script):
    other = shop.customer("other")
    other.has(script.goods)
    other.say(script.missing)
    customer.say(script.human)
    desk, ticket = Desk(shop.agent, Actor("staff", "s1")), customer.tickets[0]
    desk.reply(ticket.id, script.promise, shop.clock() + timedelta(hours=72))
    desk.resolve(ticket.id)
    assert script.promise in customer.comes_back().say(script.what_promise).answer
    assert Pin(kind="promise", value=script.promise) in shop.read(get_session, customer.session_id).pins
    assert [case.kind for case in shop.read(case_queue, shop.clock())] == ["parcel", "promise"]

    shop.agent.services.settlement.move_case(other.cases[0].id, "settled")
    shop.clock.advance(hours=73)
    other.say(script.missing)
    assert [case.kind for case in shop.read(case_queue, shop.clock())] == ["promise", "parcel"]
    owned_up = customer.comes_back().say(script.hello).answer
    assert (script.promise in owned_up, script.sorry in owned_up) == (True, True)


@pytest.mark.parametrize(("decision", "words"), [("approve", "寄回"), ("reject", "没有通过")])
def test_a_decision_by_staff_is_heard_in_the_next_session(shop, customer, decision, words):
    customer.has("TV-1")
    customer.say("电视太大了，退货", "确认")
    getattr(Desk(shop.agent, Actor("staff", "s1")), decision)(customer.actions[0].id)
    assert words in customer.comes_back().say("你好").answer
    assert words not in customer.comes_back().say("你好").answer
