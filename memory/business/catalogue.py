"""The shop's products."""

import re
from collections.abc import Iterable

from psycopg.rows import DictRow
from psycopg.types.json import Jsonb

from memory.business.listings import relist
from memory.business.records import Item, Order, Product
from memory.db.database import Connection
from memory.text.terms import terms

MOST_FAMILIES = 30
ON_SALE = """NOT record @> '{"on_sale": false}'"""
_SIZES = ("XXS", "XS", "S", "M", "L", "XL", "XXL", "XXXL")

Variants = dict[str, list[Product]]


def save_products(conn: Connection, products: Iterable[Product]) -> None:
    if not (products := list(products)):
        return
    with conn.transaction(), conn.cursor() as cursor:
        # A variant may be leaving one family for another.
        cursor.execute("SELECT family FROM products WHERE sku = ANY(%s)", [[p.sku for p in products]], prepare=False)
        families = {row["family"] for row in cursor} | {product.family for product in products}
        cursor.executemany(
            """INSERT INTO products (sku, family, title, terms, record) VALUES (%s, %s, %s, %s, %s)
               ON CONFLICT (sku) DO UPDATE
               SET family = excluded.family, title = excluded.title, terms = excluded.terms,
                   record = excluded.record""",
            (
                (p.sku, p.family, p.title, sorted({*terms(p.title), *terms(p.sku)}), Jsonb(p.model_dump(mode="json")))
                for p in products
            ),
        )
        relist(conn, families)


def variant_sku(code: str, options: dict[str, str]) -> str:
    """The SKU of a variant that has none of its own, but only its product's code or name."""
    return " ".join([code, *options.values()])


def get_products(conn: Connection, skus: Iterable[str]) -> list[Product]:
    rows = conn.execute("SELECT record FROM products WHERE sku = ANY(%s) ORDER BY sku", [list(skus)])
    return _products(rows)


def family_of_sku(conn: Connection, sku: str) -> list[Product]:
    rows = conn.execute(
        "SELECT record FROM products WHERE family = (SELECT family FROM products WHERE sku = %s)", [sku]
    )
    return [product for product in in_shelf_order(_products(rows)) if product.on_sale]


def some_titles(conn: Connection, limit: int) -> list[str]:
    rows = conn.execute(f"SELECT DISTINCT title FROM products WHERE {ON_SALE} ORDER BY title LIMIT %s", [limit])
    return [row["title"] for row in rows]


def products_like(conn: Connection, text: str) -> list[Product]:
    """Every variant of the products whose titles share most words with the text."""
    rows = conn.execute(
        f"""SELECT record FROM products WHERE {ON_SALE} AND family IN (
               SELECT family FROM products WHERE {ON_SALE} AND terms && %(terms)s::text[] GROUP BY family
               ORDER BY max((SELECT sum(length(term)) FROM unnest(terms) term WHERE term = ANY(%(terms)s))) DESC, family
               LIMIT %(limit)s
           )""",
        {"terms": sorted(set(terms(text))), "limit": MOST_FAMILIES},
    )
    return in_shelf_order(_products(rows))


def variants_of(conn: Connection, order: Order) -> Variants:
    """For each line of the order, by its key, all variants of its product; none if the catalogue lacks it.

    A variant that is no longer on sale has no stock here, so that it cannot be had in exchange.
    """
    rows = conn.execute(
        """SELECT record FROM products
           WHERE family IN (SELECT family FROM products WHERE sku = ANY(%s) OR title = ANY(%s))""",
        [
            [sku for line in order.lines for sku in _skus_of(line)],
            [t for line in order.lines for t in _titles_of(line)],
        ],
    )
    products = [p if p.on_sale else p.model_copy(update={"stock": 0}) for p in in_shelf_order(_products(rows))]
    return {line.key: _family_of(line, products) for line in order.lines}


def product_of(line: Item, variants: list[Product]) -> Product | None:
    """The variant that was bought."""
    by_sku = [product for sku in _skus_of(line) for product in variants if product.sku == sku]
    # An order and a catalogue often name the same option differently: 规格 and 尺寸.
    by_options = [product for product in variants if sorted(product.options.values()) == sorted(line.options.values())]
    by_name = [product for product in variants if line.title in _names_of(product)]
    return next(iter(by_sku or by_options or by_name), None)


def take_stock(conn: Connection, sku: str, quantity: int) -> bool:
    """False if there are too few. A negative quantity puts units back; an unknown stock stays unknown."""
    taken = conn.execute(
        """UPDATE products
           SET record = record || jsonb_build_object('stock', (record ->> 'stock')::numeric - %(quantity)s)
           WHERE sku = %(sku)s AND coalesce((record ->> 'stock')::numeric >= %(quantity)s, true)""",
        {"sku": sku, "quantity": quantity},
    )
    return taken.rowcount == 1


def _products(rows: Iterable[DictRow]) -> list[Product]:
    return [Product.model_validate(row["record"]) for row in rows]


def in_shelf_order(products: Iterable[Product]) -> list[Product]:
    """By product, then S before M and 9 before 10."""

    def rank(value: str) -> tuple[float, str]:
        number = re.match(r"\d+(\.\d+)?", value)
        return float(number[0]) if number else _SIZES.index(value.upper()) if value.upper() in _SIZES else 0, value

    return sorted(products, key=lambda p: (p.family, [rank(value) for value in p.options.values()], p.sku))


def _skus_of(line: Item) -> list[str]:
    """What the catalogue may call the line's variant, best first: its code may be one that several sizes share."""
    return [variant_sku(line.sku, line.options), line.sku] if line.sku else []


def _titles_of(line: Item) -> list[str]:
    """What the catalogue may call the line's product: Shopify and WooCommerce add the variant's values."""
    return list(filter(None, [line.title, line.title.rpartition(" - ")[0]]))


def _names_of(product: Product) -> list[str]:
    """The variant as an order of Shopify's or WooCommerce's names it."""
    return [f"{product.title} - {mark.join(product.options.values())}" for mark in (" / ", ", ")]


def _family_of(line: Item, products: list[Product]) -> list[Product]:
    by_sku = {product.family for product in products if product.sku in _skus_of(line)}
    families = by_sku or {p.family for p in products if p.title == line.title or line.title in _names_of(p)}
    return [product for product in products if product.family in families] if len(families) == 1 else []
