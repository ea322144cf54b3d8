"""Matters that are not over when the conversation is."""

from datetime import datetime
from typing import Any, Literal
from uuid import uuid4

from psycopg.types.json import Jsonb
from pydantic import BaseModel, Field

from memory.business.orders import lock_order
from memory.db.database import Connection
from memory.db.fence import lock_customer
from memory.errors import NotFound

CaseKind = Literal["return", "parcel", "promise", "request"]
Stage = Literal["open", "awaiting_parcel", "in_transit", "received", "settled", "withdrawn", "rejected"]

NEXT_STAGES: dict[Stage, tuple[Stage, ...]] = {
    "open": ("settled", "withdrawn"),
    # Goods often reach the warehouse without the customer ever giving a tracking number.
    "awaiting_parcel": ("in_transit", "received", "withdrawn"),
    "in_transit": ("received", "withdrawn"),
    "received": ("settled", "rejected", "withdrawn"),
    "settled": (),
    "withdrawn": (),
    "rejected": (),
}
# For queries. The index of open cases has the same condition.
IS_OPEN = "stage NOT IN ('settled', 'withdrawn', 'rejected')"
LONGEST_NOTE = 2000


class Case(BaseModel):
    id: str = Field(default_factory=lambda: str(uuid4()))
    user_id: str
    session_id: str
    kind: CaseKind
    stage: Stage = "open"
    order_id: str | None = None
    action_id: str | None = None
    subject: str | None = None
    # What the customer said, or what staff promised.
    note: str | None = None
    # What staff last said to the customer about it: a reply, or the note that came with a stage.
    staff_note: str | None = None
    staff_note_at: datetime | None = None
    details: dict[str, str] = {}
    tracking_number: str | None = None
    priority: int = 0
    due_at: datetime | None = None
    told: str = ""
    # The stage that it was last moved from, while that move can be undone.
    earlier_stage: Stage | None = None
    attachments: list[str] = []
    created_at: datetime
    updated_at: datetime

    @property
    def is_open(self) -> bool:
        return bool(NEXT_STAGES[self.stage])

    @property
    def ends_with_erasure(self) -> bool:
        """Whether erasing the customer withdraws it: without their words, staff could not act on it."""
        return self.is_open and self.kind in ("request", "promise")

    @property
    def is_called_off(self) -> bool:
        """Whether it is a return that ended without its refund or exchange."""
        return self.kind == "return" and self.stage in ("withdrawn", "rejected")

    @property
    def can_undo(self) -> bool:
        """A return that was called off has freed its units and been taken back from the shop, so it stays so."""
        return self.earlier_stage is not None and not self.is_called_off

    def is_overdue(self, now: datetime) -> bool:
        return self.is_open and self.due_at is not None and now > self.due_at

    def news(self, now: datetime) -> str:
        """Changes whenever there is something new to tell the customer."""
        return f"{self.stage}, overdue" if self.is_overdue(now) else self.stage

    def has_news(self, now: datetime) -> bool:
        """Whether the customer has yet to hear how it stands. A return that was called off is told as its action."""
        return self.told != self.news(now) and not self.is_called_off

    def public(self, now: datetime) -> dict[str, Any]:
        absent = {name for name in ("tracking_number", "staff_note", "staff_note_at") if not getattr(self, name)}
        shown = self.model_dump(mode="json", exclude={"told", "earlier_stage", *absent})
        return shown | {
            "overdue": self.is_overdue(now),
            "next_stages": list(NEXT_STAGES[self.stage]),
            "can_undo": self.can_undo,
        }


def open_case(conn: Connection, case: Case) -> None:
    """An order has one open parcel case: chasing again raises its priority and adds the new words."""
    conn.execute(
        f"""INSERT INTO cases AS old (id, user_id, session_id, kind, stage, order_id, action_id, subject, note, details,
                                     due_at, created_at, updated_at, attachments)
           VALUES (%(id)s, %(user_id)s, %(session_id)s, %(kind)s, %(stage)s, %(order_id)s, %(action_id)s, %(subject)s,
                   %(note)s, %(details)s, %(due_at)s, %(created_at)s, %(updated_at)s,
                   coalesce((SELECT attachments FROM actions WHERE id = %(action_id)s), '{{}}'))
           ON CONFLICT (order_id) WHERE kind = 'parcel' AND stage = 'open' DO UPDATE
           SET priority = old.priority + 1, subject = excluded.subject, updated_at = excluded.updated_at,
               note = right(concat_ws(E'\\n', old.note, excluded.note), {LONGEST_NOTE})""",
        dict(case) | {"details": Jsonb(case.details)},
    )


