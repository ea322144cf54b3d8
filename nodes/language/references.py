"""Which of the customer's orders a message points at, given the conversation so far."""

import re
from functools import lru_cache

from memory.business.product_terms import ends_its_name
from memory.business.product_text import goods_in
from memory.business.records import Order
from memory.text.addresses import city_of
from memory.text.normalize import HAN, fold
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.language.cues import has_cue, phrases_of, replaces_goods, without_cue
from nodes.language.intents.signals import is_a_question
from nodes.language.slots import OrderMatch, match_items, match_orders, refers_back, refers_to_first
from nodes.language.slots.mentions import find_mentions, opens_with_goods
from nodes.language.slots.words import plain

_TAIL = re.compile(r"(?<![0-9A-Za-z])[0-9]{4,6}(?![0-9A-Za-z室号房元块.])")
_PLACE = re.compile(r"([\u3400-\u9fff]{2,4}?)(?:省|市|自治区|$)|([A-Za-z][A-Za-z .]+)")


def orders_named(text: str, scene: Scene, matter: Matter | None = None) -> OrderMatch:
    dialogue = scene.dialogue
    listed = (matter and matter.listed) or dialogue.listed
    current = (matter and matter.order_id) or dialogue.selected_order
    found = match_orders(text, scene.orders, scene.clock, listed=listed, current=current)
    if not found.orders and dialogue.selected_order and has_cue("correction", text):
        # "No, 1034" gives an order's last digits without saying so.
        ends = tuple(_TAIL.findall(text))
        if ending := [order for order in scene.orders if ends and order.order_id.endswith(ends)]:
            return OrderMatch(ending, "digits")
    return found


def names_of_goods(text: str, orders: list[Order]) -> list[str]:
    """The words by which the text names these orders' goods."""
    said = plain(text)
    return [said[one.start : one.end] for one in find_mentions(said, [ln.title for o in orders for ln in o.lines])]


def like_the_selected(text: str, scene: Scene) -> list[Order]:
    """The orders meant by "and the white one?", which leaves out the product that was just talked about."""
    if (selected := scene.order(scene.dialogue.selected_order)) is None:
        return []
    alike = orders_named(" ".join([text, *(line.title for line in selected.lines)]), scene)
    return alike.orders if alike.by == "product" and selected not in alike.orders else []


def going_to_city(text: str, orders: list[Order]) -> list[Order]:
    """The orders that are addressed to a city which the text names."""
    folded = fold(text)
    return [order for order in orders if any(name in folded for name in _city_names(order.address or ""))]


def known_codes(scene: Scene) -> list[str]:
    """The customer's order ids and outbound tracking numbers, neither of which is a return's."""
    return [code for order in scene.orders for code in (order.order_id, order.tracking_number) if code]


def take_order(matter: Matter, text: str, scene: Scene, awaiting: str | None, *, follows_up: bool = False) -> None:
    """Set the matter's order, its candidates or that none fits. An order that it has changes only on good evidence."""
    slots = scene.skill(matter.topic).slots
    match = orders_named(text, scene, matter)
    if len(match.orders) > 1 and has_cue("compared_with", text):
        match = orders_named(without_cue("compared_with", text), scene, matter)
    if not match.orders and follows_up and "variant" not in slots and (alike := like_the_selected(text, scene)):
        match = OrderMatch(alike, "product")
    if "address" not in slots and match.by not in ("id", "digits", "ordinal") and len(scene.orders) > 1:
        match = (
            OrderMatch(there, match.by or "other")
            if (there := going_to_city(text, match.orders or list(scene.orders)))
            else match
        )
    ids = [order.order_id for order in match.orders]
    # An address, a tax number or a return's tracking number can look like an order id.
    unknown = match.unknown_id is not None and awaiting not in ("address", "detail") and "tracking_number" not in slots
    if len(ids) > 1 and match.by == "product":
        ids = _without_those_left_alone(text, scene, matter, ids)
    if matter.order_id is not None:
        if matter.order_id in ids or not (unknown or _moves_to_another(match, text, awaiting)):
            return
        matter.order_id, matter.picks, matter.listed_lines, matter.words = None, [], [], [text]
    if unknown:
        matter.not_found, matter.candidates = "id", []
    elif ids:
        narrowed = [order_id for order_id in ids if order_id in matter.candidates] or ids
        matter.not_found = None
        matter.order_id, matter.candidates = (narrowed[0], []) if len(narrowed) == 1 else (None, narrowed)
    elif match.missed or ("reason" in slots and awaiting is None and _is_about_other_goods(text, scene)):
        matter.not_found, matter.candidates = "description", []
    elif not matter.listed and not matter.names_an_order:
        matter.order_id = _pointed_back_at(text, scene, matter)


