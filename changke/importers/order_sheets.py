"""Orders from an export's rows. An order may take one row, or a row for each item."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

from changke.importers.report import BadValue
from changke.importers.rows import MONEY_FIELDS, Reading, Row, read_rows
from changke.importers.sheets import open_sheet
from changke.importers.values import quoted
from changke.importers.vocabulary import REFUND_DONE, Vocabulary, bare
from memory.business.money import ZERO
from memory.business.records import Item, Order, OrderStatus

T = TypeVar("T")
StatusLookup = Callable[[Iterable[str]], dict[str, OrderStatus]]

_OPEN: tuple[OrderStatus, ...] = ("unpaid", "paid", "shipped", "delivered")
_STATUS_FIELDS = ("status", "payment_status")


def read_orders(path: Path, reading: Reading, stored_statuses: StatusLookup) -> Iterator[Order]:
    """A bad row costs its whole order, whose amounts would be wrong without it."""
    orders = _group(read_rows(path, "orders", ["order_id"], reading), reading)
    read_as = set(reading.report.columns.values())
    if "title" not in read_as and read_as & set(MONEY_FIELDS):
        reading.warn("no column gives the products' titles, so no items were read; name one in a --columns file")
    # A sheet of items or tracking numbers has no status, and adds to orders that are known.
    known = stored_statuses(key for key, rows in orders.items() if not any(map(rows[0].has, _STATUS_FIELDS)))
    for order_id, rows in reading.counting(f"of {len(orders):,} orders done", orders.items()):
        try:
            yield _order(order_id, rows, known.get(order_id))
        except BadValue as fault:
            reading.report.skip(fault)


def lacks_status(path: Path, vocabulary: Vocabulary) -> bool:
    sheet = open_sheet(path, lambda headers: vocabulary.match("orders", headers), ["order_id"])
    return sheet.fields.keys().isdisjoint(_STATUS_FIELDS)


def _group(rows: Iterable[Row], reading: Reading) -> dict[str, list[Row]]:
    orders: dict[str, list[Row]] = {}
    current = None
    for row in rows:
        try:
            if row.text("order_id") or not current or not _continues(row):
                current = None
                current = row.id("order_id")
            if not current:
                raise row.fault("order_id", "a value is required")
            orders.setdefault(current, []).append(row)
        except BadValue as fault:
            reading.report.skip(fault)
    return orders


def _continues(row: Row) -> bool:
    """Under merged cells, an order's later rows hold an item and nothing else."""
    return bool(row.text("title")) and any(map(row.has, _STATUS_FIELDS)) and not any(map(row.text, _STATUS_FIELDS))


def _order(order_id: str, rows: list[Row], known_status: OrderStatus | None) -> Order:
    def first(read: Callable[[Row, str], T | None], field: str) -> T | None:
        return next((read(row, field) for row in rows if row.text(field)), None)

    for row in rows:
        row.check_width()
    rows = _without_repeats(rows)
    status = _status(rows) or known_status
    if status is None:
        raise rows[0].fault("status", "a value is required for an order that has not been imported before")
    shipping_fee, paid = _shipping_fee(rows), _paid(rows)
    items = _items(rows, first(Row.money, "goods_total"), paid, shipping_fee)
    refunded = _refunded(rows, status)
    if refunded and paid and refunded >= paid and not first(Row.text, "cancelled_at"):
        status = "refunded"
    tracking_number = first(Row.id, "tracking_number")
    delivered_at = first(Row.moment, "delivered_at")
    return rows[0].build(
        Order,
        order_id=order_id,
        user_id=_owner(rows),
        status=status,
        currency=next(filter(None, map(Row.currency, rows)), None),
        placed_at=first(Row.moment, "placed_at"),
        # Before delivery such a date is a plan, and after a cancellation it is when the order was closed.
        delivered_at=delivered_at if status in ("delivered", "refunded") else None,
        items=items,
        shipping_fee=shipping_fee,
        paid=ZERO if status == "unpaid" and paid else paid,
        refunded=refunded or (paid if status == "refunded" else None),
        recipient=first(Row.personal, "recipient"),
        phone=first(Row.personal, "phone"),
        address=next(filter(None, map(Row.address, rows)), None),
        carrier=first(Row.text, "carrier"),
        tracking_number=tracking_number and tracking_number.removeprefix("No:"),
    )


def _without_repeats(rows: list[Row]) -> list[Row]:
    """Overlapping exports pasted together repeat rows. A repeat is a second item only if the total pays for it."""
    distinct = list({row.cells: row for row in rows}.values())
    if len(distinct) == len(rows):
        return rows
    total = rows[0].money("goods_total") or (rows[0].money("paid") or ZERO) - (rows[0].money("shipping_fee") or ZERO)
    listed = sum(map(_list_price, distinct), ZERO)
    if listed and total > listed:
        return rows
    rows[0].table.reading.report.repeated_rows += len(rows) - len(distinct)
    return distinct


def _owner(rows: list[Row]) -> str | None:
    named = [row for row in rows if row.text("user_id")]
    for row in named:
        if row.text("user_id") != named[0].text("user_id"):
            raise row.fault("user_id", f"row {named[0].number} gives this order to another buyer")
    return named[0].personal("user_id") if named else None


def _status(rows: list[Row]) -> OrderStatus | None:
    """An order is open while any of its lines is, and shipped once any has left."""
    statuses = [status for row in rows if (status := _row_status(row))]
    if not (open_ := {status for status in statuses if status in _OPEN}):
        return "refunded" if "refunded" in statuses else next(iter(statuses), None)
    if len(open_) > 1 and open_ & {"shipped", "delivered"}:
        return "shipped"
    return max(open_, key=_OPEN.index)


