"""Exchanges for another variant, or for a new one of the same."""

from memory.business.actions import Request
from memory.business.assessment import Ledger, Refusal, assess, bar_to
from memory.business.catalogue import products_like
from memory.business.records import Product
from memory.customer.facts import Key
from nodes.dialogue.choosing import order_for, picked_item, settle_picks
from nodes.dialogue.reading import after_cue, clauses_of, has_cue
from nodes.dialogue.recalling import known_grievance, note_grievance
from nodes.dialogue.records import Pick, Task
from nodes.language.slots import match_products, match_swaps, match_variants, name_variants
from nodes.language.statements import usual_size_wanted
from nodes.language.topics import Topic
from nodes.replies.proposals import MOST_VARIANTS, variants_in_stock
from nodes.reply import Choice
from nodes.tasks.proposing import propose, refuse
from nodes.turn import Turn

_SIZES = (Key.SHOE_SIZE, Key.CLOTHING_SIZE, Key.TROUSER_SIZE)


def exchange(turn: Turn, task: Task) -> None:
    if (order := order_for(turn, task)) is None:
        return
    ledger = turn.ledger(order)
    if refusal := bar_to("exchange", ledger, arrived=task.arrived):
        refuse(turn, task, refusal, "exchange", ledger)
        return
    if not settle_picks(turn, task, ledger):
        return
    task.reason = task.reason or known_grievance(turn, order, [pick.line for pick in task.picks])
    note_grievance(turn, task)
    request = Request(
        kind="exchange",
        order_id=order.order_id,
        items=[picked_item(pick, ledger) for pick in task.picks],
        reason=task.reason and task.reason.text,
        faulty=bool(task.reason and task.reason.faulty),
        arrived=task.arrived,
    )
    # Whatever the variant, these would be refused, so it is not asked for.
    if isinstance(early := assess(request, ledger), Refusal) and early.cause != "no_variant":
        refuse(turn, task, early, "exchange", ledger)
        return

    if _wants_another_product(turn, task, ledger):
        turn.say("refusal.other_product", goods=turn.voice.goods(request.items))
        turn.parked = task
        turn.offer_staff()
        return

    items = []
    for pick, item in zip(task.picks, request.items, strict=True):
        choices = [] if pick.unavailable else _choices(turn, task, pick, ledger)
        if len(choices) > 1:
            _ask_variant(turn, pick, choices, ledger)
            return
        new = {"new_sku": choices[0].sku, "new_options": choices[0].options} if choices else {}
        items.append(item.model_copy(update=new))
    propose(turn, task, request.model_copy(update={"items": items}), ledger)


def _wants_another_product(turn: Turn, task: Task, ledger: Ledger) -> bool:
    if len(task.picks) != 1 or task.picks[0].skus or not (wanted := after_cue("swapped_for", task.text)):
        return False
    wanted = clauses_of(wanted)[0] if wanted.strip() else ""
    if has_cue("a_version_of_it", wanted):
        return False
    with turn.services.database.connection() as conn:
        named = {product.sku for product in match_products(wanted, products_like(conn, name_variants(wanted)))}
    return bool(named) and named.isdisjoint(variant.sku for variant in ledger.variants[task.picks[0].line])


def _choices(turn: Turn, task: Task, pick: Pick, ledger: Ledger) -> list[Product]:
    """The variants that could be meant; sold-out ones only if nothing else fits."""
    variants = ledger.variants[pick.line]
    if not pick.skus and len(task.picks) == 1:
        # The variant may have been named before it was known which item it is for.
        swaps = (swap for text in task.words for swap in match_swaps(text, [ledger.lines[pick.line]], ledger.variants))
        pick.skus = next(([variant.sku for variant in swap.choices] for swap in swaps if swap.choices), [])
    fitting = [variant for variant in variants if variant.sku in pick.skus] or _unsaid(turn, task, pick, ledger)
    return [variant for variant in fitting if variant.stock != 0] or fitting[:1]


def _unsaid(turn: Turn, task: Task, pick: Pick, ledger: Ledger) -> list[Product]:
    variants, bought = ledger.variants[pick.line], ledger.bought(pick.line)
    just_asked_about = turn.dialogue.last_topic == Topic.PRODUCT and turn.dialogue.variant_sku
    if seen := [variant for variant in variants if variant.sku == just_asked_about and variant != bought]:
        return seen
    if bought and task.reason and task.reason.faulty:
        return [bought]
    if turn.reading.has("about_color") and turn.reading.has("favourite") and (color := turn.fact(Key.COLOR)):
        return match_variants(color.value, variants, ledger.lines[pick.line].options) or variants
    sizes = {fact.value.lower() for key in _SIZES if (fact := turn.fact(key))}
    current = ledger.lines[pick.line].options
    changes = {
        variant.sku: {
            value.lower().removesuffix("码") for name, value in variant.options.items() if current.get(name) != value
        }
        for variant in variants
    }
    usual = [variant for variant in variants if changes[variant.sku] and changes[variant.sku] <= sizes]
    if usual and (usual_size_wanted(" ".join(task.words)) or not turn.reading.has("about_color")):
        return usual
    return variants


def _ask_variant(turn: Turn, pick: Pick, choices: list[Product], ledger: Ledger) -> None:
    line, voice = ledger.lines[pick.line], turn.voice
    turn.ask(
        "variant", "ask.variant", goods=voice.name(line.title, line.options), variants=variants_in_stock(voice, choices)
    )
    names = [voice.variant(variant.options) or variant.sku for variant in choices[:MOST_VARIANTS]]
    turn.draft.choices = [Choice(message=name, title=name) for name in names]
