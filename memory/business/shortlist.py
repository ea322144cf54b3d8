"""The few listings that may suit a need, found through the indexes so that a large catalogue costs little more."""

from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

from memory.business.listings import KIND, NAME, SAID, any_of
from memory.business.product_query import Point, Query
from memory.db.database import Connection

# Of the listings that pass one test, at most this many are scored.
_MOST_SCORED = 200
_NEIGHBOURS = 40
# Outweighs all the points, so that what is ruled out comes last. Only some of its variants may be.
_NOT_RULED_OUT = 100.0
_BY_PRICE = {"best": "", "cheapest": "low_price,", "dearest": "high_price DESC NULLS LAST,"}

_WITHIN_LIMITS = """(%(among)s::text[] IS NULL OR family = ANY(%(among)s))
    AND (%(least)s::numeric IS NULL OR high_price >= %(least)s)
    AND (%(most)s::numeric IS NULL OR low_price <= %(most)s)"""
_NEAREST = f"""
    SELECT family FROM (
        SELECT family, embedding, indexed_as, low_price, high_price FROM listings
        ORDER BY binary_quantize(embedding)::bit(384) <~> binary_quantize(%(vector)s::halfvec)::bit(384)
        LIMIT {_NEIGHBOURS}
    ) AS near WHERE indexed_as = %(space)s AND {_WITHIN_LIMITS} ORDER BY embedding <#> %(vector)s::halfvec LIMIT 5"""


class Limits(NamedTuple):
    least: Decimal | None
    most: Decimal | None
    among: Collection[str] | None
    sold_out: bool


class Meaning(NamedTuple):
    """A need's vector, as halfvec text, and its space."""

    vector: str | None = None
    space: str | None = None


def shortlist(
    conn: Connection, query: Query, meaning: Meaning, limits: Limits, sort: str, size: int
) -> dict[str, float | None]:
    """The families of the likeliest listings, each with its cosine to the need where both have a vector."""
    weights = {_test(point): point.weight for point in query.points}
    weights |= {any_of(NAME, point.terms): point.weight for point in query.points}
    weights |= dict.fromkeys(_not_ruled_out(query), _NOT_RULED_OUT)
    tiers = _tiers(query, is_chosen=limits.among is not None)
    score = " + ".join(f"{weight} * (terms @@ %(test{n})s::tsquery)::int" for n, weight in enumerate(weights.values()))
    order = f"ORDER BY {_BY_PRICE[sort]} family" if sort != "best" else ""
    pools = " UNION ".join(
        f"""(SELECT family FROM listings WHERE {f"terms @@ %(tier{n})s::tsquery" if tier else "true"}
             AND {_WITHIN_LIMITS} {order} LIMIT {_MOST_SCORED})"""
        for n, tier in enumerate(tiers)
    )
    cosine = "CASE WHEN indexed_as = %(space)s THEN -(embedding <#> %(vector)s::halfvec) END AS cosine"
    statement = f"""
        (SELECT family, cosine FROM (
            SELECT family, {cosine} FROM listings WHERE family = ANY(ARRAY({pools}))
            ORDER BY ({score or 0}) + 0 DESC, {_BY_PRICE[sort]} cosine DESC NULLS LAST, family OFFSET 0
        ) AS ranked WHERE %(sold_out)s OR EXISTS (
            SELECT FROM products WHERE family = ranked.family AND record -> 'stock' <> '0'
        ) LIMIT {size:d})"""
    if meaning.vector and not (query.kinds or query.models):
        statement += f" UNION ALL SELECT family, {cosine} FROM listings WHERE family = ANY(ARRAY({_NEAREST}))"
    values = limits._asdict() | meaning._asdict() | {"among": None if limits.among is None else list(limits.among)}
    values |= {f"test{n}": test for n, test in enumerate(weights)} | {f"tier{n}": tier for n, tier in enumerate(tiers)}
    return {row["family"]: row["cosine"] for row in conn.execute(statement, values, prepare=False)}


def _tiers(query: Query, *, is_chosen: bool) -> list[str]:
    """Tests from strict to loose. Each is looked up apart, so that many poor listings cannot hide a good one."""
    required = [*map(_test, query.required), *([any_of(KIND, query.kinds)] if query.kinds else [])]
    wanted = [point for point in query.points if point.role != "kind"]
    allowed = required + _not_ruled_out(query)
    tiers = [[*allowed, *map(_test, wanted)]]
    if wanted:
        tiers.append([*allowed, f"({' | '.join(any_of(NAME, point.terms) for point in wanted)})"])
        tiers.append([*allowed, f"({' | '.join(map(_test, wanted))})"])
    if required or is_chosen or not wanted:
        tiers += [allowed, required]
    return list(dict.fromkeys(" & ".join(tier) for tier in tiers))


def _not_ruled_out(query: Query) -> list[str]:
    return [f"!({' & '.join(map(_test, phrase))})" for phrase in query.ruled_out]


def _test(point: Point) -> str:
    return any_of(KIND if point.role == "kind" else NAME if point.needs_name else SAID, point.terms)
