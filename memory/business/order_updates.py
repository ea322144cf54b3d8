"""The one way that orders enter the tables. The shop's word is merged with what is known, and what the agent did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from hashlib import blake2b
from typing import Any, Self

import orjson

from memory.business.actions import Action
from memory.business.money import ZERO
from memory.business.records import Bookkeeping, Item, Order, OrderStatus, Unsettled
from memory.business.restores import hold_if_restored
from memory.business.shop_refunds import OurRefunds, bookkeeping_after
from memory.business.swaps import lacks_change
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
_OUTLINES = """
SELECT order_id, user_id, coalesce(shop_status, record ->> 'status') AS status, (record ->> 'paid')::numeric AS paid,
    coalesce((record ->> 'shipping_fee')::numeric, 0) AS shipping_fee, record ->> 'unsettled' AS unsettled
FROM orders WHERE order_id = ANY(%s)"""
_GIVEN = """json_to_recordset(%s::json)
    AS given (order_id text, record jsonb, placed_at timestamptz, shop_status text, shop_addresses text[])"""
_INSERT = f"""
INSERT INTO orders (order_id, record, placed_at, shop_status, shop_addresses) SELECT * FROM {_GIVEN} ORDER BY order_id
ON CONFLICT DO NOTHING RETURNING order_id"""
_UPDATE = f"""
UPDATE orders SET (record, placed_at, shop_status, shop_addresses)
    = (given.record, given.placed_at, given.shop_status, given.shop_addresses)
