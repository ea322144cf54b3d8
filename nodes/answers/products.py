"""Price, stock and features of products that the customer names or was just shown, from the catalogue."""

from math import prod

from memory.business.catalogue import some_titles
from memory.business.knowledge import subjects_of
from memory.business.product_text import statements_on, summary
from memory.business.records import Product
from memory.business.size_charts import in_size
from memory.text.normalize import HAN
from nodes.answers import showing
from nodes.answers.documents import admit_not_knowing, passages, quote_documents
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.dialogue.records import Matter
from nodes.replies.proposals import MOST_VARIANTS
from nodes.turn import Turn

MOST_TOLD = 3
TITLES_SAMPLED = 100


def product(turn: Turn, question: Matter) -> None:
    if "range" in question.aspects:
        _range(turn, question)
    elif families := _families(turn, question):
        _tell(turn, question, families)
    elif quote_documents(turn, question.text):
        return
    elif question.not_found or len(question.words) > 1:
        turn.say("product.not_found")
        turn.offer_staff()
        turn.draft.unanswered = True
    elif "buying" in question.aspects:
        turn.say("product.how_to_buy")
    else:
        turn.ask("item", "ask.product")


def compare(turn: Turn, question: Matter) -> None:
    if len(families := showing.families_of(turn, question)) < 2:
        product(turn, question)
        return
    turn.say("advice.comparison")
    for variants in families:
        turn.say_text(showing.outline(turn, variants))
    showing.warn_of_allergies(turn, question, families)
    showing.show(turn, question, families)


def product_if_known(turn: Turn, question: Matter) -> bool:
    """Answer a question of unclear subject if a product's own text covers it. False if none does."""
    language = turn.voice.language
    families = [one for one in _families(turn, question) if statements_on(one[0], question.text, language)]
    if families:
        _tell(turn, question, families)
    return bool(families)


def rows(turn: Turn, question: Matter) -> list[Excerpt] | None:
    """The products' variants and the passages on them, for a model."""
    if not (families := _families(turn, question)):
        return None
    showing.keep_in_mind(turn, question, families)
    excerpts = [showing.excerpt(turn, turn.books.family_of(meant[0].sku), meant) for meant in families]
    return [*excerpts, *(passages(turn, question) or [])[:2]]


def _range(turn: Turn, question: Matter) -> None:
    with turn.services.database.connection() as conn:
        titles = some_titles(conn, TITLES_SAMPLED)
    own = [title for title in titles if bool(HAN.search(title)) == (turn.voice.language == "zh")] or titles
    if own:
        turn.say("product.range", titles=turn.voice.series(own[:MOST_VARIANTS]))
    else:
        admit_not_knowing(turn, question)


def _families(turn: Turn, question: Matter) -> list[list[Product]]:
    sizes = question.shopping.sizes if question.shopping else []
    families = showing.families_of(turn, question, whole="options" in question.aspects and not sizes)
    return [in_size(variants, sizes) or variants for variants in families]


def _tell(turn: Turn, question: Matter, families: list[list[Product]]) -> None:
    aspects, families = set(question.aspects), families[:MOST_TOLD]
    asks_the_terms = aspects & {"price", "stock", "options", "buying"}
    if asks_the_terms:
        _price_and_stock(turn, families, with_links="buying" in aspects)
    if (not asks_the_terms or "feature" in aspects) and not _features(turn, question, families):
        showing.keep_in_mind(turn, question, families)
    else:
        showing.show(turn, question, families)
    showing.warn_of_allergies(turn, question, families)


def _price_and_stock(turn: Turn, families: list[list[Product]], *, with_links: bool) -> None:
    voice = turn.voice
    for variants in families:
        first, terms = variants[0], [showing.terms(turn, variant) for variant in variants]
        values = {name: dict.fromkeys(one.options.get(name, "") for one in variants) for name in first.options}
        if all(one == terms[0] for one in terms) and prod(map(len, values.values())) == len(variants):
            options = {name: voice.series(its_values) for name, its_values in values.items()}
            turn.say("product.one", name=voice.name(first.title, options), **terms[0])
        else:
            turn.say("product.several", title=first.title)
            for variant, own in zip(variants[: 2 * MOST_VARIANTS], terms, strict=False):
                turn.say("product.line", variant=voice.variant(variant.options) or variant.sku, **own)
        if with_links:
            turn.say_text(voice("advice.link", url=first.url) if first.url else voice("product.how_to_buy"))
    if all(variant.stock == 0 for variants in families for variant in variants):
        quote_documents(turn, voice("lookup.restock"))
        turn.say_text(voice("product.can_alert") if "restock" in turn.scene.tasks else "")


def _features(turn: Turn, question: Matter, families: list[list[Product]]) -> bool:
    """Say what the products' own text has on the question. False if a document answers it, or nothing does."""
    voice, products, has_spoken = turn.voice, [variants[0] for variants in families], bool(turn.draft.parts)
    said = [statements_on(product, question.text, voice.language) for product in products]
    is_covered = any(said) or "overview" in question.aspects
    if has_spoken and not is_covered:
        return True
    titles = [product.title for product in products]
    if not is_covered and (quote_documents(turn, question.text, products=titles) or _quote_a_rule(turn, question)):
        return False
    for product, statements in zip(products, said, strict=True):
        if about := ("overview" not in question.aspects and statements) or summary(product, voice.language):
            turn.say("product.description", title=product.title, description=voice.sentences(*about))
    if not turn.draft.parts:
        if not quote_documents(turn, question.text):
            admit_not_knowing(turn, question)
        return False
    if not is_covered:
        turn.say("product.not_described")
        turn.draft.unanswered = True
    return True


def _quote_a_rule(turn: Turn, question: Matter) -> bool:
    """A question on a product may be about the shop's rules, such as its promotions."""
    return bool(subjects_of(question.text)) and quote_documents(turn, question.text)


KINDS = [
    AnswerKind(name=name, description=about, intent="product_question", slots=("product",), reply=reply, material=rows)
    for name, about, reply in (
        ("product", "a product's price, stock, variants, features or link", product),
        ("compare", "how products differ", compare),
    )
]