def get_case(conn: Connection, case_id: str, *, lock: bool = False) -> Case:
    row = conn.execute("SELECT * FROM cases WHERE id = %s" + (" FOR UPDATE" if lock else ""), [case_id]).fetchone()
    if row is None:
        raise NotFound("no such case")
    return Case.model_validate(row)


def lock_case(conn: Connection, case_id: str) -> Case:
    """The case, with its customer, its order and itself locked until the transaction ends."""
    case = get_case(conn, case_id)
    lock_customer(conn, case.user_id)
    if case.order_id:
        lock_order(conn, case.order_id)
    return get_case(conn, case_id, lock=True)


def return_of(conn: Connection, action_id: str, *, lock: bool = False) -> Case | None:
    query = "SELECT * FROM cases WHERE action_id = %s" + (" FOR UPDATE" if lock else "")
    row = conn.execute(query, [action_id]).fetchone()
    return Case.model_validate(row) if row else None


def list_cases(conn: Connection, user_id: str, limit: int | None = 200, offset: int = 0) -> list[Case]:
    rows = conn.execute(
        "SELECT * FROM cases WHERE user_id = %s ORDER BY position LIMIT %s OFFSET %s", [user_id, limit, offset]
    )
    return [Case.model_validate(row) for row in rows]


def case_queue(conn: Connection, now: datetime, limit: int = 200, offset: int = 0) -> list[Case]:
    """Open cases, most urgent first. Each chase, and each step nearer the due time, moves a case up."""
    rows = conn.execute(
        f"""SELECT * FROM cases WHERE {IS_OPEN}
           ORDER BY stage = 'awaiting_parcel' AND NOT details ? 'waiting_for',
                    priority + CASE WHEN due_at < %(now)s OR details ? 'waiting_for' THEN 3
                                    WHEN due_at < %(now)s + interval '4 hours' THEN 2
                                    WHEN due_at < %(now)s + interval '1 day' THEN 1 ELSE 0 END DESC,
                    due_at NULLS LAST, position
           LIMIT %(limit)s OFFSET %(offset)s""",
        {"now": now, "limit": limit, "offset": offset},
    )
    return [Case.model_validate(row) for row in rows]


def set_stage(conn: Connection, case_id: str, stage: Stage, due_at: datetime | None, now: datetime) -> None:
    conn.execute(
        """UPDATE cases SET stage = %s, due_at = %s, moved_at = %s, updated_at = %s,
                            earlier_stage = stage, earlier_due_at = due_at
           WHERE id = %s""",
        [stage, due_at, now, now, case_id],
    )


def amend_case(conn: Connection, case_id: str, details: dict[str, str], note: str | None, now: datetime) -> bool:
    """The customer corrects an open case: `details` replace those of the same key, and `note` is added to its words.

    Returns False, with nothing changed, if the case has been closed meanwhile.
    """
    amended = conn.execute(
        f"""UPDATE cases SET details = details || %s, updated_at = %s,
                             note = nullif(right(concat_ws(E'\\n', note, %s::text), {LONGEST_NOTE}), '')
            WHERE id = %s AND {IS_OPEN}""",
        [Jsonb(details), now, note or None, case_id],
    )
    return amended.rowcount == 1


def withdraw_case(conn: Connection, case_id: str, now: datetime) -> bool:
    """The customer takes back an open case. A return is withdrawn with its action instead, by `Settlement.withdraw`.

    Returns False, with nothing changed, if it is a return or has been closed meanwhile.
    """
    withdrawn = conn.execute(
        """UPDATE cases SET stage = 'withdrawn', told = 'withdrawn', earlier_stage = NULL, due_at = NULL,
                            updated_at = %s
           WHERE id = %s AND stage = 'open'""",
        [now, case_id],
    )
    return withdrawn.rowcount == 1


def record_parcel_sent(conn: Connection, case_id: str, tracking_number: str, now: datetime) -> None:
    conn.execute(
        """UPDATE cases SET stage = 'in_transit', tracking_number = %s, due_at = NULL, updated_at = %s
           WHERE id = %s AND stage IN ('awaiting_parcel', 'in_transit')""",
        [tracking_number, now, case_id],
    )


def mark_told(conn: Connection, case_id: str, news: str) -> None:
    conn.execute("UPDATE cases SET told = %s WHERE id = %s", [news, case_id])
