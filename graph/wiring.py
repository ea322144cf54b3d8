"""One turn, on one screen."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_type_hints

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from graph.context import Context
from graph.internals import blocking_node, parts_of, untraced
from graph.subgraph import pause_on_a_proposal
from graph.turns import TurnGraph, saver_of
from memory.db.checkpointer import Checkpointer
from memory.db.locks import ThreadLocks
from nodes.answer import answer
from nodes.compress_history import compress_history, compression_due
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

Node = Callable[[State, Turn], State]
Route = Callable[[State, Turn], str]


def build_graph(
    services_for: Callable[[Context], Services], locks: ThreadLocks, checkpointer: Checkpointer
) -> TurnGraph:
    wiring: dict[Node, str | Route] = {
        load_profile: _compress_if_due,
        compress_history: "route_intent",
        route_intent: _first_step,
        answer: _then_the_task,
        prepare_action: "writeback",
        settle_action: _then_the_task,
        human_handoff: "writeback",
        refund_confirm: "load_profile",
    }
    builder = StateGraph(State, Context, input_schema=Input).add_edge(START, "load_profile")
    for node, then in wiring.items():
        if isinstance(then, str):
            builder.add_node(node.__name__, _runnable(node)).add_edge(node.__name__, then)
        else:
            destinations = get_args(get_type_hints(then)["return"])
            builder.add_node(node.__name__, _runnable(node, then), destinations=destinations)
    # A real branch on the state, so that a thread is still paused after `update_state`.
    pause = untraced("pause", pause_on_a_proposal)
    builder.add_node("writeback", _runnable(writeback))
    builder.add_conditional_edges("writeback", pause, ["refund_confirm", END])
    return TurnGraph(services_for=services_for, locks=locks, **parts_of(builder.compile(checkpointer, name="changke")))


def _compress_if_due(state: State, turn: Turn) -> Literal["compress_history", "route_intent"]:
    return "compress_history" if compression_due(state, turn) else "route_intent"


def _first_step(
    state: State, turn: Turn
) -> Literal["answer", "prepare_action", "settle_action", "human_handoff", "writeback"]:
    if turn.plan.handoff:
        return "human_handoff"
    if turn.plan.settle:
        return "settle_action"
    return "answer" if turn.plan.questions or turn.plan.estimates else _then_the_task(state, turn)


def _then_the_task(state: State, turn: Turn) -> Literal["prepare_action", "writeback"]:
    """One message can hold a question and a request, and a yes can leave a second request to prepare."""
    return "prepare_action" if turn.plan.advance else "writeback"


def _runnable(node: Node, route: Route | None = None) -> Runnable[Any, Any]:
    """Routes by a Command, since a conditional edge copies every channel and runs the reducers a second time."""

    def run(state: State, config: RunnableConfig) -> State | Command[str]:
        saver = saver_of(config)
        turn = saver.turn
        turn.path.append(node.__name__)
        update = node(state, turn)
        saver.is_whole = node is writeback
        if saver.is_whole and turn.rows.reply is None:
            update["turns"] = turn.rows.session.turns + 1
        return Command(update=update, goto=route(state, turn)) if route else update

    return blocking_node(node.__name__, run)
