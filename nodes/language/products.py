"""Which of the catalogue's variants a message is about: those that it names, or else those last shown."""

from itertools import groupby

from memory.business.product_search import Need
from memory.business.product_terms import ends_its_name
from memory.business.product_text import best_named, goods_in, is_named_by, named_by_a_word
from memory.business.records import Product
from memory.business.size_charts import size_of
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Catalogue, Scene
from nodes.language.cues import has_cue
from nodes.language.needs import read_need
from nodes.language.slots import match_products, match_variants, name_variants
from nodes.language.slots.numbers import read_positions
from nodes.language.slots.words import plain

MOST_PRODUCTS = 5
_NO_DIGITS = str.maketrans("0123456789", " " * 10)


def read_products(matter: Matter, text: str, scene: Scene) -> None:
    if (catalogue := scene.catalogue) is None:
        return
    shown = [variant for sku in scene.dialogue.shown for variant in catalogue.family_of(sku)]
    named = _named(matter, text, shown, catalogue)
    if not named and (has_cue("asks_if_sold", text) or not (shown or _being_discussed(matter, scene))):
        found = catalogue.find(read_need(text), sold_out=True)
        named = [variant for match in found for variant in catalogue.family_of(match.product.sku)]
    if not named and has_cue("asks_if_sold", text):
        matter.not_found = "description"
        return
    pool = named or _among_those_shown(matter, text, shown, catalogue) or _being_discussed(matter, scene)
    families = [list(variants) for _, variants in groupby(pool, lambda variant: variant.family)][:MOST_PRODUCTS]
    matter.skus = [variant.sku for variants in families for variant in _variants(matter, text, variants)]
    is_the_same = not named and scene.dialogue.variant_sku in matter.skus
    if is_the_same and len(matter.skus) == len(families[0]) and matter.topic == "restock":
        matter.skus = [sku for sku in matter.skus if sku == scene.dialogue.variant_sku]


def _named(matter: Matter, text: str, shown: list[Product], catalogue: Catalogue) -> list[Product]:
    """The products that the text names: by their kind, or by a model or brand like that of those shown."""
    candidates = catalogue.products_like(name_variants(text))
    named = match_products(text, candidates)
    if matter.topic == "compare" or not (named or shown):
        named += [product for product in named_by_a_word(text, candidates) if product not in named]
    if not named and shown:
        title, kinds = shown[0].title, set(goods_in(shown[0].title))
        nearby = catalogue.products_like(name_variants(" ".join([text, *(kinds or [title])])))
        alike = (one for one in nearby if one in shown or kinds & set(goods_in(one.title)) or ends_its_name(title, one))
        named = [one for one in alike if is_named_by(text, one)]
    best = best_named(text, named)
    if best and matter.topic != "compare":
        kinds = set(goods_in(best[0].title))
        rivals = best_named(text, [*best, *(o for o in candidates if o not in best and kinds & set(goods_in(o.title)))])
        best = [one for one in best if one in rivals] or rivals
    if matter.topic == "compare":
        return best if len({one.family for one in best}) > 1 else [*best, *(o for o in shown or named if o not in best)]
    # "The humidifier" is the one that was just talked about.
    in_focus = [one for one in best if shown and one.family == shown[0].family]
    return _by_price(text, best) or in_focus or best


def _among_those_shown(matter: Matter, text: str, shown: list[Product], catalogue: Catalogue) -> list[Product]:
    """The products that a comparison or "the dearer one" is about. With only one shown, the others of its kind."""
    families = list(dict.fromkeys(variant.family for variant in shown))
    if len(families) > 1 and not any(map(str.isdigit, text)) and (places := read_positions(plain(text), len(families))):
        return [variant for place in places for variant in shown if variant.family == families[place]]
    if not shown or not (matter.topic == "compare" or has_cue("cheapest", text) or has_cue("dearest", text)):
        return []
    if len(families) == 1:
        alike = catalogue.find(Need(query=" ".join(goods_in(shown[0].title))), sold_out=True)
        shown = [*shown, *(one for match in alike for one in match.variants if one.family != shown[0].family)]
    first = _by_price(text, shown)
    return [*first, *(one for one in shown if one not in first)] if matter.topic == "compare" else first


def _by_price(text: str, products: list[Product]) -> list[Product]:
    """All variants of the cheapest or the dearest of several products, if the text asks for that one."""
    priced = [product for product in products if product.price is not None]
    best = min if has_cue("cheapest", text) else max if has_cue("dearest", text) else None
    if best is None or len({product.family for product in priced}) < 2:
        return []
    family = best(priced, key=lambda product: product.price or 0).family
    return [product for product in products if product.family == family]


def _variants(matter: Matter, text: str, variants: list[Product]) -> list[Product]:
    if matter.topic != "size":
        return match_variants(text, variants) or variants
    # The numbers are a body's, and whatever size is named, the chart decides.
    held = [variant for variant in variants if variant.sku in matter.skus]
    chosen = match_variants(text.translate(_NO_DIGITS), variants) or held or variants
    looks = [{*one.options.values()} - {size_of(one)} for one in chosen]
    return [one for one in variants if {*one.options.values()} - {size_of(one)} in looks]


def _being_discussed(matter: Matter, scene: Scene) -> list[Product]:
    dialogue = scene.dialogue
    order = scene.order(dialogue.selected_order)
    sku = matter.skus[0] if matter.skus else dialogue.product_sku
    is_on_an_order = dialogue.task or scene.skill(dialogue.last_topic or "").intent != "product_question"
    if order and not matter.skus and (is_on_an_order or not sku):
        keys = dialogue.selected_lines or [line.key for line in order.lines]
        return scene.ledger(order).variants.get(keys[0], []) if len(keys) == 1 else []
    return scene.catalogue.family_of(sku) if sku and scene.catalogue else []
