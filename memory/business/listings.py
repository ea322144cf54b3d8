"""The index that product search reads: a listing for each product, with its terms and its embedding."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from memory.business.product_terms import terms_of
from memory.business.records import Product
from memory.db.database import Connection, Database
from memory.text.embeddings import Embedder, current_space
from memory.text.halfvec import to_halfvec
from memory.text.thesaurus import thesaurus_version

# Marks that keep a listing's three sets of terms apart in one column.
KIND, NAME, SAID = "k", "n", "s"

_BATCH = 100
_GIST_CHARACTERS = 300
_MOST_TERMS, _LONGEST_TERM = 20_000, 64


def relist(conn: Connection, families: Collection[str]) -> None:
    """Bring these products' listings into line with their variants."""
    variants = variants_by_family(conn, families)
    conn.execute("DELETE FROM listings WHERE family = ANY(%s)", [[name for name in families if name not in variants]])
    conn.cursor().executemany(
        """INSERT INTO listings AS old (family, terms, worded_as, low_price, high_price, gist)
           VALUES (%s, array_to_tsvector(%s::text[]), %s, %s, %s, %s)
           ON CONFLICT (family) DO UPDATE
           SET terms = excluded.terms, worded_as = excluded.worded_as, gist = excluded.gist,
               low_price = excluded.low_price, high_price = excluded.high_price,
               indexed_as = CASE WHEN old.gist = excluded.gist THEN old.indexed_as ELSE '' END""",
        (_listing(family, variants[family]) for family in sorted(variants)),
    )


def index_products(database: Database, embedder: Embedder) -> int:
    """Renew a batch of the listings whose terms or vector are out of date, and say how many. Call until it gives 0."""
    with database.transaction() as conn:
        stale = conn.execute(
            """SELECT family FROM listings WHERE worded_as < %(version)s OR worded_as > %(version)s
               LIMIT %(batch)s FOR UPDATE SKIP LOCKED""",
            {"version": thesaurus_version(), "batch": _BATCH},
        ).fetchall()
        if stale:
            relist(conn, [row["family"] for row in stale])
    return len(stale) or _embed(database, embedder)


def variants_by_family(conn: Connection, families: Iterable[str]) -> dict[str, list[Product]]:
    """The variants that are on sale, for each of these products that has any."""
    rows = conn.execute("SELECT record::text FROM products WHERE family = ANY(%s)", [list(families)], prepare=False)
    variants = defaultdict(list)
    for product in (Product.model_validate_json(row["record"]) for row in rows):
        if product.on_sale:
            variants[product.family].append(product)
    return dict(variants)


def any_of(mark: str, terms: Collection[str]) -> str:
    """A `tsquery` for the listings that have any of these terms under this mark."""
    quoted = (term[:_LONGEST_TERM].replace("'", "''") for term in sorted(terms))
    return "({})".format(" | ".join(f"'{mark}{term}'" for term in quoted))


def _listing(family: str, variants: list[Product]) -> tuple[Any, ...]:
    terms = {
        mark + term[:_LONGEST_TERM]
        for read in map(terms_of, variants)
        for mark, found in ((KIND, read.kinds), (NAME, read.name), (SAID, read.said))
        for term in found
    }
    prices = [variant.price for variant in variants if variant.price is not None]
    first = min(variants, key=lambda variant: variant.sku)
    gist = "\n".join([first.title, first.category, first.description, *first.attributes.values()])[:_GIST_CHARACTERS]
    bounds = min(prices, default=None), max(prices, default=None)
    return family, sorted(terms)[:_MOST_TERMS], thesaurus_version(), *bounds, gist


def _embed(database: Database, embedder: Embedder) -> int:
    if (space := current_space(embedder)) is None:
        return 0
    with database.connection() as conn:
        rows = conn.execute(
            """SELECT family, gist FROM listings WHERE (indexed_as < %(space)s OR indexed_as > %(space)s) AND gist <> ''
               LIMIT %(batch)s""",
            {"space": space, "batch": _BATCH},
        ).fetchall()
    if not rows or (vectors := embedder.embed([row["gist"] for row in rows])) is None:
        return 0
    with database.transaction() as conn:
        conn.cursor().executemany(
            # A listing that an import holds is left for later, since waiting for it could deadlock.
            """UPDATE listings SET indexed_as = %(space)s, embedding = %(vector)s::halfvec WHERE family IN (
                   SELECT family FROM listings WHERE family = %(family)s AND gist = %(gist)s FOR UPDATE SKIP LOCKED
               )""",
            [row | {"space": space, "vector": to_halfvec(vector)} for row, vector in zip(rows, vectors, strict=True)],
        )
    return len(rows)
