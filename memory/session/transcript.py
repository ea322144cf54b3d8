"""Everything that was said in a session, and the stored reply to each message_id."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal
from uuid import uuid4

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from memory.customer.facts import NewFact, as_rows
from memory.db.database import Connection
from memory.db.fence import Fence
from memory.session.outcomes import help_in
from memory.text.normalize import Language

Role = Literal["user", "assistant", "staff"]
Write = Callable[[Connection], object]

# The name on an assistant message that was written between turns, such as the outcome of an approval.
NOTICE = "notice"


class Message(BaseModel):
    id: int
    public_id: str
    session_id: str
    turn: int
    role: Role
    name: str | None = None
    text: str
    topic: str | None = None
    at: datetime
    attachments: list[str] = []


@dataclass(frozen=True)
class FinishedTurn:
    session_id: str
    question_id: str
    question: str
    topic: str
    unanswered: bool
    answer_id: str
    answer: str
    language: Language
    dialogue: dict[str, Any]
    # None leaves the pins as they are.
    pins: list[dict[str, str]] | None
    facts: list[NewFact]
    trace: dict[str, Any]
    tokens: int
    message_id: str | None
    reply: dict[str, Any]
    at: datetime
    # The photos that came with the question.
    attachments: list[str] = field(default_factory=list)


def session_messages(
    conn: Connection, session_id: str, after_turn: int = -1, *, limit: int | None = None, offset: int = 0
) -> list[Message]:
    rows = conn.execute(
        """SELECT id, public_id, session_id, turn, role, name, text, topic, at, attachments FROM messages
           WHERE session_id = %s AND turn > %s ORDER BY turn, id LIMIT %s OFFSET %s""",
        [session_id, after_turn, limit, offset],
    )
    return [Message.model_validate(row) for row in rows]


def latest_staff_messages(conn: Connection, user_id: str, limit: int) -> list[Message]:
    """Newest first. A reply that was put in two conversations counts once."""
    rows = conn.execute(
        """SELECT id, public_id, session_id, turn, role, name, text, topic, at FROM messages
           WHERE user_id = %s AND role = 'staff' ORDER BY id DESC LIMIT %s""",
        [user_id, limit],
    )
    return list({(row["public_id"], row["text"]): Message.model_validate(row) for row in rows}.values())


def latest_message_on(conn: Connection, user_id: str, topics: Sequence[str]) -> Message | None:
    """The customer's message that opened their latest run of messages on one of these topics."""
    rows = conn.execute(
        """SELECT id, public_id, session_id, turn, role, name, text, topic, at FROM messages
           WHERE user_id = %s AND role = 'user' AND topic = ANY(%s) ORDER BY id DESC LIMIT 20""",
        [user_id, list(topics)],
    ).fetchall()
    run = [
        row
        for place, row in enumerate(rows)
        if (row["session_id"], row["turn"] + place) == (rows[0]["session_id"], rows[0]["turn"])
    ]
    return Message.model_validate(run[-1]) if run else None


def has_message(conn: Connection, user_id: str, public_id: str) -> bool:
    found = conn.execute("SELECT FROM messages WHERE user_id = %s AND public_id = %s LIMIT 1", [user_id, public_id])
    return found.rowcount == 1


def add_message(
    conn: Connection,
    session_id: str,
    role: Role,
    name: str | None,
    text: str,
    now: datetime,
    *,
    public_id: str | None = None,
) -> None:
    """Add a message between turns."""
    public_id = public_id or str(uuid4())
    conn.execute(
        """WITH session AS (
               UPDATE sessions SET turns = greatest(turns, 1), updated_at = %(now)s WHERE id = %(session_id)s
               RETURNING id, user_id, turns
           )
           INSERT INTO messages (user_id, session_id, public_id, turn, role, name, text, at, stored_at)
           SELECT user_id, id, %(id)s, turns, %(role)s, %(name)s, %(text)s, %(now)s, %(now)s FROM session""",
        {"session_id": session_id, "id": public_id, "role": role, "name": name, "text": text, "now": now},
    )


def save_reply(conn: Connection, session_id: str, message_id: str, reply: dict[str, Any], now: datetime) -> None:
    """For a turn that leaves nothing else behind."""
    conn.execute(
        """INSERT INTO replies (user_id, message_id, session_id, reply, at)
           SELECT user_id, %s, id, %s, %s FROM sessions WHERE id = %s ON CONFLICT DO NOTHING""",
        [message_id, Jsonb(reply), now, session_id],
    )


def stored_reply(conn: Connection, user_id: str, message_id: str) -> dict[str, Any] | None:
    row = conn.execute(
        "SELECT reply FROM replies WHERE user_id = %s AND message_id = %s", [user_id, message_id]
    ).fetchone()
    return row["reply"] if row else None


_SAVE_TURN = """
    WITH fence AS MATERIALIZED (
        SELECT assert_lock_held(%(guard)s), hold_customer(%(user_id)s, %(epoch)s) AS holds
    ), session AS (
        UPDATE sessions
        SET turns = turns + 1, updated_at = %(at)s, language = %(language)s, dialogue = %(dialogue)s,
            help = CASE WHEN help = 'lacking' THEN help ELSE coalesce(%(help)s, help) END,
            pins = coalesce(%(pins)s, pins), trace = %(trace)s, tokens = tokens + %(tokens)s, has_checkpoints = true
        FROM fence WHERE id = %(session_id)s AND holds
        RETURNING id, user_id, turns
    ), said AS (
        INSERT INTO messages (user_id, session_id, public_id, turn, role, text, topic, unanswered, attachments, at,
                              stored_at)
        SELECT user_id, id, public_id, turns, role, text, topic, unanswered, attachments, %(at)s, %(at)s
        FROM session, (VALUES
            (%(question_id)s, 'user', %(question)s, %(topic)s, %(unanswered)s, %(attachments)s::text[]),
            (%(answer_id)s, 'assistant', %(answer)s, NULL, false, '{}')
        ) AS message (public_id, role, text, topic, unanswered, attachments)
        WHERE text <> '' OR attachments <> '{}'
    ), replied AS (
        INSERT INTO replies (user_id, message_id, session_id, reply, at)
        SELECT user_id, %(message_id)s, id, %(reply)s, %(at)s FROM session WHERE %(message_id)s::text IS NOT NULL
    )
    SELECT CASE WHEN %(facts)s::json IS NOT NULL THEN remember_facts(%(facts)s::json, id, %(at)s) END FROM session
"""


def save_turn(conn: Connection, fence: Fence, turn: FinishedTurn, writes: Sequence[Write] = ()) -> None:
    """Store a turn in one statement, and then its other writes, unless the customer was erased meanwhile."""
    documents = {
        "dialogue": Jsonb(turn.dialogue),
        "pins": None if turn.pins is None else Jsonb(turn.pins),
        "trace": Jsonb(turn.trace),
        "help": help_in(turn.topic, turn.unanswered, turn.reply),
        "reply": Jsonb(turn.reply if turn.message_id else {}),
        "facts": as_rows([(fence.user_id, turn.facts)]),
    }
    guard = {"guard": fence.guard, "user_id": fence.user_id, "epoch": fence.epoch}
    stored = conn.cursor_for(_SAVE_TURN).execute(_SAVE_TURN, vars(turn) | documents | guard, prepare=True)
    # With no result to wait for, a pipeline sends the turn and its checkpoint in one round trip.
    if writes and stored.fetchall():
        for write in writes:
            write(conn)
