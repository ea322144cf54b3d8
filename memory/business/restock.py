"""Requests to be told when a sold-out variant is back. Their details hold its `sku` and `title`."""

from datetime import datetime

from memory.business.cases import Case
from memory.business.catalogue import ON_SALE
from memory.db.database import Connection
from memory.db.fence import lock_customer


def settle_restocked(conn: Connection, now: datetime) -> None:
    """Settles the alerts whose variant is in stock. One that is locked is left for the next call."""
    conn.execute(
        f"""UPDATE cases SET stage = 'settled', details = details || '{{"in_stock": "yes"}}', notice_due = true,
                             updated_at = %s
            WHERE id IN (
                SELECT id FROM cases JOIN products ON sku = details ->> 'sku'
                WHERE subject = 'restock' AND stage = 'open' AND {ON_SALE}
                  AND coalesce((record ->> 'stock')::numeric > 0, true)
                FOR UPDATE OF cases SKIP LOCKED)""",
        [now],
    )


def take_due_notice(conn: Connection) -> Case | None:
    """A settled alert that is owed a notice, with its customer locked. Send the notice in the same transaction."""
    due = conn.execute("SELECT id, user_id FROM cases WHERE notice_due ORDER BY position LIMIT 1").fetchone()
    if due is None:
        return None
    lock_customer(conn, due["user_id"])
    taken = conn.execute("UPDATE cases SET notice_due = false WHERE id = %s AND notice_due RETURNING *", [due["id"]])
    return next(map(Case.model_validate, taken), None)
