import asyncio
import operator
import pickle
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import Command, interrupt

from memory.db.checkpointer import KEPT_CHECKPOINTS, Checkpointer, delete_checkpoints
from memory.db.fence import FENCE_KEY, Fence
from memory.db.locks import ThreadLocks
from memory.errors import DatabaseUnavailable

TABLES = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")


class State(TypedDict, total=False):
    messages: Annotated[list, lambda old, new: add_messages(old, new)[-6:]]
    turns: Annotated[int, operator.add]
    profile: dict


@dataclass
class Unlisted:
    value: int


def reply(state):
    text = state["messages"][-1].content
    if text == "pause":
        text = interrupt({"question": "sure?"})
    return {"messages": [AIMessage(f"re: {text}")], "turns": 1}


def build(saver):
    return StateGraph(State).add_node(reply).add_edge(START, "reply").compile(checkpointer=saver)


def config(thread="t", **more):
    return {"configurable": {"thread_id": thread, **more}}


def say(graph, text, where=None, **values):
    return graph.invoke({"messages": [("user", text)], **values}, where or config(), durability="exit")


def rows(database):
    with database.connection() as conn:
        return [conn.execute(f"SELECT count(*) FROM {table}").fetchone()["count"] for table in TABLES]


@pytest.fixture
def graph(database):
    return build(Checkpointer(database))


@pytest.fixture
def locks(urls):
    locks = ThreadLocks(urls.service)
    yield locks
    locks.close()


def test_sync_and_async_callers_share_a_thread(graph):
    say(graph, "你好", profile={"尺码": "M", "a": [1, None]})

    async def carry_on():
        state = await graph.ainvoke({"messages": [("user", "again")]}, config(), durability="exit")
        return state, [snapshot.values["turns"] async for snapshot in graph.aget_state_history(config())]

    state, history = asyncio.run(carry_on())
    assert [message.content for message in state["messages"]] == ["你好", "re: 你好", "again", "re: again"]
    assert isinstance(state["messages"][0], HumanMessage)
    assert list(state["profile"].items()) == [("尺码", "M"), ("a", [1, None])]
    assert history == [2, 1]


def test_a_long_thread_stays_the_same_size_and_keeps_values_written_once(graph, database):
    say(graph, "first", profile={"level": "gold"})
    sizes = []
    for _ in range(2):
        for _ in range(10):
            say(graph, "pause")
            graph.invoke(Command(resume="yes"), config(), durability="exit")
        sizes.append(rows(database))
    assert sizes[0] == sizes[1]
    history = list(graph.get_state_history(config()))
    assert len(history) == KEPT_CHECKPOINTS
    assert history[0].values["turns"] == 21
    assert all(old.values["profile"] == {"level": "gold"} and len(old.values["messages"]) == 6 for old in history)


def test_default_durability_and_forks_work_too(graph):
    for text in "abc":
        graph.invoke({"messages": [("user", text)], "profile": {"last": text}}, config())
    oldest = list(graph.get_state_history(config()))[-1]
    say(graph, "fork", oldest.config)
    assert graph.get_state(config()).values["profile"] == oldest.values["profile"]


def test_a_stock_saver_sets_up_and_carries_on_a_paused_thread(graph, urls):
    say(graph, "pause", profile={"level": "gold"})
    with PostgresSaver.from_conn_string(urls.admin) as stock:
        stock.setup()
        assert build(stock).get_state(config()).interrupts[0].value == {"question": "sure?"}
        build(stock).invoke(Command(resume="yes"), config())
    state = say(graph, "back")
    assert [message.content for message in state["messages"]] == ["pause", "re: yes", "back", "re: back"]
    assert state["profile"] == {"level": "gold"}


def test_twenty_turns_at_once_under_the_lock_are_all_kept(graph, locks):
    def turn(number):
        with locks.hold("t") as lease:
            say(graph, str(number), config(**{FENCE_KEY: Fence(lease.guard, "u", 0)}))

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(turn, range(20)))
    state = graph.get_state(config())
    assert state.values["turns"] == 20
    assert "fence" not in str(state.metadata).lower()


@pytest.mark.parametrize("earlier_turns", [0, 1])
def test_a_writer_that_lost_its_lock_writes_nothing(graph, database, earlier_turns):
    for _ in range(earlier_turns):
        say(graph, "hello")
    before = rows(database)
    fenced = config(**{FENCE_KEY: Fence(guard=12345, user_id="u", epoch=0)})
    with pytest.raises(DatabaseUnavailable, match="lock"):
        say(graph, "pause", fenced)
    with pytest.raises(DatabaseUnavailable, match="lock"):
        asyncio.run(graph.ainvoke({"messages": [("user", "pause")]}, fenced, durability="exit"))
    assert rows(database) == before


def test_a_turn_that_began_before_an_erasure_writes_nothing(graph, database, locks):
    with database.connection() as conn:
        conn.execute("INSERT INTO erasures (user_id, epoch) VALUES ('u', 1)")
    with locks.hold("t") as lease:
        say(graph, "pause", config(**{FENCE_KEY: Fence(lease.guard, "u", 0)}))
        assert rows(database) == [0, 0, 0]
        say(graph, "pause", config(**{FENCE_KEY: Fence(lease.guard, "u", 1)}))
        assert all(rows(database))


def test_deleting_matches_ids_exactly(graph, database):
    say(graph, "pause", config("john-doe"))
    one_thread = rows(database)
    say(graph, "pause", config("john_doe"))
    with database.connection() as conn:
        delete_checkpoints(conn, ["john_doe"])
    assert rows(database) == one_thread
    assert graph.get_state(config("john-doe")).interrupts


def test_what_the_langgraph_server_calls(graph, database):
    saver, thread, run = graph.checkpointer, uuid.uuid4(), uuid.uuid4()
    for _ in range(2):
        say(graph, "hello", config(str(thread)))
    say(graph, "undone", config(str(thread), run_id=str(run)))

    async def upkeep():
        await saver.adelete_for_runs([run])
        assert (await saver.aget(config(thread)))["channel_values"]["turns"] == 2
        await saver.aprune([thread])
        assert len([found async for found in saver.alist(config(thread), limit=5)]) == 1
        await saver.aprune([thread], strategy="delete_all")
        assert rows(database) == [0, 0, 0]
        say(graph, "pause", config(str(thread)))
        await saver.adelete_thread(thread)
        assert rows(database) == [0, 0, 0]

    asyncio.run(upkeep())


def test_rows_are_never_unpickled_or_turned_into_unlisted_types(graph, database):
    say(graph, "hello", profile={"object": Unlisted(1)})
    assert graph.get_state(config()).values["profile"] == {"object": {"value": 1}}
    with database.connection() as conn:
        conn.execute("UPDATE checkpoint_blobs SET type = 'pickle', blob = %s", [pickle.dumps({})])
    with pytest.raises(NotImplementedError, match="pickle"):
        graph.get_state(config())
