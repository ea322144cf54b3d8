"""Products and customers from sheets, one a row."""

import re
from collections.abc import Iterator
from pathlib import Path

from changke.importers.objects import Customer
from changke.importers.passages import html_to_text
from changke.importers.report import BadValue
from changke.importers.rows import Reading, Row, read_rows
from memory.business.records import Product
from memory.text.normalize import HAN

_HTML_TAG = re.compile(r"</\w+>|<br ?/?>")
_NAMED_OPTIONS = ("option1", "option2", "option3")
_NO_OPTION = "Default Title"  # Shopify's value for a product with no variants.


def read_products(path: Path, reading: Reading) -> Iterator[Product]:
    # Shopify gives what variants share on a product's first row only.
    first_rows: dict[str, Row] = {}
    for row in read_rows(path, "products", ["title"], reading):
        family = row.text("product_id")
        head = first_rows.setdefault(family, row) if family else row
        if head is not row and not any(map(row.text, ("sku", "title", "price"))):
            continue  # A row for one more picture.
        try:
            yield _product(row, row if row.text("title") else head)
        except BadValue as fault:
            reading.report.skip(fault)


def _product(row: Row, head: Row) -> Product:
    row.check_width()
    named = {head.text(f"{option}_name"): row.text(f"{option}_value") for option in _NAMED_OPTIONS}
    options = row.options() | {name: value for name, value in named.items() if name and value not in ("", _NO_OPTION)}
    product_id, description = row.id("product_id"), head.text("description")
    family = product_id or (None if row.has("sku") else head.text("title"))
    return row.build(
        Product,
        sku=row.id("sku") or (family and " ".join([family, *options.values()])),
        product_id=product_id,
        title=head.text("title"),
        options=options or None,
        price=row.money("price"),
        currency=row.currency(),
        stock=row.count("stock"),
        returnable=row.flag("returnable"),
        description=html_to_text(description) if _HTML_TAG.search(description) else description,
        brand=head.text("brand"),
        category=head.text("category"),
        url=row.table.reading.link(row.text("url") or head.text("url")),
        attributes=head.attributes() | row.attributes() or None,
    )


def read_customers(path: Path, reading: Reading) -> Iterator[Customer]:
    for row in read_rows(path, "customers", ["user_id"], reading):
        try:
            row.check_width()
            yield row.build(
                Customer,
                user_id=row.personal("user_id"),
                name=row.personal("name") or _full_name(row.text("first_name"), row.text("last_name")),
                level=row.text("level"),
                address=row.address(),
                phone=row.personal("phone"),
                email=row.personal("email"),
            )
        except BadValue as fault:
            reading.report.skip(fault)


def _full_name(first: str, last: str) -> str:
    return last + first if HAN.search(last + first) else f"{first} {last}".strip()
