"""The demo shop. Its dates are given in days before today, and move on with the calendar."""

import tomllib
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from memory.business.catalogue import get_products, save_products
from memory.business.knowledge import replace_document
from memory.business.order_updates import save_orders
from memory.business.orders import get_order
from memory.business.records import Order, Product
from memory.clock import Clock
from memory.customer.facts import Key, NewFact, remember_many
from memory.db.database import Connection, Database
from memory.text.normalize import Language

_FOLDER = Path(__file__).parent
DEMO_POLICY = _FOLDER / "policy.toml"
DEMO_CUSTOMER = "u_10001"


class DemoCustomer(BaseModel):
    user_id: str
    language: Language
    facts: dict[Key, str]
    suggestions: list[str]


def demo_customers() -> list[DemoCustomer]:
    return [DemoCustomer.model_validate(customer) for customer in _shop()["customers"]]


def stock_demo_shop(database: Database, clock: Clock) -> None:
    """Fill a new demo database, or bring an old one's dates up to today. What visitors did in it stays."""
    shop = _shop()
    products = {product.sku: product for family in shop["products"] for product in _variants(family)}
    customers = {customer.user_id: customer for customer in demo_customers()}
    orders = [_order(order, products, customers[order["user_id"]], clock) for order in shop["orders"]]
    with database.transaction() as conn:
        conn.execute("SELECT pg_advisory_xact_lock(2, 0)")
        stocked = get_order(conn, orders[0].order_id)
        _renew_products(conn, products)
        if stocked is None:
            remember_many(conn, [(user_id, _facts(customer)) for user_id, customer in customers.items()], clock.now())
            _add_documents(conn)
        if stocked is None or stocked.placed_at != orders[0].placed_at:
            save_orders(conn, orders, clock.now())


def _shop() -> dict[str, Any]:
    return tomllib.loads((_FOLDER / "shop.toml").read_text("utf-8"))


def _renew_products(conn: Connection, products: dict[str, Product]) -> None:
    """Add the products, or what a demo from an earlier release lacks of them. Stock and prices stay as they are."""
    held = {product.sku: product for product in get_products(conn, products)}
    renewed = (
        held.get(sku, product).model_copy(update=product.model_dump(include={"brand", "category", "url", "attributes"}))
        for sku, product in products.items()
    )
    save_products(conn, (product for product in renewed if product != held.get(product.sku)))


def _variants(family: dict[str, Any]) -> list[Product]:
    return [Product.model_validate(family | variant) for variant in family["variants"]]


def _order(order: dict[str, Any], products: dict[str, Product], customer: DemoCustomer, clock: Clock) -> Order:
    def moment(ago: list[Any]) -> datetime:
        days, at = ago
        return datetime.combine(clock.today() - timedelta(days=days), time.fromisoformat(at), clock.zone)

    bought = [(products[sku], quantity) for sku, quantity in order["items"].items()]
    return Order.model_validate(
        order
        | {name: moment(order[name]) for name in ("placed_at", "delivered_at") if name in order}
        | {
            "currency": bought[0][0].currency,
            "items": [product.model_dump() | {"quantity": quantity} for product, quantity in bought],
            "tracking": [{"at": moment(ago), "text": text} for *ago, text in order.get("tracking", [])],
            "recipient": customer.facts[Key.NAME],
            "phone": customer.facts[Key.PHONE],
            "address": customer.facts[Key.ADDRESS],
        }
    )


def _facts(customer: DemoCustomer) -> list[NewFact]:
    return [
        NewFact(key=key, value=value, memory_type=key.memory_type, source="imported")
        for key, value in customer.facts.items()
    ]


def _add_documents(conn: Connection) -> None:
    from changke.importers.documents.markup import markdown_sections
    from changke.importers.passages import to_passages

    for path in sorted((_FOLDER / "knowledge").glob("*.md")):
        replace_document(conn, path.name, to_passages(path.name, path.stem, markdown_sections(path.read_text("utf-8"))))
