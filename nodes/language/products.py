"""Which of the catalogue's variants a message is about."""

from itertools import groupby

from memory.business.records import Product
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.language.cues import has_cue
from nodes.language.slots import match_products, match_variants, name_variants


def read_products(matter: Matter, text: str, scene: Scene) -> None:
    """Set the variants that the text names, of the products that it names or else of the one being discussed."""
    if scene.catalogue is None:
        return
    products = match_products(text, scene.catalogue.products_like(name_variants(text)))
    if not products and has_cue("asks_if_sold", text):
        matter.not_found = "description"
        return
    families = [
        list(variants) for _, variants in groupby(products or _being_discussed(matter, scene), lambda v: v.family)
    ]
    matter.skus = [variant.sku for variants in families for variant in match_variants(text, variants) or variants]
    is_the_same = not products and scene.dialogue.variant_sku in matter.skus
    if is_the_same and len(matter.skus) == len(families[0]) and matter.topic == "restock":
        matter.skus = [sku for sku in matter.skus if sku == scene.dialogue.variant_sku]


def _being_discussed(matter: Matter, scene: Scene) -> list[Product]:
    dialogue = scene.dialogue
    order = scene.order(dialogue.selected_order)
    sku = matter.skus[0] if matter.skus else dialogue.product_sku
    if order and not matter.skus and (dialogue.task or not sku):
        keys = dialogue.selected_lines or [line.key for line in order.lines]
        return scene.ledger(order).variants.get(keys[0], []) if len(keys) == 1 else []
    return scene.catalogue.family_of(sku) if sku and scene.catalogue else []
