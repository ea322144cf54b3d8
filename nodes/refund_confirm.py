"""Pauses on the open proposal, of whatever kind, and turns the decision into a message from the customer.

It has no effect and never raises, so running it again on resume is harmless, and a decision passes every check
that a typed reply does.
"""

from dataclasses import replace
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.types import interrupt

from memory.errors import InvalidInput
from memory.text.limits import checked_text
from nodes.language.detect import language_of
from nodes.replies.voice import Voice
from nodes.services import Services
from nodes.state import State
from nodes.turn import Incoming, Turn


def refund_confirm(state: State, turn: Turn) -> State:
    incoming = decision_message(interrupt(review_request(state)), state, turn.services)
    if turn.retry_id:
        incoming = replace(incoming, id=turn.retry_id, message_id=f"{turn.session_id}:{turn.retry_id}")
    turn.incoming = incoming
    return State(messages=[HumanMessage(incoming.text, id=incoming.id)])


def review_request(state: State) -> dict[str, Any]:
    """Returns the open proposal in the shape of LangChain's human-in-the-loop interrupts."""
    proposal = state.get("pending_action") or {}
    name = str(proposal.get("kind"))
    return {
        "action_requests": [{"name": name, "args": proposal, "description": _question(state)}],
        "review_configs": [{"action_name": name, "allowed_decisions": ["approve", "reject"]}],
    }


def decision_message(resumed: Any, state: State, services: Services) -> Incoming:
    """Returns the customer's message that a resume value stands for, bound to the proposal that the state showed."""
    voice = services.replies.voice(language_of(_question(state)) or services.policy.shop.language, services.clock)
    return _as_message(resumed, str((state.get("pending_action") or {}).get("id")), voice)


def _question(state: State) -> str:
    return str(state.get("reply", {}).get("answer", ""))


def _as_message(resumed: Any, shown_id: str, voice: Voice) -> Incoming:
    match resumed:
        case {"decisions": [{"type": "approve" | "reject" as choice} as decision]}:
            named = decision.get("action_id", resumed.get("action_id"))
            action_id = shown_id if named is None else str(named)
            return Incoming(voice(f"decision.{choice}"), action_id=action_id, names_action=named is not None)
        case str():
            try:
                return Incoming(checked_text(resumed), action_id=shown_id)
            except InvalidInput:
                pass
    return Incoming(voice("decision.unclear"))
