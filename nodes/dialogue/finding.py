"""Which order is meant: from the message, then the session, then memory and the customer's orders."""

import re
from contextlib import suppress

from memory.business.assessment import bar_to
from memory.business.catalogue import family_of_sku
from memory.business.records import Order
from memory.business.shop import ShopRefused, ShopUnavailable
from nodes.dialogue.reading import has_cue, phrases_of, replaces_goods, without_cue
from nodes.dialogue.records import ABOUT_A_PARCEL, ABOUT_GOODS, ACTION_KINDS, Awaiting, Task
from nodes.language.slots import OrderMatch, match_items, match_orders, refers_back, refers_to_first
from nodes.language.topics import Topic
from nodes.turn import Turn

_ABOUT_WHOLE_GOODS = ABOUT_A_PARCEL | ACTION_KINDS.keys() - {Topic.EXCHANGE}
_TAIL = re.compile(r"(?<![0-9A-Za-z])[0-9]{4,6}(?![0-9A-Za-z室号房元块.])")


def orders_named(turn: Turn, text: str, task: Task | None = None) -> OrderMatch:
    def match() -> OrderMatch:
        listed = (task and task.listed) or turn.dialogue.listed
        current = (task and task.order_id) or turn.dialogue.selected_order
        return match_orders(text, turn.rows.orders, turn.services.clock, listed=listed, current=current)

    found = match()
    selected = turn.order(turn.dialogue.selected_order)
    if selected and not found.orders and has_cue("correction", text):
        # "No, 1034" gives an order's last digits without saying so.
        ends = tuple(_TAIL.findall(text))
        if ending := [order for order in turn.rows.orders if ends and order.order_id.endswith(ends)]:
            return OrderMatch(ending, "digits")
    # In an exchange, "no, the blue one" is the variant that is wanted.
    asks_again = has_cue("correction", text) and turn.dialogue.last_topic in _ABOUT_WHOLE_GOODS
    if selected and not found.orders and (asks_again or has_cue("elliptical", text)):
        # "And the white one?" leaves out the product that was just talked about.
        text = " ".join([text, *(line.title for line in selected.lines)])
        alike = match()
        found = alike if alike.by == "product" and selected not in alike.orders else found
    return match() if found.unknown_id and _look_up(turn, found.unknown_id) else found


def _look_up(turn: Turn, typed: str) -> bool:
    """An order that is too old to be among the recent ones, here or in the shop's own listing."""
    if typed in turn.looked_up or turn.is_guest:
        return False
    turn.looked_up.add(typed)
    if turn.orders_are_current:
        with suppress(ShopRefused, ShopUnavailable):
            turn.services.shop.refresh_order(typed)
    bare = typed.upper().lstrip("#")
    return any(map(turn.order, dict.fromkeys((typed, bare, f"#{bare}"))))


def known_codes(turn: Turn) -> list[str]:
    """The customer's order ids and outbound tracking numbers, neither of which is a return's."""
    return [code for order in turn.rows.orders for code in (order.order_id, order.tracking_number) if code]


def take_order(turn: Turn, task: Task, text: str, awaiting: Awaiting | None) -> None:
    match = orders_named(turn, text, task)
    if len(match.orders) > 1 and has_cue("compared_with", text):
        match = orders_named(turn, without_cue("compared_with", text), task)
    ids = [order.order_id for order in match.orders]
    # An address, a tax number or a return's tracking number can look like an order id.
    expects_a_code = awaiting in ("address", "detail") or task.topic == Topic.RETURN_SENT
    unknown = match.unknown_id is not None and not expects_a_code
    if len(ids) > 1 and task.topic in ACTION_KINDS:
        ids = _in_the_asking_clause(turn, task, text) or ids
    if len(ids) > 1 and task.topic in ABOUT_A_PARCEL and not has_cue("joined", text):
        asking = "".join(phrase for phrase in phrases_of(text) if has_cue("inquiry", phrase))
        ids = [order.order_id for order in orders_named(turn, asking, task).orders if order.order_id in ids] or ids
    if len(ids) > 1 and task.order_id in ids and match.by == "product" and replaces_goods(text):
        ids = _other_goods(turn, task, text, ids) or ids
    if task.order_id is not None:
        if task.order_id in ids or not (unknown or _moves_to_another(match, text, awaiting)):
            return
        task.order_id, task.picks, task.listed_lines, task.words = None, [], [], [text]
        # A correction is about the same goods; the request made anew is about others, which need their own reason.
        if task.topic in ACTION_KINDS and has_cue(task.topic.value, text) and not has_cue("correction", text):
            task.reason, task.arrived = None, False
    if unknown:
        task.not_found, task.candidates = "id", []
    elif ids:
        narrowed = [order_id for order_id in ids if order_id in task.candidates]
        task.not_found, task.candidates = None, narrowed or ids
        if len(task.candidates) == 1:
            task.order_id, task.candidates = task.candidates[0], []
    elif match.missed:
        task.not_found, task.candidates = "description", []


