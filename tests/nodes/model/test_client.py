"""The client, with an endpoint and with a LangChain model of the caller's own."""

import asyncio
import logging
import threading
import time
from contextlib import ExitStack, closing

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import ContextOverflowError, ModelRateLimitError
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import MessagesState, StateGraph

from memory.context.prompt import ChatMessage
from memory.errors import BadSetting
from nodes.model.client import ModelClient, Request
from nodes.model.faults import CallFailed
from nodes.model.options import ModelOptions
from tests.support.socks import socks_proxy


@pytest.fixture
def open_client(scripted_model):
    def open_one(own=None, **options):
        options = ModelOptions("chat", base_url=scripted_model.url, own_models={"chat": own} if own else {}, **options)
        return stack.enter_context(closing(ModelClient(options)))

    with ExitStack() as stack:
        yield open_one


def outcome(client, seconds=60):
    """The reply, or why there is none."""
    request = Request("chat", [ChatMessage("user", "the-prompt")], 100, time.monotonic() + seconds)
    try:
        return client.send(request).whole_text(request.most_tokens)
    except CallFailed as failure:
        return failure.cause


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({}, "Yes."),
        ({"finish_reason": "STOP"}, "Yes."),
        ({"stop_reason": "end_turn"}, "Yes."),
        ({"stop_reason": "max_tokens"}, "cut_off"),
        ({"finish_reason": "SAFETY"}, "cut_off"),
        ({"done_reason": "length"}, "cut_off"),
        ({"status": "incomplete"}, "cut_off"),
    ],
)
def test_an_own_models_reply_counts_only_if_it_ended_well(open_client, metadata, expected):
    model = GenericFakeChatModel(messages=iter([AIMessage("Yes.", response_metadata=metadata)]))
    assert outcome(open_client(model)) == expected


@pytest.mark.parametrize(
    ("error", "cause"),
    [(ContextOverflowError(), "overflow"), (ModelRateLimitError(), "rate_limited"), (KeyError(), "broken_reply")],
)
def test_an_own_models_error_has_a_cause_and_frees_its_place(open_client, error, cause):
    def fail(_):
        raise error

    client = open_client(RunnableLambda(fail), max_concurrent=1)
    assert [outcome(client), outcome(client)] == [cause, cause]


def test_an_own_model_that_hangs_misses_the_deadline_and_keeps_its_place(open_client):
    ended = threading.Event()
    client = open_client(RunnableLambda(lambda _: ended.wait()), max_concurrent=1)
    assert [outcome(client, 0.05), outcome(client)] == ["timeout", "busy"]
    ended.set()


@pytest.mark.parametrize("own", [None, FakeListChatModel(responses=["unchecked"])])
def test_no_stream_or_callback_sees_a_call(open_client, scripted_model, own):
    scripted_model.default = "unchecked"
    client, seen, replies = open_client(own), [], []

    class Watcher(BaseCallbackHandler):
        def on_chat_model_start(self, _, messages, **__):
            seen.append(messages)

    async def watch():
        seen.extend([event async for event in graph.astream_events({"messages": []})])

    def ask(_):
        replies.append(outcome(client))

    graph = StateGraph(MessagesState).add_node(ask).set_entry_point("ask").compile()
    seen += graph.stream({"messages": []}, {"callbacks": [Watcher()]}, stream_mode=["messages", "debug"])
    asyncio.run(watch())
    assert replies == ["unchecked"] * 2
    assert "unchecked" not in str(seen)
    assert "the-prompt" not in str(seen)


def test_an_agent_takes_two_models_of_one_class_with_no_key(open_shop, caplog):
    model = FakeListChatModel(responses=["Hello.", 'Here it is: {"ok": true}'])
    cheaper = FakeListChatModel(responses=["Hello.", '{"ok": true}', "unused"])
    shop = open_shop(model=model.with_retry(), summary_model=cheaper)
    assert shop.agent.services.assistant.check().count("answered") == 2
    assert cheaper.i == 2

    prompts = []
    shop = open_shop(model=RunnableLambda(lambda messages: prompts.append(messages) or AIMessage("")))
    with caplog.at_level(logging.INFO, "changke.model"):
        reply = shop.customer().say("运费多少？我的电话是13912345678")
    assert "68" in reply.answer
    assert "运费" in str(prompts)
    assert "13912345678" not in str(prompts)
    assert {record.fallback for record in caplog.records if record.name == "changke.model"} == {"invalid"}


@pytest.mark.parametrize(
    "settings",
    [
        {"model": object()},
        {"summary_model": FakeListChatModel(responses=[""])},
        {"model": FakeListChatModel(responses=[""]), "summary_model": "cheap"},
    ],
)
def test_a_model_that_cannot_be_called_is_refused_at_start(open_shop, settings):
    with pytest.raises(BadSetting, match=r"(?i)model"):
        open_shop(**settings)


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_requests_go_through_a_socks_proxy(open_shop, scripted_model, monkeypatch, scheme):
    scripted_model.default = {"ok": True}
    with socks_proxy(monkeypatch, scripted_model.url, scheme) as tunnels:
        shop = open_shop(openai_api_key="test", openai_base_url=scripted_model.url, model_timeout=60)
        assert "answered" in shop.agent.services.assistant.check()
    assert tunnels