def _row_status(row: Row) -> OrderStatus | None:
    vocabulary = row.table.reading.vocabulary
    progress = row.read("status", vocabulary.status)
    payment = row.read("payment_status", lambda word: vocabulary.status(word, of_payment=True))
    if row.text("cancelled_at") and row.moment("cancelled_at"):
        return "cancelled"
    if bare(row.text("after_sales")) in REFUND_DONE and not _is_partly_refunded(row):
        return "refunded"
    if payment in ("cancelled", "refunded") or (payment and progress in (None, "paid")):
        return payment
    return progress


def _is_partly_refunded(row: Row) -> bool:
    return ZERO < (row.money("refunded") or ZERO) < (row.money("paid") or ZERO)


def _refunded(rows: list[Row], status: OrderStatus) -> Decimal | None:
    """What the sheet says went back or, failing that, the worth of the lines closed while others stay open."""
    if stated := _amount(rows, "refunded", per_row=_has_sub_orders(rows)):
        return stated
    if len(rows) == 1 or status not in _OPEN:
        return None
    closed = [row for row in rows if _row_status(row) in ("cancelled", "refunded")]
    amounts = [_line_amount(row, rows) or _list_price(row) for row in closed]
    if not all(amounts):
        raise closed[0].fault("status", "this line of the order is closed, and no column gives its amount")
    return sum(amounts, ZERO)


def _has_sub_orders(rows: list[Row]) -> bool:
    return len({row.text("line_id") for row in rows} - {""}) == len(rows) > 1


def _list_price(row: Row) -> Decimal:
    return (row.money("price") or ZERO) * (row.count("quantity") or 1)


def _pays_by_row(rows: list[Row]) -> bool:
    """Whether each row's amount is its own. Otherwise it is the order's total, given once or repeated."""
    if len(rows) == 1 or not all(row.text("paid") for row in rows):
        return False
    amounts = [row.money("paid") for row in rows]
    if len(set(amounts)) > 1 or amounts == [_list_price(row) for row in rows]:
        return True
    # Equal amounts on sub-orders are each one's own, unless the prices show them to be the total.
    listed = sum(map(_list_price, rows), ZERO)
    return _has_sub_orders(rows) and not ZERO < listed <= (amounts[0] or ZERO)


def _amount(rows: list[Row], field: str, *, per_row: bool) -> Decimal | None:
    amounts = [amount for row in rows if (amount := row.money(field)) is not None]
    if not amounts:
        return None
    return sum(amounts, ZERO) if per_row or len(set(amounts)) > 1 else amounts[0]


def _shipping_fee(rows: list[Row]) -> Decimal | None:
    return _amount(rows, "shipping_fee", per_row=_has_sub_orders(rows) and _pays_by_row(rows))


def _paid(rows: list[Row]) -> Decimal | None:
    paid = _amount(rows, "paid", per_row=_pays_by_row(rows))
    return None if paid is None else paid + (_amount(rows, "balance_paid", per_row=False) or ZERO)


def _line_amount(row: Row, rows: list[Row]) -> Decimal | None:
    """What a row's units cost together, where the sheet says so."""
    if row.text("line_total"):
        return row.money("line_total")
    if row.text("paid") and (row.text("line_id") if len(rows) == 1 else _pays_by_row(rows)):
        return max(ZERO, (row.money("paid") or ZERO) - (row.money("shipping_fee") or ZERO))
    return None


def _items(rows: list[Row], goods: Decimal | None, paid: Decimal | None, shipping_fee: Decimal | None) -> list[Item]:
    if not rows[0].has("title") or not any(map(rows[0].has, (*_STATUS_FIELDS, *MONEY_FIELDS))):
        return []
    lines = [(row, title, quantity) for row in rows for title, quantity in _titles(row)]
    if goods is None and paid is not None:
        goods = max(ZERO, paid - (shipping_fee or ZERO))
    units = sum(quantity for _, _, quantity in lines)
    items = []
    for row, title, quantity in lines:
        price = row.money("price")
        if price is None and (amount := _line_amount(row, rows)) is not None:
            price = amount / quantity
        guessed = price is None
        if guessed and goods is not None and not row.has("price"):
            price = goods / units
        if price is None:
            field = "paid" if row.has("paid") and not row.has("price") else "price"
            raise row.fault(field, f"{quoted(title)} has no price")
        fields = {"title": title, "options": row.options(), "quantity": quantity, "price": price}
        items.append(row.build(Item, sku=row.id("sku"), price_guessed=guessed, **fields))
    return items


def _titles(row: Row) -> list[tuple[str, int]]:
    """A row's products with their quantities. Taobao's order file lists several in one cell, and only their sum."""
    title, quantity = row.text("title"), row.count("quantity")
    if not title:
        if row.text("price") or row.text("quantity"):
            raise row.fault("title", "a value is required")
        return []
    if (kinds := row.count("title_count") or 1) > 1:
        splits = ([part.strip() for part in title.split(comma)] for comma in "，,")
        return [(part, 1) for part in next((parts for parts in splits if len(parts) == kinds), [title]) if part]
    if row.has("quantity") and (quantity is None or quantity < 1):
        raise row.fault("quantity", "a quantity of 1 or more is required")
    return [(title, quantity or 1)]
