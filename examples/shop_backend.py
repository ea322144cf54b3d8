"""A small back end that keeps the contract in docs/backend.md. It uses nothing of Changke, so copy from it freely.

CHANGKE_SHOP_SECRET=... python examples/shop_backend.py [--port 9000] [--database shop.sqlite3]
"""

import argparse
import base64
import hmac
import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse

TOLERANCE_SECONDS = 300

Record = dict[str, Any]


class Refused(Exception):
    """The shop will not do it. Raising this undoes whatever the request had written."""


class Records:
    """JSON records by kind and id. They stand in for a real shop's tables."""

    def __init__(self, path: str) -> None:
        self.db = sqlite3.connect(path, check_same_thread=False)
        self.db.execute("CREATE TABLE IF NOT EXISTS records (kind, id, record, PRIMARY KEY (kind, id))")

    def get(self, kind: str, record_id: str) -> Record | None:
        row = self.db.execute("SELECT record FROM records WHERE kind = ? AND id = ?", [kind, record_id]).fetchone()
        return json.loads(row[0]) if row else None

    def all(self, kind: str) -> list[Record]:
        return [json.loads(row[0]) for row in self.db.execute("SELECT record FROM records WHERE kind = ?", [kind])]

    def put(self, kind: str, record_id: str, record: Record) -> None:
        self.db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", [kind, record_id, json.dumps(record)])


async def verify(request: Request) -> None:
    """Checks the signature against the very bytes that were sent, before anything is parsed."""
    timestamp, given = request.headers.get("Changke-Timestamp", ""), request.headers.get("Changke-Signature", "")
    key, query = request.headers.get("Idempotency-Key", ""), request.scope["query_string"]
    target = request.scope["raw_path"] + (b"?" + query if query else b"")
    signed = b"\n".join([timestamp.encode(), request.method.encode(), target, key.encode(), await request.body()])
    expected = b"v1," + base64.b64encode(hmac.digest(request.app.state.secret, signed, "sha256"))
    if not hmac.compare_digest(given.encode(), expected) or abs(time.time() - int(timestamp)) > TOLERANCE_SECONDS:
        raise HTTPException(401, "the signature is wrong or too old")


def once(records: Records, request: Request, about: str, work: Callable[[], None]) -> JSONResponse:
    """Does the work once for each key, and gives every repeat the first answer, a refusal too.

    The effect and its answer are committed together, so no crash can leave one without the other. Requests cannot
    overlap here, because nothing in this function awaits. With several workers, insert the key first, under a
    unique constraint, in the same transaction.
    """
    key = request.headers["Idempotency-Key"]
    with records.db:
        answer = records.get("answer", key)
        if answer is None:
            try:
                work()
                answer = {"id": about, "result": "accepted"}
            except Refused as refusal:
                records.db.rollback()
                answer = {"id": about, "result": "refused", "reason": str(refusal)}
            records.put("answer", key, answer)
    return JSONResponse(answer, 200 if answer["result"] == "accepted" else 409)


def carry_out(records: Records, action: Record) -> None:
    """The order may have changed since Changke read it, so the last word on every action is the shop's."""
    order = records.get("order", action["order_id"])
    if order is None or order["user_id"] != action["user_id"]:
        raise Refused("no such order")
    allowed = ("shipped", "delivered") if action["kind"] in ("refund", "exchange") else ("unpaid", "paid")
    if order["status"] not in allowed:
        raise Refused(f"the order is {order['status']}")
    if action["kind"] == "change_address":
        order |= {name: action[name] for name in ("address", "recipient", "phone") if action.get(name)}
    elif action["kind"] == "cancel_order":
        order["status"] = "cancelled"
    else:
        check_units(records, order, action)
    if action["kind"] == "change_items":
        change_items(records, order, action)
    move_stock(records, action, -1)
    # With a return, the money waits for the goods: see `take_case`.
    if not action["needs_return"]:
        pay(order, action)
    records.put("order", order["order_id"], order)
    records.put("action", action["id"], action | {"state": "awaiting_goods" if action["needs_return"] else "finished"})


def check_units(records: Records, order: Record, action: Record) -> None:
    """A key stops one action from being repeated. This stops a second one, as after Changke is restored."""
    earlier = [
        other
        for other in records.all("action")
        if other["order_id"] == order["order_id"]
        and other["kind"] in ("refund", "exchange")
        and other["state"] != "withdrawn"
    ]
    if too_many := units_in(*earlier, action) - units_in(order):
        raise Refused(f"{', '.join(too_many)} has already been refunded or exchanged, or is not on the order")


def units_in(*holders: Record) -> Counter[str]:
    units: Counter[str] = Counter()
    for holder in holders:
        for item in holder["items"]:
            units[item["sku"]] += item["quantity"]
    return units


