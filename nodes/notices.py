"""What reaches a customer between their turns: a reply from staff, or the outcome of an action."""

from datetime import datetime
from uuid import uuid4

from memory.business.actions import Action, set_told
from memory.business.cases import Case, open_case, return_of
from memory.business.tickets import Ticket
from memory.customer.facts import NewFact, remember
from memory.db.database import Connection
from memory.erasure import hold_off_erasure
from memory.session.pins import Pin
from memory.session.sessions import add_pins, get_session
from memory.session.transcript import NOTICE, add_message
from nodes.dialogue.reading import has_cue
from nodes.services import Services
from nodes.wording.progress import action_text, outcome_fact

LONGEST_PROMISE = 500


def deliver_staff_reply(conn: Connection, ticket: Ticket, text: str, due_at: datetime | None, now: datetime) -> None:
    """A reply that promises something is pinned and remembered; one with a due time is followed as a case too."""
    add_message(conn, ticket.session_id, "staff", ticket.holder, text, now)
    if due_at is None and not has_cue("promise", text):
        return
    promise, promise_id = text[:LONGEST_PROMISE], str(uuid4())
    add_pins(conn, ticket.session_id, [Pin(kind="promise", value=promise)])
    fact = NewFact(
        key=f"promise:{promise_id}", value=promise, memory_type="after_sales", source="derived", evidence=promise
    )
    remember(conn, ticket.user_id, ticket.session_id, [fact], now)
    if due_at is not None:
        case = Case(
            id=promise_id,
            user_id=ticket.user_id,
            session_id=ticket.session_id,
            kind="promise",
            order_id=(ticket.briefing.get("order") or {}).get("order_id"),
            note=promise,
            due_at=due_at,
            created_at=now,
            updated_at=now,
        )
        open_case(conn, case)


def announce_outcome(services: Services, action: Action) -> None:
    """Say in the action's session how it ended. A customer who returns in another hears it there."""
    now = services.clock.now()
    with services.database.transaction() as conn:
        hold_off_erasure(conn, action.user_id)
        set_told(conn, action.id, told=False)
        session = get_session(conn, action.session_id)
        # An erased or expired conversation stays empty.
        if session is None or session.turns == 0:
            return
        voice = services.replies.voice(session.language or services.policy.shop.language, services.clock)
        text = action_text(voice, services.policy, action, return_of(conn, action.id))
        add_message(conn, session.id, "assistant", NOTICE, text, now)
        remember(conn, action.user_id, session.id, [outcome_fact(voice, action)], now)
