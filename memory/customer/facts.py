"""Facts about a customer: one current value a key, with dated history."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict

from memory.text.normalize import clean

if TYPE_CHECKING:
    from memory.db.database import Connection

MemoryType = Literal["profile", "preference", "order", "after_sales", "emotion"]
Source = Literal["stated", "derived", "model", "imported"]
_Text = Annotated[str, AfterValidator(lambda text: clean(text).strip())]

_CUSTOMERS_PER_STATEMENT = 2000


class Key(StrEnum):
    """The keys that the agent itself knows. Any other string is a valid key too."""

    NAME = "name"
    LEVEL = "level"
    ADDRESS = "address"
    WORK_ADDRESS = "work_address"
    PHONE = "phone"
    EMAIL = "email"
    SHOE_SIZE = "shoe_size"
    CLOTHING_SIZE = "clothing_size"
    TROUSER_SIZE = "trouser_size"
    CARRIER = "carrier"
    AVOIDED_CARRIER = "avoided_carrier"
    REFUND_METHOD = "refund_method"
    DELIVERY_TIME = "delivery_time"
    DELIVERY_NOTE = "delivery_note"
    COLOR = "color"
    ALLERGY = "allergy"
    INVOICE_TITLE = "invoice_title"
    TAX_ID = "tax_id"
    MOOD = "mood"
    LAST_ORDER = "last_order"

    @property
    def memory_type(self) -> MemoryType:
        return _MEMORY_TYPES.get(self, "profile")


_MEMORY_TYPES: dict[Key, MemoryType] = {
    Key.CARRIER: "preference",
    Key.AVOIDED_CARRIER: "preference",
    Key.REFUND_METHOD: "preference",
    Key.DELIVERY_TIME: "preference",
    Key.DELIVERY_NOTE: "preference",
    Key.COLOR: "preference",
    Key.MOOD: "emotion",
    Key.LAST_ORDER: "order",
}


class NewFact(BaseModel):
    """A value to remember, with the customer's own words for it. An empty value retracts the key."""

    model_config = ConfigDict(frozen=True)

    key: _Text
    value: _Text
    memory_type: MemoryType
    source: Source
    evidence: _Text = ""


class Fact(NewFact):
    user_id: str
    session_id: str | None
    created_at: datetime
    updated_at: datetime
    superseded_at: datetime | None = None


_COLUMNS = "key, value, memory_type, source, evidence, user_id, session_id, created_at, updated_at, superseded_at"


def remember(conn: Connection, user_id: str, session_id: str | None, facts: Iterable[NewFact], now: datetime) -> None:
    """Store facts learnt at `now`, in one statement. Of two values for a key, the later counts.

    A repeated value refreshes `updated_at`, and becomes `stated` once the customer says it. What the customer
    stated yields to no import, and to a `derived` or `model` value only if that is new and from a later session.
    """
    _write(conn, [(user_id, facts)], session_id, now)


def remember_many(conn: Connection, customers: Iterable[tuple[str, Iterable[NewFact]]], now: datetime) -> None:
    """`remember` for many (user_id, facts) pairs, in batches. Call it in a transaction to have all or none."""
    remaining = iter(customers)
    while batch := list(islice(remaining, _CUSTOMERS_PER_STATEMENT)):
        _write(conn, batch, None, now)


def current_facts(conn: Connection, user_id: str) -> list[Fact]:
    rows = conn.execute(
        f"SELECT {_COLUMNS} FROM facts WHERE user_id = %s AND superseded_at IS NULL ORDER BY key", (user_id,)
    )
    return [Fact(**row) for row in rows]


def fact_history(conn: Connection, user_id: str, limit: int = 200, offset: int = 0) -> list[Fact]:
    """Superseded and retracted values, newest first."""
    rows = conn.execute(
        f"SELECT {_COLUMNS} FROM facts WHERE user_id = %s AND superseded_at IS NOT NULL"
        " ORDER BY superseded_at DESC, id DESC LIMIT %s OFFSET %s",
        (user_id, limit, offset),
    )
    return [Fact(**row) for row in rows]


def forget_facts(conn: Connection, user_id: str, keys: Iterable[str]) -> None:
    """Delete these keys with their history, where a retraction would keep the old value."""
    conn.execute("DELETE FROM facts WHERE user_id = %s AND key = ANY(%s)", (user_id, [str(key) for key in keys]))


def as_rows(customers: Iterable[tuple[str, Iterable[NewFact]]]) -> str | None:
    """Facts as the SQL function remember_facts() takes them, one for each key; None if there are none."""
    latest: dict[tuple[str, str], NewFact] = {}
    for user_id, facts in customers:
        for fact in facts:
            earlier = latest.get((user_id, fact.key))
            if earlier is None or earlier.source != "stated" or fact.source == "stated":
                latest[user_id, fact.key] = fact
    rows = [fact.model_dump(mode="json") | {"user_id": user_id} for (user_id, _), fact in latest.items()]
    return orjson.dumps(rows).decode() if rows else None


def _write(
    conn: Connection, customers: Iterable[tuple[str, Iterable[NewFact]]], session_id: str | None, now: datetime
) -> None:
    if rows := as_rows(customers):
        conn.execute("SELECT remember_facts(%s, %s, %s)", [rows, session_id, now])
