from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from memory.context import ContextOptions
from memory.context.backlog import lease_summaries
from memory.customer.facts import NewFact, fact_history, remember
from memory.erasure import erase_customer
from memory.text.tokens import TokenCounter
from tests.support.conversation import CLOCK, NOW, Conversation
from tests.support.scripted_model import Reply

HOUR = timedelta(hours=1)


@pytest.fixture
def summarised(conversation):
    return conversation.say("台灯不亮，电话13912345678", "退 89.00 元。", "refund").pin("amount", "89.00").chat(4)


def claim(key, value, quote):
    return {"facts": [{"key": key, "value": value, "quote": quote}]}


def values(conversation):
    return {fact.key: fact.value for fact in conversation.facts}


def test_the_cheaper_model_rewrites_the_summary_once(make_assistant, summarised, scripted_model):
    scripted_model.script("<think>hm</think>顾客的台灯不亮，\n退 89 元，电话<phone_1>。")
    assistant = make_assistant(summary_model="cheap")
    assert [assistant.rewrite_summaries(), assistant.rewrite_summaries()] == [1, 0]
    assert summarised.session.summary == "顾客的台灯不亮， 退 89 元，电话139****5678。"
    assert summarised.session.tokens > 0
    (request,) = scripted_model.requests
    assert request.body["model"] == "cheap"
    assert "13912345678" not in request.text
    assert "散步" not in request.text


@pytest.mark.parametrize("reply", [Reply(status=500), "", "NO_ANSWER", "客服答应退 8900 元。"])
def test_a_failing_or_lying_summariser_loses_nothing(make_assistant, summarised, scripted_model, reply):
    scripted_model.default = reply
    assistant, before = make_assistant(), summarised.session.summary
    assert [assistant.rewrite_summaries(), assistant.rewrite_summaries()] == [1, 0]
    assert summarised.session.summary == before != ""
    assert "amount: 89.00" in assistant.preview(summarised.session, []).text_of("pins")


def test_a_long_summary_is_capped(make_assistant, summarised, scripted_model):
    scripted_model.script("台灯坏了。" * 500)
    make_assistant().rewrite_summaries()
    assert summarised.session.summary.startswith("台灯坏了。")
    assert TokenCounter().count(summarised.session.summary) < ContextOptions().summary_tokens


def test_a_newer_summary_is_not_overwritten(make_assistant, summarised, scripted_model):
    def while_the_customer_talks_on(_):
        summarised.say("另外风扇也坏了", topic="refund").chat(4)
        return "台灯坏了。"

    scripted_model.script(while_the_customer_talks_on, "台灯和风扇都坏了。")
    assistant = make_assistant()
    assistant.rewrite_summaries()
    assert "风扇" in summarised.session.summary
    assistant.rewrite_summaries()
    assert summarised.session.summary == "台灯和风扇都坏了。"


def test_several_workers_do_a_job_once(make_assistant, summarised, scripted_model):
    scripted_model.default = Reply("台灯坏了。", delay=0.1)
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(lambda worker: worker.rewrite_summaries(), [make_assistant() for _ in range(3)])) == 1
    assert len(scripted_model.requests) == 1


def test_a_dead_workers_job_is_taken_over(make_assistant, summarised, database):
    with database.connection() as conn:
        lease_summaries(conn, NOW, NOW + HOUR, 1)
    assert make_assistant().rewrite_summaries() == 0
    assert make_assistant(clock=replace(CLOCK, source=lambda: NOW + HOUR)).rewrite_summaries() == 1


def test_only_idle_sessions_and_only_the_customers_new_words_are_read(make_assistant, conversation, scripted_model):
    conversation.say("芒果我是碰不得的", "您是喜欢蓝色吗")
    scripted_model.default = claim("allergy", "芒果", "芒果我是碰不得的")
    assistant = make_assistant()
    assert assistant.extract_idle_facts(NOW - HOUR) == 0
    assert [assistant.extract_idle_facts(NOW), assistant.extract_idle_facts(NOW)] == [1, 0]
    (fact,) = conversation.facts
    assert (fact.value, fact.source, fact.evidence, fact.session_id) == ("芒果", "model", "芒果我是碰不得的", "s1")
    conversation.say("先这样吧")
    assistant.extract_idle_facts(NOW)
    assert "蓝色" not in scripted_model.requests[0].text
    assert "芒果" not in scripted_model.requests[1].text


