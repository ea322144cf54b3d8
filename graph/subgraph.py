"""What runs when Changke is a subgraph: a request, and then a decision on each proposal that it leads to.

A parent's node starts again from the top when it is resumed, so a turn taken directly would send its request a second
time. This small graph lives in the parent's checkpoints instead, and carries on where it paused. Each of its steps is
one ordinary turn.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast
from uuid import NAMESPACE_OID, uuid5

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from graph.inputs import CALL_KEY, Call, SubgraphCall, fields_of
from graph.internals import blocking_node, pause, spend_resume, untraced
from nodes.refund_confirm import decision_message, review_request
from nodes.services import Services
from nodes.state import Input, State

_VISIT_KEY = "__changke_visit"


@dataclass
class Visit:
    """One run of the subgraph."""

    graph: Runnable[Any, Any]
    services: Services
    given: Any
    context: object
    parent_task: str
    # The open proposal was made in this run, so nobody can have seen it yet.
    took_a_turn: bool = False

    def arguments(self, settings: Mapping[str, Any], config: RunnableConfig | None) -> tuple[Any, RunnableConfig]:
        """Returns the input and the config to run SUBGRAPH with."""
        given, config = fields_of(self.given) or {}, config or {}
        ours = {key: given[key] for key in Input.__annotations__ if key in given}
        return ours, {**config, "configurable": {**settings, _VISIT_KEY: self}}

    def take_turn(self, given: Any, call: Call, settings: Mapping[str, Any], step: str) -> State:
        """Returns the state after a turn, with only the messages that the parent does not have."""
        # The last part of the namespace is this step's own. The rest names the call, and is the same on a re-run.
        caller = settings["checkpoint_ns"].rpartition("|")[0]
        origin = SubgraphCall(self.parent_task, caller, str(uuid5(NAMESPACE_OID, f"{caller}|{step}")))
        passed = {key: settings.get(key) for key in ("thread_id", "user_id")}
        config: RunnableConfig = {"configurable": passed | {CALL_KEY: replace(call, subgraph=origin)}}
        state = self.graph.invoke(given, config, context=self.context)
        self.took_a_turn = True
        state.pop("__interrupt__", None)
        asked = [position for position, message in enumerate(state["messages"]) if message.type == "human"]
        start = asked[-1] + (given is self.given) if asked else 0
        return cast(State, state | {"messages": state["messages"][start:]})


def _request(state: State, config: RunnableConfig) -> State:
    settings = config["configurable"]
    visit: Visit = settings[_VISIT_KEY]
    return visit.take_turn(visit.given, Call(), settings, "request")


def _decision(state: State, config: RunnableConfig) -> State:
    settings = config["configurable"]
    visit: Visit = settings[_VISIT_KEY]
    if visit.took_a_turn:
        pause(review_request(state))
    decision = decision_message(interrupt(review_request(state)), state, visit.services)
    given = {"user_id": state["user_id"], "messages": [("user", decision.text)]}
    after = visit.take_turn(given, Call(action_id=decision.action_id), settings, str(state["messages"][-1].id))
    if after.get("pending_action"):
        spend_resume(settings)
    return after


def pause_on_a_proposal(state: State) -> str:
    return "refund_confirm" if state.get("pending_action") else END


def _build() -> StateGraph[State, None, Input, State]:
    """The pausing node has the name of the whole graph's, since that graph is asked for the subgraph's state."""
    builder = StateGraph(State, input_schema=Input).add_edge(START, "request")
    for name, step in (("request", _request), ("refund_confirm", _decision)):
        builder.add_node(name, blocking_node(name, step))
        builder.add_conditional_edges(name, untraced("pause", pause_on_a_proposal), ["refund_confirm", END])
    return builder


SUBGRAPH = _build().compile(name="changke")
