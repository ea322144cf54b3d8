import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from changke import CallerError
from examples.memory_agent import reply
from memory.text.tokens import estimate

SYSTEM = "You help the customers of a shop."


@pytest.fixture
def memory(shop):
    return shop.agent.memory


def prompt(memory, session, question, user="ann", budget=900):
    return "\n".join(message.text for message in memory.context(user, session, question, system=SYSTEM, budget=budget))


def test_a_hundred_turns_stay_in_budget_keep_their_pins_and_are_recalled_later(memory):
    opening = ["My order is 20260301A7788. I'm allergic to nickel.", "The kettle is for the office in Tromsø."]
    for turn in range(100):
        question = opening[turn] if turn < 2 else f"Tell me more about shelf {turn}. " + "I have time to listen. " * 12
        if turn % 9 == 0:
            context = memory.context("ann", "long", question, system=SYSTEM, budget=900)
            assert sum(estimate(message.text) for message in context) <= context.tokens <= 900
            assert turn == 0 or "order_id: 20260301A7788" in context[0].text
            assert context[-1].text.endswith(question.strip())
        memory.record("ann", "long", [("user", question), ("assistant", f"Shelf {turn} is sturdy and light.")])

    later = prompt(memory, "next week", "Where was that kettle going?")
    assert "allergy: nickel" in later
    assert "Tromsø" in later
    assert '<data name="summary">' in prompt(memory, "long", "and then?")


def test_recording_an_agents_whole_state_again_adds_only_what_is_new(memory):
    state = [
        SystemMessage("zebra rules"),
        HumanMessage([{"type": "text", "text": "My son is 6"}, {"type": "text", "text": "zebra socks?"}], id="1"),
        AIMessage("", tool_calls=[{"name": "find", "args": {}, "id": "call"}], id="2"),
        ToolMessage("zebra rows", tool_call_id="call"),
        AIMessage("We have zebra socks.", id="3"),
    ]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: memory.record("ann", "s", state), range(2)))
    assert {hit.text for hit in memory.search("ann", "zebra")} == {"My son is 6\nzebra socks?", "We have zebra socks."}
    assert [(fact.about, fact.key, fact.value) for fact in memory.facts("ann")] == [("son", "age", "6")]


def test_past_messages_are_shown_in_the_order_in_which_they_were_said(memory):
    said = ["Is there a teapot for two?", "Make that a teapot in green glaze", "No, the teapot in blue, I think"]
    memory.record("ann", "s", [("user", text) for text in said])
    assert memory.search("ann", "teapot glaze")[0].text == said[1]
    shown = prompt(memory, "later", "teapot glaze")
    assert sorted(said, key=shown.index) == said


def test_personal_details_reach_the_model_as_placeholders(memory):
    memory.record("ann", "s", [("user", "My number is 415-555-0132")])
    context = memory.context("ann", "s", "What is my number?", system=SYSTEM, budget=600)
    assert "0132" not in "".join(message.text for message in context)
    assert context.reveal("It is <phone_1>.") == "It is 415-555-0132."


def test_the_async_twins_and_erasure(shop, memory):
    async def visit():
        await memory.arecord("ann", "s", [("human", "I love oolong, order 20260301A7788"), ("ai", "Noted.")])
        await memory.aremember("ann", "tea_strength", "strong")
        context = await memory.acontext("ann", "s", "hello", system=SYSTEM, budget=600)
        return await memory.afacts("ann"), await memory.asearch("ann", "oolong", k=1), context

    facts, hits, context = asyncio.run(visit())
    assert {fact.key: fact.value for fact in facts} == {"likes": "oolong", "tea_strength": "strong"}
    assert [hit.role for hit in hits] == ["user"]
    assert [message.type for message in context] == ["system", "human", "ai", "human"]

    shop.agent.forget("ann")
    assert memory.facts("ann") == memory.search("ann", "oolong") == []
    assert prompt(memory, "s", "oolong?") == f"{SYSTEM}\noolong?"


def test_bad_calls_are_refused_and_store_nothing(memory):
    memory.record("ann", "hers", [("user", "hello")])
    calls = {
        "another customer": lambda: memory.record("bob", "hers", [("user", "I wear a medium")]),
        "belongs to another": lambda: prompt(memory, "hers", "hello", user="bob"),
        "budget must be at least": lambda: prompt(memory, "his", "hello", user="bob", budget=20),
        "LangChain message": lambda: memory.record("bob", "his", [("user", "I wear a medium"), ("wizard", "hi")]),
        "or a pair": lambda: memory.record("bob", "his", ("user", "I wear a medium")),
        "longer than": lambda: memory.record("bob", "his", [("user", "a" * 100_001)]),
    }
    for reason, call in calls.items():
        with pytest.raises(CallerError, match=reason):
            call()
    assert memory.facts("bob") == memory.search("bob", "medium") == []


def test_the_example_remembers_across_sessions(memory):
    seen = []

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *args, **options):
            seen.append("\n".join(message.text for message in messages))
            return super()._generate(messages, *args, **options)

    look_up = AIMessage("", tool_calls=[{"name": "teas_in_stock", "args": {}, "id": "1"}])
    model = Model(messages=iter(["Noted.", look_up, "Try the oolong."]))
    reply(model, memory, "ann", "monday", "I'm allergic to almonds, by the way.")
    assert reply(model, memory, "ann", "friday", "Which tea should I try?") == "Try the oolong."
    assert "allergy: almonds" in seen[-1]
    assert "roasted oolong" in seen[-1]
