"""The one way that orders enter the tables. The shop's word is merged with what is known, and what the agent did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any, Self

import orjson

from memory.business.actions import Action, actions_on
from memory.business.records import Item, Order, OrderStatus
from memory.business.tickets import report_conflict
from memory.db.database import Connection
from memory.text.normalize import fold

_BATCH = 200  # Larger batches save no time: their records live long enough to burden the garbage collector.
_PROGRESS: dict[OrderStatus, int] = {
    "unpaid": 0,
    "paid": 1,
    "shipped": 2,
    "delivered": 3,
    "cancelled": 4,
    "refunded": 4,
}
_DISPATCHED = ("shipped", "delivered")

_SELECT = "SELECT order_id, record::text, shop_status, shop_addresses FROM orders WHERE order_id = ANY(%s)"
_GIVEN = """json_to_recordset(%s::json)
    AS given (order_id text, record jsonb, placed_at timestamptz, shop_status text, shop_addresses text[])"""
_INSERT = f"""
INSERT INTO orders (order_id, record, placed_at, shop_status, shop_addresses) SELECT * FROM {_GIVEN} ORDER BY order_id
ON CONFLICT DO NOTHING RETURNING order_id"""
_UPDATE = f"""
UPDATE orders SET (record, placed_at, shop_status, shop_addresses)
    = (given.record, given.placed_at, given.shop_status, given.shop_addresses)
FROM {_GIVEN} WHERE orders.order_id = given.order_id AND orders.order_id = ANY(%s)"""


@dataclass(frozen=True)
class Counts:
    """What became of some records. A conflict is counted beside its order, not instead of it."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    conflicts: int = 0

    def __add__(self, other: Self) -> "Counts":
        return Counts(
            self.added + other.added,
            self.updated + other.updated,
            self.unchanged + other.unchanged,
            self.conflicts + other.conflicts,
        )


@dataclass(frozen=True)
class _Known:
    """An order as we hold it, with the furthest status and every address that the shop itself has given."""

    order: Order
    shop_status: OrderStatus
    shop_addresses: frozenset[str]


def save_orders(conn: Connection, orders: Iterable[Order], now: datetime) -> Counts:
    """Add or update orders. Call it in a transaction to have all of them or none.

    A field that a record leaves unset or empty keeps its value. A record whose status is behind the shop's last word
    only fills gaps. What the agent has done stands, and staff are told once if the shop dispatched against it.
    """
    return sum((_save_batch(conn, batch, now) for batch in _batches(orders)), Counts())


def stored_statuses(conn: Connection, order_ids: Iterable[str]) -> dict[str, OrderStatus]:
    """The shop's last word on each of these orders that is known."""
    return {order_id: known.shop_status for order_id, known in _read(conn, order_ids).items()}


def _batches(orders: Iterable[Order]) -> Iterator[dict[str, Order]]:
    batch: dict[str, Order] = {}
    for order in orders:
        if order.order_id in batch or len(batch) == _BATCH:
            yield batch
            batch = {}
        batch[order.order_id] = order
    if batch:
        yield batch


def _save_batch(conn: Connection, batch: dict[str, Order], now: datetime) -> Counts:
    # Most of a repeated import changes nothing, and finding that out takes no lock.
    held = _read(conn, batch)
    new = [_first_seen(order) for order_id, order in batch.items() if order_id not in held]
    pending = {order_id for order_id, known in held.items() if _merge(known, batch[order_id]) != known}
    if not new and not pending:
        return Counts(unchanged=len(batch))
    with conn.transaction():
        added = {row["order_id"] for row in conn.execute(_INSERT, [_as_json(new)])} if new else set()
        pending |= {known.order.order_id for known in new} - added  # Another writer got there first.
        updated, conflicts = _update(conn, [batch[order_id] for order_id in pending], now) if pending else (0, 0)
    return Counts(len(added), updated, len(batch) - len(added) - updated, conflicts)


def _update(conn: Connection, orders: list[Order], now: datetime) -> tuple[int, int]:
    held = _read(conn, (order.order_id for order in orders), lock=True)
    done: defaultdict[str, list[Action]] = defaultdict(list)
    for action in actions_on(conn, list(held)):
        if action.status == "done":
            done[action.order_id].append(action)
    claimed: defaultdict[str, list[str]] = defaultdict(list)
    for row in conn.execute("SELECT order_id, line FROM claimed_units WHERE order_id = ANY(%s)", [list(held)]):
        claimed[row["order_id"]].append(row["line"])

    changed, updated, conflicts = [], 0, 0
    for order in orders:
        before = held[order.order_id]
        after = _merge(before, order, done[order.order_id], claimed[order.order_id])
        if after != before:
            changed.append(after)
        updated += after.order != before.order
        if conflict := _conflict(before, order, after, done[order.order_id]):
            report_conflict(conn, *conflict, now)
            conflicts += 1
    if changed:
        conn.execute(_UPDATE, [_as_json(changed), list(held)])
    return updated, conflicts


