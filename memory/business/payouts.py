"""Money that staff must send by hand, because no back end took the action."""

from datetime import datetime
from decimal import Decimal

from pydantic import BaseModel

from memory.db.database import Connection

# An action is due once it is done and any goods are back. Settling a refund's return says that its money was sent.
# So does an imported order whose refunded sum has grown to cover this action and those before it, unless that sum was
# reported before the goods were back.
_DUE = """
    FROM actions a
    WHERE status = 'done' AND amount > 0 AND paid_at IS NULL
      AND pay_by_hand IS NOT FALSE AND (pay_by_hand OR NOT %(has_back_end)s)
      AND (NOT needs_return OR (
          SELECT stage = 'received' OR (stage = 'settled' AND a.kind <> 'refund') FROM cases WHERE action_id = a.id))
      AND coalesce((
          SELECT echoed < (SELECT sum(amount) FROM actions WHERE order_id = a.order_id AND status = 'done'
                               AND amount > 0 AND (position <= a.position OR paid_at IS NOT NULL))
          FROM orders, LATERAL (SELECT (record #>> '{bookkeeping,echoed}')::numeric) AS shown (echoed)
          WHERE order_id = a.order_id AND echoed > 0 AND NOT record @> '{"bookkeeping": {"echoed_early": true}}'), true)
"""
_MAY_BE_PAID = """
    pay_by_hand IS NULL
    OR EXISTS (SELECT FROM restores WHERE order_ids IS NULL AND restored_at > a.created_at)
    OR EXISTS (
        SELECT FROM orders WHERE order_id = a.order_id AND (
            record @> '{"bookkeeping": {"echoed_early": true}}'
            OR (record ->> 'refunded')::numeric - coalesce((record #>> '{bookkeeping,echoed}')::numeric, 0) >= amount))
"""


class Payout(BaseModel):
    action_id: str
    order_id: str
    user_id: str
    amount: Decimal
    currency: str
    kind: str
    session_id: str
    created_at: datetime
    # It may have been paid already: it is older than the record of payments or than a restore that lost some of it, or
    # the shop reports a refund that could be this one.
    unrecorded: bool


def due_payouts(
    conn: Connection, has_back_end: bool, limit: int | None = 200, offset: int = 0, *, user_id: str | None = None
) -> list[Payout]:
    """Exactly what is due now, oldest first; the whole shop's if `user_id` is None."""
    whose = "true" if user_id is None else "user_id = %(user_id)s"
    rows = conn.execute(
        f"""SELECT id AS action_id, order_id, user_id, amount, currency, kind, session_id, created_at,
                   ({_MAY_BE_PAID}) AS unrecorded
            {_DUE} AND {whose} ORDER BY position LIMIT %(limit)s OFFSET %(offset)s""",
        {"has_back_end": has_back_end, "user_id": user_id, "limit": limit, "offset": offset},
    )
    return [Payout.model_validate(row) for row in rows]


def count_payouts(conn: Connection, has_back_end: bool) -> int:
    [row] = conn.execute(f"SELECT count(*) {_DUE}", {"has_back_end": has_back_end})
    return int(row["count"])


def is_due(conn: Connection, action_id: str, has_back_end: bool) -> bool:
    found = conn.execute(f"SELECT {_DUE} AND id = %(id)s", {"has_back_end": has_back_end, "id": action_id})
    return found.rowcount == 1


def note_payer(conn: Connection, action_id: str, *, by_hand: bool) -> None:
    """Record who must pay a completed action, so that connecting or dropping a back end later changes nothing."""
    conn.execute("UPDATE actions SET pay_by_hand = %s WHERE id = %s", [by_hand, action_id])


def set_paid(conn: Connection, action_id: str, paid_at: datetime | None, now: datetime) -> None:
    conn.execute("UPDATE actions SET paid_at = %s, updated_at = %s WHERE id = %s", [paid_at, now, action_id])
