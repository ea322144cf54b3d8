"""Following one conversation, and looking inside it."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from changke.http.access import Access
from changke.http.inputs import LARGEST_INTEGER, PAGE, Id, Limit, Offset
from changke.http.routing import Routes
from changke.http.service import TheVisit, Visit
from memory.business.tickets import TicketStatus, leave_queue
from memory.context.prompt import PromptReport
from memory.customer.facts import Fact, current_facts, fact_history
from memory.db.database import Connection
from memory.errors import Forbidden
from memory.session.live import (
    Line,
    Unread,
    has_open_ticket,
    lines_of,
    mark_seen,
    owner_of,
    rate_session,
    standing_of,
    unread_by,
)
from memory.session.pins import Pin
from memory.session.sessions import Session, get_session
from memory.session.transcript import session_messages
from nodes.dialogue.records import Dialogue

routes = Routes()


class SessionView(BaseModel):
    session_id: str
    user_id: str
    updated_at: datetime
    handoff: bool
    ticket_status: TicketStatus | None
    # When staff resolved the last ticket. One that the customer left has no such time.
    resolved_at: datetime | None
    pending_action: dict[str, Any] | None
    selected_order: str | None
    rating: int | None


class RatingBody(BaseModel):
    rating: Annotated[int, Field(ge=1, le=5, strict=True)]


class SeenBody(BaseModel):
    through: Annotated[int, Field(ge=0, le=LARGEST_INTEGER)]


class News(BaseModel):
    messages: list[Unread]
    # A ticket is open in one of the customer's conversations, so more may come soon.
    with_staff: bool


class Inspection(BaseModel):
    # The last turn: the nodes that it went through, how its message was read, what was planned, and its model calls.
    path: list[str] = []
    reading: dict[str, Any] = {}
    plan: dict[str, Any] = {}
    calls: list[dict[str, Any]] = []
    state: dict[str, Any]
    session: dict[str, Any]
    pins: list[Pin]
    prompt: PromptReport
    facts: list[Fact]
    history: list[Fact]


@routes("GET", "/sessions/{session_id}", Access.OWNER)
def session(visit: TheVisit, session_id: Id) -> SessionView:
    with visit.connection() as conn:
        return _view(visit, conn, session_id)


@routes("GET", "/sessions/{session_id}/messages", Access.OWNER)
def messages(
    visit: TheVisit, session_id: Id, after: Offset = 0, last: Limit = 0, limit: Limit = PAGE, offset: Offset = 0
) -> list[Line]:
    with visit.connection() as conn:
        _check_session(visit, conn, session_id)
        return lines_of(conn, session_id, after, last or limit, offset, from_end=last > 0)


@routes("GET", "/users/{user_id}/unread", Access.OWNER)
def unread(visit: TheVisit, user_id: Id, limit: Limit = PAGE) -> News:
    with visit.connection() as conn:
        return News(messages=unread_by(conn, user_id, limit), with_staff=has_open_ticket(conn, user_id))


@routes("POST", "/sessions/{session_id}/seen", Access.CUSTOMER)
def seen(visit: TheVisit, session_id: Id, body: SeenBody) -> SessionView:
    with visit.connection() as conn:
        _check_session(visit, conn, session_id)
        mark_seen(conn, session_id, body.through)
        return _view(visit, conn, session_id)


@routes("POST", "/sessions/{session_id}/rating", Access.CUSTOMER)
def rate(visit: TheVisit, session_id: Id, body: RatingBody) -> SessionView:
    with visit.connection() as conn:
        _check_session(visit, conn, session_id)
        rate_session(conn, session_id, body.rating)
        return _view(visit, conn, session_id)


@routes("POST", "/sessions/{session_id}/leave-queue", Access.CUSTOMER)
def stop_waiting(visit: TheVisit, session_id: Id) -> SessionView:
    with visit.connection() as conn:
        _check_session(visit, conn, session_id)
        leave_queue(conn, session_id, visit.now)
        return _view(visit, conn, session_id)


@routes("GET", "/sessions/{session_id}/inspection", Access.OWNER)
def inspection(visit: TheVisit, session_id: Id) -> Inspection:
    if visit.caller.role == "customer" and not visit.service.settings.demo:
        raise Forbidden("outside the demo, this route is for staff")
    with visit.connection() as conn:
        view = _view(visit, conn, session_id)
        if (row := get_session(conn, session_id)) is None:
            raise visit.missing("session")
        facts, history = current_facts(conn, row.user_id), fact_history(conn, row.user_id)
        said = [line.text for line in session_messages(conn, session_id, row.turns - 1) if line.role == "user"]
    dialogue = Dialogue.model_validate(row.dialogue)
    state = view.model_dump(include={"user_id", "selected_order", "pending_action"}) | {
        "summary": row.summary,
        "task": dialogue.task and dialogue.task.model_dump(mode="json", exclude_defaults=True),
        "awaiting": dialogue.asked.awaiting,
    }
    return Inspection(
        **{"plan": _last_plan(visit, row)} | row.trace,
        state=state,
        session=row.model_dump(include={"turns", "summarised_through", "updated_at"}),
        pins=row.pins,
        prompt=visit.agent.services.assistant.preview(row, facts, said[-1] if said else "").report(),
        facts=facts,
        history=history,
    )


def _last_plan(visit: Visit, session: Session) -> dict[str, Any]:
    """The plan in the graph's state, unless that is of another turn than the session's last."""
    state = visit.agent.graph.get_state({"configurable": {"thread_id": session.id}}).values
    return state.get("plan", {}) if session.turns and state.get("turns") == session.turns else {}


def _check_session(visit: Visit, conn: Connection, session_id: str) -> None:
    if (owner := owner_of(conn, session_id)) is None:
        raise visit.missing("session")
    visit.check_owner(owner, "session")


def _view(visit: Visit, conn: Connection, session_id: str) -> SessionView:
    if (standing := standing_of(conn, session_id)) is None:
        raise visit.missing("session")
    visit.check_owner(standing.user_id, "session")
    ticket, proposal, now = standing.ticket, standing.proposal, visit.now
    # An idle proposal has lapsed, whether or not the sweep has come round to it.
    is_idle = now - standing.updated_at > visit.agent.services.task_lifetime
    return SessionView(
        session_id=session_id,
        user_id=standing.user_id,
        updated_at=standing.updated_at,
        handoff=ticket is not None and ticket.holds_session(now),
        ticket_status=ticket.status if ticket else None,
        resolved_at=ticket.updated_at if ticket and ticket.status == "resolved" and ticket.holds_until else None,
        pending_action=proposal.public() if proposal and not is_idle else None,
        selected_order=standing.selected_order,
        rating=standing.rating,
    )
