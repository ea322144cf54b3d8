"""Putting products before the customer: their cards, their terms, and what is remembered of having shown them."""

from collections.abc import Sequence

from memory.business.product_text import has, summary
from memory.business.records import Product
from memory.customer.facts import Key, facts_about
from nodes.answers.kinds import Excerpt
from nodes.dialogue.records import Matter
from nodes.replies.facts import person_name
from nodes.reply import ProductCard, Source
from nodes.turn import Turn

MOST_PRODUCTS = 5
Variants = Sequence[Product]


def families_of(turn: Turn, question: Matter, *, whole: bool = False) -> list[list[Product]]:
    """The variants that the question is about, product by product."""
    families: list[list[Product]] = []
    for sku in question.skus:
        if len(families) < MOST_PRODUCTS and all(variant.sku != sku for family in families for variant in family):
            families.append(turn.books.family_of(sku))
    return [[one for one in family if whole or one.sku in question.skus] for family in families if family]


def show(turn: Turn, question: Matter, families: Sequence[Variants]) -> None:
    """Give the reply these products' cards and sources, and make them what "it" and "the other one" mean."""
    keep_in_mind(turn, question, families)
    turn.draft.products = [card(variants) for variants in families]
    turn.draft.sources += [source for variants in families if (source := _source(variants)) not in turn.draft.sources]


def keep_in_mind(turn: Turn, question: Matter, families: Sequence[Variants]) -> None:
    dialogue, skus = turn.dialogue, [variants[0].sku for variants in families]
    known = {variant.sku for variants in families for variant in turn.books.family_of(variants[0].sku)}
    # Talking about one of several that were shown leaves the others in reach.
    others = [sku for sku in dialogue.shown if sku not in known] if not known.isdisjoint(dialogue.shown) else []
    dialogue.shown, dialogue.product_sku = [*skus, *others][:MOST_PRODUCTS], skus[0]
    dialogue.variant_sku = skus[0] if len(families) == len(families[0]) == 1 else None
    dialogue.shopping = question.shopping


def warn_of_allergies(turn: Turn, question: Matter, families: Sequence[Variants]) -> None:
    about = question.shopping.about if question.shopping else None
    if allergy := facts_about(turn.books.facts, about).get(Key.ALLERGY):
        for product in (variants[0] for variants in families):
            if found := [allergen for allergen in allergy.members if has(product, allergen)]:
                values = {"title": product.title, "allergens": turn.voice.series(found)}
                person = {"person": person_name(turn.voice, about)} if about else {}
                turn.say("advice.their_allergy" if about else "advice.allergy", **values, **person)


def card(variants: Variants) -> ProductCard:
    first = min(variants, key=lambda variant: (variant.price is None, variant.price))
    sku = first.sku if len(variants) == 1 else None
    return ProductCard(
        product_id=first.family, title=first.title, price=first.price, currency=first.currency, url=first.url, sku=sku
    )


def terms(turn: Turn, variant: Product) -> dict[str, str]:
    voice = turn.voice
    stock = "stock_unknown" if variant.stock is None else "in_stock" if variant.stock > 0 else "sold_out"
    price = voice("product.price_unknown") if variant.price is None else voice.money(variant.price, variant.currency)
    return {"price": price, "stock": voice(f"product.{stock}")}


def outline(turn: Turn, variants: Variants) -> str:
    """One line on a product: its name, its lowest price, and the start of its description."""
    voice, cheapest = turn.voice, min(variants, key=lambda variant: (variant.price is None, variant.price))
    price = terms(turn, cheapest)["price"]
    if len({variant.price for variant in variants}) > 1:
        price = voice("advice.from_price", price=price)
    if all(variant.stock == 0 for variant in variants):
        price = voice.series([price, voice("product.sold_out")])
    about = voice.sentences(*summary(cheapest, voice.language))
    return voice("advice.line", title=cheapest.title, price=price, about=about).rstrip(" :：")


def excerpt(turn: Turn, variants: Variants, meant: Variants = (), *, is_best: bool = True) -> Excerpt:
    """The product and its variants, for a model."""
    first, in_stock = variants[0], sum(variant.stock != 0 for variant in variants)
    lines = [
        ", ".join([*(f"{name} {value}" for name, value in one.options.items()), *terms(turn, one).values()])
        for one in variants
    ]
    about = [first.title, first.brand, first.url, first.description]
    about += [f"{name}: {value}" for name, value in first.attributes.items()]
    text = "\n".join([*filter(None, about), f"{len(variants)} variants, {in_stock} in stock:", *lines])
    return Excerpt(text, _source(variants), None, card(meant or variants), first.sku, is_public=True, is_best=is_best)


def _source(variants: Variants) -> Source:
    return Source(source=variants[0].family, title=variants[0].title)
