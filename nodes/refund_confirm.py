"""Pauses on the open proposal, of whatever kind, and turns the decision into a message from the customer.

It has no effect and never raises, so running it again on resume is harmless, and a decision passes every check
that a typed reply does.
"""

from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.types import interrupt

from memory.errors import InvalidInput
from memory.text.limits import checked_text
from nodes.language.detect import language_of
from nodes.replies.voice import Voice
from nodes.state import State
from nodes.turn import Incoming, Turn


def refund_confirm(state: State, turn: Turn) -> State:
    proposal = state.get("pending_action") or {}
    name, question = str(proposal.get("kind")), str(state.get("reply", {}).get("answer", ""))
    resumed = interrupt(
        {
            "action_requests": [{"name": name, "args": proposal, "description": question}],
            "review_configs": [{"action_name": name, "allowed_decisions": ["approve", "reject"]}],
        }
    )
    services = turn.services
    voice = services.replies.voice(language_of(question) or services.policy.shop.language, services.clock)
    turn.incoming = _as_message(resumed, str(proposal.get("id")), voice)
    return State(messages=[HumanMessage(turn.incoming.text, id=turn.incoming.id)])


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
