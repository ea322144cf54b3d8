"""What a message does to the picks of an exchange: which variant each line gets, given what was said before."""

from collections.abc import Mapping, Sequence

from memory.business.records import Item, Order, Product
from memory.customer.facts import Key
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Pick
from nodes.language import slots
from nodes.language.cues import after_cue, clauses_of, has_cue, without_cue
from nodes.language.slots.demands import price_end
from nodes.language.slots.mentions import find_mentions
from nodes.language.slots.options import option_hits
from nodes.language.slots.variants import Wish, read_wish
from nodes.language.slots.words import plain

Variants = Mapping[str, Sequence[Product]]


def take_swaps(
    task: Matter, scene: Scene, order: Order, text: str, match: slots.ItemMatch, awaiting: str | None
) -> bool:
    """Set the variants that the message asks for. False if it asks for none."""
    variants = scene.ledger(order).variants
    if awaiting == "variant" and _take_the_answer(task, order, variants, text):
        return True
    lines = _lines_meant(task, order, match, awaiting)
    # An answer to "which order?" or "which item?" describes what they have, and changes no variant.
    chosen = {} if awaiting in ("order", "item") else _chosen(task, variants)
    swaps = slots.match_swaps(text, lines, variants, chosen=chosen)
    for earlier in reversed(task.words[:-1]) if awaiting == "item" and match.picks else ():
        if any(swap.is_stated for swap in swaps):
            break
        swaps = [swap for swap in slots.match_swaps(earlier, order.lines, variants) if swap.key in _keys(lines)]
        swaps = swaps if any(swap.is_stated for swap in swaps) else slots.match_swaps(earlier, lines, variants)
    if len(lines) == 1 and (known := _known_elsewhere(text, scene, lines[0], variants.get(lines[0].key, []), swaps)):
        swaps = [slots.Swap(lines[0].key, swaps[0].quantity if swaps else None, known)]
    if not any(swap.is_stated for swap in swaps):
        named = [line for line in lines if len(lines) == 1 or any(pick.key == line.key for pick in match.picks)]
        task.other_product = len(named) == 1 and _wants_another_product(text, scene, variants.get(named[0].key, []))
        return False
    _merge(task, order, text, match, swaps, answers=awaiting in ("item", "variant"))
    return True


def _take_the_answer(task: Matter, order: Order, variants: Variants, text: str) -> bool:
    """Read the message as the variant of the line that was asked about, unless it speaks of other lines."""
    undecided = [pick for pick in task.picks if _is_open(pick, variants.get(pick.line, ()))]
    line = next((line for line in order.lines if undecided and line.key == undecided[0].line), None)
    if line is None or _names_other_lines(text, order, line, variants[line.key]):
        return False
    lines = {one.key: one for one in order.lines}
    is_for_all = price_end(text) and (has_cue("both", text) or slots.match_items(text, order.lines).everything)
    taken = False
    for pick in undecided if is_for_all else undecided[:1]:
        wish = _answer(text, pick, lines[pick.line], variants[pick.line])
        if wish.is_stated:
            task.picks[task.picks.index(pick)] = _pick(pick.line, pick.quantity, wish)
            taken = True
    return taken


def _is_open(pick: Pick, variants: Sequence[Product]) -> bool:
    in_stock = [variant for variant in variants if variant.sku in pick.skus and variant.stock != 0]
    return bool(variants) and not pick.unavailable and (not pick.skus or len(in_stock) > 1 or bool(pick.instead))


def _answer(text: str, pick: Pick, line: Item, variants: Sequence[Product]) -> Wish:
    in_stock = {variant.sku: variant for variant in variants if variant.stock != 0}
    offered = [in_stock[sku] for sku in pick.instead or pick.skus or in_stock if sku in in_stock]
    wish = read_wish(plain(without_cue("for_those_goods", text)), variants, line.options, offered=offered)
    if len(wish.choices) > 1:
        settled = read_wish(plain(after_cue("after_all", text)), variants, line.options, offered=wish.choices)
        return settled if settled.choices else wish
    return wish


