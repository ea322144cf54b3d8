"""Orders from an export's rows. An order may take one row, or a row for each item."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import TypeVar

from changke.importers.order_amounts import Amounts, combined, list_price
from changke.importers.order_items import read_items
from changke.importers.order_statuses import OPEN, STATUS_FIELDS, Line, read_line, read_standing
from changke.importers.report import BadValue
from changke.importers.rows import MONEY_FIELDS, Reading, Row, read_rows
from changke.importers.sheets import open_sheet
from changke.importers.values import quoted, read_order_id
from changke.importers.vocabulary import Vocabulary, means
from memory.business.money import ZERO
from memory.business.order_updates import Outline
from memory.business.records import Item, Order, Unsettled

T = TypeVar("T")
OutlineLookup = Callable[[Iterable[str]], dict[str, Outline]]

_BATCH = 1000
_IDS_SHOWN = 5
_ITEM_FIELDS = ("line_id", "sku", "title", "options", "color", "size", "quantity", *MONEY_FIELDS)
_NOT_COLLECTED = ("not_paid", "part_paid", "cash_on_delivery")
_MARKED: dict[Unsettled, str] = {
    "not_paid": "are on hold, or were sent without being paid for",
    "part_paid": "are only partly paid",
    "cash_on_delivery": "are paid on delivery",
    "refund_under_way": "have a refund or another claim under way",
    "part_refunded": "are partly refunded, by a sum that the file does not give",
    "two_currencies": "have amounts in two currencies",
    "unclear_total": "have amounts that do not show what was paid in all",
}


def read_orders(path: Path, reading: Reading, outlines: OutlineLookup) -> Iterator[Order]:
    """A bad row costs its whole order, whose amounts would be wrong without it."""
    orders = _group(read_rows(path, "orders", ["order_id"], reading), reading)
    read_as = set(reading.report.columns.values())
    if "title" not in read_as and read_as & set(MONEY_FIELDS):
        reading.warn("no column gives the products' titles, so no items were read; name one in a --columns file")
    noted: defaultdict[str, list[str]] = defaultdict(list)
    for order_id, stored in reading.counting(f"of {len(orders):,} orders done", _with_outlines(orders, outlines)):
        rows = orders[order_id]
        try:
            owner, note = _owner(rows, stored)
            order = _order(order_id, owner, rows, stored)
        except BadValue as fault:
            reading.report.skip(fault)
            continue
        mark = order.unsettled and f"{_MARKED[order.unsettled]}, so staff approve any refund or change of goods"
        for remark in filter(None, (note, mark)):
            noted[remark].append(f"{order_id} (row {rows[0].number})")
        yield order
    for remark, ids in noted.items():
        more = f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
        reading.warn(f"these orders {remark}: {', '.join(ids[:_IDS_SHOWN])}{more}")


def lacks_status(path: Path, vocabulary: Vocabulary) -> bool:
    sheet = open_sheet(path, lambda headers: vocabulary.match("orders", headers), ["order_id"])
    return sheet.fields.keys().isdisjoint(STATUS_FIELDS)


def _group(rows: Iterable[Row], reading: Reading) -> dict[str, list[Row]]:
    orders: dict[str, list[Row]] = {}
    current = None
    for row in rows:
        try:
            if row.text("order_id") or not current or not _continues(row):
                current = None
                current = row.read("order_id", read_order_id)
            if not current:
                raise row.fault("order_id", "a value is required")
            orders.setdefault(current, []).append(row)
        except BadValue as fault:
            reading.report.skip(fault)
    return orders


def _continues(row: Row) -> bool:
    """Under merged cells, an order's later rows hold an item and nothing else."""
    return bool(row.text("title")) and any(map(row.has, STATUS_FIELDS)) and not any(map(row.text, STATUS_FIELDS))


def _with_outlines(order_ids: Iterable[str], outlines: OutlineLookup) -> Iterator[tuple[str, Outline | None]]:
    remaining = iter(order_ids)
    while batch := list(islice(remaining, _BATCH)):
        stored = outlines(batch)
        yield from ((order_id, stored.get(order_id)) for order_id in batch)