FROM {_GIVEN} WHERE orders.order_id = given.order_id AND orders.order_id = ANY(%s)"""
_HANDED_OVER = """
SELECT actions.*, cases.stage AS return_stage FROM actions LEFT JOIN cases ON cases.action_id = actions.id
WHERE actions.order_id = ANY(%s) AND status IN ('sending', 'done') ORDER BY agreed_rank, actions.position"""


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
class Outline:
    """What is known of an order's buyer and money, with the shop's last word on its status."""

    user_id: str | None
    status: OrderStatus
    paid: Decimal | None
    shipping_fee: Decimal
    unsettled: Unsettled | None


@dataclass(frozen=True)
class _Known:
    """An order as we hold it, with the furthest status and every address that the shop itself has given."""

    order: Order
    shop_status: OrderStatus
    shop_addresses: frozenset[str]


@dataclass(frozen=True)
class _Ours:
    """What the agent has done to an order."""

    done: list[Action] = field(default_factory=list)
    claimed_lines: set[str] = field(default_factory=set)
    refunds: OurRefunds = field(default_factory=OurRefunds)

    def did(self, kind: str) -> list[Action]:
        return [action for action in self.done if action.kind == kind]


def save_orders(conn: Connection, orders: Iterable[Order], now: datetime, *, from_back_end: bool = False) -> Counts:
    """Add or update orders. Call it in a transaction to have all of them or none.

    A field that a record leaves unset or empty keeps its value. A record whose status is behind the shop's last word
    only fills gaps. What the agent has done stands, and staff are told once if the shop's word goes against it.
    """
    return sum((_save_batch(conn, batch, now, from_back_end) for batch in _batches(orders)), Counts())


def outlines(conn: Connection, order_ids: Iterable[str]) -> dict[str, Outline]:
    """The outline of each of these orders that is known."""
    rows = conn.execute(_OUTLINES, [list(order_ids)], prepare=False)
    return {row.pop("order_id"): Outline(**row) for row in rows}


def _batches(orders: Iterable[Order]) -> Iterator[dict[str, Order]]:
    batch: dict[str, Order] = {}
    for order in orders:
        if order.order_id in batch or len(batch) == _BATCH:
            yield batch
            batch = {}
        batch[order.order_id] = order
    if batch:
        yield batch


def _save_batch(conn: Connection, batch: dict[str, Order], now: datetime, from_back_end: bool) -> Counts:
    # Most of a repeated import changes nothing, and finding that out takes no lock.
    held = _read(conn, batch)
    new = [_first_seen(order) for order_id, order in batch.items() if order_id not in held]
    pending = {order_id for order_id, known in held.items() if _merge(known, batch[order_id], _Ours()) != known}
    if not new and not pending:
        return Counts(unchanged=len(batch))
    with conn.transaction():
        added = {row["order_id"] for row in conn.execute(_INSERT, [_as_json(new)])} if new else set()
        if added:
            hold_if_restored(conn, list(added))
        pending |= {known.order.order_id for known in new} - added  # Another writer got there first.
        orders = [batch[order_id] for order_id in pending]
        updated, conflicts = _update(conn, orders, now, from_back_end) if orders else (0, 0)
    return Counts(len(added), updated, len(batch) - len(added) - updated, conflicts)


def _update(conn: Connection, orders: list[Order], now: datetime, from_back_end: bool) -> tuple[int, int]:
    held = _read(conn, (order.order_id for order in orders), lock=True)
    ours = _what_we_did(conn, list(held), from_back_end)
    changed, updated, conflicts = [], 0, 0
    for order in orders:
        before = held[order.order_id]
        after = _merge(before, order, ours[order.order_id])
        if after != before:
            changed.append(after)
        updated += after.order != before.order
        if conflict := _conflict(before, order, after, ours[order.order_id]):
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


def _what_we_did(conn: Connection, order_ids: list[str], from_back_end: bool) -> defaultdict[str, _Ours]:
    by_order: defaultdict[str, _Ours] = defaultdict(_Ours)
    for row in conn.execute(_HANDED_OVER, [order_ids]):
        action, ours = Action.model_validate(row), by_order[row["order_id"]]
        if action.status == "done":
            ours.done.append(action)
        if action.amount <= 0:
            continue
        if _has_gone_out(action, row["return_stage"], from_back_end):
            ours.refunds.paid.append(action.amount)
        elif row["return_stage"] in ("awaiting_parcel", "in_transit"):
            ours.refunds.awaiting_goods.append(action.amount)
        else:
            ours.refunds.due.append(action.amount)
    for row in conn.execute("SELECT order_id, line FROM claimed_units WHERE order_id = ANY(%s)", [order_ids]):
        by_order[row["order_id"]].claimed_lines.add(row["line"])
    return by_order


def _has_gone_out(action: Action, return_stage: str | None, from_back_end: bool) -> bool:
    """A back end pays as soon as nothing is left to wait for. Any other shop pays by hand, and staff say when."""
    if from_back_end and action.status == "done" and return_stage in (None, "settled"):
        return True
    return action.paid_at is not None or (action.kind == "refund" and return_stage == "settled")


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
    if "bookkeeping" in order.model_fields_set:
        order = order.model_copy(update={"bookkeeping": Bookkeeping()})
    return _Known(order, order.status, _fingerprints(order.address))


def _fingerprints(*addresses: str | None) -> frozenset[str]:
    """Addresses in a form that ignores spacing and punctuation, and keeps no old address readable."""
    bare = ("".join(filter(str.isalnum, fold(address))) for address in addresses if address)
    return frozenset(blake2b(address.encode(), digest_size=8).hexdigest() for address in bare)


def _merge(known: _Known, new: Order, ours: _Ours) -> _Known:
    old = known.order
    stale = _PROGRESS[new.status] < _PROGRESS[known.shop_status] and not _corrects_a_full_refund(known, new, ours)
    said: dict[str, Any] = {name: value for name, value in new if name in new.model_fields_set and _is_given(value)}
    if stale:
        # A total comes with the postage that is in it.
        gaps = {"shipping_fee"} if old.paid is None and not old.shipping_fee else set()
        said = {name: value for name, value in said.items() if name in gaps or not _is_given(getattr(old, name))}
    if new.status == "unpaid" and stale:
        said.pop("paid", None)
    elif known.shop_status == "unpaid" != new.status and not old.paid:
        said.setdefault("paid", None)  # That nothing was paid is no longer true.

    closed_here = bool(ours.done) and old.status in ("cancelled", "refunded")
    said["status"] = old.status if stale or closed_here else new.status
    said["user_id"] = new.user_id or old.user_id
    said["items"] = new.items if _has_better_items(old, new, ours, stale) else old.items
    if is_behind := _is_behind_on_tracking(old, new):
        said.pop("tracking", None)
    said |= _refunds(old, new, ours, is_older=stale or is_behind)
    moves = ours.did("change_address")
    if _repeats_an_old_address(known, new, moves):
        said.pop("address", None)
    # A name or a phone that the customer gave stands, unless the shop has since sent the order somewhere else.
    if _fingerprints(said.get("address")) <= known.shop_addresses | _fingerprints(old.address):
        for name in {name for move in moves for name in move.destination} - {"address"}:
            said.pop(name, None)
    shop_status = known.shop_status if stale else new.status
    return _Known(old.model_copy(update=said), shop_status, known.shop_addresses | _fingerprints(new.address))


def _corrects_a_full_refund(known: _Known, new: Order, ours: _Ours) -> bool:
    """A mistyped sum can close an order as refunded. A smaller one reopens it, and staff approve its next refund."""
    return known.shop_status == "refunded" and 0 < new.refunded < known.order.refunded and not ours.did("refund")


def _refunds(old: Order, new: Order, ours: _Ours, *, is_older: bool) -> dict[str, Any]:
    """The fields that say what has gone back and what is unsettled. An older record can add to them, but not undo."""
    refunded = new.refunded if "refunded" in new.model_fields_set and not is_older else max(old.refunded, new.refunded)
    notes = old.bookkeeping if refunded == old.refunded else bookkeeping_after(old, refunded, ours.refunds)
    # A refund that was made cannot be unmade, so only its sum settles it.
    is_settled = "unsettled" in new.model_fields_set and not is_older and (old.unsettled != "part_refunded" or refunded)
    unsettled = new.unsettled if is_settled else old.unsettled or new.unsettled
    return {"refunded": refunded, "bookkeeping": notes, "unsettled": unsettled}


def _is_given(value: object) -> bool:
    return value not in (None, "", [])


def _has_better_items(old: Order, new: Order, ours: _Ours, stale: bool) -> bool:
    if not new.items or not old.items:
        return bool(new.items)
    if _change_missing_from(new, old, ours):
        return False
    if claimed := ours.claimed_lines:
        # Units are claimed by line. Were a claimed line renamed or cut, its units could be refunded again.
        units = {line.key: line.quantity for line in new.lines}
        if any(units.get(line.key, 0) < line.quantity for line in old.lines if line.key in claimed):
            return False
    if _is_guessed(old.items) != _is_guessed(new.items):
        return _is_guessed(old.items)
    return not stale


def _change_missing_from(theirs: Order, stored: Order, ours: _Ours) -> Action | None:
    return next((change for change in ours.did("change_items") if lacks_change(theirs, stored, change)), None)


def _is_guessed(items: list[Item]) -> bool:
    return any(item.price_guessed for item in items)


def _is_behind_on_tracking(old: Order, new: Order) -> bool:
    ours, theirs = old.latest_event, new.latest_event
    if not ours or not theirs:
        return False
    if ours.at and theirs.at:
        return theirs.at < ours.at
    return new.tracking == old.tracking[: len(new.tracking)]


def _repeats_an_old_address(known: _Known, new: Order, moves: Sequence[Action]) -> bool:
    """Once the agent has moved an order, an address is news only if it replaces the shop's and was never seen."""
    moved_to = _fingerprints(*(action.address for action in moves))
    is_news = known.shop_addresses and not _fingerprints(new.address) & (known.shop_addresses | moved_to)
    return bool(moved_to) and not is_news


