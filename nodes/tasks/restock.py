"""Telling the customer when a sold-out variant is back."""

from nodes.books import Books
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.replies.proposals import MOST_VARIANTS
from nodes.reply import Choice
from nodes.tasks.steps import End, File, Need, Step, TaskKind


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    voice, dialogue = books.voice, scene.dialogue
    if books.is_guest:
        return End(voice("order.sign_in"))
    skus = task.skus or ([dialogue.variant_sku] if dialogue.variant_sku else [])
    family = books.family_of(sku) if (sku := next(iter(skus), dialogue.product_sku)) else []
    if not family:
        return Need("item", "ask.product")
    meant = [variant for variant in family if variant.sku in skus] or family
    sold_out = [variant for variant in meant if variant.stock == 0]
    if not sold_out:
        return End(
            voice("request.in_stock", name=voice.name(meant[0].title, meant[0].options if len(meant) == 1 else {}))
        )
    task.skus = [variant.sku for variant in sold_out]
    if len(sold_out) > 1:
        names = [voice.variant(variant.options) or variant.sku for variant in sold_out[:MOST_VARIANTS]]
        choices = [Choice(message=name, title=name) for name in names]
        return Need("variant", "ask.sold_out_variant", {"variants": voice("format.separator").join(names)}, choices)
    return File({"sku": sold_out[0].sku, "title": voice.name(sold_out[0].title, sold_out[0].options)})


RESTOCK = TaskKind(
    name="restock",
    description="tell them when a sold-out product is back",
    intent="product_question",
    slots=("product",),
    next_step=next_step,
)
