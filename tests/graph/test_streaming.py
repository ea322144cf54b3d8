import asyncio

import pytest
from langchain_core.messages import AIMessageChunk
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
def test_a_models_answer_comes_in_chunks_and_its_other_calls_do_not(read, modelled, scripted_model):
    scripted_model.default = lambda request: ANSWER if request.body.get("stream") else {"topic": "policy"}
    reader = modelled.graph.services.reader
    chunks = read(modelled, modelled.input("运费多少"))
    assert len(chunks) > 1
    assert all(isinstance(chunk, AIMessageChunk) for chunk in chunks)
    assert "".join(chunk.content for chunk in chunks) == ANSWER
    assert {chunk.id for chunk in chunks} == {modelled.state.values["messages"][-1].id}

    unsure = next(text for text in ("ixnay on the wok", "锅的事就黄了吧", "撤了撤了") if not reader.read(text).sure)
    chunks = read(modelled, modelled.input(unsure))
    assert any(not request.body.get("stream") for request in scripted_model.requests)
    assert "".join(chunk.content for chunk in chunks) == modelled.state.values["reply"]["answer"]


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
