"""A session's row: who owns it, and where its conversation stands."""

from datetime import datetime
from typing import Any, NamedTuple
from uuid import uuid4

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from memory.db.database import Connection
from memory.errors import Forbidden, InvalidInput
from memory.session.pins import Pin, with_pins
from memory.text.normalize import Language


class Session(BaseModel):
    id: str
    user_id: str
    created_at: datetime
    updated_at: datetime
    turns: int = 0
    imported: bool = False
    language: Language | None = None
    dialogue: dict[str, Any] = {}
    pins: list[Pin] = []
    summary: str = ""
    summarised_through: int = 0
    rewritten_through: int = 0
    extracted_through: int = 0
    trace: dict[str, Any] = {}
    tokens: int = 0
    rating: int | None = None


class Arrival(NamedTuple):
    """How things stood when a message arrived, before it waited for its turn."""

    user_id: str
    turns: int
    epoch: int


_ARRIVAL = """
    SELECT user_id, turns, coalesce(epoch, 0) AS epoch FROM sessions LEFT JOIN erasures USING (user_id) WHERE id = %s
"""
_FIRST_ARRIVAL = """
    INSERT INTO sessions (id, user_id, created_at, updated_at, has_checkpoints) VALUES (%s, %s, %s, %s, true)
    ON CONFLICT DO NOTHING
    RETURNING user_id, turns, coalesce((SELECT epoch FROM erasures WHERE user_id = sessions.user_id), 0) AS epoch
"""


def admit(conn: Connection, session_id: str, user_id: str | None, now: datetime) -> Arrival:
    """Check the session's owner. An unknown session becomes this customer's."""
    rows = conn.repeat(_ARRIVAL, [session_id])
    if not rows:
        if user_id is None:
            raise InvalidInput("user_id is required on a thread's first turn")
        if not (rows := conn.repeat(_FIRST_ARRIVAL, [session_id, user_id, now, now])):
            return admit(conn, session_id, user_id, now)
    arrival = Arrival(**rows[0])
    if user_id not in (None, arrival.user_id):
        raise Forbidden("this session belongs to another customer")
    return arrival


def get_session(conn: Connection, session_id: str) -> Session | None:
    row = conn.execute("SELECT * FROM sessions WHERE id = %s", [session_id]).fetchone()
    return Session.model_validate(row) if row else None


def list_sessions(conn: Connection, user_id: str | None, limit: int = 200, offset: int = 0) -> list[Session]:
    """Sessions that hold a conversation, newest first; every customer's if `user_id` is None."""
    whose = "true" if user_id is None else "user_id = %(user_id)s"
    rows = conn.execute(
        f"""SELECT * FROM sessions WHERE {whose} AND turns > 0
            ORDER BY updated_at DESC, created_at DESC LIMIT %(limit)s OFFSET %(offset)s""",
        {"user_id": user_id, "limit": limit, "offset": offset},
    )
    return [Session.model_validate(row) for row in rows]


def latest_session(conn: Connection, user_id: str, now: datetime) -> Session:
    """The conversation in which the customer last wrote, or else the one that was last active, or else a new one."""
    row = conn.execute(
        """SELECT * FROM sessions s WHERE user_id = %s AND NOT imported
           ORDER BY (SELECT max(id) FROM messages WHERE session_id = s.id AND role = 'user') DESC NULLS LAST,
                    updated_at DESC LIMIT 1""",
        [user_id],
    ).fetchone()
    if row is None:
        admit(conn, str(uuid4()), user_id, now)
        return latest_session(conn, user_id, now)
    return Session.model_validate(row)


def drop_pin(conn: Connection, user_id: str, pin: Pin) -> None:
    """Take a pin out of every conversation of the customer's."""
    conn.execute(
        """UPDATE sessions
           SET pins = (SELECT coalesce(jsonb_agg(pin), '[]') FROM jsonb_array_elements(pins) pin WHERE pin <> %(pin)s)
           WHERE user_id = %(user_id)s AND pins @> jsonb_build_array(%(pin)s::jsonb)""",
        {"user_id": user_id, "pin": Jsonb(with_pins([], [pin])[0].model_dump())},
    )


def add_pins(conn: Connection, session_id: str, new: list[Pin]) -> None:
    """Staff pin things between turns, so this merges under the row's lock instead of overwriting."""
    row = conn.execute("SELECT pins FROM sessions WHERE id = %s FOR NO KEY UPDATE", [session_id]).fetchone()
    if row is not None:
        pins = with_pins([Pin.model_validate(pin) for pin in row["pins"]], new)
        conn.execute(
            "UPDATE sessions SET pins = %s WHERE id = %s", [Jsonb([pin.model_dump() for pin in pins]), session_id]
        )


def save_summary(conn: Connection, session_id: str, summary: str, through: int) -> None:
    conn.execute(
        "UPDATE sessions SET summary = %s, summarised_through = %s WHERE id = %s", [summary, through, session_id]
    )
