"""Which of an order's items a message picks: how many of each, and in an exchange, for which variant."""

from dataclasses import replace

from memory.business.records import Item, Order, Product
from memory.customer.facts import Key
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Pick
from nodes.language import slots
from nodes.language.cues import after_cue, clauses_of, has_cue, replaces_goods, without_cue


def take_items(task: Matter, scene: Scene, order: Order, text: str, awaiting: str | None) -> None:
    corrects = has_cue("correction", text) or has_cue("only", text)
    if awaiting == "reason" and task.picks and not corrects:
        return
    asked = awaiting == "item"
    lines = [line for line in order.lines if not (asked and task.listed_lines) or line.key in task.listed_lines]
    match = slots.match_items(text, lines, asked=asked)
    if "variant" in scene.skill(task.topic).slots and _take_swaps(task, scene, order, text, match, awaiting):
        return
    match = _in_context(task, text, match, lines)
    if match.ambiguous:
        task.listed_lines = [line.key for line in match.ambiguous]
    if picks := _picks(task, match, lines, replaces=corrects or asked, whole=has_cue("whole_order", text)):
        settled = [pick for pick in task.picks if asked and task.listed_lines and pick.line not in task.listed_lines]
        task.picks = list({pick.line: pick for pick in (*settled, *picks)}.values())
        if not match.ambiguous:
            task.listed_lines = []


def _in_context(task: Matter, text: str, match: slots.ItemMatch, lines: list[Item]) -> slots.ItemMatch:
    """What the words come to, given what is already picked."""
    held = [line for line in lines if any(pick.line == line.key for pick in task.picks)]
    if match.picks:
        new = [pick for pick in match.picks if all(line.key != pick.key for line in held)]
        return replace(match, picks=new) if held and new and replaces_goods(text) else match
    if match.ambiguous or match.kept or match.more:
        return match
    if len(held) == 1 and held[0].quantity > 1:
        if has_cue("both", text) and (task.picks[0].quantity or held[0].quantity) < held[0].quantity:
            return slots.ItemMatch(quantity=held[0].quantity)
        if has_cue("correction", text) or has_cue("only", text):
            bare = slots.match_items(without_cue("around_a_count", text), held, asked=True)
            return match if bare.quantity is None else slots.ItemMatch(quantity=bare.quantity)
    return match


def _picks(task: Matter, match: slots.ItemMatch, lines: list[Item], *, replaces: bool, whole: bool) -> list[Pick]:
    held = {pick.line: pick for pick in task.picks}
    every_line = [Pick(line=line.key) for line in lines]

    def counted(pick: Pick, quantity: int | None) -> Pick:
        so_far = (pick.quantity or 0) if match.more else 0
        return pick if quantity is None else pick.model_copy(update={"quantity": so_far + quantity})

    named = [counted(held.get(pick.key, Pick(line=pick.key)), pick.quantity or None) for pick in match.picks]
    if match.kept:
        return _less(named or task.picks or every_line, match.kept, lines)
    if named:
        # Mentioning one of the chosen items again does not drop the others.
        adds = match.adds or (not replaces and all(pick.line in held for pick in named))
        return list((held | {pick.line: pick for pick in named}).values()) if adds else named
    only_one = task.picks or every_line
    if match.quantity is not None and len(only_one) == 1:
        return [counted(only_one[0], match.quantity)]
    return every_line if match.everything or whole else []


def _less(picks: list[Pick], kept: list[slots.Pick], lines: list[Item]) -> list[Pick]:
    bought = {line.key: line.quantity for line in lines}
    staying = {pick.key: pick.quantity or bought[pick.key] for pick in kept}
    left = []
    for pick in picks:
        if pick.line not in staying:
            left.append(pick)
        elif (going := bought[pick.line] - staying[pick.line]) > 0:
            left.append(pick.model_copy(update={"quantity": going}))
    return left


