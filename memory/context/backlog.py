"""Sessions with work left over from their turns: a summary to rewrite, or words to draw facts from.

A worker leases a session rather than locking it, because no connection is held while a model works.
"""

from dataclasses import dataclass
from datetime import datetime

from memory.db.database import Connection
from memory.session.sessions import Session

_LEASE = """
UPDATE sessions SET leased_until = %(until)s
WHERE id = ANY(ARRAY(
    SELECT id FROM sessions WHERE {due} AND (leased_until IS NULL OR leased_until <= %(now)s)
    LIMIT %(most)s FOR NO KEY UPDATE SKIP LOCKED
))
RETURNING *, coalesce((SELECT epoch FROM erasures WHERE erasures.user_id = sessions.user_id), 0) AS epoch
"""


@dataclass(frozen=True)
class Lease:
    session: Session
    # The customer's count of erasures before the work began.
    epoch: int


def lease_summaries(conn: Connection, now: datetime, until: datetime, most: int) -> list[Lease]:
    return _lease(conn, "rewritten_through < summarised_through", {"now": now, "until": until, "most": most})


def lease_idle(conn: Connection, idle_before: datetime, now: datetime, until: datetime, most: int) -> list[Lease]:
    values = {"idle_before": idle_before, "now": now, "until": until, "most": most}
    return _lease(conn, "unextracted AND updated_at <= %(idle_before)s", values)


def release(conn: Connection, lease: Lease, tokens: int) -> bool:
    """Call this first in the transaction that stores the result, and store nothing if it is False.

    That means that the customer was erased, or the session expired, while the work was being done.
    """
    session = lease.session
    held = conn.execute("SELECT WHERE hold_customer(%s, %s)", (session.user_id, lease.epoch)).rowcount
    sql = "UPDATE sessions SET leased_until = NULL, tokens = tokens + %s WHERE id = %s AND user_id = %s"
    return bool(held and conn.execute(sql, (tokens, session.id, session.user_id)).rowcount)


def store_rewrite(conn: Connection, session: Session, summary: str) -> None:
    """Does nothing if the summary has moved on since `session` was read; that one will be rewritten in its turn."""
    conn.execute(
        "UPDATE sessions SET summary = %s, rewritten_through = summarised_through"
        " WHERE id = %s AND summarised_through = %s AND summary = %s",
        (summary, session.id, session.summarised_through, session.summary),
    )


def mark_extracted(conn: Connection, session: Session, through: int) -> None:
    sql = "UPDATE sessions SET extracted_through = greatest(extracted_through, %s) WHERE id = %s"
    conn.execute(sql, (through, session.id))


def _lease(conn: Connection, due: str, values: dict[str, object]) -> list[Lease]:
    rows = conn.execute(_LEASE.format(due=due), values)
    return [Lease(Session.model_validate(row), row["epoch"]) for row in rows]
