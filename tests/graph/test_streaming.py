import asyncio

import pytest
from langgraph.types import Command

ANSWER = "订单金额达到68元就免运费。没有达到的话，收取5元运费。"


def streamed(thread, given):
    return [message for message, _ in thread.graph.stream(given, thread.config, stream_mode="messages")]


def astreamed(thread, given):
    async def read():
        return [message async for message, _ in thread.graph.astream(given, thread.config, stream_mode="messages")]

    return asyncio.run(read())


@pytest.mark.parametrize("read", [streamed, astreamed])
def test_each_answer_comes_once(read, thread, order_id):
    approve = Command(resume={"decisions": [{"type": "approve"}]})
    for given in (thread.input("你好"), thread.input("炒锅有质量问题，我要退款"), approve):
        answers = [message.content for message in read(thread, given) if message.type != "human"]
        assert answers == [thread.state.values["reply"]["answer"]]


@pytest.mark.parametrize("read", [streamed, astreamed])
def test_a_models_answer_comes_whole_and_its_reading_does_not_come(read, modelled, scripted_model):
    scripted_model.script({"commands": [{"do": "ask", "name": "policy"}]}, ANSWER)
    (message,) = read(modelled, modelled.input("运费多少"))
    assert (message.content, message.id) == (ANSWER, modelled.state.values["messages"][-1].id)
    assert len(scripted_model.requests) == 2


def test_no_event_carries_an_answer_that_failed_its_check(modelled, scripted_model):
    """A server's `stream_mode="events"` is this stream."""
    scripted_model.script({"commands": [{"do": "ask", "name": "policy"}]}, "运费全免，再送您98765元。")

    async def read():
        return [event async for event in modelled.graph.astream_events(modelled.input("运费多少"), modelled.config)]

    events = asyncio.run(read())
    assert len(scripted_model.requests) == 2
    assert "68元" in str(events)
    assert "98765元" not in str(events)
    assert not any(event["event"].startswith("on_chat_model") for event in events)


def test_a_closed_stream_finishes_its_turn_and_frees_the_thread(thread, customer, order_id):
    chunks = thread.graph.stream(thread.input("炒锅有质量问题，我要退款"), thread.config)
    next(chunks)
    chunks.close()
    thread.decide("approve")
    assert len(customer.outcomes) == 1


def test_an_async_stream_that_nobody_reads_on_frees_the_thread(thread):
    async def run():
        chunks = thread.graph.astream(thread.input("你好"), thread.config)
        await anext(chunks)
        await thread.graph.ainvoke(thread.input("运费多少"), thread.config)
        await chunks.aclose()

    asyncio.run(run())
    assert thread.questions == ["你好", "运费多少"]
    assert len(thread.state.values["messages"]) == 4
