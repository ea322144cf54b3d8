"""The append-only record of who did what. It holds ids, and never a customer's words."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from memory.db.database import Connection

Role = Literal["customer", "staff", "shop"]
Event = Literal[
    "agree",
    "run",
    "claim",
    "reply",
    "resolve",
    "release",
    "take",
    "reopen",
    "read",
    "approve",
    "reject",
    "move_case",
    "undo_stage",
    "correct_promise",
    "refund",
    "paid",
    "search",
    "correct_fact",
    "export",
    "erase",
    "teach_answer",
    "edit_answer",
    "remove_answer",
]


@dataclass(frozen=True)
class Actor:
    role: Role
    id: str


COMMAND_LINE = Actor("shop", "command line")


class AuditEntry(BaseModel):
    id: int
    at: datetime
    role: Role
    actor: str
    event: Event
    user_id: str | None
    ids: dict[str, str]


def record(conn: Connection, actor: Actor, event: Event, user_id: str | None, now: datetime, **ids: str) -> None:
    """`user_id` is the customer concerned, if there is just one."""
    conn.execute(
        "INSERT INTO audit (at, role, actor, event, user_id, ids) VALUES (%s, %s, %s, %s, %s, %s)",
        [now, actor.role, actor.id, event, user_id, Jsonb(ids)],
    )


def audit_trail(conn: Connection, user_id: str | None = None, limit: int = 200, offset: int = 0) -> list[AuditEntry]:
    """Newest first; the whole shop's if `user_id` is None."""
    whose = "true" if user_id is None else "user_id = %(user_id)s"
    rows = conn.execute(
        f"SELECT * FROM audit WHERE {whose} ORDER BY id DESC LIMIT %(limit)s OFFSET %(offset)s",
        {"user_id": user_id, "limit": limit, "offset": offset},
    )
    return [AuditEntry.model_validate(row) for row in rows]