def _owner(rows: list[Row], stored: Outline | None) -> tuple[str | None, str]:
    """The order's buyer, and what the shop should be told if the sheet names another than the stored one."""
    named = [row for row in rows if row.text("user_id")]
    for row in named:
        if row.text("user_id") != named[0].text("user_id"):
            raise row.fault("user_id", f"row {named[0].number} gives this order to another buyer")
    if not named or means(named[0].text("user_id"), "guest"):
        return None, ""
    row, owner = named[0], named[0].personal("user_id")
    if not owner or not stored or stored.user_id in (None, owner):
        return owner, ""
    if row.table.reading.options.user_column:
        return owner, "were moved to another buyer"
    if owner.casefold() == str(stored.user_id).casefold():
        return stored.user_id, ""
    way_out = f"to move orders to the buyers in it, give --user-column {quoted(row.header('user_id') or '')}"
    # With amounts of its own it may be another shop's order, whose goods and address the stored buyer must not see.
    if any(map(row.has, MONEY_FIELDS)):
        raise row.fault("user_id", f"this order belongs to the buyer {quoted(str(stored.user_id))}; {way_out}")
    return stored.user_id, f"stay with their buyers, though the column names others ({way_out})"


def _order(order_id: str, owner: str | None, rows: list[Row], stored: Outline | None) -> Order:
    def first(read: Callable[[Row, str], T | None], field: str) -> T | None:
        return next((read(row, field) for row in rows if row.text(field)), None)

    for row in rows:
        row.check_width()
    lines, may_have_lost_a_line = _without_repeats([read_line(row) for row in rows])
    rows, head = [line.row for line in lines], lines[0].row
    standing, amounts = read_standing(lines, stored.status if stored else None), Amounts(rows)
    has_items = head.has("title") and any(map(head.has, (*STATUS_FIELDS, *MONEY_FIELDS)))
    items = read_items(lines, amounts) if has_items else []
    status, refunded = standing.status, _refunded(lines, amounts, is_open=standing.status in OPEN)
    paid, doubt = _paid(amounts, items, stored, refunded, is_unpaid=standing.is_unpaid, is_open=status in OPEN)
    if refunded and paid and refunded >= paid and not first(Row.text, "cancelled_at"):
        status = "refunded"
    currency, has_two_currencies = _currency(rows)

    doubts: list[Unsettled | None] = [
        "two_currencies" if has_two_currencies else None,
        None if standing.doubt == "part_refunded" and refunded else standing.doubt,
        doubt,
        "unclear_total" if (amounts.is_unclear or may_have_lost_a_line) and not standing.is_unpaid else None,
    ]
    tracking_number = first(Row.id, "tracking_number")
    delivered_at = first(Row.moment, "delivered_at")
    order = head.build(
        Order,
        order_id=order_id,
        user_id=owner,
        status=status,
        currency=currency,
        placed_at=first(Row.moment, "placed_at"),
        # Before delivery such a date is a plan, and after a cancellation it is when the order was closed.
        delivered_at=delivered_at if status in ("delivered", "refunded") else None,
        items=items,
        shipping_fee=amounts.shipping_fee,
        paid=paid,
        refunded=paid or refunded if status == "refunded" and not refunded else refunded,
        recipient=next(filter(None, (row.full_name("recipient") for row in rows)), None),
        phone=first(Row.personal, "phone"),
        address=next(filter(None, map(Row.address, rows)), None),
        carrier=first(Row.text, "carrier"),
        tracking_number=tracking_number and tracking_number.removeprefix("No:"),
    )
    if order.is_absurd:
        raise head.fault("price", "the prices and quantities add up to an amount that is too large")
    if stored and stored.unsettled and not _can_lift_mark(stored, head, refunded):
        return order
    mark = next(filter(None, doubts), None) if status in OPEN else None
    return order.model_copy(update={"unsettled": mark}) if mark or (stored and stored.unsettled) else order


def _without_repeats(lines: list[Line]) -> tuple[list[Line], bool]:
    """The lines, less those that overlapping exports repeat, and whether one that was dropped may be a second item."""
    if len(lines) == 1:
        return lines, False
    head, latest = lines[0].row, {}
    for line in sorted(lines, key=lambda line: OPEN.index(line.status) if line.status in OPEN else len(OPEN)):
        latest[tuple(map(line.row.text, _ITEM_FIELDS)) if line.row.text("title") else line.row.cells] = line
    if len(latest) == len(lines):
        return lines, False
    distinct = sorted(latest.values(), key=lambda line: line.row.number)
    total = head.money("goods_total") or (head.money(head.paid_field) or ZERO) - (head.money("shipping_fee") or ZERO)
    once, repeated = (sum(list_price(line.row) for line in chosen) for chosen in (distinct, lines))
    if once and abs(total - repeated) < abs(total - once):
        return lines, False
    head.table.reading.report.repeated_rows += len(lines) - len(distinct)
    are_copies = len({line.row.cells for line in lines}) == len(distinct)
    return distinct, not (are_copies or head.text("line_id") or (total == once and len(distinct) > 1))


