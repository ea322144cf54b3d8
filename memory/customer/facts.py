"""Facts about a customer and those whom they shop for: one value for each key and person, with dated history."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from memory.text.normalize import HAN, clean

if TYPE_CHECKING:
    from memory.db.database import Connection

MemoryType = Literal["profile", "preference", "order", "after_sales", "emotion"]
Source = Literal["stated", "derived", "model", "imported"]
Change = Literal["add", "remove", "replace"]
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
    BRAND = "brand"
    AVOIDED_BRAND = "avoided_brand"
    BUDGET = "budget"
    LIKES = "likes"
    DISLIKES = "dislikes"
    HEIGHT = "height"
    WEIGHT = "weight"
    AGE = "age"
    FOOT_LENGTH = "foot_length"
    SKIN_TYPE = "skin_type"
    DIET = "diet"
    DEVICE = "device"
    PET = "pet"
    INVOICE_TITLE = "invoice_title"
    TAX_ID = "tax_id"
    MOOD = "mood"
    LAST_ORDER = "last_order"

    @property
    def memory_type(self) -> MemoryType:
        return memory_type_of(self)


_MEMORY_TYPES: dict[str, MemoryType] = {
    Key.CARRIER: "preference",
    Key.AVOIDED_CARRIER: "preference",
    Key.REFUND_METHOD: "preference",
    Key.DELIVERY_TIME: "preference",
    Key.DELIVERY_NOTE: "preference",
    Key.COLOR: "preference",
    Key.BRAND: "preference",
    Key.AVOIDED_BRAND: "preference",
    Key.BUDGET: "preference",
    Key.LIKES: "preference",
    Key.DISLIKES: "preference",
    Key.MOOD: "emotion",
    Key.LAST_ORDER: "order",
}

# The keys whose value is a list, each with what parts its members. "And" can be part of a brand, but of no allergen.
_COMMA = " *[,，、] *"
LIST_SEPARATORS: dict[str, str] = {
    Key.ALLERGY: f"{_COMMA}(?:and )?| and | or |还有|以及|[和跟及]",
    **dict.fromkeys((Key.AVOIDED_CARRIER, Key.BRAND, Key.AVOIDED_BRAND, Key.LIKES, Key.DISLIKES, Key.PET), _COMMA),
}
# Stands for every key in a label: "*@son".
EVERY_KEY = "*"

# A word for a person that may mean any of these others.
_KINDS_OF = {
    "child": ("son", "daughter", "elder son", "younger son", "elder daughter", "younger daughter"),
    "son": ("elder son", "younger son"),
    "daughter": ("elder daughter", "younger daughter"),
    "grandchild": ("grandson", "granddaughter"),
    "partner": ("wife", "husband", "girlfriend", "boyfriend"),
    "pet": ("cat", "dog"),
}


class NewFact(BaseModel):
    """A value to remember, with the customer's own words for it. An empty value retracts the key."""

    model_config = ConfigDict(frozen=True)

    key: _Text
    value: _Text
    memory_type: MemoryType
    source: Source
    evidence: _Text = ""
    about: Annotated[_Text | None, AfterValidator(lambda person: person or None)] = None
    """Whom it is about, such as "daughter"; None for the customer."""
    change: Change = "add"
    """What the value's members do to a list. Any other key's value is always replaced."""

    @property
    def label(self) -> str:
        return label_of(self.key, self.about)

    @property
    def members(self) -> list[str]:
        """The members of a list, or the value alone for any other key."""
        parts = re.split(LIST_SEPARATORS[self.key], self.value) if self.key in LIST_SEPARATORS else [self.value]
        return list({part.lower(): part for part in parts if part}.values())

    @property
    def retracts(self) -> bool:
        return not self.value or self.change == "remove"


class Fact(NewFact):
    change: Change = Field("replace", exclude=True, repr=False)
    user_id: str
    session_id: str | None
    created_at: datetime
    updated_at: datetime
    superseded_at: datetime | None = None


AnyFact = TypeVar("AnyFact", bound=NewFact)

_COLUMNS = """key, about, value, memory_type, source, evidence, user_id, session_id,
    created_at, updated_at, superseded_at"""


def memory_type_of(key: str) -> MemoryType:
    return _MEMORY_TYPES.get(key, "profile")


def label_of(key: str, about: str | None) -> str:
    """One name for a key and a person: "height" for the customer's own, and "height@son" for their son's."""
    return f"{key}@{about}" if about else str(key)


def split_label(label: str) -> tuple[str, str | None]:
    key, _, about = label.partition("@")
    return key, about or None


def listed(members: Iterable[str]) -> str:
    """The members as a list's value."""
    members = list(members)
    return ("、" if HAN.search("".join(members)) else ", ").join(members)


