"""The remedies besides a refund or an exchange, and trouble that is only reported."""

import pytest

from memory.errors import BadSetting


def requests(customer):
    return [(case.subject, case.stage) for case in customer.cases if case.kind == "request"]


@pytest.mark.parametrize(
    "words", ["衬衫拍错码了，还没发的话给我改成XL", "picked the wrong size for the shirt, make it XL"]
)
def test_an_unshipped_item_is_changed_with_its_price_difference(customer, words):
    order = customer.has("SHIRT-M", status="paid")
    assert customer.say(words).pending_action["kind"] == "change_items"
    customer.say("确认")
    assert customer.outcomes == [("change_items", order, "-15.00", "done")]
    assert customer.shop.order(order).lines[0].options == {"尺码": "XL"}


@pytest.mark.parametrize(
    "words", ["The boots were missing from the parcel, please refund them", "包裹里少了靴子，没收到，给我退款"]
)
def test_goods_that_never_came_are_refunded_with_approval_and_no_return(customer, words):
    order = customer.has("TENT-1", "BOOTS-8")
    customer.say(words, "yes")
    assert (customer.outcomes, customer.cases) == ([("refund", order, "95.00", "needs_approval")], [])


def test_needing_fewer_is_not_missing_any(customer):
    customer.has(("CANDLE-cedar", 4))
    customer.say("I got four candles but two will do, I'd like to return the other two", "I don't need them", "yes")
    assert [(action.never_came, action.needs_return) for action in customer.actions] == [(False, True)]


@pytest.mark.parametrize(
    ("status", "words", "subject"),
    [
        ("delivered", "风扇不摇头了，帮我报修一下", "repair"),
        ("delivered", "锅沿磕了个小坑，我不退了，给我补偿点吧", "compensation"),
        ("paid", "please add a note to use no plastic in the packing", "order_note"),
        ("shipped", "这个快递帮我拦截下来", "intercept"),
        ("paid", "I was charged twice, please have someone look into it", "payment"),
    ],
)
def test_a_request_is_filed_once_and_withdrawn_in_a_later_session(customer, status, words, subject):
    customer.has("FAN-白色", "PAN-1", status=status)
    customer.say(words, words)
    assert requests(customer) == [(subject, "open")]
    customer.comes_back().say("之前提的那个申请不用了，撤销吧")
    assert requests(customer) == [(subject, "withdrawn")]


@pytest.mark.parametrize(
    "words", ["你们一般怎么保修的", "不用给我开发票了", "据说年底还会降价", "do you ever give compensation?"]
)
def test_a_question_a_remark_or_a_refusal_files_nothing(customer, words):
    customer.has("FAN-白色")
    customer.say(words)
    assert customer.cases == []


@pytest.mark.parametrize(("answer", "filed"), [("好的", [("intercept", "open")]), ("不用了", [])])
def test_a_refusal_offers_the_next_best_thing(customer, answer, filed):
    customer.has("PAN-1", status="shipped")
    offer = customer.say("炒锅帮我取消")
    assert (offer.awaiting, offer.pending_action) == ("confirmation", None)
    customer.say(answer)
    assert requests(customer) == filed


def test_a_restock_alert_needs_no_order(customer):
    customer.say("黑色风扇有货吗", "来货了告诉我")
    assert [(case.subject, case.details["sku"]) for case in customer.cases] == [("restock", "FAN-黑色")]


@pytest.mark.parametrize("words", ["炒锅刚才冒烟起火了", "the fan sparked when I plugged it in"])
def test_a_hazard_goes_to_staff_at_once(customer, words):
    customer.has("PAN-1", "FAN-白色")
    assert (customer.say(words).handoff, customer.tickets[0].cause) == (True, "hazard")


@pytest.mark.parametrize("words", ["风扇一直开着会不会起火", "what if it catches fire?", "对了，我对花粉过敏"])
def test_a_what_if_or_an_allergy_in_passing_opens_no_ticket(customer, words):
    customer.has("FAN-白色")
    customer.say(words)
    assert customer.tickets == []


@pytest.mark.parametrize("words", ["my kayak has a crack in it, I want a refund", "液晶电视花屏了，我要退款"])
def test_a_fault_in_goods_that_were_never_bought_is_not_put_on_the_only_order(customer, words):
    customer.has("PAN-1")
    reply = customer.say(words)
    assert (reply.pending_action, reply.selected_order) == (None, None)


def test_an_open_return_does_not_colour_a_question_on_other_goods(customer):
    customer.has("PAN-1")
    fan = customer.has("FAN-白色", status="shipped")
    reply = customer.say("炒锅退货，不喜欢", "确认", "我的风扇怎么还没到？")
    assert (reply.intent, reply.selected_order) == ("order_status", fan)


def test_a_proposal_is_not_forgotten_for_a_request_about_other_goods(customer):
    pan, fan = customer.has("PAN-1"), customer.has("FAN-白色", status="paid")
    customer.say("炒锅退货，不喜欢", "风扇那单帮我取消", "确认", "确认")
    assert sorted(outcome[:2] for outcome in customer.outcomes) == [("cancel_order", fan), ("refund", pan)]


def test_after_words_that_were_not_understood_a_bare_ok_is_no_yes(customer):
    customer.has("PAN-1")
    customer.say("炒锅退货，不喜欢", "qwfp zxcv arst", "ok")
    assert customer.outcomes == []


@pytest.mark.parametrize(
    ("words", "allowed"),
    [
        ("my bicycle broke so I have no more trips planned, please refund the tent", False),
        ("the tent broke so I have no more trips planned, please refund it", True),
    ],
)
def test_only_a_fault_of_the_goods_widens_the_window(customer, words, allowed):
    customer.has("TENT-1", days_ago=10)
    assert (customer.say(words).pending_action is not None) is allowed


def test_what_did_come_is_not_refunded_with_what_is_missing(customer):
    customer.has("TENT-1", "BOOTS-8")
    proposal = customer.say("only the tent was in the box, no boots. please refund that part").pending_action
    assert ([item["sku"] for item in proposal["items"]], proposal["amount"]) == (["BOOTS-8"], "95.00")


def test_a_shops_request_cannot_take_a_built_in_tasks_name(open_shop):
    with pytest.raises(BadSetting, match=r"requests\.withdraw"):
        open_shop('[requests.withdraw]\nname = { en = "cash withdrawal" }')
