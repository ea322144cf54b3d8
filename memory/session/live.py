"""What a page that follows a session asks for every few seconds, in one statement each."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from memory.business.actions import Action
from memory.business.tickets import Ticket
from memory.db.database import Connection
from memory.session.transcript import NOTICE, Role


class Standing(BaseModel):
    user_id: str
    updated_at: datetime
    selected_order: str | None
    rating: int | None
    proposal: Action | None
    # The open ticket, or else the last one, without its briefing.
    ticket: Ticket | None


class Line(BaseModel):
    # Messages are written under the lock on their session's row, so within a session they commit in this order.
    id: int
    role: Role
    name: str | None
    text: str
    attachments: list[str]
    at: datetime
    # What came with an answer besides its words. Only a turn that was sent with a message_id keeps it.
    reply: dict[str, Any] | None = None


class Unread(BaseModel):
    id: int
    session_id: str
    role: Role
    name: str | None
    text: str
    at: datetime


def owner_of(conn: Connection, session_id: str) -> str | None:
    row = conn.execute("SELECT user_id FROM sessions WHERE id = %s", [session_id]).fetchone()
    return row["user_id"] if row else None


def standing_of(conn: Connection, session_id: str) -> Standing | None:
    row = conn.execute(
        """SELECT user_id, updated_at, rating, dialogue ->> 'selected_order' AS selected_order,
                  (SELECT to_jsonb(a) || jsonb_build_object('amount', amount::text) FROM actions a
                   WHERE session_id = s.id AND status = 'proposed') AS proposal,
                  (SELECT to_jsonb(t) - 'briefing' FROM tickets t WHERE user_id = s.user_id AND session_id = s.id
                   ORDER BY status = 'resolved', created_at DESC LIMIT 1) AS ticket
           FROM sessions s WHERE id = %s""",
        [session_id],
    ).fetchone()
    return Standing.model_validate(row) if row else None


def lines_of(conn: Connection, session_id: str, after: int, limit: int, offset: int, *, from_end: bool) -> list[Line]:
    """Messages with an id above `after`, oldest first. `from_end` counts `limit` and `offset` from the newest."""
    order = "turn DESC, id DESC" if from_end else "turn, id"
    rows = conn.execute(
        f"""SELECT id, role, name, text, attachments, at,
                   (SELECT reply - 'answer' FROM replies
                    WHERE user_id = m.user_id AND session_id = m.session_id AND m.role = 'assistant'
                      AND message_id = substring(m.public_id FROM '^(.*):reply$')) AS reply
            FROM messages m WHERE session_id = %s AND id > %s
            ORDER BY {order} LIMIT %s OFFSET %s""",
        [session_id, after, limit, offset],
    )
    lines = [Line.model_validate(row) for row in rows]
    return lines[::-1] if from_end else lines


def unread_by(conn: Connection, user_id: str, limit: int) -> list[Unread]:
    """Returns the latest of what staff and the shop wrote that the customer has neither seen nor answered."""
    # An imported message was written before it was stored. A reply that went to two conversations has one public_id.
    rows = conn.execute(
        """SELECT * FROM (
               SELECT DISTINCT ON (public_id, text) m.id, session_id, role, name, text, at
               FROM sessions s JOIN messages m ON session_id = s.id AND turn = turns
               WHERE s.user_id = %s AND m.id > seen_through AND (role = 'staff' OR name = %s) AND at = stored_at
                 AND NOT EXISTS (
                     SELECT FROM messages twin JOIN sessions other ON other.id = twin.session_id
                     WHERE twin.user_id = m.user_id AND (twin.public_id, twin.text) = (m.public_id, m.text)
                       AND (twin.id <= other.seen_through OR twin.turn < other.turns))
               ORDER BY public_id, text, m.id
           ) AS unread ORDER BY id DESC LIMIT %s""",
        [user_id, NOTICE, limit],
    )
    return [Unread.model_validate(row) for row in rows][::-1]


def has_open_ticket(conn: Connection, user_id: str) -> bool:
    query = "SELECT 1 FROM tickets WHERE user_id = %s AND status <> 'resolved' LIMIT 1"
    return conn.execute(query, [user_id]).fetchone() is not None


def mark_seen(conn: Connection, session_id: str, through: int) -> None:
    """A message that is yet to be written cannot be marked."""
    conn.execute(
        """UPDATE sessions s SET seen_through = greatest(
               seen_through, (SELECT max(id) FROM messages WHERE session_id = s.id AND id <= %s))
           WHERE id = %s""",
        [through, session_id],
    )


def rate_session(conn: Connection, session_id: str, rating: int) -> None:
    conn.execute("UPDATE sessions SET rating = %s WHERE id = %s", [rating, session_id])
