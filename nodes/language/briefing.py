"""The scene as a chat model is shown it: what can be asked for, what is under way, and the customer's rows."""

from collections.abc import Iterable, Iterator

from memory.business.money import figure
from memory.business.records import Item, Order, Product
from memory.text.masking import mask_address
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene, Skill
from nodes.language.references import orders_named
from nodes.language.slots import match_items

MOST_ORDERS = 12
MOST_MATTERS = 6
MOST_TABLES = 5
MOST_VARIANTS = 24
_ROOMY_WINDOW = 3000
_STATES = {"paid": "not shipped yet", "shipped": "in transit"}


def menu_of(tasks: Iterable[Skill], questions: Iterable[Skill], window: int) -> str:
    """In a small context window the built-in names stand alone, to leave room for the customer's orders."""

    def entry(skill: Skill) -> str:
        is_own = skill.form is not None or skill.arguments is not None
        return f"{skill.name} ({skill.description})" if window >= _ROOMY_WINDOW or is_own else skill.name

    def listed(skills: Iterable[Skill]) -> str:
        return "; ".join(entry(skill) for skill in skills if skill.description)

    return f"Names for start: {listed(tasks)}.\nNames for ask: {listed(questions)}."


def scene_lines(text: str, scene: Scene) -> list[str]:
    """The most useful first, since a small context window keeps only the first few."""
    dialogue, matter = scene.dialogue, scene.dialogue.in_hand
    named = [order.order_id for order in orders_named(text, scene, matter).orders]
    nearest = [*named, *(matter.order_ids if matter else []), dialogue.selected_order]
    orders = sorted(scene.orders, key=lambda order: order.order_id not in nearest)[:MOST_ORDERS]
    addresses = list(dict.fromkeys(order.address for order in scene.orders))
    return [
        "\n".join(_state(scene)),
        *(_order(order, addresses.index(order.address) + 1, scene) for order in orders),
        *filter(None, ["\n".join(_submitted(scene))]),
        *_tables(text, scene, [order for order in orders if order.order_id in nearest or len(orders) == 1]),
    ]


def _state(scene: Scene) -> Iterator[str]:
    dialogue, matter = scene.dialogue, scene.dialogue.in_hand
    if matter is None:
        yield "Nothing is under way."
    else:
        stands = f"awaiting {scene.awaiting}" if scene.awaiting else "not going ahead, but open to correction"
        yield f"Under way: {_matter(matter, scene)}; {stands}."
    if waiting := [task for task in dialogue.tasks if task is not matter]:
        yield f"Queued already: {'; '.join(_matter(task, scene) for task in waiting)}."
    if scene.asked.offered:
        yield f"Just offered: {scene.asked.offered.topic}."
    if dialogue.selected_order:
        yield f"Last talked about: order {dialogue.selected_order}."
    if dialogue.product_sku and scene.catalogue:
        yield from (f"Product last shown: {one.title}." for one in scene.catalogue.family_of(dialogue.product_sku)[:1])
    if scene.arrival.photos:
        yield "The message has a photo."
    if not scene.orders:
        yield "They have no orders."


def _matter(matter: Matter, scene: Scene) -> str:
    keys = [line.key for line in order.lines] if (order := scene.order(matter.order_id)) else []
    items = [
        f"line {keys.index(pick.line) + 1}"
        + (f" ×{pick.quantity}" if pick.quantity else "")
        + (f" for {pick.skus[0]}" if len(pick.skus) == 1 else "")
        for pick in matter.picks
        if pick.line in keys
    ]
    known = [f"order {matter.order_id}"] if matter.order_id else []
    given = [f"{name} given" for name in ("reason", "address") if getattr(matter, name)]
    return ", ".join(
        [matter.topic, *known, *items, *given, *(f"{key}: {value}" for key, value in matter.details.items())]
    )


def _order(order: Order, address_number: int, scene: Scene) -> str:
    day = order.delivered_at or order.placed_at
    about: list[str | None] = [f"order {order.order_id}: {_STATES.get(order.status, order.status)}"]
    about.append(str(scene.clock.day_of(day)) if day else None)
    about.append(order.address and f"to address {address_number} ({mask_address(order.address).strip('*, ')})")
    lines = (f" {number}. {_line(line, order.currency)}" for number, line in enumerate(order.lines, 1))
    return "\n".join([", ".join(filter(None, about)), *lines])


def _line(line: Item, currency: str) -> str:
    options = f" ({', '.join(line.options.values())})" if line.options else ""
    return f"{line.title}{options}{f' ×{line.quantity}' if line.quantity > 1 else ''} {figure(line.price, currency)}"


def _submitted(scene: Scene) -> Iterator[str]:
    for action in [action for action in scene.actions if action.was_agreed][:MOST_MATTERS]:
        goods = ", ".join(item.title for item in action.items)
        stage = next((case.stage for case in scene.cases if case.action_id == action.id), action.status)
        yield f"Submitted: {action.kind} {action.order_id or ''} {goods} ({stage})"
    for case in [case for case in scene.cases if case.kind != "return" and case.is_open][:MOST_MATTERS]:
        yield f"With staff: {case.subject or case.kind} {case.order_id or ''}"


def _tables(text: str, scene: Scene, orders: list[Order]) -> Iterator[str]:
    """The variants in stock of the goods that the message or the conversation is about."""
    matter, tables = scene.dialogue.in_hand, {}
    in_hand = [*(matter.lines if matter else []), *scene.dialogue.selected_lines]
    for order in (order for order in orders[:MOST_TABLES] if order.status in ("unpaid", "paid", "delivered")):
        match = match_items(text, order.lines)
        keys = [*(pick.key for pick in match.picks), *(line.key for line in match.ambiguous), *in_hand]
        for key in [key for key in keys if any(line.key == key for line in order.lines)] or [
            ln.key for ln in order.lines[:1] if len(order.lines) == 1
        ]:
            if len(variants := scene.ledger(order).variants.get(key, [])) > 1:
                tables[variants[0].family] = _table(variants)
    yield from list(tables.values())[:MOST_TABLES]


def _table(variants: list[Product]) -> str:
    rows = [
        f" {one.sku} {', '.join(one.options.values())} {'' if one.price is None else figure(one.price, one.currency)}"
        for one in variants
        if one.stock != 0
    ]
    return "\n".join([f"{variants[0].title} in stock (sku {', '.join(variants[0].options)}):", *rows[:MOST_VARIANTS]])
