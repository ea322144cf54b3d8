"""What reaches a customer between their turns: a reply from staff, or the outcome of an action."""

from datetime import datetime
from uuid import uuid4

from memory.business.actions import Action, get_action, set_told
from memory.business.cases import Case, open_case, return_of
from memory.business.tickets import Ticket
from memory.customer.facts import NewFact, remember
from memory.db.database import Connection
from memory.erasure import hold_off_erasure
from memory.session.pins import Pin
from memory.session.sessions import add_pins, get_session
from memory.session.transcript import NOTICE, add_message
from nodes.dialogue.reading import has_cue
from nodes.replies.progress import action_text, outcome_fact
from nodes.replies.voice import Voice
from nodes.services import Services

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
    with services.database.transaction() as conn:
        hold_off_erasure(conn, action.user_id)
        set_told(conn, action.id, told=False)
        if voice := _note_outcome(conn, services, action):
            text = action_text(voice, services.policy, action, return_of(conn, action.id))
            add_message(conn, action.session_id, "assistant", NOTICE, text, services.clock.now())


def remember_stage(services: Services, case: Case) -> None:
    """Keep what is remembered of a return in step with its case."""
    if case.action_id:
        with services.database.transaction() as conn:
            hold_off_erasure(conn, case.user_id)
            _note_outcome(conn, services, get_action(conn, case.action_id))


def _note_outcome(conn: Connection, services: Services, action: Action) -> Voice | None:
    """Returns the session's voice, unless it was erased or has expired: such a conversation stays empty."""
    session = get_session(conn, action.session_id)
    if session is None or session.turns == 0:
        return None
    voice = services.replies.voice(session.language or services.policy.shop.language, services.clock)
    fact = outcome_fact(voice, action, return_of(conn, action.id))
    remember(conn, action.user_id, session.id, [fact], services.clock.now())
    return voice