def _refunded(lines: list[Line], amounts: Amounts, *, is_open: bool) -> Decimal | None:
    """What the sheet says went back or, failing that, the worth of the lines closed while others stay open."""
    # Beside a refund that is under way, the sum is only what was asked for.
    sums = [line.row.refund() for line in lines if "refund_under_way" not in line.senses]
    stated = combined(sums, per_row=amounts.has_sub_orders)
    closed = [at for at, line in enumerate(lines) if line.is_closed]
    if stated or not closed or not is_open:
        return stated
    return sum((_worth(lines[at].row, amounts.line_amount(at)) for at in closed), ZERO)


def _worth(closed: Row, amount: Decimal | None) -> Decimal:
    if amount is None and not closed.text("price"):
        raise closed.fault("status", "this line of the order is closed, and no column gives its amount")
    return list_price(closed) if amount is None else amount


def _paid(
    amounts: Amounts,
    items: list[Item],
    stored: Outline | None,
    refunded: Decimal | None,
    *,
    is_unpaid: bool,
    is_open: bool,
) -> tuple[Decimal | None, Unsettled | None]:
    """What has been paid, or None to leave that to the stored total or the items; and any doubt about it."""
    head, paid = amounts.rows[0], amounts.paid
    if is_unpaid:
        return (ZERO if paid is not None or head.has("payment_status") or head.has("payment_method") else None), None
    goods = sum((item.net_of(item.quantity) for item in items), ZERO)
    if paid is not None and _leaves_out_postage(amounts, goods, stored):
        paid = None
    postage = amounts.shipping_fee if head.has("shipping_fee") or not stored else stored.shipping_fee
    worth = goods + (postage or ZERO)
    if not is_open:
        return paid, None
    if (owed := head.signed_money("outstanding") or ZERO) < 0:
        return paid, "refund_under_way"
    if owed and not refunded:
        is_only_the_part = paid is not None and amounts.field == "paid" and paid + owed <= amounts.gross
        return (paid if is_only_the_part else max((worth if paid is None else paid) - owed, ZERO)), "part_paid"
    if paid is None and stored and stored.paid is not None and _has_since_been_paid(stored, head):
        # The stored figure is what had come in by then, and any discount on the whole order is not known.
        return (worth, None) if items else (None, "unclear_total")
    if paid and refunded and not amounts.pays_by_row and paid + refunded == amounts.gross:
        return paid + refunded, "unclear_total"  # The sheet seems to have taken the refund off what was paid.
    return paid, "unclear_total" if paid == 0 and goods and not head.text("discount") else None


def _leaves_out_postage(amounts: Amounts, goods: Decimal, stored: Outline | None) -> bool:
    """Whether this is a file of items, such as Taobao's, whose amounts must not be taken for the order's total."""
    head = amounts.rows[0]
    if head.has("shipping_fee"):
        return False
    if head.has("line_id"):
        return bool(stored and stored.paid) or amounts.paid == goods
    if not stored or not stored.paid or not stored.shipping_fee:
        return False
    return amounts.pays_by_row or amounts.paid == stored.paid - stored.shipping_fee


def _has_since_been_paid(stored: Outline, row: Row) -> bool:
    if stored.status == "unpaid":
        return not stored.paid
    return stored.unsettled in _NOT_COLLECTED and _can_lift_mark(stored, row, None)


def _can_lift_mark(stored: Outline, row: Row, refunded: Decimal | None) -> bool:
    """Whether the sheet has the columns to settle what the stored order is marked for."""
    doubt = stored.unsettled
    if doubt in _NOT_COLLECTED:
        was_on_hold = doubt == "not_paid" and stored.status in ("unpaid", "paid") and row.has("status")
        return was_on_hold or any(map(row.has, ("payment_status", "payment_method", "outstanding")))
    if doubt in ("refund_under_way", "part_refunded"):
        return bool(refunded) or row.has("after_sales") or row.has("outstanding")
    is_file_of_items = row.has("line_id") and not row.has("shipping_fee")
    return any(map(row.has, MONEY_FIELDS)) and not is_file_of_items


def _currency(rows: list[Row]) -> tuple[str | None, bool]:
    """The order's currency, and whether its amounts are in more than one."""
    marks = [codes for row in rows for codes in row.currency_marks()]
    return next(filter(None, map(Row.currency, rows)), None), bool(marks) and not frozenset.intersection(*marks)
