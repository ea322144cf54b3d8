"""Products from a sheet's rows, one variant a row."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from changke.importers.documents.markup import html_to_text
from changke.importers.report import BadValue
from changke.importers.rows import Reading, Row, read_rows
from changke.importers.values import quoted
from changke.importers.vocabulary import OPTION_FIELDS, means
from memory.business.catalogue import variant_sku
from memory.business.records import Product

ProductLookup = Callable[[Iterable[str]], list[Product]]

_HTML = re.compile(r"</\w+>|<br ?/?>|&#?\w+;")
_NO_OPTION = "Default Title"  # Shopify's value for a product with no variants.


def read_products(path: Path, reading: Reading, stored_products: ProductLookup) -> Iterator[Product]:
    rows = list(read_rows(path, "products", ["title"], reading))
    heads = _heads(rows)
    by_code: defaultdict[str, list[tuple[Row, Product]]] = defaultdict(list)
    for row in rows:
        head = heads.get(row.text("product_id"), row)
        is_picture = head is not row and not any(map(row.text, ("sku", "title", "price", "option1_value")))
        if is_picture or means(row.text("row_type"), "parent_row"):
            continue
        try:
            product = _product(row, head)
            by_code[product.sku].append((row, product))
        except BadValue as fault:
            reading.report.skip(fault)
    yield from _with_own_skus(by_code, stored_products, reading)


def _heads(rows: list[Row]) -> dict[str, Row]:
    """The row that says what a product's variants share, by the name that they give it."""
    # Shopify's is the first of them. WooCommerce's is a row of its own, named by its SKU or as `id:70`.
    heads = {row.text("product_id"): row for row in reversed(rows) if row.text("product_id")}
    return heads | {_own_name(row): row for row in rows if means(row.text("row_type"), "parent_row")}


def _own_name(row: Row) -> str:
    return row.text("sku") or f"id:{row.text('row_id')}"


def _product(row: Row, head: Row) -> Product:
    def shared(field: str) -> str:
        return row.text(field) or head.text(field)

    row.check_width()
    is_variation = means(head.text("row_type"), "parent_row")
    title = head.text("title") if is_variation else shared("title")
    product_id = row.id("product_id")
    # In WooCommerce only a variation's named values are choices. A simple product's merely describe it.
    has_choices = bool(product_id) or not row.has("row_type")
    options = row.options() | (_named_values(row, head) if has_choices else {})
    described = {} if has_choices and not is_variation else _named_values(head, head)
    attributes = head.spare() | row.spare() | {k: v for k, v in described.items() if k not in options}
    family = product_id or (None if row.has("sku") else title)
    product = row.build(
        Product,
        sku=row.id("sku") or (variant_sku(family, options) if family else row.text("row_id") and _own_name(row)),
        product_id=product_id,
        title=title,
        options=options or None,
        price=_price(row),
        currency=row.currency(),
        returnable=(row if row.text("returnable") else head).flag("returnable"),
        description=_description(head, row) if is_variation else _description(row) or _description(head),
        brand=shared("brand"),
        category=shared("category"),
        url=row.table.reading.link(shared("url")),
        attributes=attributes or None,
        on_sale=_is_on_sale(row, head, is_variation),
    )
    return product.model_copy(update=_stock(row, head))


def _named_values(row: Row, head: Row) -> dict[str, str]:
    """The pairs of columns such as Option1 Name and Option1 Value, less those that the shop hides."""
    pairs = (
        (row.text(f"{option}_name") or head.text(f"{option}_name"), row.text(f"{option}_value"))
        for option in OPTION_FIELDS
        if row.text(f"{option}_visible") != "0" or row is not head
    )
    return {name: value.replace("\\,", ",") for name, value in pairs if name and value not in ("", _NO_OPTION)}


def _description(*rows: Row) -> str:
    texts = (row.text(field) for row in rows for field in ("summary", "description"))
    # WooCommerce writes a line break as a backslash and an n.
    unescaped = dict.fromkeys(text.replace("\\n", "\n") if rows[0].has("row_type") else text for text in texts if text)
    return "\n".join(html_to_text(text) if _HTML.search(text) else text for text in unescaped)


def _price(row: Row) -> Decimal | None:
    """What the variant sells for today."""
    now, starts, ends = row.table.reading.now, row.moment("sale_starts"), row.moment("sale_ends")
    if ends and ":" not in row.text("sale_ends"):
        ends += timedelta(days=1)
    is_running = (starts or now) <= now <= (ends or now)
    return (is_running and row.money("sale_price")) or row.money("price")


def _stock(row: Row, head: Row) -> dict[str, int | None]:
    """The update to the stock: a count, None where selling does not depend on one, or nothing if the row is silent."""
    if row.has("tracker") and not row.text("tracker"):
        return {"stock": None}
    counted = head if row.text("stock") == "parent" and head is not row else row
    words = (counted.text("stock"), row.text("availability"))
    is_worded = means(words[0], "in_stock") or means(words[0], "sold_out") or words[0] == "parent"
    count = None if is_worded else counted.count("stock")
    if count is not None and count > 0:
        return {"stock": count}
    if means(counted.text("backorders"), "backorders") and (count is not None or not means(words[1], "sold_out")):
        return {"stock": None}
    if count is not None or any(means(word, "sold_out") for word in words):
        return {"stock": 0}
    return {"stock": None} if any(words) else {}


def _is_on_sale(row: Row, head: Row, is_variation: bool) -> bool | None:
    fields = ("status", "published")
    words = [row.text(field) or head.text(field) for field in fields]
    words += [head.text(field) for field in fields if is_variation]
    return not any(means(word, "off_sale") for word in words) if any(words) else None


def _with_own_skus(
    by_code: dict[str, list[tuple[Row, Product]]], stored_products: ProductLookup, reading: Reading
) -> Iterator[Product]:
    """The variants, where those that share a code have their options added to it.

    One that was stored so before stays so, even if this file lists it alone.
    """
    products = [product for listed in by_code.values() for _, product in listed]
    longer = (variant_sku(product.sku, product.options) for product in products if product.options)
    stored = {product.sku: product for product in stored_products([*by_code, *longer])}
    codes_of: defaultdict[str, set[str]] = defaultdict(set)
    for product in products:
        codes_of[product.title].add(product.sku)

    kept: dict[str, tuple[Row, Product]] = {}
    for code, listed in by_code.items():
        is_shared = len({tuple(product.options.values()) for _, product in listed}) > 1
        for row, product in listed:
            sku, update = variant_sku(code, product.options), {}
            if sku in stored:
                update = {"sku": sku}
            elif is_shared:
                keeps_code = code in stored and stored[code].options == product.options
                # The code names the product, unless its title has other codes too, such as one for each colour.
                family = {"product_id": code} if not product.product_id and len(codes_of[product.title]) == 1 else {}
                update = {"sku": code if keeps_code else sku, **family}
            variant = product.model_copy(update=update)
            first_row, first = kept.setdefault(variant.sku, (row, variant))
            if (first.title, first.price, first.stock) != (variant.title, variant.price, variant.stock):
                cause = f"row {first_row.number} has the same SKU, {quoted(code)}, with another title, price or stock"
                reading.report.skip(row.fault("sku", f"{cause}; give each its own, or a size or colour"))
            elif first_row is not row:
                reading.report.repeated_rows += 1
    return (product for _, product in kept.values())
