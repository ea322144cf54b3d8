"""Changes to an order, and a shop's own tasks, from proposal to outcome."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, cast

from psycopg.types.json import Jsonb
from pydantic import BaseModel, ConfigDict

from memory.business.money import ZERO
from memory.db.database import Connection
from memory.errors import NotFound

ActionKind = Literal["refund", "exchange", "cancel_order", "change_address", "change_items"]
ActionStatus = Literal[
    "proposed", "declined", "lapsed", "needs_approval", "rejected", "sending", "failed", "done", "withdrawn"
]
Approval = Literal[
    "over_limit",
    "unknown_delivery",
    "unknown_price",
    "unknown_goods",
    "unclear_history",
    "unsettled",
    "unsent_goods",
    "never_came",
    "after_refusal",
    "after_rejection",
    "restored",
    "unknown_task",
    "claimed_fault",
    "no_photo",
    "always",
    # Staff started it themselves, so it never waited.
    "by_staff",
]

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
    # Noted when a change of items is agreed, for the line that it will put on the order.
    new_title: str | None = None
    difference: Decimal = ZERO

    def public(self) -> dict[str, Any]:
        return self.model_dump(include={"sku", "title", "options", "quantity", "new_sku", "new_options"})


class Request(BaseModel):
    """What the customer asks for, before the policy has priced it."""

    model_config = ConfigDict(frozen=True)

    # An ActionKind, or the name of a shop's own task. Only such a task has no order.
    kind: str
    order_id: str | None = None
    items: list[ActionItem] = []
    address: str | None = None
    # None when they stay as they are.
    recipient: str | None = None
    phone: str | None = None
    reason: str | None = None
    faulty: bool = False
    spoiled: bool = False
    arrived: bool = False
    never_came: bool = False
    # The fault was first claimed after the request had been refused.
    after_refusal: bool = False
    lacks_photo: bool = False
    # The fields of a shop's own task, as JSON.
    details: dict[str, Any] = {}

    @property
    def is_own_task(self) -> bool:
        return self.order_id is None

    @property
    def category(self) -> ActionKind | Literal["task"]:
        """The built-in kind, or "task" for any of the shop's own."""
        return "task" if self.is_own_task else cast(ActionKind, self.kind)

    @property
    def destination(self) -> dict[str, str]:
        """The order's fields that a change of address sets."""
        given = {"address": self.address, "recipient": self.recipient, "phone": self.phone}
        return {name: value for name, value in given.items() if value}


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
    # What a shop's own task returned, or why it refused.
    outcome: str | None = None
    agreed_by: str | None = None
    told: bool = True
    attempts: int = 0
    # What staff last said to the customer about it, such as why it was rejected.
    staff_note: str | None = None
    staff_note_at: datetime | None = None
    # When staff marked it as paid, or its refund was settled.
    paid_at: datetime | None = None
    created_at: datetime
    updated_at: datetime

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def holds_units(self) -> bool:
        """Whether it keeps its units from other actions while it is live. Changed items are free again."""
        return self.kind in ("refund", "exchange") or (self.kind == "change_items" and self.status != "done")

    @property
    def was_agreed(self) -> bool:
        return self.status not in ("proposed", "declined", "lapsed")

    @property
    def audit_ids(self) -> dict[str, str]:
        return {"action_id": self.id} | ({"order_id": self.order_id} if self.order_id else {"task": self.kind})

    def public(self) -> dict[str, Any]:
        shown = self.model_dump(
            mode="json",
            include={
                *("id", "kind", "order_id", "status", "currency", "address", "recipient", "phone"),
                *("reason", "outcome", "staff_note", "paid_at"),
            },
            exclude_none=True,
        )
        items = [
            {name: value for name, value in item.public().items() if value is not None or name == "sku"}
            for item in self.items
        ]
        if self.is_own_task:
            shown |= {"order_id": None, "details": self.details}
        if self.never_came:
            shown["never_came"] = True
        return shown | {"attachments": self.attachments, "amount": f"{self.amount:.2f}", "items": items}


def save_proposal(conn: Connection, action: Action) -> None:
    lapse_proposal(conn, action.session_id, action.created_at)
    conn.execute(
        """INSERT INTO actions (id, user_id, session_id, order_id, kind, status, amount, currency, items, address,
                                recipient, phone, reason, faulty, spoiled, arrived, never_came, after_refusal,
                                lacks_photo, details, approval, needs_return, created_at, updated_at)
           VALUES (%(id)s, %(user_id)s, %(session_id)s, %(order_id)s, %(kind)s, 'proposed', %(amount)s, %(currency)s,
                   %(items)s, %(address)s, %(recipient)s, %(phone)s, %(reason)s, %(faulty)s, %(spoiled)s, %(arrived)s,
                   %(never_came)s, %(after_refusal)s, %(lacks_photo)s, %(details)s, %(approval)s, %(needs_return)s,
                   %(created_at)s, %(updated_at)s)""",
        dict(action) | {"items": _as_json(action.items), "details": Jsonb(action.details)},
    )


def lapse_proposal(
    conn: Connection, session_id: str, now: datetime, status: Literal["lapsed", "declined"] = "lapsed"
) -> None:
    conn.execute(
        "UPDATE actions SET status = %s, updated_at = %s WHERE session_id = %s AND status = 'proposed'",
        [status, now, session_id],
    )


def lapse_action(conn: Connection, action_id: str, now: datetime) -> None:
    """Does nothing to one that is no longer a proposal."""
    conn.execute(
        "UPDATE actions SET status = 'lapsed', updated_at = %s WHERE id = %s AND status = 'proposed'", [now, action_id]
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


def actions_with_status(
    conn: Connection, status: ActionStatus, limit: int = 200, offset: int = 0, *, user_id: str | None = None
) -> list[Action]:
    whose = "true" if user_id is None else "user_id = %(user_id)s"
    rows = conn.execute(
        f"""SELECT * FROM actions WHERE status = %(status)s AND {whose}
            ORDER BY position LIMIT %(limit)s OFFSET %(offset)s""",
        {"status": status, "user_id": user_id, "limit": limit, "offset": offset},
        # Planned for this status, since those that wait have indexes of their own.
        prepare=False,
    )
    return [Action.model_validate(row) for row in rows]


def actions_on(conn: Connection, order_ids: Iterable[str]) -> list[Action]:
    """The actions that a ledger counts, which are the live and the rejected ones, oldest first."""
    rows = conn.execute(
        "SELECT * FROM actions WHERE order_id = ANY(%s) AND status = ANY(%s) ORDER BY position",
        [list(order_ids), [*LIVE, "rejected"]],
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


def set_items(conn: Connection, action: Action, items: list[ActionItem]) -> Action:
    conn.execute("UPDATE actions SET items = %s WHERE id = %s", [_as_json(items), action.id])
    return action.model_copy(update={"items": items})


def set_told(conn: Connection, action_id: str, *, told: bool) -> None:
    conn.execute("UPDATE actions SET told = %s WHERE id = %s", [told, action_id])


def _as_json(items: list[ActionItem]) -> Jsonb:
    return Jsonb([item.model_dump(mode="json") for item in items])