def change_items(records: Records, order: Record, action: Record) -> None:
    """A real shop would also collect a negative amount here, and add it to `paid` once it has come."""
    units = units_in(order) - units_in(action)
    for item in action["items"]:
        units[item["new_sku"]] += item["quantity"]
    lines = {line["sku"]: line for line in [*records.all("product"), *order["items"]]}
    order["items"] = [lines.get(sku, {}) | {"quantity": quantity} for sku, quantity in units.items()]


def take_back(records: Records, action_id: str) -> None:
    action = records.get("action", action_id)
    if action is None or action["state"] != "awaiting_goods":
        raise Refused("it has gone too far")
    move_stock(records, action, +1)
    records.put("action", action_id, action | {"state": "withdrawn"})


def take_case(records: Records, case: Record) -> None:
    known = records.get("case", case["id"])
    # A request that was given up on can still arrive, after a later one.
    if known is not None and known["revision"] >= case["revision"]:
        return
    records.put("case", case["id"], case)
    action = records.get("action", case["action_id"] or "")
    if action and action["state"] == "awaiting_goods" and case["stage"] == "settled":
        if order := records.get("order", action["order_id"]):
            pay(order, action)
            records.put("order", order["order_id"], order)
        records.put("action", action["id"], action | {"state": "finished"})


def pay(order: Record, action: Record) -> None:
    refunded = Decimal(order.get("refunded", 0)) + max(Decimal(action["amount"]), Decimal(0))
    if refunded > Decimal(order["paid"]):
        raise Refused("that is more than was paid")
    order["refunded"] = str(refunded)


def move_stock(records: Records, action: Record, direction: int) -> None:
    wanted: Counter[str] = Counter()
    for item in action["items"]:
        if item["new_sku"]:
            wanted[item["new_sku"]] += item["quantity"]
    for sku, quantity in wanted.items():
        product = records.get("product", sku)
        if product is None or product["stock"] + direction * quantity < 0:
            raise Refused(f"{sku} is out of stock")
        records.put("product", sku, product | {"stock": product["stock"] + direction * quantity})


def create_app(secret: str, records: Records) -> FastAPI:
    app = FastAPI(dependencies=[Depends(verify)], openapi_url=None)
    app.state.secret = secret.encode()

    @app.get("/orders")
    async def orders(user_id: str | None = None, order_id: str | None = None) -> Record:
        found = [
            order for order in records.all("order") if order["user_id"] == user_id or order["order_id"] == order_id
        ]
        skus, products = {item["sku"] for order in found for item in order["items"]}, records.all("product")
        families = {product["product_id"] for product in products if product["sku"] in skus}
        return {"orders": found, "products": [product for product in products if product["product_id"] in families]}

    @app.post("/actions")
    async def submit(request: Request, action: Record) -> JSONResponse:
        return once(records, request, action["id"], lambda: carry_out(records, action))

    @app.post("/actions/{action_id}/withdraw")
    async def withdraw(request: Request, action_id: str) -> JSONResponse:
        return once(records, request, action_id, lambda: take_back(records, action_id))

    @app.post("/cases")
    async def report(request: Request, case: Record) -> JSONResponse:
        return once(records, request, case["id"], lambda: take_case(records, case))

    return app


def stock_shelves(records: Records) -> None:
    """Two orders for the customer `mei`: one to cancel or redirect, and one to return or exchange."""
    mug = {"product_id": "MUG", "title": "马克杯", "price": "45.00"}
    white, blue = ({"sku": sku, "options": {"颜色": hue}} | mug for sku, hue in (("MUG-W", "白色"), ("MUG-B", "蓝色")))
    now = datetime.now(UTC)
    order = {"user_id": "mei", "items": [white | {"quantity": 2}], "paid": "90.00", "address": "苏州市姑苏区示例巷3号"}
    waiting = {"order_id": "EX20002", "status": "paid", "placed_at": now.isoformat()}
    arrived = {"order_id": "EX20001", "status": "delivered", "placed_at": (now - timedelta(days=3)).isoformat()}
    with records.db:
        records.put("product", "MUG-W", white | {"stock": 8})
        records.put("product", "MUG-B", blue | {"stock": 3})
        records.put("order", "EX20001", order | arrived | {"delivered_at": now.isoformat()})
        records.put("order", "EX20002", order | waiting)


def main() -> None:
    parser = argparse.ArgumentParser(description="An example back end for Changke.")
    parser.add_argument("--port", type=int, default=9000)
    parser.add_argument("--database", default=":memory:", help="an SQLite file; by default nothing is kept")
    options = parser.parse_args()
    if not (secret := os.environ.get("CHANGKE_SHOP_SECRET")):
        parser.error("set CHANGKE_SHOP_SECRET")
    records = Records(options.database)
    if not records.all("order"):
        stock_shelves(records)
    uvicorn.run(create_app(secret, records), host="127.0.0.1", port=options.port)


if __name__ == "__main__":
    main()