def _take_swaps(
    task: Matter, scene: Scene, order: Order, text: str, match: slots.ItemMatch, awaiting: str | None
) -> bool:
    variants, by_key = scene.ledger(order).variants, {line.key: line for line in order.lines}
    undecided = next((pick for pick in task.picks if len(pick.skus) != 1), None)
    if awaiting == "variant" and undecided:
        offered = [v for v in variants[undecided.line] if v.sku in undecided.skus] or variants[undecided.line]
        current = by_key[undecided.line].options
        found = slots.match_variants(text, offered, current) or slots.match_variants(
            without_cue("for_those_goods", text),
            [variant for variant in offered if variant.stock != 0],
            current,
            asked=True,
        )
        if len(found) > 1:
            found = slots.match_variants(after_cue("after_all", text), found, current) or found
        if found := _by_price(text, found or offered) or found:
            undecided.skus, undecided.unavailable = [variant.sku for variant in found], False
            return True
    if _amend_the_variant(task, scene, order, text, match):
        return True
    names_items = match.picks or match.ambiguous
    lines = order.lines if names_items or not task.picks else [by_key[pick.line] for pick in task.picks]
    held = {pick.line: pick for pick in task.picks}
    picks = [
        Pick(
            line=swap.key,
            quantity=swap.quantity or (held[swap.key].quantity if swap.key in held else None),
            skus=[variant.sku for variant in swap.choices],
            unavailable=swap.unavailable,
        )
        for swap in slots.match_swaps(text, lines, variants, asked=awaiting == "variant")
    ]
    for pick in picks or ([Pick(line=lines[0].key)] if len(lines) == 1 else []):
        fitting = [variant for variant in variants[pick.line] if not pick.skus or variant.sku in pick.skus]
        if len(picks) <= 1 and (
            best := _by_price(text, fitting) or _in_the_usual_color(text, scene, fitting, by_key[pick.line])
        ):
            picks = [pick.model_copy(update={"skus": [variant.sku for variant in best], "unavailable": False})]
    if not any(pick.skus or pick.unavailable for pick in picks):
        task.other_product = len(lines) == 1 and _wants_another_product(text, scene, variants[lines[0].key])
        return False
    changed = {pick.line for pick in picks}
    keeps_others = match.adds or changed <= held.keys()
    task.picks = [*(pick for pick in task.picks if keeps_others and pick.line not in changed), *picks]
    task.listed_lines = []
    return True


def _amend_the_variant(task: Matter, scene: Scene, order: Order, text: str, match: slots.ItemMatch) -> bool:
    """After "white, L", "black instead" keeps the L: a change starts from the variant that was asked for."""
    if len(task.picks) != 1 or len((pick := task.picks[0]).skus) != 1 or len(task.words) < 2:
        return False
    if match.ambiguous or match.quantity or any(one.key != pick.line or one.quantity for one in match.picks):
        return False
    variants = scene.ledger(order).variants.get(pick.line, [])
    chosen = next((variant for variant in variants if variant.sku == pick.skus[0]), None)
    found = slots.match_variants(text, variants, chosen.options) if chosen else []
    if len(found) != 1 or found[0] == chosen:
        return False
    pick.skus, pick.unavailable = [found[0].sku], False
    return True


def _by_price(text: str, variants: list[Product]) -> list[Product]:
    """The cheapest or the dearest variant in stock, if the text asks for that."""
    priced = [variant for variant in variants if variant.stock != 0 and variant.price is not None]
    best = min if has_cue("cheapest", text) else max if has_cue("dearest", text) else None
    price = best(variant.price or 0 for variant in priced) if best and priced else None
    return [variant for variant in priced if variant.price == price]


def _in_the_usual_color(text: str, scene: Scene, variants: list[Product], line: Item) -> list[Product]:
    color = scene.fact(Key.COLOR) if has_cue("favourite", text) else None
    return slots.match_variants(color, variants, line.options) if color else []


def _wants_another_product(text: str, scene: Scene, variants: list[Product]) -> bool:
    wanted = next(iter(clauses_of(after_cue("swapped_for", text))), "")
    if not wanted or has_cue("a_version_of_it", wanted) or scene.catalogue is None:
        return False
    named = slots.match_products(wanted, scene.catalogue.products_like(slots.name_variants(wanted)))
    return bool(named) and {product.sku for product in named}.isdisjoint(variant.sku for variant in variants)
