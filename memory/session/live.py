"""What a page that follows a session asks for every few seconds, in one statement each."""

from datetime import datetime

from pydantic import BaseModel

from memory.business.actions import Action
from memory.business.tickets import Ticket
from memory.db.database import Connection
from memory.session.transcript import Role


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
        f"""SELECT id, role, name, text, attachments, at FROM messages WHERE session_id = %s AND id > %s
            ORDER BY {order} LIMIT %s OFFSET %s""",
        [session_id, after, limit, offset],
    )
    lines = [Line.model_validate(row) for row in rows]
    return lines[::-1] if from_end else lines


def rate_session(conn: Connection, session_id: str, rating: int) -> None:
    conn.execute("UPDATE sessions SET rating = %s WHERE id = %s", [rating, session_id])
