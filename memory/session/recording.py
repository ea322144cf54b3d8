"""Adding to the transcript what was said to an agent other than this one."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from memory.db.database import Connection
from memory.errors import Forbidden
from memory.session.sessions import Session
from memory.session.transcript import Role


class Said(NamedTuple):
    id: str
    role: Role
    name: str | None
    text: str


def append_messages(
    conn: Connection, user_id: str, session_id: str, messages: Sequence[Said], now: datetime
) -> tuple[Session, list[Said]]:
    """The session as it now stands, and those of the messages that it did not have. Call it in a transaction."""
    # The no-op update locks a session that is already there, so that two callers at once take turns.
    row = conn.execute(
        """INSERT INTO sessions (id, user_id, created_at, updated_at, imported) VALUES (%s, %s, %s, %s, true)
           ON CONFLICT (id) DO UPDATE SET turns = sessions.turns RETURNING *""",
        [session_id, user_id, now, now],
    ).fetchone()
    session = Session.model_validate(row)
    if session.user_id != user_id:
        raise Forbidden("this session belongs to another customer")
    by_id = {message.id: message for message in messages}
    sql = "SELECT public_id FROM messages WHERE session_id = %s AND public_id = ANY(%s)"
    known = {row["public_id"] for row in conn.execute(sql, [session_id, list(by_id)])}
    new = [message for message in by_id.values() if message.id not in known]

    columns = "user_id, session_id, public_id, role, name, text, turn, at, stored_at"
    with conn.cursor().copy(f"COPY messages ({columns}) FROM STDIN") as copy:
        for message in new:
            # Each of the customer's messages begins a turn.
            session.turns = max(1, session.turns + (message.role == "user"))
            copy.write_row((user_id, session_id, *message, session.turns, now, now))
    conn.execute("UPDATE sessions SET turns = %s, updated_at = %s WHERE id = %s", [session.turns, now, session_id])
    return session, new
