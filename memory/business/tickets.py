"""Conversations that need a person."""

from datetime import datetime
from typing import Any, Literal
from uuid import uuid4

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from memory.business.actions import Action
from memory.db.database import Connection
from memory.errors import Conflict, NotFound

TicketStatus = Literal["waiting", "claimed", "resolved"]
Cause = Literal[
    "person", "manager", "formal_complaint", "regulator", "chargeback", "injury", "stalled", "conflict", "failed_action"
]

PRIORITY: dict[Cause, int] = {
    "person": 0,
    "stalled": 0,
    "manager": 1,
    "formal_complaint": 1,
    "conflict": 1,
    "failed_action": 1,
    "regulator": 2,
    "chargeback": 2,
    "injury": 3,
}


class Ticket(BaseModel):
    id: str
    user_id: str
    session_id: str
    status: TicketStatus
    cause: Cause
    priority: int
    briefing: dict[str, Any] = {}
    holder: str | None = None
    holds_until: datetime | None = None
    created_at: datetime
    updated_at: datetime

    def holds_session(self, now: datetime) -> bool:
        """Whether the agent must stay silent."""
        if self.status == "waiting":
            return self.holds_until is not None and now < self.holds_until
        return self.status == "claimed" and self.holds_until is not None


def open_ticket(
    conn: Connection,
    user_id: str,
    session_id: str,
    cause: Cause,
    briefing: dict[str, Any],
    holds_until: datetime | None,
    now: datetime,
) -> None:
    """A session has one open ticket: asking again updates it, and never lowers its priority."""
    conn.execute(
        """INSERT INTO tickets AS old
               (id, user_id, session_id, status, cause, priority, briefing, holds_until, created_at, updated_at)
           VALUES (%s, %s, %s, 'waiting', %s, %s, %s, %s, %s, %s)
           ON CONFLICT (session_id) WHERE status <> 'resolved' DO UPDATE
           SET cause = CASE WHEN excluded.priority > old.priority THEN excluded.cause ELSE old.cause END,
               priority = greatest(old.priority, excluded.priority),
               briefing = old.briefing || excluded.briefing,
               holds_until = coalesce(excluded.holds_until, old.holds_until),
               updated_at = excluded.updated_at""",
        [str(uuid4()), user_id, session_id, cause, PRIORITY[cause], Jsonb(briefing), holds_until, now, now],
    )


def report_conflict(conn: Connection, action: Action, detail: str, now: datetime, cause: Cause = "conflict") -> None:
    """Tell staff that an agreed action and the shop's records disagree. The agent keeps serving."""
    briefing = {f"problem:{action.id}": {"order_id": action.order_id, "kind": action.kind, "detail": detail}}
    open_ticket(conn, action.user_id, action.session_id, cause, briefing, None, now)


def list_tickets(
    conn: Connection,
    user_id: str | None = None,
    status: TicketStatus | Literal["open"] | None = None,
    limit: int = 200,
    offset: int = 0,
) -> list[Ticket]:
    """Open tickets first, by priority and then by waiting time."""
    whose = "true" if user_id is None else "user_id = %(user_id)s"
    # Spelt out, so that the queue is read through the index of open tickets.
    which = "status <> 'resolved'" if status == "open" else "status = coalesce(%(status)s, status)"
    rows = conn.execute(
        f"""SELECT * FROM tickets WHERE {whose} AND {which}
            ORDER BY status = 'resolved', priority DESC, created_at LIMIT %(limit)s OFFSET %(offset)s""",
        {"user_id": user_id, "status": status, "limit": limit, "offset": offset},
    )
    return [Ticket.model_validate(row) for row in rows]


def get_ticket(conn: Connection, ticket_id: str, *, lock: bool = False) -> Ticket:
    row = conn.execute("SELECT * FROM tickets WHERE id = %s" + (" FOR UPDATE" if lock else ""), [ticket_id]).fetchone()
    if row is None:
        raise NotFound("no such ticket")
    return Ticket.model_validate(row)


def open_ticket_of(conn: Connection, session_id: str) -> Ticket | None:
    row = conn.execute("SELECT * FROM tickets WHERE session_id = %s AND status <> 'resolved'", [session_id]).fetchone()
    return Ticket.model_validate(row) if row else None


def take_ticket(
    conn: Connection, ticket_id: str, staff: str | None, status: Literal["claimed", "resolved"], now: datetime
) -> Ticket:
    """Claim or resolve a ticket, inside a transaction. `staff` is None for the shop itself, which may take any."""
    ticket = get_ticket(conn, ticket_id, lock=True)
    if ticket.status == "resolved":
        if status == "resolved":
            return ticket
        raise Conflict("the ticket is resolved")
    if staff is not None and ticket.holder not in (None, staff):
        raise Conflict(f"the ticket is claimed by {ticket.holder}")
    conn.execute(
        "UPDATE tickets SET status = %s, holder = %s, holds_until = %s, updated_at = %s WHERE id = %s",
        [status, staff or ticket.holder, now, now, ticket_id],
    )
    return get_ticket(conn, ticket_id)


def leave_queue(conn: Connection, session_id: str, now: datetime) -> bool:
    """The customer no longer wants to wait. What the shop must still look into stays queued."""
    left = conn.execute(
        """UPDATE tickets
           SET status = CASE WHEN priority = 0 THEN 'resolved' ELSE status END, holds_until = NULL, updated_at = %s
           WHERE session_id = %s AND status = 'waiting'""",
        [now, session_id],
    )
    return left.rowcount == 1