def facts_about(facts: Iterable[AnyFact], person: str | None) -> dict[str, AnyFact]:
    """One person's facts by key. "Child" finds a son's, and "son" a child's, when only one person can be meant."""
    facts = list(facts)
    people = {fact.about for fact in facts if fact.about}
    meant = {person}
    for general, kinds in _KINDS_OF.items():
        known = people.intersection(kinds)
        if person == general and len(known) == 1:
            meant |= known
        elif person in kinds and known <= {person}:
            meant.add(general)
    found = sorted((fact for fact in facts if fact.about in meant), key=lambda fact: fact.about == person)
    return {fact.key: fact for fact in found}


def with_changes(held: Iterable[NewFact], changes: Iterable[NewFact]) -> list[NewFact]:
    """The facts as they will stand once stated `changes` are stored, for a reply that is written before then."""
    facts = {fact.label: fact for fact in held}
    for fact in changes:
        value = fact.value
        if value and fact.key in LIST_SEPARATORS and fact.change != "replace":
            before = facts[fact.label].members if fact.label in facts else []
            given = {member.lower() for member in fact.members}
            kept = [member for member in before if member.lower() not in given]
            value = listed(kept if fact.change == "remove" else kept + fact.members)
        facts[fact.label] = fact.model_copy(update={"value": value, "change": "replace"})
    return [fact for fact in facts.values() if fact.value]


def remember(conn: Connection, user_id: str, session_id: str | None, facts: Iterable[NewFact], now: datetime) -> None:
    """Store facts learnt at `now`, in one statement. Of two values for a key and person, the later counts.

    A repeated value refreshes `updated_at`, and becomes `stated` once the customer says it. What the customer
    stated yields to no import, and to a `derived` or `model` value only if that is new and from a later session.
    A list grows from any source, but a member that was dropped comes back only when it is stated.
    """
    _write(conn, [(user_id, facts)], session_id, now)


def remember_many(conn: Connection, customers: Iterable[tuple[str, Iterable[NewFact]]], now: datetime) -> None:
    """`remember` for many (user_id, facts) pairs, in batches. Call it in a transaction to have all or none."""
    remaining = iter(customers)
    while batch := list(islice(remaining, _CUSTOMERS_PER_STATEMENT)):
        _write(conn, batch, None, now)


def current_facts(conn: Connection, user_id: str) -> list[Fact]:
    rows = conn.execute(
        f"SELECT {_COLUMNS} FROM facts WHERE user_id = %s AND superseded_at IS NULL ORDER BY about NULLS FIRST, key",
        (user_id,),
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


def forget_facts(conn: Connection, user_id: str, labels: Iterable[str]) -> None:
    """Delete the facts with these labels and their history, where a retraction would keep the old value."""
    conn.execute(
        """DELETE FROM facts WHERE user_id = %s
           AND ARRAY[key || coalesce('@' || about, ''), %s || '@' || about] && %s""",
        (user_id, EVERY_KEY, [str(label) for label in labels]),
    )
    # Words that are still to be read for facts would bring them back. Waiting for a turn's session could deadlock.
    conn.execute(
        """UPDATE sessions SET extracted_through = turns WHERE id = ANY (ARRAY(
               SELECT id FROM sessions WHERE user_id = %s AND unextracted FOR NO KEY UPDATE SKIP LOCKED))""",
        (user_id,),
    )


def as_rows(customers: Iterable[tuple[str, Iterable[NewFact]]]) -> str | None:
    """Facts as the SQL function remember_facts() takes them; None if there are none."""
    rows: list[dict[str, Any]] = []
    latest: dict[tuple[str, str], NewFact] = {}
    for user_id, facts in customers:
        for fact in facts:
            if fact.key in LIST_SEPARATORS:
                change = fact.change if fact.value else "replace"
                edit = {"change": change, "members": fact.members, "separator": LIST_SEPARATORS[fact.key]}
                rows.append(fact.model_dump(mode="json") | edit | {"user_id": user_id})
                continue
            earlier = latest.get((user_id, fact.label))
            if earlier is None or earlier.source != "stated" or fact.source == "stated":
                latest[user_id, fact.label] = fact
    rows += [fact.model_dump(mode="json") | {"user_id": user_id} for (user_id, _), fact in latest.items()]
    return orjson.dumps(rows).decode() if rows else None


def _write(
    conn: Connection, customers: Iterable[tuple[str, Iterable[NewFact]]], session_id: str | None, now: datetime
) -> None:
    if rows := as_rows(customers):
        conn.execute("SELECT remember_facts(%s, %s, %s)", [rows, session_id, now])
