"""What idleness and age take away. Ownership of a session, and open tickets, always stay."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.business.attachments import drop_unused_photos
from memory.db.checkpointer import delete_checkpoints
from memory.db.database import Database

EMPTY_SESSION = """
    turns = 0, language = NULL, dialogue = '{}', pins = '[]', summary = '', trace = '{}', rating = NULL,
    summarised_through = 0, rewritten_through = 0, extracted_through = 0, has_checkpoints = false, help = 'none',
    listed_at = NULL
"""
# The first part only lets an index find them.
_IDLE = "active_hour < %(since)s AND updated_at < %(since)s"
# How long a photo that was uploaded waits to be sent.
_UNSENT_PHOTO = timedelta(days=1)


@dataclass(frozen=True)
class Lifetimes:
    task: timedelta
    checkpoints: timedelta
    transcripts: timedelta


@dataclass(frozen=True)
class Swept:
    proposals: int
    checkpointed_sessions: list[str]
    transcripts: int


def sweep(database: Database, lifetimes: Lifetimes, now: datetime) -> Swept:
    with database.connection() as conn:
        proposals = conn.execute(
            """UPDATE actions SET status = 'lapsed', updated_at = %s FROM sessions
               WHERE status = 'proposed' AND sessions.id = session_id AND sessions.updated_at < %s""",
            [now, now - lifetimes.task],
        ).rowcount
    with database.transaction() as conn:
        idle = conn.execute(
            f"UPDATE sessions SET has_checkpoints = false WHERE has_checkpoints AND {_IDLE} RETURNING id",
            {"since": now - min(lifetimes.checkpoints, lifetimes.transcripts)},
        )
        session_ids = [row["id"] for row in idle]
        delete_checkpoints(conn, session_ids)
    transcripts = _drop_transcripts(database, now - lifetimes.transcripts)
    with database.transaction() as conn:
        drop_unused_photos(conn, now - min(_UNSENT_PHOTO, lifetimes.transcripts), now)
    return Swept(proposals, session_ids, transcripts)


def _drop_transcripts(database: Database, idle_since: datetime) -> int:
    with database.transaction() as conn:
        # An imported conversation may be years old; its retention runs from when it was stored.
        emptied = conn.execute(
            f"""UPDATE sessions s SET {EMPTY_SESSION}
                WHERE has_transcript AND {_IDLE}
                  AND NOT EXISTS (SELECT FROM messages WHERE session_id = s.id AND stored_at >= %(since)s)
                RETURNING id, user_id""",
            {"since": idle_since},
        ).fetchall()
        gone = {"ids": [row["id"] for row in emptied], "users": [row["user_id"] for row in emptied]}
        theirs = "user_id = ANY(%(users)s) AND session_id = ANY(%(ids)s)"
        for statement in (
            """UPDATE attachments SET needed_at = '-infinity'
               WHERE id IN (SELECT unnest(attachments) FROM messages WHERE session_id = ANY(%(ids)s))""",
            "DELETE FROM messages WHERE session_id = ANY(%(ids)s)",
            "DELETE FROM replies WHERE session_id = ANY(%(ids)s)",
            f"DELETE FROM actions WHERE {theirs} AND status IN ('declined', 'lapsed')",
            f"UPDATE tickets SET briefing = '{{}}' WHERE {theirs} AND status = 'resolved'",
        ):
            conn.execute(statement, gone)
        conn.execute("DELETE FROM facts WHERE superseded_at < %s", [idle_since])
    return len(emptied)