def _is_about_other_goods(text: str, scene: Scene) -> bool:
    """The message opens with goods that match no order. With an order in hand, they may be a part or a companion."""
    if scene.dialogue.selected_order is not None:
        return False
    opening = next(iter(phrases_of(text)), "")
    # One whose laptop broke may be writing about their laptop stand.
    if any(name in fold(line.title) for name in goods_in(opening) for order in scene.orders for line in order.lines):
        return False
    on_sale = scene.catalogue.products_like(opening) if scene.catalogue and scene.orders else []
    return opens_with_goods(plain(text)) or any(ends_its_name(opening, product) for product in on_sale)


def _pointed_back_at(text: str, scene: Scene, matter: Matter) -> str | None:
    dialogue = scene.dialogue
    if dialogue.first_order and refers_to_first(text):
        return dialogue.first_order
    if matter.topic == "exchange" and dialogue.last_topic == "product" and dialogue.product_sku and scene.catalogue:
        skus = {variant.sku for variant in scene.catalogue.family_of(dialogue.product_sku)}
        holding = [order.order_id for order in scene.orders if any(line.sku in skus for line in order.lines)]
        if len(holding) == 1:
            return holding[0]
    if dialogue.selected_order is None and refers_back(text):
        return next((before.selected_order for before in scene.earlier if scene.order(before.selected_order)), None)
    return None


def _without_those_left_alone(text: str, scene: Scene, matter: Matter, ids: list[str]) -> list[str]:
    """Of the orders in "leave the mug, cancel the mat", the one that is asked about."""
    asking = [p for p in phrases_of(text) if not has_cue("leaves_alone", p) and not has_cue("negates", p)]
    named = [order.order_id for order in orders_named("".join(asking), scene, matter).orders]
    ids = [order_id for order_id in ids if order_id in named] or ids
    if matter.order_id not in ids or not replaces_goods(text):
        return ids

    def titles(order_id: str | None) -> set[str]:
        lines = order.lines if (order := scene.order(order_id)) else []
        keys = {pick.key for pick in match_items(text, lines).picks}
        return {line.title for line in lines if line.key in keys}

    return [order_id for order_id in ids if titles(order_id) - titles(matter.order_id)] or ids


def _moves_to_another(match: OrderMatch, text: str, awaiting: str | None) -> bool:
    if not match.orders:
        return False
    if match.by in ("id", "digits", "other"):
        return True
    if awaiting in ("item", "variant", "address", "detail"):
        return match.by == "product" and has_cue("correction", text)
    # A reason may mention other goods ("it doesn't fit my phone case") without being about them.
    if awaiting == "reason":
        return has_cue("correction", text)
    # Goods that only come up in a longer message, or a question, leave a proposal where it is.
    is_an_aside = awaiting == "confirmation" and (len(phrases_of(text)) > 2 or is_a_question(text))
    return (match.by == "product" and not is_an_aside) or has_cue("correction", text)


@lru_cache(maxsize=1024)
def _city_names(address: str) -> tuple[str, ...]:
    """The address's city, and for a Chinese one its pinyin too."""
    places = [chinese or latin for chinese, latin in _PLACE.findall(city_of(address))]
    if not places:
        return ()
    if not HAN.search(city := places[-1] if HAN.search(places[-1]) else places[0]):
        return (fold(city),)
    from pypinyin import lazy_pinyin

    return city, "".join(lazy_pinyin(city))