def _names_other_lines(text: str, order: Order, line: Item, variants: Sequence[Product]) -> bool:
    """A name that is one of the line's own options, such as a bag's "camera" compartment, is no other line."""
    said = plain(text)
    values = [hit for hit in option_hits(said, [variant.options for variant in variants]) if hit.values]
    return any(
        (line.title not in mention.titles or mention.role != "named")
        and not any(hit.start < mention.end and mention.start < hit.end for hit in values)
        for mention in find_mentions(said, [one.title for one in order.lines])
    )


def _lines_meant(task: Matter, order: Order, match: slots.ItemMatch, awaiting: str | None) -> list[Item]:
    held = [line for line in order.lines if line.key in task.lines]
    if awaiting == "item" and match.picks:
        return [line for line in order.lines if any(pick.key == line.key for pick in match.picks)]
    if not match.adds and any(line in held for line in match.ambiguous):
        # Of two like items, the name means the one in hand.
        return [line for line in order.lines if line in held or line not in match.ambiguous]
    names_items = match.picks or match.ambiguous or match.kept or (match.everything and awaiting != "variant")
    return list(order.lines) if names_items or not held else held


def _chosen(task: Matter, variants: Variants) -> dict[str, Mapping[str, str]]:
    """After "white, L", "black instead" keeps the L: a change starts from the variant that was asked for."""
    if len(task.words) < 2:
        return {}
    return {
        pick.line: variant.options
        for pick in task.picks
        for variant in variants.get(pick.line, ())
        if pick.skus == [variant.sku] and task.lines.count(pick.line) == 1
    }


def _merge(
    task: Matter, order: Order, text: str, match: slots.ItemMatch, swaps: list[slots.Swap], *, answers: bool
) -> None:
    """Put the swaps among the task's picks. A line keeps its variant until it is given another, or is given up."""
    held = {pick.line: pick for pick in task.picks}
    picks = []
    for swap in swaps:
        before = held.get(swap.key, Pick(line=swap.key))
        quantity = swap.quantity or before.quantity
        picks.append(
            _pick(swap.key, quantity, swap) if swap.is_stated else before.model_copy(update={"quantity": quantity})
        )
    named = {pick.line for pick in picks}
    spoken_of = {pick.key for words in task.words[:-1] for pick in slots.match_items(words, order.lines).picks}
    corrects = has_cue("correction", text) and not answers and named.isdisjoint(held.keys() | spoken_of)
    is_all = (corrects or (has_cue("only", text) and bool(match.picks))) and not match.adds
    given_up = {pick.key for pick in match.kept if pick.quantity is None}
    others = [pick for pick in task.picks if not is_all and pick.line not in named | given_up]
    places = {line: place for place, line in enumerate(held)}
    task.picks = sorted([*others, *picks], key=lambda pick: places.get(pick.line, len(places)))
    is_open = set(task.lines).isdisjoint(_keys(match.ambiguous))
    task.listed_lines = _keys(match.ambiguous) if is_open else []


def _pick(line: str, quantity: int | None, wish: Wish | slots.Swap) -> Pick:
    return Pick(
        line=line,
        quantity=quantity,
        skus=[variant.sku for variant in wish.choices],
        unavailable=wish.unavailable,
        instead=[variant.sku for variant in wish.instead],
        already=wish.already,
    )


def _keys(lines: Sequence[Item]) -> list[str]:
    return [line.key for line in lines]


def _known_elsewhere(
    text: str, scene: Scene, line: Item, variants: Sequence[Product], swaps: list[slots.Swap]
) -> list[Product]:
    """The variants meant by "my favourite colour", or by "the same as the one I got before"."""
    stated = [variant for swap in swaps for variant in swap.choices if variant.options != line.options]
    if has_cue("favourite", text) and (color := scene.fact(Key.COLOR)):
        return slots.match_variants(color, variants, stated[0].options if stated else line.options)
    if stated or not has_cue("like_another_purchase", text):
        return []
    owned = {other.sku for order in scene.orders for other in order.lines} - {line.sku}
    return [variant for variant in variants if variant.sku in owned]


def _wants_another_product(text: str, scene: Scene, variants: Sequence[Product]) -> bool:
    wanted = next(iter(clauses_of(after_cue("swapped_for", text))), "")
    if not wanted or has_cue("a_version_of_it", wanted) or scene.catalogue is None:
        return False
    named = slots.match_products(wanted, scene.catalogue.products_like(slots.name_variants(wanted)))
    return bool(named) and {product.sku for product in named}.isdisjoint(variant.sku for variant in variants)
