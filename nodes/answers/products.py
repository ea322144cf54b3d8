"""Price, stock and features, from the catalogue."""

from memory.business.catalogue import some_titles
from memory.business.records import Product
from memory.text.normalize import HAN
from memory.text.terms import terms
from nodes.answers.documents import admit_not_knowing, passages, quote_documents
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.dialogue.records import Matter
from nodes.replies.proposals import MOST_VARIANTS
from nodes.reply import ProductCard, Source
from nodes.turn import Turn

MOST_PRODUCTS = 3
TITLES_SAMPLED = 100


def product(turn: Turn, question: Matter) -> None:
    if "range" in question.aspects:
        _range(turn)
    elif families := _families(turn, question):
        _tell(turn, question, families)
    elif quote_documents(turn, question.text):
        return
    elif question.not_found or len(question.words) > 1:
        turn.say("product.not_found")
        turn.offer_staff()
        turn.draft.unanswered = True
    elif "buying" not in question.aspects:
        turn.ask("item", "ask.product")
    if "buying" in question.aspects:
        turn.say("product.how_to_buy")


def product_if_known(turn: Turn, question: Matter) -> bool:
    """Answer a question of unclear subject if a product's description covers it. False if none does."""
    families = [variants for variants in _families(turn, question) if _covers(question.text, variants[0])]
    if families:
        _tell(turn, question, families)
    return bool(families)


def rows(turn: Turn, question: Matter) -> list[Excerpt] | None:
    """The products' variants and the passages on them, for a model."""
    if not (families := _families(turn, question, whole=True)):
        return None
    _note(turn, question, families)
    excerpts = [
        Excerpt(
            _row(turn, variants), _source(variants), product=_card(variants, question), is_public=True, is_best=True
        )
        for variants in families
    ]
    return [*excerpts, *(passages(turn, question) or [])[:2]]


def _families(turn: Turn, question: Matter, *, whole: bool = False) -> list[list[Product]]:
    """The variants that the question is about, product by product."""
    families: list[list[Product]] = []
    for sku in question.skus:
        if len(families) < MOST_PRODUCTS and all(variant.sku != sku for family in families for variant in family):
            families.append(turn.books.family_of(sku))
    keeps_all = whole or "options" in question.aspects
    return [[one for one in family if keeps_all or one.sku in question.skus] for family in families if family]


def _tell(turn: Turn, question: Matter, families: list[list[Product]]) -> None:
    if {"price", "stock", "options", "buying"} & set(question.aspects):
        for variants in families:
            _price_and_stock(turn, variants)
        if all(variant.stock == 0 for variants in families for variant in variants):
            quote_documents(turn, turn.voice("lookup.restock"))
            turn.say_text(turn.voice("product.can_alert") if "restock" in turn.scene.tasks else "")
    elif not _features(turn, question, [variants[0] for variants in families]):
        return
    _note(turn, question, families)
    turn.draft.sources += [_source(variants) for variants in families]
    turn.draft.products = [_card(variants, question) for variants in families]


def _note(turn: Turn, question: Matter, families: list[list[Product]]) -> None:
    turn.dialogue.product_sku = families[0][0].sku
    turn.dialogue.variant_sku = question.skus[0] if len(question.skus) == 1 else None


def _range(turn: Turn) -> None:
    with turn.services.database.connection() as conn:
        titles = some_titles(conn, TITLES_SAMPLED)
    own = [title for title in titles if bool(HAN.search(title)) == (turn.voice.language == "zh")] or titles
    if own:
        turn.say("product.range", titles=turn.voice.series(own[:MOST_VARIANTS]))
    else:
        admit_not_knowing(turn)


def _price_and_stock(turn: Turn, variants: list[Product]) -> None:
    voice = turn.voice
    if len(variants) == 1:
        turn.say("product.one", name=voice.name(variants[0].title, variants[0].options), **_terms(turn, variants[0]))
        return
    turn.say("product.several", title=variants[0].title)
    for variant in variants[: 2 * MOST_VARIANTS]:
        turn.say("product.line", variant=voice.variant(variant.options) or variant.sku, **_terms(turn, variant))


def _terms(turn: Turn, variant: Product) -> dict[str, str]:
    voice = turn.voice
    stock = "stock_unknown" if variant.stock is None else "in_stock" if variant.stock > 0 else "sold_out"
    price = voice("product.price_unknown") if variant.price is None else voice.money(variant.price, variant.currency)
    return {"price": price, "stock": voice(f"product.{stock}")}


def _features(turn: Turn, question: Matter, products: list[Product]) -> bool:
    """Whether the answer rests on the products, rather than on a document or on nothing."""
    described = [product for product in products if product.description]
    covered = "overview" in question.aspects or any(_covers(question.text, product) for product in described)
    if not covered and quote_documents(turn, question.text, products=[product.title for product in products]):
        return False
    if not described:
        if not quote_documents(turn, question.text):
            admit_not_knowing(turn)
        return False
    for each in described:
        turn.say("product.description", title=each.title, description=each.description)
    if not covered:
        turn.say("product.not_described")
        turn.offer_staff()
        turn.draft.unanswered = True
    return True


def _covers(question: str, product: Product) -> bool:
    """Whether the description has any of the question's words, apart from those that name the product."""
    asked = {term for term in terms(question) if len(term) > 1} - set(terms(product.title))
    return not asked.isdisjoint(terms(product.description))


def _row(turn: Turn, variants: list[Product]) -> str:
    first, in_stock = variants[0], sum(variant.stock != 0 for variant in variants)
    lines = [
        ", ".join([*(f"{name} {value}" for name, value in one.options.items()), *_terms(turn, one).values()])
        for one in variants
    ]
    about = [first.title, first.description, *(f"{name}: {value}" for name, value in first.attributes.items())]
    return "\n".join([*filter(None, about), f"{len(variants)} variants, {in_stock} in stock:", *lines])


def _source(variants: list[Product]) -> Source:
    return Source(source=variants[0].family, title=variants[0].title)


def _card(variants: list[Product], question: Matter) -> ProductCard:
    meant = [variant for variant in variants if variant.sku in question.skus] or variants
    first, sku = meant[0], meant[0].sku if len(meant) == 1 else None
    return ProductCard(
        product_id=first.family, title=first.title, price=first.price, currency=first.currency, url=first.url, sku=sku
    )


KINDS = [
    AnswerKind(
        name="product",
        description="a product's price, stock, variants or features",
        intent="product_question",
        slots=("product",),
        reply=product,
        material=rows,
    )
]
