"""Conversations that need a person."""

from datetime import datetime
from typing import Any, Literal
from uuid import uuid4

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from memory.business.actions import Action
from memory.db.database import Connection
from memory.errors import Conflict, NotFound
from memory.session.beginnings import where_it_began

TicketStatus = Literal["waiting", "claimed", "resolved"]
Cause = Literal[
    "person",
    "manager",
    "formal_complaint",
    "regulator",
    "chargeback",
    "injury",
    "hazard",
    "stalled",
    "conflict",
    "failed_action",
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
    "hazard": 3,
}

_QUEUE_ORDER = "priority DESC, created_at, id"
# Whoever replies has read what came before.
_UNREAD = """(t.status <> 'resolved' AND coalesce((
    SELECT role = 'user' FROM messages WHERE session_id = t.session_id AND id > t.read_through AND role <> 'assistant'
    ORDER BY turn DESC, id DESC LIMIT 1), false))"""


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
    # The customer has written something that staff have not seen.
    unread: bool = False
    created_at: datetime
    updated_at: datetime

    def is_free_to(self, staff: str | None) -> bool:
        """Whether no other member of staff holds it. `staff` is None for the shop itself."""
        return staff is None or self.holder in (None, staff)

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
    """A session has one open ticket: asking again updates it, and never lowers its priority.

    A handoff's briefing, which quotes the customer's `message`, gains the conversation in which the matter began.
    """
    order_id = (briefing.get("order") or {}).get("order_id")
    if "message" in briefing and (earlier := where_it_began(conn, user_id, session_id, order_id, now)):
        briefing = briefing | {"earlier": earlier}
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
    *,
    holder: str | None = None,
) -> list[Ticket]:
    """Open tickets first, by priority and then by waiting time. Resolved ones, asked for alone, come latest first."""
    whose = "true" if user_id is None else "user_id = %(user_id)s"
    # Spelt out, so that each list is read in the order of its index.
    if status is None:
        which, order = "true", f"status = 'resolved', {_QUEUE_ORDER}"
    elif status == "resolved":
        which, order = "status = 'resolved'", "updated_at DESC, id"
    else:
        which, order = "status <> 'resolved' AND %(status)s IN ('open', status)", _QUEUE_ORDER
    rows = conn.execute(
        f"""SELECT *, {_UNREAD} AS unread
            FROM (SELECT * FROM tickets WHERE {whose} AND {which} AND (%(holder)s::text IS NULL OR holder = %(holder)s)
                  ORDER BY {order} LIMIT %(limit)s OFFSET %(offset)s) t
            ORDER BY {order}""",
        {"user_id": user_id, "status": status, "holder": holder, "limit": limit, "offset": offset},
    )
    return [Ticket.model_validate(row) for row in rows]


def get_ticket(conn: Connection, ticket_id: str, *, lock: bool = False) -> Ticket:
    query = f"SELECT *, {_UNREAD} AS unread FROM tickets t WHERE id = %s" + (" FOR UPDATE" if lock else "")
    row = conn.execute(query, [ticket_id]).fetchone()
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
    if status == "claimed":
        _require_open(ticket)
    elif ticket.status == "resolved":
        if not ticket.is_free_to(staff):
            raise Conflict(f"the ticket was resolved by {ticket.holder}", cause="resolved")
        return ticket
    _require_free(ticket, staff)
    return _move(conn, ticket, status, staff or ticket.holder, now, now)


def release_ticket(conn: Connection, ticket_id: str, staff: str | None, holds_until: datetime, now: datetime) -> Ticket:
    """Give a ticket back to the queue, where it keeps its place. The agent stays silent until `holds_until`."""
    ticket = get_ticket(conn, ticket_id, lock=True)
    _require_open(ticket)
    _require_free(ticket, staff)
    return ticket if ticket.status == "waiting" else _move(conn, ticket, "waiting", None, holds_until, now)


def take_over_ticket(conn: Connection, ticket_id: str, staff: str | None, holder: str | None, now: datetime) -> Ticket:
    """Take a ticket from whoever holds it, or, if `holder` is given, only from them."""
    ticket = get_ticket(conn, ticket_id, lock=True)
    _require_open(ticket)
    if holder not in (None, ticket.holder):
        _require_free(ticket, staff)
    return _move(conn, ticket, "claimed", staff, now, now)


def reopen_ticket(conn: Connection, ticket_id: str, staff: str | None, now: datetime) -> Ticket:
    """Undo a resolve. The member of staff who does so holds the ticket; the shop gives it back to its last holder."""
    ticket = get_ticket(conn, ticket_id, lock=True)
    if ticket.status != "resolved":
        _require_free(ticket, staff)
        return ticket
    if open_ticket_of(conn, ticket.session_id):
        raise Conflict("the conversation already has a newer ticket", cause="newer_ticket")
    holder = staff or ticket.holder
    return _move(conn, ticket, "claimed" if holder else "waiting", holder, now, now)


def mark_read(conn: Connection, ticket_id: str, staff: str | None, through: int) -> bool:
    """Staff have seen the conversation up to this message. Returns False if that changes nothing.

    A ticket with a holder stays unread until they see it, whoever else looks.
    """
    marked = conn.execute(
        f"""UPDATE tickets t
            SET read_through = least(%(through)s, (SELECT max(id) FROM messages WHERE session_id = t.session_id))
            WHERE id = %(id)s AND coalesce(holder = %(staff)s, true) AND read_through < %(through)s AND {_UNREAD}""",
        {"id": ticket_id, "staff": staff, "through": through},
    )
    return marked.rowcount == 1


def _require_open(ticket: Ticket) -> None:
    if ticket.status == "resolved":
        raise Conflict("the ticket is resolved", cause="resolved")


def _require_free(ticket: Ticket, staff: str | None) -> None:
    if not ticket.is_free_to(staff):
        raise Conflict(f"the ticket is claimed by {ticket.holder}", cause="held")


def _move(
    conn: Connection, ticket: Ticket, status: TicketStatus, holder: str | None, holds_until: datetime, now: datetime
) -> Ticket:
    conn.execute(
        "UPDATE tickets SET status = %s, holder = %s, holds_until = %s, updated_at = %s WHERE id = %s",
        [status, holder, holds_until, now, ticket.id],
    )
    return get_ticket(conn, ticket.id)


def leave_queue(conn: Connection, session_id: str, now: datetime) -> bool:
    """The customer no longer wants to wait. What the shop must still look into stays queued."""
    left = conn.execute(
        """UPDATE tickets
           SET status = CASE WHEN priority = 0 THEN 'resolved' ELSE status END, holds_until = NULL, updated_at = %s
           WHERE session_id = %s AND status = 'waiting'""",
        [now, session_id],
    )
    return left.rowcount == 1
