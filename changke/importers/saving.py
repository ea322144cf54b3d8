"""Products and customers into their stores. What a record leaves out keeps its value."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import TypeVar

from changke.importers.objects import Customer
from memory.business.catalogue import get_products, save_products
from memory.business.order_updates import Counts
from memory.business.records import Product
from memory.customer.facts import Key, NewFact, remember_many
from memory.db.database import Connection

T = TypeVar("T")

_BATCH = 1000
_CUSTOMER_KEYS = (Key.NAME, Key.LEVEL, Key.ADDRESS, Key.PHONE, Key.EMAIL)


def merge_products(conn: Connection, products: Iterable[Product]) -> Counts:
    counts = Counts()
    for batch in _batches(products):
        before = {known.sku: known for known in get_products(conn, [product.sku for product in batch])}
        after = dict(before)
        for product in batch:
            after[product.sku] = after[product.sku].updated_by(product) if product.sku in after else product
        changed = [product for sku, product in after.items() if product != before.get(sku)]
        save_products(conn, changed)
        added = len(after) - len(before)
        counts += Counts(added, len(changed) - added, len(after) - len(changed))
    return counts


def merge_customers(conn: Connection, customers: Iterable[Customer], now: datetime) -> Counts:
    """A customer is their facts, and what they said themselves outranks an import."""
    counts = Counts()
    for batch in _batches(customers):
        user_ids = {customer.user_id for customer in batch}
        before = _profiles(conn, user_ids)
        remember_many(conn, [(customer.user_id, _facts(customer)) for customer in batch], now)
        after = _profiles(conn, user_ids)
        added = len(after.keys() - before.keys())
        updated = sum(after.get(user_id) != profile for user_id, profile in before.items())
        counts += Counts(added, updated, len(user_ids) - added - updated)
    return counts


def count_ownerless(conn: Connection, order_ids: Collection[str]) -> int:
    query = (
        "SELECT order_id FROM orders JOIN unnest(%s::text[]) AS given (order_id) USING (order_id) WHERE user_id IS NULL"
    )
    return conn.execute(query, [list(order_ids)], prepare=False).rowcount if order_ids else 0


def _facts(customer: Customer) -> list[NewFact]:
    given = {key: value for key in _CUSTOMER_KEYS if (value := getattr(customer, key))}
    return [
        NewFact(key=key, value=value, memory_type=key.memory_type, source="imported") for key, value in given.items()
    ]


def _profiles(conn: Connection, user_ids: Iterable[str]) -> dict[str, dict[str, str]]:
    query = """
        SELECT user_id, jsonb_object_agg(key, value) AS profile FROM facts
        WHERE user_id = ANY(%s) AND about IS NULL AND superseded_at IS NULL GROUP BY user_id
    """
    return {row["user_id"]: row["profile"] for row in conn.execute(query, [list(user_ids)], prepare=False)}


def _batches(records: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(records)
    while batch := list(islice(remaining, _BATCH)):
        yield batch
