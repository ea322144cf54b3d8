"""Holding for staff the orders on which a restored backup may lack actions, so that no refund is made twice."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from psycopg.sql import SQL, Composed, Literal
from psycopg.types.json import Jsonb
from pydantic import BaseModel

from memory.db.database import Connection

# An order that gives no date is taken for a new one once a month has passed.
_HOLD = """
UPDATE orders SET record = record || jsonb_build_object(
    'bookkeeping', coalesce(record -> 'bookkeeping', jsonb_build_object()) || jsonb_build_object('restored', true))
WHERE {which} AND EXISTS (
    SELECT FROM restores
    WHERE coalesce(order_id = ANY(order_ids), coalesce(placed_at, now() - interval '30 days') <= restored_at))"""

# Only a database that grew out of the backup, with no restore in between, knows all that the backup lacks.
_RECORD = """
INSERT INTO restores (order_ids) SELECT CASE
    WHEN {nothing_lost} THEN ARRAY[]::text[]
    WHEN (SELECT min(applied_at) FROM changke_migrations) = {installed_at}
     AND (SELECT max(restored_at) FROM restores) IS NOT DISTINCT FROM {restored_at}
    THEN ARRAY(
        SELECT DISTINCT order_id FROM jsonb_to_recordset({agreed}) AS later (id text, order_id text, status text)
        WHERE order_id IS NOT NULL AND NOT EXISTS (SELECT FROM actions WHERE (id, status) = (later.id, later.status)))
END;
UPDATE actions SET paid_at = later.paid_at FROM jsonb_to_recordset({agreed}) AS later (id text, paid_at timestamptz)
WHERE actions.id = later.id AND actions.paid_at IS NULL AND later.paid_at IS NOT NULL;
UPDATE actions SET status = 'lapsed' FROM restores
WHERE status = 'proposed' AND restored_at = now() AND order_id = ANY(order_ids);
UPDATE actions SET approval = 'restored' FROM restores
WHERE status = 'needs_approval' AND restored_at = now() AND coalesce(order_id = ANY(order_ids), order_id IS NOT NULL)"""


class AgreedAction(BaseModel):
    id: str
    kind: str
    order_id: str | None
    status: str
    amount: Decimal
    currency: str
    # A payment by hand that the backup lacks is carried over, or it would be listed as due again.
    paid_at: datetime | None = None


@dataclass(frozen=True)
class Replaced:
    """What the database knew before a backup was loaded over it."""

    installed_at: datetime | None
    restored_at: datetime | None
    agreed: list[AgreedAction]


@dataclass(frozen=True)
class Loss:
    # The last activity that the backup holds, if it holds any.
    since: datetime | None
    # The actions that were agreed or moved on after it. None when that cannot be known.
    actions: list[AgreedAction] | None


def read_replaced(conn: Connection) -> Replaced:
    """The database may be empty, or of an earlier release."""
    [has] = conn.execute("SELECT to_regclass('actions') AS actions, to_regclass('restores') AS restores")
    if not has["actions"]:
        return Replaced(None, None, [])
    last_restore = "(SELECT max(restored_at) FROM restores)" if has["restores"] else "NULL"
    [times] = conn.execute(f"SELECT min(applied_at) AS installed, {last_restore} AS restored FROM changke_migrations")
    return Replaced(times["installed"], times["restored"], _agreed_actions(conn))


def holding_script(replaced: Replaced, *, nothing_lost: bool) -> str:
    """The SQL that ends a restore's transaction, once the backup is loaded and migrated."""
    agreed = [
        action.model_dump(mode="json", include={"id", "order_id", "status", "paid_at"}) for action in replaced.agreed
    ]
    record = SQL(_RECORD).format(
        nothing_lost=nothing_lost,
        installed_at=replaced.installed_at,
        restored_at=replaced.restored_at,
        agreed=Literal(Jsonb(agreed)),
    )
    return f"{record.as_string()};{_hold('true').as_string()};"


def hold_if_restored(conn: Connection, order_ids: list[str]) -> None:
    """For orders seen for the first time: they may have been known, and refunded, in a period that was lost."""
    conn.execute(_hold("order_id = ANY(%s)"), [order_ids], prepare=False)


def read_loss(conn: Connection, replaced: Replaced) -> Loss:
    [last] = conn.execute(
        """SELECT greatest((SELECT max(updated_at) FROM sessions), (SELECT max(updated_at) FROM actions),
                           (SELECT max(updated_at) FROM cases)) AS activity, order_ids IS NOT NULL AS is_known
           FROM restores ORDER BY restored_at DESC LIMIT 1"""
    )
    kept = {(action.id, action.status) for action in _agreed_actions(conn)}
    lost = [action for action in replaced.agreed if (action.id, action.status) not in kept]
    return Loss(last["activity"], lost if last["is_known"] else None)


def _hold(which: str) -> Composed:
    return SQL(_HOLD).format(which=SQL(which))


def _agreed_actions(conn: Connection) -> list[AgreedAction]:
    rows = conn.execute(
        """SELECT * FROM actions
           WHERE status NOT IN ('proposed', 'declined', 'lapsed') ORDER BY position"""
    )
    return [AgreedAction.model_validate(row) for row in rows]
