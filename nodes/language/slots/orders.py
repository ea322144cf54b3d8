"""Which of a customer's orders a message points at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal

from memory.business.records import Order
from memory.clock import Clock
from nodes.language.slots.cues import Cue
from nodes.language.slots.days import Days, read_days
from nodes.language.slots.ids import find_id, order_ids, possible_tails, squash, stated_tails
from nodes.language.slots.items import line_by_price
from nodes.language.slots.mentions import Role, asks_for_goods, find_mentions, narrow, points_by_option
from nodes.language.slots.numbers import read_positions
from nodes.language.slots.parts import part_mentions
from nodes.language.slots.words import plain

By = Literal["id", "digits", "ordinal", "product", "day", "status", "recency", "other"]

_DENIED = Cue("orders", "id_denied")
_OTHER = Cue("orders", "other")
_OTHER_TASK = Cue("orders", "other_task")
_ACTS_ON_ANOTHER = Cue("orders", "acts_on_another")
_NEWEST = Cue("orders", "newest")
_OLDEST = Cue("orders", "oldest")
_PRICE = Cue("orders", "price")
_THAT_ORDER = Cue("orders", "that_order")
_EVERY_ORDER = Cue("orders", "every_order")
_EVERYTHING = Cue("items", "everything")
_STATUSES = [
    (Cue("orders", "unpaid"), {"unpaid"}),
    (Cue("orders", "unshipped"), {"unpaid", "paid"}),
    (Cue("orders", "undelivered"), {"paid", "shipped"}),
    (Cue("orders", "shipped"), {"shipped"}),
    (Cue("orders", "delivered"), {"delivered"}),
    (Cue("orders", "cancelled"), {"cancelled"}),
    (Cue("orders", "refunded"), {"refunded"}),
]


@dataclass(frozen=True)
class OrderMatch:
    orders: list[Order] = field(default_factory=list)
    by: By | None = None  # the strongest cue that fitted; a price counts as "product"
    unknown_id: str | None = None
    missed: bool = False


def match_orders(
    text: str, orders: Sequence[Order], clock: Clock, *, listed: Sequence[str] = (), current: str | None = None
) -> OrderMatch:
    """`orders` are the customer's, newest first; `listed` are the ids just shown, and `current` the one in hand."""
    said = plain(text)
    by_id = {order.order_id: order for order in orders}
    shown = [by_id[order_id] for order_id in listed if order_id in by_id]
    named, denied = _by_id(said, orders)
    if named:
        return OrderMatch(named, "id")
    tails = stated_tails(said)
    if ending := _ending_in(said, tails + possible_tails(said, listed=bool(shown)), shown, orders):
        return OrderMatch(ending, "digits")
    if unknown := [token for token in order_ids(text) if not _by_id(plain(f"order {token}"), orders)[0]]:
        return OrderMatch(unknown_id=unknown[0])
    if any(not _DENIED.before(said, start) for _, start in tails):
        return OrderMatch(missed=True)
    if shown and (places := read_positions(said, len(shown))):
        return OrderMatch([shown[place] for place in places], "ordinal")
    return _described(said, list(orders), clock, shown, current, denied)


def _described(
    text: str, orders: list[Order], clock: Clock, shown: list[Order], current: str | None, denied: list[Order]
) -> OrderMatch:
    """Each cue, strongest first, narrows what the stronger ones left, unless it fits none of that."""
    products, unwanted = _by_product(text, orders, shown, current)
    if not products and not unwanted and asks_for_goods(text):
        return OrderMatch(missed=True)
    ruled_out = {order.order_id for order in denied + unwanted}
    other = _OTHER.within(text)
    if other and current:
        ruled_out.add(current)
    by: By | None = "product" if products else None
    left = [order for order in products or orders if order.order_id not in ruled_out] or products
    days = read_days(text, clock.today())
    for cue, fitting in _weaker_cues(text, left, days, clock):
        if kept := [order for order in left if order.order_id in fitting]:
            left, by = kept, by or cue
        elif by is None and cue == "day" and any(order.placed_at for order in left):
            return OrderMatch(missed=True)
    if by or ruled_out:
        left = [order for order in left if any(order is one for one in shown)] or left
    if left and (newest := _NEWEST.within(text)) | _OLDEST.within(text):
        return OrderMatch([left[0 if newest else -1]], by or "recency")
    if by is None and ruled_out and left:
        by = "other"
    return OrderMatch(left, by) if by else OrderMatch()


