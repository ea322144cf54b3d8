"""A shop with a back end of its own, reached under the contract in docs/backend.md."""

import logging
from contextlib import suppress
from secrets import token_urlsafe
from typing import Any, Literal, TypeVar, get_args
from urllib.parse import quote

from psycopg import DataError
from pydantic import BaseModel, ValidationError

from changke.backend.refresher import Refresher
from changke.backend.shop_client import Answer, ShopClient
from memory.business.actions import Action
from memory.business.cases import Case
from memory.business.catalogue import get_products, save_products
from memory.business.order_updates import save_orders
from memory.business.records import Order, OrderStatus, Product
from memory.business.shop import ShopRefused, ShopUnavailable
from memory.clock import Clock
from memory.db.database import Connection, Database

log = logging.getLogger("changke.shop")

LONGEST_REASON = 300

_ACTION_FIELDS = {"id", "kind", "order_id", "user_id", "currency", "address", "reason", "needs_return"}
_CASE_FIELDS = {
    *("id", "kind", "stage", "user_id", "order_id", "action_id"),
    *("subject", "details", "tracking_number", "priority", "due_at"),
}
_PROBE = {"user_id": "changke-doctor"}

Parsed = TypeVar("Parsed", bound=BaseModel)


class _Listing(BaseModel):
    """Records are read one at a time, so that a bad one does not hide the rest."""

    orders: list[dict[str, Any]]
    products: list[dict[str, Any]] = []


class _Verdict(BaseModel):
    id: str
    result: Literal["accepted", "refused"]
    reason: str | None = None


class HttpShop:
    def __init__(self, url: str, secret: str, time_limit: float, database: Database, clock: Clock) -> None:
        self.time_limit = time_limit
        self._client = ShopClient(url, secret, time_limit)
        self._database, self._clock = database, clock
        self._refresher = Refresher(self._fetch_customer, clock)

    def refresh_customer(self, user_id: str) -> bool:
        return self._refresher.refresh(user_id)

    def refresh_order(self, order_id: str) -> None:
        before = self._statuses("order_id", order_id)
        listing = self._list({"order_id": order_id})
        if not listing.orders:
            raise ShopRefused("the shop does not know this order")
        orders = [order for order in _readable(Order, listing.orders) if order.order_id == order_id]
        products = _readable(Product, listing.products)
        if len(orders) != 1 or len(products) != len(listing.products):
            raise ShopUnavailable("the shop's reply does not hold one readable copy of the order and its products")
        self._store(orders, products, before)

    def submit(self, action: Action) -> None:
        items = [item.public() for item in action.items]
        body = action.model_dump(include=_ACTION_FIELDS) | {"amount": f"{action.amount:.2f}", "items": items}
        body |= action.model_dump(include={"recipient", "phone", "never_came"}, exclude_defaults=True)
        _require_accepted(self._client.request("POST", "actions", body=body, key=action.id), action.id)

    def withdraw(self, action: Action) -> None:
        path = f"actions/{quote(action.id, safe='')}/withdraw"
        _require_accepted(self._client.request("POST", path, key=f"{action.id}:withdraw"), action.id)

    def report_case(self, case: Case, revision: int) -> None:
        body = case.model_dump(mode="json", include=_CASE_FIELDS) | {"revision": revision}
        _require_accepted(self._client.request("POST", "cases", body=body, key=f"{case.id}:{revision}"), case.id)

    def check(self) -> str:
        """Reads, and changes nothing."""
        if self._list(_PROBE).orders:
            raise ShopUnavailable("the shop lists orders for a customer who does not exist")
        stranger = ShopClient(self._client.url, token_urlsafe(32), self.time_limit)
        if stranger.request("GET", "orders", query=_PROBE).status < 400:
            raise ShopUnavailable("the shop answers a request with a wrong signature")
        return "it answers signed requests, and refuses a wrong signature"

    def _fetch_customer(self, user_id: str) -> None:
        before = self._statuses("user_id", user_id)
        listing = self._list({"user_id": user_id})
        # The record must name its owner: a back end that ignored the query would give away everybody's orders.
        orders = [order for order in _readable(Order, listing.orders) if order.user_id == user_id]
        self._store(orders, _readable(Product, listing.products), before)

    def _list(self, query: dict[str, str]) -> _Listing:
        answer = self._client.request("GET", "orders", query=query)
        if answer.status == 200:
            with suppress(ValidationError):
                return _Listing.model_validate_json(answer.body)
        raise _outside_the_contract(answer)

    def _statuses(self, column: Literal["order_id", "user_id"], value: str) -> dict[str, OrderStatus]:
        with self._database.connection() as conn:
            rows = conn.execute(
                f"SELECT order_id, shop_status FROM orders WHERE {column} = %s AND shop_status IS NOT NULL", [value]
            )
            return {row["order_id"]: row["shop_status"] for row in rows}

    def _store(self, orders: list[Order], products: list[Product], before: dict[str, OrderStatus]) -> None:
        try:
            with self._database.connection() as conn:
                _allow_steps_back(conn, orders, before)
                save_orders(conn, orders, self._clock.now(), from_back_end=True)
                _update_products(conn, products)
        except DataError:
            raise ShopUnavailable("the shop's reply holds a value that cannot be stored") from None


def _allow_steps_back(conn: Connection, orders: list[Order], before: dict[str, OrderStatus]) -> None:
    """An earlier status marks an export as stale, but in a live reply it is a correction, such as of a false scan.

    Unless the stored status changed while the request was under way: then this reply may be the older word.
    """
    progress = get_args(OrderStatus).index
    for order in orders:
        if (last := before.get(order.order_id)) and progress(order.status) < progress(last):
            conn.execute(
                "UPDATE orders SET shop_status = %s WHERE order_id = %s AND shop_status = %s",
                [order.status, order.order_id, last],
            )


def _update_products(conn: Connection, products: list[Product]) -> None:
    """A field that the reply leaves out, such as an imported description, keeps its value."""
    if not products:
        return
    held = {product.sku: product for product in get_products(conn, (product.sku for product in products))}
    merged = (held.get(new.sku, new).updated_by(new) for new in products)
    # In the order in which an exchange locks them.
    save_products(conn, sorted((new for new in merged if new != held.get(new.sku)), key=lambda new: new.sku))


def _readable(kind: type[Parsed], records: list[dict[str, Any]]) -> list[Parsed]:
    parsed = []
    for record in records:
        try:
            parsed.append(kind.model_validate(record))
        except ValidationError as error:
            fields = sorted({str(fault["loc"][0]) for fault in error.errors()})
            log.warning("the shop sent an unreadable record", extra={"record": kind.__name__, "fields": fields})
    return parsed


def _require_accepted(answer: Answer, about: str) -> None:
    """A status alone proves nothing: a proxy or a login page can give any."""
    try:
        verdict = _Verdict.model_validate_json(answer.body)
    except ValidationError:
        raise _outside_the_contract(answer) from None
    if verdict.id == about and verdict.result == "refused" and answer.status in (409, 422):
        reason = "".join(filter(str.isprintable, (verdict.reason or "")[:LONGEST_REASON]))
        raise ShopRefused(f"the shop refused: {reason or 'no reason given'}")
    if verdict.id != about or verdict.result != "accepted" or not 200 <= answer.status < 300:
        raise _outside_the_contract(answer)


def _outside_the_contract(answer: Answer) -> ShopUnavailable:
    hint = "; check the shared secret and both clocks" if answer.status in (401, 403) else ""
    return ShopUnavailable(f"the shop's reply (HTTP {answer.status}) is not one that the contract allows{hint}")
