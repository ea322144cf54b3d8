"""One variant in place of another: what the swap costs, and how the order reads after it."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from memory.business.actions import Action, ActionItem
from memory.business.ledger import Ledger
from memory.business.money import ZERO, to_cents
from memory.business.orders import amend_order
from memory.business.records import Item, Order, Product
from memory.db.database import Connection


@dataclass(frozen=True)
class Difference:
    # What goes back to the customer; negative when they owe it.
    amount: Decimal
    is_sure: bool = True


def replacement_for(item: ActionItem, ledger: Ledger) -> Product | None:
    return next((variant for variant in ledger.variants.get(item.line, []) if variant.sku == item.new_sku), None)


def difference_of(item: ActionItem, new: Product, ledger: Ledger) -> Difference:
    """The gap between today's prices of the two variants, so that a discount is neither paid out nor lost."""
    line, old, currency = ledger.lines[item.line], ledger.bought(item.line), ledger.order.currency
    if old is not None and (old == new or (old.price and (old.price, old.currency) == (new.price, new.currency))):
        return Difference(ZERO)
    if new.price is None or new.currency != currency:
        return Difference(ZERO, is_sure=False)
    if old is None or old.price is None or old.currency != currency:
        if new.price == line.price and not line.price_guessed:
            return Difference(ZERO)
        return Difference(ledger.share([item]) - new.price * item.quantity, is_sure=False)
    # The old variant may have gone up since, and a rise that the customer never paid is not theirs to get back.
    gap, gap_at_purchase = old.price - new.price, max(line.price - new.price, ZERO)
    return Difference(min(gap, gap_at_purchase) * item.quantity, is_sure=gap <= gap_at_purchase)


def with_replacements(items: Iterable[ActionItem], ledger: Ledger) -> list[ActionItem]:
    """The items with what the catalogue says of their replacements now, since it may change before they are made."""
    described = []
    for item in items:
        if new := replacement_for(item, ledger):
            known = {"new_title": new.title, "new_options": new.options}
            described.append(item.model_copy(update=known | {"difference": difference_of(item, new, ledger).amount}))
    return described


def note_what_was_paid(conn: Connection, ledger: Ledger) -> None:
    """Keeps the order's `paid` from before its items change, to tell later whether the shop has added a difference."""
    order = ledger.order
    if order.status != "unpaid" and ledger.paid_before_changes is None and not ledger.has_unclear_difference:
        # Changes made before the order was paid are already in what was paid.
        before = max(order.total_paid + sum(change.amount for change in ledger.changes), ZERO)
        notes = order.bookkeeping.model_copy(update={"paid_before_changes": before})
        amend_order(conn, order.order_id, bookkeeping=notes.model_dump(mode="json"))


def changed_order(action: Action, ledger: Ledger) -> Order:
    """The order once its items are changed. Each other line keeps its share of what was paid."""
    order, lines, added = ledger.order, dict(ledger.lines), []
    # A difference is money that changes hands, while a line's price comes before the order's discount.
    scale = order.net_price / ledger.goods_worth if ledger.goods_worth else Decimal(1)
    for item in action.items:
        if (line := lines.get(item.line)) is None or line.quantity < item.quantity:
            continue  # The shop's own record of the change came first.
        net = max(line.net_of(item.quantity) - item.difference * scale, ZERO)
        price = to_cents(max(line.price - item.difference / item.quantity, net / item.quantity))
        new = {"sku": item.new_sku, "title": item.new_title or line.title, "options": item.new_options or {}}
        added.append(_part_of(line, item.quantity, price, net).model_copy(update=new))
        left = line.quantity - item.quantity
        lines[item.line] = _part_of(line, left, to_cents(line.price), line.net_of(left))
    touched = {item.line for item in action.items}
    items = [item for item in order.items if item.key not in touched]
    items += [line for key, line in lines.items() if key in touched and line.quantity]
    changes: dict[str, object] = {"items": [*items, *added]}
    if order.status != "unpaid":
        # What was paid can no longer be read from the lines.
        changes["paid"] = order.total_paid
    return order.model_copy(update=changes)


def lacks_change(theirs: Order, ours: Order, change: Action) -> bool:
    """Whether the shop's record still lists units that the change replaced."""
    return any(_units_of(item, theirs) > _units_of(item, ours) for item in change.items)


def _part_of(line: Item, quantity: int, price: Decimal, net: Decimal) -> Item:
    discount = to_cents(max(price * quantity - net, ZERO))
    return line.model_copy(update={"quantity": quantity, "price": price, "discount": discount, "unshipped": 0})


def _units_of(item: ActionItem, order: Order) -> int:
    only_new = {value.casefold() for value in {*(item.new_options or {}).values()} - {*item.options.values()}}

    def could_be_it(line: Item) -> bool:
        is_the_product = line.sku == item.sku if line.sku and item.sku else line.title == item.title
        # Several sizes may share one code, so the options count too.
        return is_the_product and line.option_values.isdisjoint(only_new)

    return sum(line.quantity for line in order.lines if could_be_it(line))