def _weaker_cues(text: str, orders: list[Order], days: Days | None, clock: Clock) -> Iterator[tuple[By, set[str]]]:
    if price := _PRICE.pattern.search(text):
        amount = Decimal(next(filter(None, price.groups())))
        yield "product", {order.order_id for order in orders if _costs(order, amount)}
    if days:

        def within(moment: datetime | None) -> bool:
            return moment is not None and days.first <= clock.day_of(moment) <= days.last

        placed = {order.order_id for order in orders if within(order.placed_at)}
        delivered = {order.order_id for order in orders if within(order.delivered_at)}
        yield "day", (delivered or placed) if days.of_delivery else (placed or delivered)
    if statuses := next((statuses for cue, statuses in _STATUSES if cue.within(text)), None):
        yield "status", {order.order_id for order in orders if order.status in statuses}


def _costs(order: Order, amount: Decimal) -> bool:
    """People drop the cents."""
    prices = [order.total_paid, order.list_price, *(item.price for item in order.items)]
    return any(abs(price - amount) < 1 for price in prices)


def _by_id(text: str, orders: Sequence[Order]) -> tuple[list[Order], list[Order]]:
    """The orders whose id or tracking number is typed, in the message's order, and those typed to rule them out."""
    places = {}
    for index, order in enumerate(orders):
        for identifier in (order.tracking_number, order.order_id):
            if identifier and (place := find_id(text, identifier)) is not None:
                places[index] = place
    denied = {index for index, place in places.items() if _DENIED.before(text, place)}
    named = sorted(places.keys() - denied, key=places.__getitem__)
    return [orders[index] for index in named], [orders[index] for index in denied]


def _ending_in(text: str, tails: list[tuple[str, int]], shown: list[Order], orders: Sequence[Order]) -> list[Order]:
    ends = tuple(tail for tail, start in tails if not _DENIED.before(text, start))
    if not ends:
        return []
    among_shown = [order for order in shown if squash(order.order_id).endswith(ends)]
    return among_shown or [order for order in orders if squash(order.order_id).endswith(ends)]


def _by_product(
    text: str, orders: list[Order], shown: list[Order], current: str | None
) -> tuple[list[Order], list[Order]]:
    """The orders that hold the goods named, and those that hold nothing but goods which were ruled out."""
    lines = [(index, line) for index, order in enumerate(orders) for line in order.lines]
    found: dict[Role, list[set[int]]] = {"named": [], "kept": [], "denied": []}
    titles = [line.title for _, line in lines]
    mentions = find_mentions(text, titles) or part_mentions(text, titles, shared=current is None)
    references = [
        (text[one.opens : one.closes], one.role, [pair for pair in lines if pair[1].title in one.titles])
        for one in mentions
    ]
    # An option alone ("the red one") is as likely the variant that they want, unless orders are being chosen from.
    if not mentions and (shown or _THAT_ORDER.within(text)):
        among = [pair for pair in lines if not shown or any(orders[pair[0]] is one for one in shown)]
        references = [(text, "named", among)] if points_by_option(text, [line for _, line in among]) else []
    for words, role, fitting in references:
        if len(references) == 1 and (priced := line_by_price(text, [line for _, line in fitting])):
            fitting = [pair for pair in fitting if pair[1] is priced]
        described = narrow(words, [line for _, line in fitting]) if len(fitting) > 1 else []
        for own_role, indexes in described or [(role, list(range(len(fitting))))]:
            said = role if own_role == "named" and len(described) < 2 else own_role
            found[said].append({fitting[index][0] for index in indexes})
    if not found["named"] and _OTHER_TASK.within(text):
        found["named"], found["denied"] = found["denied"], []
    staying = [orders[index] for indexes in found["kept"] for index in indexes]
    if staying and all(sum(line.quantity for line in one.lines) == 1 for one in staying) and _points_elsewhere(text):
        # "Keep the lamp, cancel the unpaid one" is not about the lamp's order.
        found["denied"], found["kept"] = found["denied"] + found["kept"], []
    holds_no_more = all(sum(line.quantity for line in one.lines) == 1 for one in staying)
    is_for_the_rest = _EVERY_ORDER.within(text) or (holds_no_more and _EVERYTHING.within(text))
    if found["kept"] and not found["named"] and is_for_the_rest:
        # "All my orders except the lamp" is about every order that holds anything else.
        kept = {title for one in mentions for title in one.titles}
        return [], [order for order in staying if all(line.title in kept for line in order.lines)]
    companions = [{index for index, line in lines if line.title in one.titles} for one in mentions if one.companion]
    wanted = [*found["named"], *companions] if found["named"] else found["kept"]
    holding = (set.intersection(*wanted) or set.union(*wanted)) if wanted else set()
    unwanted = {index for indexes in found["denied"] for index in indexes if len(orders[index].lines) == 1}
    return [orders[index] for index in sorted(holding)], [orders[index] for index in unwanted]


def _points_elsewhere(text: str) -> bool:
    return _OTHER.within(text) or _ACTS_ON_ANOTHER.within(text) or any(cue.within(text) for cue, _ in _STATUSES)
