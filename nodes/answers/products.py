"""Price, stock and features, from the catalogue."""

from itertools import groupby

from memory.business.catalogue import family_of_sku, products_like, some_titles
from memory.business.knowledge import subjects_of
from memory.business.records import Product
from memory.text.normalize import HAN
from memory.text.terms import terms
from nodes.answers.knowledge import admit_not_knowing, answer_from_knowledge, quote_knowledge, say_by_model
from nodes.dialogue.records import Task
from nodes.language.slots import match_products, match_variants, name_variants, product_aspects
from nodes.language.topics import Topic
from nodes.replies.proposals import MOST_VARIANTS
from nodes.reply import Source
from nodes.turn import Turn

MOST_PRODUCTS = 3
TITLES_SAMPLED = 100


def product(turn: Turn, task: Task) -> None:
    question = " ".join(task.words)
    if turn.reading.has("asks_the_range"):
        _range(turn)
        return
    named = _named(turn, question)
    if turn.reading.has("would_order") and not turn.reading.is_question:
        if named:
            _price_and_stock(turn, match_variants(question, named) or named)
        turn.say("product.how_to_buy")
    elif products := named or _being_discussed(turn):
        _tell(turn, question, products, named=bool(named))
    else:
        _unnamed(turn, task)


def product_if_named(turn: Turn, task: Task, *, only_if_described: bool = False) -> bool:
    """Answers a question of unclear topic, if it is about a product's description or variants."""
    named = _named(turn, task.text)
    products = named or (_being_discussed(turn) if turn.dialogue.product_sku else [])
    if not products:
        return False
    off_topic = turn.reading.sure and turn.reading.topic == Topic.UNRELATED
    if off_topic and not _covers(task.text, products[0]):
        return False
    if not (
        _covers(task.text, products[0]) or match_variants(task.text, products) or (named and not only_if_described)
    ):
        return False
    turn.reading.taken_as = Topic.PRODUCT
    _tell(turn, task.text, products, named=True)
    return True


def _range(turn: Turn) -> None:
    with turn.services.database.connection() as conn:
        titles = some_titles(conn, TITLES_SAMPLED)
    own = [title for title in titles if bool(HAN.search(title)) == (turn.language == "zh")] or titles
    if own:
        turn.say("product.range", titles=turn.voice.series(own[:MOST_VARIANTS]))
    else:
        admit_not_knowing(turn)


def _named(turn: Turn, question: str) -> list[Product]:
    with turn.services.database.connection() as conn:
        return match_products(question, products_like(conn, name_variants(question)))


def _tell(turn: Turn, question: str, products: list[Product], *, named: bool) -> None:
    families = [list(variants) for _, variants in groupby(products, lambda variant: variant.family)][:MOST_PRODUCTS]
    aspects = product_aspects(question)
    names_a_variant = not aspects and any(match_variants(question, variants) for variants in families)
    goes_on = named and turn.reading.has("elliptical") and not _covers(question, products[0])
    lists_all = "options" in aspects or turn.reading.has("compares")
    if names_a_variant or goes_on or aspects & {"price", "stock", "options"}:
        for variants in families:
            _price_and_stock(turn, variants if lists_all else match_variants(question, variants) or variants)
    elif not _features(turn, question, [variants[0] for variants in families], named=named):
        return
    asked_for = match_variants(question, families[0])
    turn.dialogue.product_sku = families[0][0].sku
    turn.dialogue.variant_sku = asked_for[0].sku if len(asked_for) == 1 else None
    turn.draft.sources += [Source(source=variants[0].family, title=variants[0].title) for variants in families]


def _being_discussed(turn: Turn) -> list[Product]:
    dialogue = turn.dialogue
    if turn.reading.has("asks_if_sold"):
        return []
    order = turn.order(dialogue.selected_order)
    if order and (dialogue.task or not dialogue.product_sku):
        keys = dialogue.selected_lines or [line.key for line in order.lines]
        return turn.variants(order).get(keys[0], []) if len(keys) == 1 else []
    if dialogue.product_sku is None:
        return []
    with turn.services.database.connection() as conn:
        return family_of_sku(conn, dialogue.product_sku)


def _unnamed(turn: Turn, task: Task) -> None:
    if answer_from_knowledge(turn, task.text):
        return
    if len(task.words) > 1 or turn.reading.has("asks_if_sold"):
        turn.say("product.not_found")
        turn.offer_staff()
        turn.draft.unanswered = True
    elif turn.reading.sure or product_aspects(task.text) or turn.reading.has("points_at_it"):
        turn.ask("item", "ask.product")
    else:
        admit_not_knowing(turn)


def _price_and_stock(turn: Turn, variants: list[Product]) -> None:
    voice = turn.voice

    def facts(variant: Product) -> dict[str, str]:
        stock = "stock_unknown" if variant.stock is None else "in_stock" if variant.stock > 0 else "sold_out"
        price = (
            voice("product.price_unknown") if variant.price is None else voice.money(variant.price, variant.currency)
        )
        return {"price": price, "stock": voice(f"product.{stock}")}

    if len(variants) == 1:
        turn.say("product.one", name=voice.name(variants[0].title, variants[0].options), **facts(variants[0]))
        return
    turn.say("product.several", title=variants[0].title)
    for variant in variants[:MOST_VARIANTS]:
        turn.say("product.line", variant=voice.variant(variant.options) or variant.sku, **facts(variant))


def _features(turn: Turn, question: str, products: list[Product], *, named: bool) -> bool:
    """Whether the answer rests on the products, rather than on a document or on nothing."""
    described = [product for product in products if product.description]
    covered = turn.reading.has("asks_for_overview") or any(_covers(question, product) for product in described)
    touching = None if subjects_of(question) else _asked(question, products[0])
    if not covered and quote_knowledge(turn, question, touching=touching):
        return False
    if described and say_by_model(turn, question, [f"{p.title}\n{p.description}" for p in described], public=True):
        return True
    # A description that only may hold the answer is worth quoting when it is surely this product's that is wanted.
    goes_on = turn.dialogue.last_topic == Topic.PRODUCT and turn.reading.has("goes_on")
    if not described or not (covered or named or goes_on or (turn.reading.sure and turn.reading.has("points_at_it"))):
        admit_not_knowing(turn)
        return False
    for each in described:
        turn.say("product.description", title=each.title, description=each.description)
    if not covered:
        turn.say("product.not_described")
        turn.offer_staff()
        turn.draft.unanswered = True
    return True


def _asked(question: str, product: Product) -> set[str]:
    """The question's words, apart from those that name the product."""
    return {term for term in terms(question) if len(term) > 1} - set(terms(product.title))


def _covers(question: str, product: Product) -> bool:
    return not _asked(question, product).isdisjoint(terms(product.description))
