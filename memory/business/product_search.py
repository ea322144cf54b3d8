"""Finding the products that suit a need. The database gives a shortlist, and each variant on it is judged here."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from memory.business.catalogue import in_shelf_order
from memory.business.listings import variants_by_family
from memory.business.product_query import Point, Query, read_query
from memory.business.product_terms import EDITIONS, Terms, ends_its_name, terms_of
from memory.business.records import Product
from memory.business.shortlist import Limits, Meaning, shortlist
from memory.db.database import Connection
from memory.text.embeddings import Embedder, space_of
from memory.text.halfvec import to_halfvec
from memory.text.quantities import Quantity
from memory.text.thesaurus import audiences

_CLAUSES = re.compile(r"[,.;，。；]|(?<=[\u3400-\u9fff]) ")
_SPARE = 15
# The cosines at which meaning counts for nothing, vouches for a product that shares a word, and vouches alone.
_NEUTRAL, _NEAR, _SURE = 0.3, 0.4, 0.48
_PERHAPS = 0.25
_PER_COSINE = 4.0
# Where no kind of goods is named, a product needs this share of the words, and of the best product's score.
_ENOUGH = 0.6


class Need(BaseModel):
    """What a customer wants to buy."""

    model_config = ConfigDict(frozen=True)

    query: str = Field(default="", description="The goods, their use and any model number, as the customer put it")
    min_price: Decimal | None = Field(default=None, ge=0, description="In the shop's currency")
    max_price: Decimal | None = Field(default=None, ge=0, description="The budget, in the shop's currency")
    brand: str = Field(default="", description="Only this brand will do")
    category: str = Field(default="", description="Only this one of the shop's categories will do")
    attributes: tuple[str, ...] = Field(default=(), description="What it must have or be, such as waterproof or 黑色")
    ruled_out: tuple[str, ...] = Field(default=(), description="What it must not have or be, such as wool or a brand")
    sort: Literal["best", "cheapest", "dearest"] = "best"


@dataclass(frozen=True)
class Match:
    variants: tuple[Product, ...]
    """The product's variants that suit the need best, in shelf order."""
    why: tuple[str, ...]
    """The words of the need that the product's own text bears out. Empty if it was found by meaning alone."""
    unmet: tuple[str, ...]
    """The qualities asked for that its text does not mention. An answer must not claim them."""

    @property
    def product(self) -> Product:
        """The cheapest of the variants, which stands for them all."""
        return min(self.variants, key=lambda variant: (variant.price is None, variant.price))


@dataclass(frozen=True)
class _Judged:
    variant: Product
    met: tuple[Point, ...]
    # The points met that set it apart: another product that lacks one of them, and has no other, is dropped.
    firm: frozenset[object]
    score: float


def find_products(
    conn: Connection,
    embedder: Embedder,
    need: Need,
    k: int = 5,
    *,
    among: Collection[str] | None = None,
    sold_out: bool = False,
) -> list[Match]:
    """At most `k` products that suit the need, best first, or none rather than one that is beside the point.

    `among` limits the choice to those families, such as the ones last shown, and then the need may name no goods.
    With `sold_out`, variants that are out of stock count too.
    """
    query = read_query(need.query, need.attributes, need.ruled_out, need.brand, need.category)

    def search(query: Query) -> list[Match]:
        return _search(conn, embedder, need, query, k, among, sold_out)

    if (matches := search(query)) or not any(point.role in ("word", "character") for point in query.points):
        return matches
    if query.kinds:
        # The goods that we know a name for may only describe others that we don't: 手机能控制的喂食器.
        rest = query._replace(kinds=frozenset(), points=[point for point in query.points if point.role != "kind"])
        return [match for match in search(rest) if ends_its_name(need.query, match.product, words=1)]
    # A story's words drown the wish that it ends with.
    *story, wish = _CLAUSES.split(need.query.strip(" ,.?!。？！"))
    closing = read_query(wish, need.attributes, need.ruled_out, need.brand, need.category)
    is_a_wish = any(point.role in ("word", "character") for point in closing.points)
    return [match for match in search(closing) if match.why] if story and is_a_wish else []