def _conflict(before: _Known, new: Order, after: _Known, ours: _Ours) -> tuple[Action, str] | None:
    """An action that the shop's word goes against, and how. Only the first word of a dispatch or a payment counts."""
    name = f"Order {new.order_id}"
    dispatched = new.status in _DISPATCHED and _PROGRESS[before.shop_status] < _PROGRESS["shipped"]
    for cancellation in ours.did("cancel_order"):
        if dispatched:
            return cancellation, f"{name} was cancelled here, but the shop reports it {new.status}."
        paid, covered = _paid_at_shop(after), after.order.refunded - after.order.bookkeeping.echoed
        if paid > max(_paid_at_shop(before), covered + sum(max(action.amount, ZERO) for action in ours.done)):
            refund, found = (f"{amount:.2f} {after.order.currency}" for amount in (cancellation.amount, paid))
            return cancellation, f"{name} was cancelled here for {refund}, but the shop reports {found} paid."
    if not dispatched:
        return None
    moves = ours.did("change_address")
    if moves and new.address and _fingerprints(new.address) != _fingerprints(after.order.address):
        return moves[-1], f"{name} was given a new address here, but the shop sent it to an earlier one."
    if change := _change_missing_from(new, after.order, ours):
        return change, f"{name} had its items changed here, but the shop reports sending the earlier ones."
    return None


def _paid_at_shop(known: _Known) -> Decimal:
    """What the shop holds for an order that it has not closed itself."""
    return known.order.total_paid if known.shop_status in ("paid", *_DISPATCHED) else ZERO