def _read(conn: Connection, order_ids: Iterable[str], *, lock: bool = False) -> dict[str, _Known]:
    query = f"{_SELECT} ORDER BY order_id FOR NO KEY UPDATE" if lock else _SELECT
    held = {}
    # A plan prepared while the table was small would scan all of it for each batch of a long import.
    for row in conn.execute(query, [list(order_ids)], prepare=False):
        order = Order.model_validate_json(row["record"])
        held[row["order_id"]] = _Known(order, row["shop_status"] or order.status, frozenset(row["shop_addresses"]))
    return held


def _as_json(orders: list[_Known]) -> str:
    rows = [
        {
            "order_id": known.order.order_id,
            "record": orjson.Fragment(known.order.model_dump_json()),
            "placed_at": known.order.placed_at,
            "shop_status": known.shop_status,
            "shop_addresses": sorted(known.shop_addresses),
        }
        for known in orders
    ]
    return orjson.dumps(rows).decode()


def _first_seen(order: Order) -> _Known:
    return _Known(order, order.status, _fingerprints(order.address))


def _fingerprints(*addresses: str | None) -> frozenset[str]:
    """Addresses in a form that ignores spacing and punctuation, and keeps no old address readable."""
    bare = ("".join(filter(str.isalnum, fold(address))) for address in addresses if address)
    return frozenset(blake2b(address.encode(), digest_size=8).hexdigest() for address in bare)


def _merge(known: _Known, new: Order, done: Sequence[Action] = (), claimed: Sequence[str] = ()) -> _Known:
    old = known.order
    stale = _PROGRESS[new.status] < _PROGRESS[known.shop_status]
    said: dict[str, Any] = {name: value for name, value in new if name in new.model_fields_set and _is_given(value)}
    if stale:
        said = {name: value for name, value in said.items() if not _is_given(getattr(old, name))}
    if new.status == "unpaid" and stale:
        said.pop("paid", None)
    elif known.shop_status == "unpaid" != new.status and not old.paid:
        said.setdefault("paid", None)  # That nothing was paid is no longer true.

    closed_here = bool(done) and old.status in ("cancelled", "refunded")
    said["status"] = old.status if stale or closed_here else new.status
    said["user_id"] = new.user_id or old.user_id
    said["refunded"] = max(old.refunded, new.refunded)
    said["items"] = new.items if _has_better_items(old, new, claimed, stale) else old.items
    if _is_behind_on_tracking(old, new):
        said.pop("tracking", None)
    if _repeats_an_old_address(known, new, done):
        said.pop("address", None)
    shop_status = known.shop_status if stale else new.status
    return _Known(old.model_copy(update=said), shop_status, known.shop_addresses | _fingerprints(new.address))


def _is_given(value: object) -> bool:
    return value not in (None, "", [])


def _has_better_items(old: Order, new: Order, claimed: Sequence[str], stale: bool) -> bool:
    if not new.items or not old.items:
        return bool(new.items)
    if claimed:
        # Units are claimed by line. Were a claimed line renamed or cut, its units could be refunded again.
        units = {line.key: line.quantity for line in new.lines}
        if any(units.get(line.key, 0) < line.quantity for line in old.lines if line.key in claimed):
            return False
    if _is_guessed(old.items) != _is_guessed(new.items):
        return _is_guessed(old.items)
    return not stale


def _is_guessed(items: list[Item]) -> bool:
    return any(item.price_guessed for item in items)


def _is_behind_on_tracking(old: Order, new: Order) -> bool:
    ours, theirs = old.latest_event, new.latest_event
    if not ours or not theirs:
        return False
    if ours.at and theirs.at:
        return theirs.at < ours.at
    return new.tracking == old.tracking[: len(new.tracking)]


def _repeats_an_old_address(known: _Known, new: Order, done: Sequence[Action]) -> bool:
    """Once the agent has moved an order, an address is news only if it replaces the shop's and was never seen."""
    moved_to = _fingerprints(*(action.address for action in done if action.kind == "change_address"))
    is_news = known.shop_addresses and not _fingerprints(new.address) & (known.shop_addresses | moved_to)
    return bool(moved_to) and not is_news


def _conflict(before: _Known, new: Order, after: _Known, done: Sequence[Action]) -> tuple[Action, str] | None:
    """The action that the shop's dispatch went against. Only the first word of a dispatch counts."""
    if new.status not in _DISPATCHED or _PROGRESS[before.shop_status] >= _PROGRESS["shipped"]:
        return None
    latest = {action.kind: action for action in done}
    if cancellation := latest.get("cancel_order"):
        return cancellation, f"Order {new.order_id} was cancelled here, but the shop reports it {new.status}."
    move = latest.get("change_address")
    if move and new.address and _fingerprints(new.address) != _fingerprints(after.order.address):
        return move, f"Order {new.order_id} was given a new address here, but the shop sent it to an earlier one."
    return None