def _in_the_asking_clause(turn: Turn, task: Task, text: str) -> list[str]:
    """Of the orders in "leave the mug, cancel the mat", the one that the verb goes with.

    A list may run over several clauses, so there only those that ask for something else are left out.
    """
    is_a_list = has_cue("joined", text)
    others = [topic.value for topic in ACTION_KINDS if not task.is_like(topic)]

    def belongs(clause: str) -> bool:
        if has_cue(task.topic.value, clause):
            return not has_cue("negates", clause)
        return is_a_list and not any(has_cue(cue, clause) for cue in ("inquiry", "withdraw", "leaves_alone", *others))

    asking = list(filter(belongs, phrases_of(text)))
    return [order.order_id for order in orders_named(turn, "".join(asking), task).orders] if asking else []


def _other_goods(turn: Turn, task: Task, text: str, ids: list[str]) -> list[str]:
    """Those of the orders that hold named goods which the task's own order lacks."""

    def titles(order_id: str | None) -> set[str]:
        lines = order.lines if (order := turn.order(order_id)) else []
        named = {pick.key for pick in match_items(text, lines).picks}
        return {line.title for line in lines if line.key in named}

    own = titles(task.order_id)
    return [order_id for order_id in ids if titles(order_id) - own]


def _moves_to_another(match: OrderMatch, text: str, awaiting: Awaiting | None) -> bool:
    if not match.orders:
        return False
    if match.by in ("id", "digits", "other"):
        return True
    if awaiting in ("item", "variant", "address", "detail"):
        return match.by == "product" and has_cue("correction", text)
    # A reason may mention other goods ("it doesn't fit my phone case") without being about them.
    if awaiting == "reason":
        return has_cue("correction", text)
    return match.by == "product" or has_cue("correction", text)


def likely_orders(turn: Turn, task: Task) -> list[Order]:
    """The orders that the task could be about, as few as can be told."""
    if order := turn.order(task.order_id):
        return [order]
    if task.not_found:
        return []
    pool = [order for order in turn.rows.orders if not task.candidates or order.order_id in task.candidates]
    if task.candidates:
        pool = _suitable(turn, task, pool)
    for order_id in _remembered(turn, task):
        if known := [order for order in pool if order.order_id == order_id]:
            return known
    return _suitable(turn, task, pool)


def _suitable(turn: Turn, task: Task, orders: list[Order]) -> list[Order]:
    if len(orders) < 2:
        return orders
    return [order for order in orders if suits(turn, task, order)] or orders


def _remembered(turn: Turn, task: Task) -> list[str | None]:
    said, dialogue = " ".join(task.words), turn.dialogue
    if task.listed:
        return []
    if dialogue.first_order and refers_to_first(said):
        return [dialogue.first_order]
    if (
        dialogue.last_topic == Topic.PRODUCT
        and task.topic == Topic.EXCHANGE
        and (holding := _holding_the_product(turn))
    ):
        return [*holding]
    if dialogue.selected_order or not (task.topic == Topic.RESUME or refers_back(said)):
        return [dialogue.selected_order]
    return [earlier.selected_order for earlier in turn.earlier]


def _holding_the_product(turn: Turn) -> list[str]:
    """The one order with the product that was just asked about, if there is just one."""
    if turn.dialogue.product_sku is None:
        return []
    with turn.services.database.connection() as conn:
        skus = {variant.sku for variant in family_of_sku(conn, turn.dialogue.product_sku)}
    holding = [order.order_id for order in turn.rows.orders if any(line.sku in skus for line in order.lines)]
    return holding if len(holding) == 1 else []


def suits(turn: Turn, task: Task, order: Order) -> bool:
    """Whether the task makes sense for the order."""
    if task.topic == Topic.NOT_RECEIVED:
        return order.status in ("shipped", "delivered")
    if task.topic in (Topic.TRACK, Topic.CHASE, Topic.DELIVERY_WISH):
        return order.status in ("paid", "shipped")
    kind = ACTION_KINDS.get(task.topic, "refund" if task.topic in ABOUT_GOODS else None)
    if kind is None:
        return order.status not in ("unpaid", "cancelled")
    ledger = turn.ledger(order, with_catalogue=False)
    if task.topic == Topic.REFUND and order.status in ("unpaid", "paid") and not task.arrived:
        kind = "cancel_order"
    longest = max(
        (max(rules.refund_days, rules.faulty_days, rules.exchange_days) for rules in map(ledger.rules, ledger.lines)),
        default=0,
    )
    return bar_to(kind, ledger, arrived=task.arrived) is None and (ledger.days_since_delivery or 0) <= longest