@pytest.mark.parametrize(
    ("said", "claimed"),
    [
        ("鞋子不错", claim("shoe_size", "42", "我穿42码")),
        ("我穿42码", claim("shoe_size", "43", "我穿42码")),
        ("我老公穿42码", claim("shoe_size", "42", "穿42码")),
        ("My sister is allergic to wool", claim("allergy", "wool", "allergic to wool")),
        ("如果我穿42码会不会大", claim("shoe_size", "42", "我穿42码")),
        ("我是钻石会员", claim("level", "钻石", "我是钻石会员")),
    ],
)
def test_a_fact_needs_the_customers_own_words_about_themselves(
    make_assistant, conversation, scripted_model, said, claimed
):
    conversation.say(said)
    scripted_model.script(claimed)
    assert make_assistant().extract_idle_facts(NOW) == 1
    assert values(conversation) == {}


def test_a_placeholder_is_stored_as_its_value(make_assistant, conversation, scripted_model):
    conversation.say("找我就打13912345678")
    scripted_model.script(claim("phone", "<phone_1>", "找我就打<phone_1>"))
    make_assistant().extract_idle_facts(NOW)
    assert values(conversation) == {"phone": "13912345678"}


@pytest.mark.parametrize("model", [None, "failing"])
def test_rules_stand_in_for_the_model(make_assistant, conversation, scripted_model, model):
    scripted_model.default = Reply(status=500)
    conversation.say("42码的我穿着正好")
    assert make_assistant(model=model).extract_idle_facts(NOW) == 1
    assert values(conversation) == {"shoe_size": "42"}


@pytest.mark.parametrize("model", [None, "chat"])
def test_a_newer_stated_fact_stands(make_assistant, conversation, scripted_model, database, model):
    conversation.say("42码的我穿着正好")
    scripted_model.script(claim("shoe_size", "42", "42码的我穿着正好"))
    with database.connection() as conn:
        stated = NewFact(key="shoe_size", value="43", memory_type="profile", source="stated")
        remember(conn, "u1", "s2", [stated], NOW + HOUR)
        make_assistant(model=model).extract_idle_facts(NOW)
        assert (values(conversation), fact_history(conn, "u1")) == ({"shoe_size": "43"}, [])


def test_what_the_customer_asked_to_forget_does_not_come_back(make_assistant, conversation):
    conversation.say("42码的我穿着正好").say("把我的鞋码忘掉", topic="forget")
    make_assistant(model=None).extract_idle_facts(NOW)
    assert values(conversation) == {}


def test_a_long_session_is_read_in_several_prompts(make_assistant, conversation, scripted_model):
    for number in range(8):
        conversation.say(f"第{number}段。" + "说来话长。" * 200)
    scripted_model.default = {"facts": []}
    assistant = make_assistant()
    while assistant.extract_idle_facts(NOW):
        pass
    assert len(scripted_model.requests) > 1
    sent = "".join(request.text for request in scripted_model.requests)
    assert [sent.count(f"第{number}段") for number in range(8)] == [1] * 8


def test_nothing_is_written_for_a_customer_erased_meanwhile(make_assistant, conversation, scripted_model, database):
    def while_they_are_erased(_):
        erase_customer(database, "u1")
        Conversation(database).say("你好")
        return claim("allergy", "芒果", "我对芒果过敏")

    conversation.say("我对芒果过敏")
    scripted_model.script(while_they_are_erased)
    assert make_assistant().extract_idle_facts(NOW) == 0
    assert (values(conversation), conversation.session.tokens) == ({}, 0)