def nearest_products(conn: Connection, embedder: Embedder, need: Need) -> list[Match]:
    """The product nearest to a need that is told as a problem, if any is near. It is a guess, and may not suit."""
    query = read_query(need.query, need.attributes, need.ruled_out, need.brand, need.category)
    vectors = embedder.embed([query.text]) if query.points and not query.models else None
    if vectors is None or any(point.role == "kind" for point in query.points[-1:]):
        return []
    query = query._replace(kinds=frozenset(), points=[point for point in query.points if point.role != "kind"])
    meaning, budget = Meaning(to_halfvec(vectors[0]), space_of(embedder, vectors)), (need.min_price, need.max_price)
    listed = shortlist(conn, query, meaning, Limits(*budget, None, False), "best", _SPARE)
    judged = [
        found
        for family, variants in variants_by_family(conn, listed).items()
        for variant in in_shelf_order(variants)
        if variant.in_stock and _is_within(variant.price, *budget) and (listed[family] or 0) >= _PERHAPS
        if (found := _judge(variant, query, listed[family], False, is_chosen=True))
    ]
    best = max(judged, key=lambda found: found.score, default=None)
    return [_match([found for found in judged if found.variant.family == best.variant.family], query)] if best else []


def _search(
    conn: Connection,
    embedder: Embedder,
    need: Need,
    query: Query,
    k: int,
    among: Collection[str] | None,
    sold_out: bool,
) -> list[Match]:
    budget = need.min_price, need.max_price
    if k < 1 or not (query.points or query.required or among or any(budget)):
        return []
    # Meaning adds nothing to names that the thesaurus knows.
    uses_meaning = any(point.role in ("word", "character") for point in query.points)
    vectors = embedder.embed([query.text]) if uses_meaning else None
    meaning = Meaning() if vectors is None else Meaning(to_halfvec(vectors[0]), space_of(embedder, vectors))
    listed = shortlist(conn, query, meaning, Limits(*budget, among, sold_out), need.sort, k + _SPARE)
    judged = [
        found
        for family, variants in variants_by_family(conn, listed).items()
        for variant in in_shelf_order(variants)
        if (sold_out or variant.in_stock) and _is_within(variant.price, *budget)
        if (found := _judge(variant, query, listed[family], need.sort != "best", is_chosen=among is not None))
    ]
    firmness = {found.firm for found in judged}
    judged = [found for found in judged if not any(found.firm < other for other in firmness)]
    leaders = sorted(judged, key=lambda found: -found.score)[:1]
    judged = [found for found in judged if not any(_outdoes(best, found) for best in leaders)]
    if not query.kinds and among is None:
        best = max((found.score for found in judged), default=0)
        judged = [found for found in judged if found.score >= min(best, _ENOUGH * best)]

    families = [list(group) for _, group in groupby(judged, lambda found: found.variant.family)]
    families.sort(key=lambda group: (-max(found.score for found in group), group[0].variant.family))
    matches = [_match(group, query) for group in families]
    if need.sort != "best":
        priced = [match for match in matches if match.product.price is not None]
        matches = sorted(priced, key=lambda match: match.product.price or 0, reverse=need.sort == "dearest")
    return matches[:k]


def _outdoes(one: _Judged, other: _Judged) -> bool:
    """Whether the one's text bears out all that the other's does, and a word of the need besides."""
    has_more = any(point not in other.met and point.role in ("word", "character") for point in one.met)
    return has_more and set(other.met) <= set(one.met)


def _is_within(price: Decimal | None, least: Decimal | None, most: Decimal | None) -> bool:
    if price is None:
        return least is None and most is None
    return (least is None or least <= price) and (most is None or price <= most)


