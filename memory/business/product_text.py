"""What a product's own text says: which products a question names best, and which statements bear on it."""

import re
from collections.abc import Iterable, Sequence

from memory.business.product_query import Point, read_query
from memory.business.product_terms import EDITIONS, kinds_named, terms_of
from memory.business.records import Product
from memory.business.size_charts import is_part_of_a_chart
from memory.text.normalize import HAN, Language
from memory.text.thesaurus import pieces

_STATEMENT = re.compile(r".+?(?:[。！？\n]|[.!?](?=\s|$)|$)")
LONGEST_SUMMARY = 240


def best_named(text: str, products: Sequence[Product]) -> list[Product]:
    """The products left when one is dropped for another whose name has all that it has of the text, and more."""
    points = _points(text)
    models = {point.key for point in points if point.role == "model"}
    fits: dict[str, set[object]] = {}
    for product in products:
        terms = terms_of(product.model_copy(update={"options": {}}))
        fit = fits.setdefault(product.family, {point for point in points if point.is_in_name(terms)})
        # A "15 Pro" is no "15 Pro Max", and a children's coat is meant only if that is said.
        fit |= {"edition"} if terms.name & EDITIONS <= models and any(point in fit for point in points) else set()
    return [one for one in products if not any(fits[one.family] < other for other in fits.values())]


def is_named_by(text: str, product: Product) -> bool:
    """Whether the text has the product's model number or brand."""
    terms = terms_of(product.model_copy(update={"options": {}}))
    return any(
        point.terms & (terms.name if any(map(str.isdigit, point.key)) else terms.shelf) and point.role != "kind"
        for point in _points(text)
    )


def named_by_a_word(text: str, products: Sequence[Product]) -> list[Product]:
    """The products with a word of the text in their title that hardly any of the others have, such as "Ridgeline"."""
    titles = {one.family: terms_of(Product(sku="-", title=one.title)) for one in products}
    words = [point for point in _points(text) if point.role in ("word", "model")]
    holders = ({family for family, terms in titles.items() if word.is_in_name(terms)} for word in words)
    families = set().union(*(holding for holding in holders if len(holding) <= 2))
    return [product for product in products if product.family in families]


def goods_in(text: str) -> list[str]:
    """The kinds of goods that a title or a request is about, in its own words."""
    return [piece.text for piece in kinds_named(pieces(text))]


def has(product: Product, quality: str) -> bool:
    """Whether the product's text affirms something, such as wool."""
    terms, phrases = terms_of(product), read_query("", (), [quality], "", "").ruled_out
    return any(all(point.is_met(terms) for point in phrase) for phrase in phrases)


def statements_on(product: Product, question: str, language: Language) -> list[str]:
    """The sentences and attributes that affirm or deny something that the question asks, apart from its name."""
    name = terms_of(product.model_copy(update={"description": "", "attributes": {}}))
    points = [point for point in _points(question) if not point.is_in_name(name)]
    weights = {}
    for statement in _statements(product):
        said = terms_of(Product(sku="-", title="-", description=statement))
        weights[statement] = sum(p.weight for p in points if not p.terms.isdisjoint(said.said | said.denied))
    best = max(weights.values(), default=0)
    return _in(language, (statement for statement, weight in weights.items() if weight >= max(best / 2, 1)))


def summary(product: Product, language: Language) -> list[str]:
    """The first of the product's sentences and attributes, in the customer's language where it has them in both."""
    kept, length = [], 0
    for statement in _in(language, _statements(product)):
        if length < LONGEST_SUMMARY:
            kept.append(statement[:LONGEST_SUMMARY])
        length += len(statement)
    return kept


def _points(text: str) -> list[Point]:
    return read_query(text, (), (), "", "").points


def _statements(product: Product) -> list[str]:
    attributes = (
        f"{name}：{value}。" if HAN.search(name) else f"{name}: {value}." for name, value in product.attributes.items()
    )
    statements = (statement.strip() for statement in (*_STATEMENT.findall(product.description), *attributes))
    return [statement for statement in statements if statement and not is_part_of_a_chart(statement)]


def _in(language: Language, statements: Iterable[str]) -> list[str]:
    """Those in the language first. A Chinese reader is spared the English that repeats the Chinese."""
    ordered = sorted(statements, key=lambda statement: bool(HAN.search(statement)) != (language == "zh"))
    return (language == "zh" and [statement for statement in ordered if HAN.search(statement)]) or ordered
