"""Hands the conversation to staff, with a briefing so that they need not ask again."""

from datetime import timedelta
from typing import Any

from memory.business.tickets import Cause, open_ticket
from memory.session.transcript import session_messages
from nodes.dialogue.records import Asked
from nodes.state import State
from nodes.turn import Turn

TURNS_QUOTED = 4
LONGEST_QUOTE = 500
_OPENINGS: dict[Cause, str] = {
    "person": "",
    "injury": "staff.injury",
    "hazard": "staff.hazard",
    "stalled": "staff.stalled",
}


def human_handoff(state: State, turn: Turn) -> State:
    cause, rules = turn.plan.handoff or "person", turn.services.policy.staff
    _note_the_matter(turn)
    briefing = _briefing(turn, cause)
    turn.close_proposal()
    turn.dialogue.set_aside()
    turn.draft.asked = Asked()

    # With nobody at work, silence would help no one: the ticket is queued and the agent keeps serving.
    opens = rules.next_opening(turn.now)
    holds_until = None if opens else turn.now + timedelta(minutes=rules.hold_minutes)
    turn.writes.append(
        lambda conn: open_ticket(conn, turn.user_id, turn.session_id, cause, briefing, holds_until, turn.now)
    )
    turn.draft.handoff = opens is None
    opening = _OPENINGS.get(cause, "staff.sorry")
    news = turn.voice("staff.closed", opens=turn.voice.moment(opens)) if opens else turn.voice("staff.handoff")
    turn.say_text(turn.voice.sentences(opening and turn.voice(opening), news))
    return State(pending_action=None)


def _note_the_matter(turn: Turn) -> None:
    """The message that calls for staff often names the order and the trouble too."""
    if trouble := turn.plan.trouble:
        if order := turn.books.order(trouble.order_id):
            turn.select(order, trouble.lines)
        turn.note_grievance(trouble)


def _briefing(turn: Turn, cause: Cause) -> dict[str, Any]:
    session, task = turn.rows.session, turn.dialogue.task
    with turn.services.database.connection() as conn:
        recent = session_messages(conn, session.id, session.turns - TURNS_QUOTED)
    order = turn.books.order(turn.dialogue.selected_order)
    return {
        "cause": cause,
        "message": turn.message.text[:LONGEST_QUOTE],
        "language": turn.voice.language,
        "order": order and order.model_dump(mode="json", exclude_none=True),
        "task": task and {"topic": task.topic, "order_id": task.order_id, "said": task.words},
        "proposal": turn.proposal and turn.proposal.public(),
        "pins": [pin.model_dump() for pin in turn.pins],
        "facts": {fact.label: fact.value for fact in turn.books.facts},
        "cases": [case.public(turn.now) for case in turn.rows.cases if case.is_open],
        "summary": session.summary,
        "recent": [{"role": message.role, "text": message.text[:LONGEST_QUOTE]} for message in recent],
    }