def _judge(variant: Product, query: Query, cosine: float | None, by_price: bool, *, is_chosen: bool) -> _Judged | None:
    terms = terms_of(variant)
    if _is_barred(terms, query):
        return None
    met = tuple(point for point in query.points if point.is_met(terms))
    if not (query.kinds or query.models or is_chosen or _is_relevant(terms, query.points, met, cosine or 0)):
        return None
    kinds = [point for point in met if point.role == "kind"]
    by_its_own_name = any(point.key in terms.kinds for point in kinds)
    is_the_edition = bool(query.models) and terms.name & EDITIONS <= {point.key for point in query.models}
    firm: set[object] = {point for point in met if point.is_firm(terms)}
    marks = {
        "kind": kinds,
        "edition": is_the_edition,
        "own name": by_its_own_name and by_price,
        "meaning": not met and not query.kinds and (cosine or 0) >= _SURE,
    }
    firm.update(mark for mark, holds in marks.items() if holds)

    score = sum(point.weight * (2 if point.is_in_name(terms) else 1) for point in met) + by_its_own_name
    score += 0 if cosine is None else _PER_COSINE * (cosine - _NEUTRAL)
    for amount in query.amounts:
        score += 2 * any(_serves(stated, amount) and stated.low <= amount.high for stated in terms.amounts)
    if not any(point.role == "audience" for point in query.points) and terms.name & audiences("kids"):
        score -= 0.5
    return _Judged(variant, met, frozenset(firm), score)


def _serves(stated: Quantity, wanted: Quantity) -> bool:
    return stated.unit == wanted.unit and stated.high >= wanted.high


def _is_barred(terms: Terms, query: Query) -> bool:
    wanted = [point for point in query.points if point.role == "audience"]
    too_small = (
        any(stated.unit == amount.unit for stated in terms.amounts)
        and not any(_serves(stated, amount) for stated in terms.amounts)
        for amount in query.amounts
    )
    return (
        bool(query.kinds and query.kinds.isdisjoint(terms.kinds))
        or not all(point.is_met(terms) for point in query.required)
        or any(all(point.is_met(terms) for point in phrase) for phrase in query.ruled_out)
        or any(point.role != "character" and point.is_denied(terms) for point in query.points)
        or bool(wanted and terms.name & audiences() and not any(point.is_in_name(terms) for point in wanted))
        or any(too_small)
    )


def _is_relevant(terms: Terms, points: Sequence[Point], met: Sequence[Point], cosine: float) -> bool:
    """Whether the product is what is meant, when the need names no known kind of goods and no model."""
    # Being red, or for children, makes nothing the red helmet that was asked for.
    telling = [point for point in points if point.role in ("word", "character")] or points
    found = [point for point in telling if point in met]
    if sum(point.weight for point in found) >= _ENOUGH * sum(point.weight for point in telling):
        return True
    phrases = [list(together) for _, together in groupby(telling, lambda point: point.phrase)]
    # The "air" of an air fryer says nothing of what it is.
    naming = terms.kinds | terms.shelf if terms.kinds else terms.name
    if any(set(phrase) <= set(met) and any(point.terms & naming for point in phrase) for phrase in phrases):
        return True
    # A dog lead is near a dog whistle in meaning, and is no whistle.
    is_another_thing = any(phrase[0] in met and phrase[-1] not in met for phrase in phrases)
    return not is_another_thing and cosine >= (_NEAR if found else _SURE)


def _match(judged: Sequence[_Judged], query: Query) -> Match:
    best = max(judged, key=lambda found: found.score)
    met = [*best.met, *(point for point in query.required if point not in best.met)]
    unmet = [point for point in query.points if point not in best.met and point.role in ("quality", "kind")]
    if any(point.role == "kind" for point in met):
        unmet = [point for point in unmet if point.role != "kind"]
    variants = tuple(found.variant for found in judged if found.met == best.met)
    return Match(variants, _in_words(met), tuple(point.text for point in unmet))


def _in_words(points: Sequence[Point]) -> tuple[str, ...]:
    """The points' texts, with the characters of one phrase joined."""
    groups = groupby(points, lambda point: point.phrase if point.role == "character" else point)
    return tuple(dict.fromkeys("".join(point.text for point in group) for _, group in groups))
