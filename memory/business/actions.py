"""Changes to an order, from proposal to outcome."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from psycopg.types.json import Jsonb
from pydantic import BaseModel, ConfigDict

from memory.db.database import Connection
from memory.errors import NotFound

ActionKind = Literal["refund", "exchange", "cancel_order", "change_address"]
ActionStatus = Literal[
    "proposed", "declined", "lapsed", "needs_approval", "rejected", "sending", "failed", "done", "withdrawn"
]
Approval = Literal["over_limit", "unknown_delivery", "claimed_fault", "unknown_price", "unclear_history", "always"]

# Agreed and not undone: these hold their units and count towards what an order has paid back.
LIVE: tuple[ActionStatus, ...] = ("needs_approval", "sending", "done")


class ActionItem(BaseModel):
    model_config = ConfigDict(frozen=True)

    line: str
    sku: str | None
    title: str
    options: dict[str, str] = {}
    quantity: int
    # The request claims a fault, but in its other items.
    faultless: bool = False
    new_sku: str | None = None
    new_options: dict[str, str] | None = None


class Request(BaseModel):
    """What the customer asks for, before the policy has priced it."""

    model_config = ConfigDict(frozen=True)

    kind: ActionKind
    order_id: str
    items: list[ActionItem] = []
    address: str | None = None
    reason: str | None = None
    faulty: bool = False
    spoiled: bool = False
    arrived: bool = False


class Action(Request):
    id: str
    user_id: str
    session_id: str
    status: ActionStatus
    amount: Decimal
    currency: str
    approval: Approval | None = None
    needs_return: bool = False
    attachments: list[str] = []
    agreed_by: str | None = None
    told: bool = True
    attempts: int = 0
    # What staff last said to the customer about it, such as why it was rejected.
    staff_note: str | None = None
    staff_note_at: datetime | None = None
    # When staff paid its amount by hand.
    paid_at: datetime | None = None
    created_at: datetime
    updated_at: datetime

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def was_agreed(self) -> bool:
        return self.status not in ("proposed", "declined", "lapsed")

    def public(self) -> dict[str, Any]:
        shown = self.model_dump(
            mode="json",
            include={"id", "kind", "order_id", "status", "currency", "address", "reason", "staff_note", "paid_at"},
            exclude_none=True,
        )
        items = [
            {"sku": item.sku} | item.model_dump(exclude={"line", "faultless"}, exclude_none=True) for item in self.items
        ]
        return shown | {"attachments": self.attachments, "amount": f"{self.amount:.2f}", "items": items}


def save_proposal(conn: Connection, action: Action) -> None:
    lapse_proposal(conn, action.session_id, action.created_at)
    conn.execute(
        """INSERT INTO actions (id, user_id, session_id, order_id, kind, status, amount, currency, items, address,
                                reason, faulty, spoiled, arrived, approval, needs_return, created_at, updated_at)
           VALUES (%(id)s, %(user_id)s, %(session_id)s, %(order_id)s, %(kind)s, 'proposed', %(amount)s, %(currency)s,
                   %(items)s, %(address)s, %(reason)s, %(faulty)s, %(spoiled)s, %(arrived)s, %(approval)s,
                   %(needs_return)s, %(created_at)s, %(updated_at)s)""",
        dict(action) | {"items": Jsonb([item.model_dump() for item in action.items])},
    )


def lapse_proposal(
    conn: Connection, session_id: str, now: datetime, status: Literal["lapsed", "declined"] = "lapsed"
) -> None:
    conn.execute(
        "UPDATE actions SET status = %s, updated_at = %s WHERE session_id = %s AND status = 'proposed'",
        [status, now, session_id],
    )


def get_action(conn: Connection, action_id: str, *, lock: bool = False) -> Action:
    query = "SELECT * FROM actions WHERE id = %s" + (" FOR NO KEY UPDATE" if lock else "")
    row = conn.execute(query, [action_id]).fetchone()
    if row is None:
        raise NotFound("no such action")
    return Action.model_validate(row)


def list_actions(conn: Connection, user_id: str, limit: int | None = 200, offset: int = 0) -> list[Action]:
    rows = conn.execute(
        "SELECT * FROM actions WHERE user_id = %s ORDER BY position LIMIT %s OFFSET %s", [user_id, limit, offset]
    )
    return [Action.model_validate(row) for row in rows]


def actions_with_status(conn: Connection, status: ActionStatus, limit: int = 200, offset: int = 0) -> list[Action]:
    rows = conn.execute(
        "SELECT * FROM actions WHERE status = %s ORDER BY position LIMIT %s OFFSET %s", [status, limit, offset]
    )
    return [Action.model_validate(row) for row in rows]


def actions_on(conn: Connection, order_ids: Iterable[str]) -> list[Action]:
    """The live actions on these orders, oldest first."""
    rows = conn.execute(
        "SELECT * FROM actions WHERE order_id = ANY(%s) AND status = ANY(%s) ORDER BY position",
        [list(order_ids), list(LIVE)],
    )
    return [Action.model_validate(row) for row in rows]


def set_status(conn: Connection, action: Action, status: ActionStatus, now: datetime) -> Action:
    conn.execute(
        """UPDATE actions SET status = %s, approval = %s, needs_return = %s, agreed_by = %s, updated_at = %s,
                              next_attempt_at = %s
           WHERE id = %s""",
        [
            status,
            action.approval,
            action.needs_return,
            action.agreed_by,
            now,
            now if status == "sending" else None,
            action.id,
        ],
    )
    return action.model_copy(update={"status": status, "updated_at": now})


def set_told(conn: Connection, action_id: str, *, told: bool) -> None:
    conn.execute("UPDATE actions SET told = %s WHERE id = %s", [told, action_id])
