"""Another variant in place of the one ordered: an exchange after delivery, and a change of items before shipping."""

from memory.business.actions import ActionItem, Request
from memory.business.assessment import Ledger, Refusal, assess, bar_to
from memory.business.records import Order, Product
from memory.customer.facts import Key
from nodes.books import Books
from nodes.dialogue.matters import reason_for
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Pick
from nodes.replies.proposals import MOST_VARIANTS, priced_variants
from nodes.reply import Choice
from nodes.tasks.goods import allows, items_of
from nodes.tasks.refund import claim, wants_a_photo_first
from nodes.tasks.staff_request import pass_to_staff
from nodes.tasks.steps import End, Need, Propose, Refuse, Step, TaskKind

_SIZES = (Key.SHOE_SIZE, Key.CLOTHING_SIZE, Key.TROUSER_SIZE)


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    ledger, voice = books.ledger_of(task.order_id), books.voice
    kind = _kind(ledger.order)
    if refusal := bar_to(kind, ledger, arrived=task.arrived):
        return Refuse(kind, refusal, ledger)
    if isinstance(items := items_of(task, ledger, scene, books, f"ask.verb_{kind}"), Need):
        return items
    task.reason = reason_for(scene, task)
    if kind == "exchange":
        request = claim(kind, task, items, scene, books)
    else:
        request = Request(kind=kind, order_id=task.order_id, items=items)
    # Whatever the variant, these would be refused, so it is not asked for.
    if isinstance(early := assess(request, ledger), Refusal) and early.cause != "no_variant":
        return Refuse(kind, early, ledger)
    if task.other_product:
        return End(voice("refusal.other_product", goods=voice.goods(items)), True, is_open_to_correction=True)
    swaps: list[ActionItem] = []
    lead = ""
    picked = list(zip(task.picks, request.items, strict=True))
    left_out = voice.sentences(
        *(voice(f"proposal.already_{pick.already}", goods=voice.goods([item])) for pick, item in picked if pick.already)
    )
    if all(pick.already for pick in task.picks):
        return End(left_out, is_open_to_correction=True)
    for pick, item in picked:
        if pick.already:
            continue
        if pick.instead and (question := _which_instead(pick, item, ledger, books)):
            return question
        usual = [] if pick.skus or request.faulty else _in_the_usual_size(pick, ledger, books)
        choices = _choices(pick, request, usual, ledger, scene)
        if len(choices) > 1:
            return _which_variant(item, choices, books)
        lead = voice("proposal.usual_size") if choices and choices[0] in usual else lead
        swaps.append(
            item.model_copy(update={"new_sku": choices[0].sku, "new_options": choices[0].options} if choices else {})
        )
    request, lead = request.model_copy(update={"items": swaps}), voice.sentences(left_out, lead)
    if kind == "change_items" and not books.shop_takes("change_items"):
        return pass_to_staff(task, scene, books, voice("kind.change_items"), request)
    return Need("detail", "ask.photo") if wants_a_photo_first(request, task) else Propose(request, ledger, lead)


def _kind(order: Order) -> str:
    return "change_items" if order.status in ("unpaid", "paid") else "exchange"


def _choices(pick: Pick, request: Request, usual: list[Product], ledger: Ledger, scene: Scene) -> list[Product]:
    """The variants that could be meant; a sold-out one only if nothing else fits."""
    if pick.unavailable:
        return []
    variants, bought = ledger.variants.get(pick.line, []), ledger.bought(pick.line)
    just_asked_about = scene.dialogue.variant_sku if scene.dialogue.last_topic == "product" else None
    fitting = (
        [variant for variant in variants if variant.sku in pick.skus]
        or [variant for variant in variants if variant.sku == just_asked_about and variant != bought]
        or ([bought] if bought and request.faulty else [])
        or usual
        or [variant for variant in variants if request.kind == "exchange" or variant != bought]
    )
    return [variant for variant in fitting if variant.stock != 0] or fitting[:1]


def _in_the_usual_size(pick: Pick, ledger: Ledger, books: Books) -> list[Product]:
    """The variants that differ from the one bought only by being in a size that the customer wears."""
    sizes = {fact.value.lower() for key in _SIZES if (fact := books.fact(key))}
    current = ledger.lines[pick.line].options

    def changes(variant: Product) -> set[str]:
        return {new.lower().removesuffix("码") for name, new in variant.options.items() if current.get(name) != new}

    return [variant for variant in ledger.variants.get(pick.line, []) if set() < changes(variant) <= sizes]


def _which_instead(pick: Pick, item: ActionItem, ledger: Ledger, books: Books) -> Need | None:
    """The question for a sold-out variant, if others in stock fit all that was said."""
    variants = {variant.sku: variant for variant in ledger.variants.get(pick.line, [])}
    wanted = [variants[sku] for sku in pick.skus if sku in variants]
    others = [variants[sku] for sku in pick.instead if sku in variants and variants[sku].stock != 0]
    if not wanted or not others or any(variant.stock != 0 for variant in wanted):
        return None
    lead = books.voice("refusal.out_of_stock", goods=books.voice.name(item.title, wanted[0].options))
    return _which_variant(item, others, books, lead)


def _which_variant(item: ActionItem, choices: list[Product], books: Books, lead: str = "") -> Need:
    voice = books.voice
    names = [voice.variant(variant.options) or variant.sku for variant in choices[:MOST_VARIANTS]]
    values = {"goods": voice.name(item.title, item.options), "variants": priced_variants(voice, choices)}
    return Need("variant", "ask.variant", values, [Choice(message=name, title=name) for name in names], lead)


def suits(task: Matter, order: Order, scene: Scene) -> bool:
    return not (task.arrived and _kind(order) == "change_items") and allows(_kind(order), task, order, scene)


EXCHANGE = TaskKind(
    name="exchange",
    description="another variant, or a replacement; also changes the items of an unshipped order",
    intent="exchange",
    slots=("order", "items", "variant", "reason"),
    suits=suits,
    needs_order=True,
    next_step=next_step,
)
