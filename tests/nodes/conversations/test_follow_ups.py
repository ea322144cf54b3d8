"""Messages that leave out what was just talked about."""

import pytest


@pytest.mark.parametrize("words", ["不对，我问的是风扇", "风扇？"])
def test_a_status_question_moves_to_other_goods(customer, words):
    customer.has("PAN-1", status="shipped")
    fan = customer.has("FAN-白色", status="shipped")
    reply = customer.say("炒锅到哪了", words)
    assert (reply.intent, reply.selected_order) == ("order_status", fan)


def test_a_question_on_the_goods_after_their_status_is_no_status_question(customer):
    customer.has("PAN-1", status="shipped")
    assert customer.say("炒锅到哪了", "炒锅电磁炉能用吗？").intent == "product_question"


@pytest.mark.parametrize(
    ("question", "follow_up"), [("满多少免运费", "那没满呢"), ("when is shipping free?", "and if I spend less?")]
)
def test_a_short_follow_up_stays_on_the_same_rule(customer, question, follow_up):
    first = customer.say(question)
    assert customer.say(follow_up).sources == first.sources != []


@pytest.mark.parametrize("follow_up", ["要是很重呢", "两件一起呢", "那挺大件的呢"])
def test_a_condition_or_a_noun_before_ne_asks_on(customer, follow_up):
    first = customer.say("满多少免运费")
    assert customer.say(follow_up).sources == first.sources != []


@pytest.mark.parametrize("question", ["满多少免运费", "风扇多少钱"])
@pytest.mark.parametrize("remark", ["好的呢", "知道了呢", "今天真冷呢", "外面还下着雪呢", "我正在吃饭呢"])
def test_a_remark_that_ends_in_ne_is_no_follow_up(customer, question, remark):
    reply = customer.say(question, remark)
    assert (reply.intent, reply.sources) == ("other", [])


def test_a_follow_up_with_a_subject_of_its_own_does_not(customer):
    assert customer.say("when is shipping free?", "and do you gift wrap?").sources == []


def test_goods_named_in_a_question_on_the_rules_are_kept_in_mind(customer):
    tent = customer.has("TENT-1")
    customer.has("BOOTS-8")
    reply = customer.say("how long is the warranty on the tent?", "ok, return it, I don't need it")
    assert reply.pending_action["order_id"] == tent


def test_the_variant_just_asked_about_is_the_one_wanted(customer):
    customer.has("FAN-白色")
    customer.has("PAN-1")
    reply = customer.say("风扇绿色的还有货吗", "那帮我换成这个")
    assert reply.pending_action["items"][0]["new_sku"] == "FAN-绿色"


def test_the_same_trouble_is_the_reason_for_the_next_goods(customer):
    customer.has("PAN-1")
    customer.has("FAN-白色")
    reply = customer.say("炒锅退货，收到就是坏的", "确认", "风扇一样的问题，也退")
    assert reply.pending_action["reason"] == "收到就是坏的"


@pytest.mark.parametrize(
    ("words", "awaiting"),
    [
        ("I want to return the tent, our trip fell through", "confirmation"),
        ("my brother lent me his, so I want to return the tent", "confirmation"),
        ("I want to return the tent, I bought it last week", "reason"),
        ("I want to return the tent, hope you can help", "reason"),
        ("I want to return the tent, nothing else for now", "reason"),
    ],
)
def test_what_follows_a_request_is_its_reason_if_it_explains(customer, words, awaiting):
    customer.has("TENT-1")
    assert customer.say(words).awaiting == awaiting


def test_a_task_that_another_goes_before_comes_back(customer):
    pan = customer.has("PAN-1")
    customer.has("FAN-白色", status="paid")
    reply = customer.say("炒锅退货", "等下，先把风扇取消了", "确认")
    assert (reply.awaiting, reply.selected_order) == ("reason", pan)


def test_an_unfinished_task_is_found_behind_another_matter(customer):
    pan = customer.has("PAN-1")
    customer.has("FAN-白色", status="shipped")
    customer.say("炒锅退货")
    reply = customer.comes_back().say("风扇到哪了", "之前的退货没办完，接着办，原因是太沉")
    assert (reply.awaiting, reply.selected_order) == ("confirmation", pan)


def test_an_address_brought_to_a_new_session_finishes_the_change(customer):
    tent = customer.has("TENT-1", status="paid")
    customer.say("I need to change the address on my order")
    assert customer.comes_back().say("found it: 9 Alder Road, Dover, DE 19901").pending_action["order_id"] == tent


def test_a_move_that_may_come_some_day_proposes_nothing(customer):
    customer.has("PAN-1", status="paid")
    assert customer.say("如果以后搬到山西省太原市小店区试验街5号，地址还能改吗").pending_action is None


def test_a_discounted_refund_says_why_it_is_less(customer):
    customer.has("TENT-1", "BOOTS-8", paid="244.00")
    assert "discount" in customer.say("return the tent, too heavy").answer
    assert "168.00" in customer.say("how come not 210?").answer
