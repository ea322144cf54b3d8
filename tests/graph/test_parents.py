"""Changke called from another graph: as its node, from a node, and from a tool."""

import asyncio
from contextlib import suppress

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from memory.errors import Conflict

CONFIG = {"configurable": {"thread_id": "t1", "user_id": "c1"}}
OWN_THREAD = {"configurable": {"thread_id": "own"}}


def decision(choice):
    return Command(resume={"decisions": [{"type": choice}]})


def said(text):
    return {"messages": [("user", text)]}


def asked(state):
    [pause] = state["__interrupt__"]
    return pause.value["action_requests"][0]["args"]["order_id"]


def parent_of(node, checkpointer=None):
    builder = StateGraph(MessagesState).add_node("support", node).set_entry_point("support")
    return builder.compile(checkpointer or InMemorySaver())


def as_node(graph):
    return graph


def from_a_node(graph):
    def node(state, config):
        return {"messages": graph.invoke({"messages": [state["messages"][-1].content]}, config)["messages"][-1]}

    return node


def with_no_config(graph):
    return lambda state: {"messages": graph.invoke(said(state["messages"][-1].content))["messages"][-1]}


def support_tool(graph):
    @tool
    def support(request: str, config: RunnableConfig) -> str:
        """Customer service."""
        return graph.invoke({"messages": [HumanMessage(request)]}, config)["reply"]["answer"]

    return support


def from_a_tool(graph):
    return lambda state: {"messages": AIMessage(support_tool(graph).invoke(state["messages"][-1].content))}


def on_a_thread_of_its_own(graph):
    """Such a run stands alone, so the node passes its interrupts on."""

    def node(state):
        result = graph.invoke({"user_id": "c1", "messages": [HumanMessage(state["messages"][-1].content)]}, OWN_THREAD)
        while "__interrupt__" in result:
            result = graph.invoke(Command(resume=interrupt(result["__interrupt__"][0].value)), OWN_THREAD)
        return {"messages": AIMessage(result["reply"]["answer"])}

    return node


@pytest.fixture
def unsent(customer):
    return customer.has("PEN-1", status="paid")


@pytest.mark.parametrize("way", [as_node, from_a_node, with_no_config, from_a_tool, on_a_thread_of_its_own])
@pytest.mark.parametrize("first", ["approve", "reject"])
def test_each_decision_settles_the_proposal_that_was_shown_and_no_other(thread, customer, order_id, unsent, way, first):
    parent = parent_of(way(thread.graph))
    request = f"订单{order_id}的炒锅有质量问题，我要退款。另外帮我取消订单{unsent}"
    shown = asked(parent.invoke(said(request), CONFIG))
    assert (asked(parent.invoke(None, CONFIG)), customer.outcomes) == (shown, [])

    other = asked(parent.invoke(decision(first), CONFIG))
    assert {shown, other} == {order_id, unsent}
    # A parent's own `interrupt` would be given the last answer again.
    if way is not on_a_thread_of_its_own:
        assert asked(parent.invoke(None, CONFIG)) == other
    state = parent.invoke(decision("reject" if first == "approve" else "approve"), CONFIG)
    assert "__interrupt__" not in state
    assert state["messages"][-1].type == "ai"
    assert [action.order_id for action in customer.actions] == [shown if first == "approve" else other]
    assert len(thread.rows("SELECT FROM messages WHERE role = 'user'")) == 3


def test_a_subgraphs_replies_join_the_parents_messages(thread, unsent):
    parent = parent_of(thread.graph, thread.graph.checkpointer)
    parent.invoke({"messages": [("system", "Be brief."), ("user", "运费多少")]}, CONFIG)
    paused = parent.invoke(said(f"取消订单{unsent}"), CONFIG)
    [task] = parent.get_state(CONFIG, subgraphs=True).tasks
    assert task.state.values["pending_action"]["order_id"] == unsent
    messages = parent.invoke(Command(resume={paused["__interrupt__"][0].id: "确认"}), CONFIG)["messages"]
    transcript = [row["text"] for row in thread.rows("SELECT text FROM messages ORDER BY id")]
    assert [message.content for message in messages] == ["Be brief.", *transcript]
    assert len(transcript) == 6


def test_an_async_parent_streams_each_reply_once(thread, customer, unsent):
    parent = parent_of(thread.graph)

    async def run():
        async for _ in parent.astream_events(said(f"取消订单{unsent}"), CONFIG):
            pass
        return [message async for message, _ in parent.astream(decision("approve"), CONFIG, stream_mode="messages")]

    answers = [message.content for message in asyncio.run(run()) if message.type != "human"]
    assert answers == [row["text"] for row in thread.rows("SELECT text FROM messages WHERE role <> 'user' ORDER BY id")]
    assert len(customer.outcomes) == 1


def test_a_parent_with_no_checkpointer_takes_a_yes_as_a_message(thread, customer, unsent):
    parent = StateGraph(MessagesState).add_node("support", thread.graph).set_entry_point("support").compile()
    assert asked(parent.invoke(said(f"取消订单{unsent}"), CONFIG)) == unsent
    assert parent.invoke(said("确认"), CONFIG)["messages"][-1].type == "ai"
    assert len(customer.outcomes) == 1


def test_chat_in_a_node_that_runs_again_sends_nothing_twice(shop, thread, customer, unsent):
    def node(_):
        reply = shop.agent.chat("c1", f"取消订单{unsent}", "t1")
        shop.agent.chat("c1", interrupt(reply.answer), "t1")

    parent = parent_of(node)
    parent.invoke(said(""), CONFIG)
    parent.invoke(Command(resume="不要"), CONFIG)
    assert (thread.questions, customer.outcomes) == ([f"取消订单{unsent}", "不要"], [])


def test_parallel_tool_calls_never_approve_a_proposal_that_was_not_shown(thread, customer, unsent):
    orders = [unsent, customer.has("FAN-白色", status="paid")]
    calls = [{"name": "support", "args": {"request": f"取消订单{order}"}, "id": order} for order in orders]
    parent, shown = parent_of(ToolNode([support_tool(thread.graph)])), set()
    with suppress(Conflict):
        shown.add(asked(parent.invoke({"messages": [AIMessage("", tool_calls=calls)]}, CONFIG)))
        parent.invoke(decision("approve"), CONFIG)
    assert {action.order_id for action in customer.actions} <= shown


def test_a_second_call_cannot_replace_the_proposal_that_its_node_waits_on(thread, customer, unsent):
    def node(_, config):
        with suppress(Exception):
            thread.graph.invoke(said(f"取消订单{unsent}"), config)
        thread.graph.invoke(said("运费多少"), config)

    with pytest.raises(Conflict, match="one call at a time"):
        parent_of(node).invoke(said(""), CONFIG)
    assert thread.questions == [f"取消订单{unsent}"]
