"""An order's items, from its rows."""

from collections import defaultdict
from decimal import ROUND_UP, Decimal

from changke.importers.order_amounts import Amounts
from changke.importers.order_statuses import Line, unshipped_units
from changke.importers.rows import Row
from changke.importers.values import quoted
from memory.business.catalogue import variant_sku
from memory.business.money import CENT, ZERO
from memory.business.records import Item


def read_items(lines: list[Line], amounts: Amounts) -> list[Item]:
    goods = amounts.goods_total
    if goods is None and amounts.paid is not None:
        goods = max(ZERO, amounts.paid - (amounts.shipping_fee or ZERO))
    bought = [(at, title, quantity) for at, line in enumerate(lines) for title, quantity in _titles(line.row)]
    units = sum(quantity for _, _, quantity in bought)
    items = []
    for at, title, quantity in bought:
        row, amount = lines[at].row, amounts.line_amount(at)
        price = row.money("price")
        if price is None and amount is not None:
            price = (amount / quantity).quantize(CENT, ROUND_UP)  # The discount takes back what rounding adds.
        is_guessed = price is None
        if is_guessed and goods is not None and not row.has("price"):
            price = goods / units
        if price is None:
            field = row.paid_field if row.has(row.paid_field) and not row.has("price") else "price"
            raise row.fault(field, f"{quoted(title)} has no price")
        item = row.build(
            Item,
            sku=row.id("sku"),
            title=title,
            options=row.options(),
            quantity=quantity,
            price=price,
            price_guessed=is_guessed,
            discount=_discount(price * quantity, amount),
            unshipped=unshipped_units(lines[at], quantity, lines) or None,
        )
        items.append(item)
    return _with_own_skus(items) if len(items) > 1 else items


def _discount(listed: Decimal, amount: Decimal | None) -> Decimal | None:
    return listed - amount if amount is not None and amount < listed else None


def _titles(row: Row) -> list[tuple[str, int]]:
    """A row's products with their quantities. Taobao's order file lists several in one cell, and only their sum."""
    title, quantity = row.text("title"), row.units()
    if not title:
        if row.text("price") or row.text("quantity"):
            raise row.fault("title", "a value is required")
        return []
    if (kinds := row.count("title_count") or 1) > 1:
        splits = ([part.strip() for part in title.split(comma)] for comma in "，,")
        return [(part, 1) for part in next((parts for parts in splits if len(parts) == kinds), [title]) if part]
    if quantity == 0 and not row.has("quantity"):
        return []  # Every unit has been refunded.
    if quantity is None or quantity < 1:
        raise row.fault("quantity", "a quantity of 1 or more is required")
    return [(title, quantity)]


def _with_own_skus(items: list[Item]) -> list[Item]:
    """The items, where sizes that share a code have their options added to it, as they do in the catalogue."""
    variants: defaultdict[str | None, set[tuple[str, ...]]] = defaultdict(set)
    for item in items:
        variants[item.sku].add(tuple(item.options.values()))
    return [
        item.model_copy(update={"sku": variant_sku(item.sku, item.options)})
        if item.sku and len(variants[item.sku]) > 1
        else item
        for item in items
    ]
