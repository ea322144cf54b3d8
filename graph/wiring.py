"""One turn, on one screen."""

import asyncio
from collections.abc import Callable
from typing import Literal

from langchain_core.runnables import RunnableConfig
from langgraph._internal._runnable import RunnableCallable
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph

from graph.turns import TurnGraph, saver_of, turn_of
from memory.db.locks import ThreadLocks
from memory.offload import offload
from nodes.answer import answer
from nodes.compress_history import compress_history
from nodes.human_handoff import human_handoff
from nodes.load_profile import load_profile
from nodes.prepare_action import prepare_action
from nodes.refund_confirm import refund_confirm
from nodes.route_intent import route_intent
from nodes.services import Services
from nodes.settle_action import settle_action
from nodes.state import Input, State
from nodes.turn import Turn
from nodes.writeback import writeback


def build_graph(services: Services, locks: ThreadLocks, checkpointer: BaseCheckpointSaver[str]) -> TurnGraph:
    builder = StateGraph(State, input_schema=Input)
    for node in (load_profile, compress_history, route_intent, answer, prepare_action, settle_action):
        builder.add_node(node.__name__, _runnable(node))
    for node in (human_handoff, writeback, refund_confirm):
        builder.add_node(node.__name__, _runnable(node))

    builder.add_edge(START, "load_profile")
    builder.add_edge("load_profile", "compress_history")
    builder.add_edge("compress_history", "route_intent")
    builder.add_conditional_edges("route_intent", _first_step)
    builder.add_conditional_edges("answer", _then_the_task)
    builder.add_conditional_edges("settle_action", _then_the_task)
    builder.add_edge("prepare_action", "writeback")
    builder.add_edge("human_handoff", "writeback")
    builder.add_conditional_edges("writeback", _pause_on_a_proposal)
    builder.add_edge("refund_confirm", "load_profile")
    return TurnGraph.around(builder.compile(checkpointer, name="changke"), services, locks)


def _first_step(
    state: State, config: RunnableConfig
) -> Literal["answer", "prepare_action", "settle_action", "human_handoff", "writeback"]:
    plan = turn_of(config).plan
    if plan.handoff:
        return "human_handoff"
    if plan.settle:
        return "settle_action"
    return "answer" if plan.questions else _then_the_task(state, config)


def _then_the_task(state: State, config: RunnableConfig) -> Literal["prepare_action", "writeback"]:
    """One message can hold a question and a request, and a yes can leave a second request to prepare."""
    return "prepare_action" if turn_of(config).plan.advance else "writeback"


def _pause_on_a_proposal(state: State) -> Literal["refund_confirm", "__end__"]:
    return "refund_confirm" if state.get("pending_action") else "__end__"


def _runnable(node: Callable[[State, Turn], State]) -> RunnableCallable:
    """One body for sync and async callers. Async ones run it on our own threads, so a slow model starves nobody."""

    def run(state: State, config: RunnableConfig) -> State:
        saver = saver_of(config)
        saver.turn.path.append(node.__name__)
        update = node(state, saver.turn)
        saver.is_whole = node is writeback
        return update

    async def run_async(state: State, config: RunnableConfig) -> State:
        work = asyncio.ensure_future(offload(run, state, config))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            # A thread cannot be stopped, and the turn must keep its lock for as long as it may still write.
            await asyncio.wait([work])
            raise

    return RunnableCallable(run, run_async, name=node.__name__, trace=False)
