"""The example back end on loopback, behind a wrapper that injects faults."""

import asyncio
import socket
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count

import orjson
import pytest
import uvicorn

from changke.background import send_next_action
from examples import shop_backend
from tests.support.shop import ADDRESS, PRODUCTS

SECRET = "a-secret-for-these-tests-0123456789"


class BackEnd:
    """`faults` maps a route to "fail", "hang", "trickle", "drop", or a reply of (status, body[, headers])."""

    secret = SECRET

    def __init__(self):
        self.records = shop_backend.Records(":memory:")
        self.app = shop_backend.create_app(SECRET, self.records)
        self.faults, self.requests, self.carried_out = {}, [], []
        self.arrived, self.released = threading.Event(), threading.Event()
        self.serials = count(80010001, 1117)
        for product in PRODUCTS.values():
            self.put("product", product.sku, product.model_dump(mode="json"))

    def put(self, kind, record_id, record):
        with self.records.db:
            self.records.put(kind, record_id, record)

    def change(self, kind, record_id, **fields):
        self.put(kind, record_id, self.records.get(kind, record_id) | fields)

    def sell(self, *skus, status="delivered", **fields):
        order = {
            "order_id": f"CK{next(self.serials)}",
            "user_id": "c1",
            "status": status,
            "placed_at": (datetime.now(UTC) - timedelta(days=1)).isoformat(),
            "delivered_at": datetime.now(UTC).isoformat() if status == "delivered" else None,
            "items": [PRODUCTS[sku].model_dump(mode="json") | {"quantity": 1} for sku in skus],
            "paid": str(sum((PRODUCTS[sku].price for sku in skus), Decimal())),
            "address": ADDRESS,
        } | fields
        self.put("order", order["order_id"], order)
        return order["order_id"]

    def order(self, order_id):
        return self.records.get("order", order_id)

    def keys_sent_to(self, route):
        return [key for path, key in self.requests if path == route]

    async def __call__(self, scope, receive, send):
        route = scope["path"].rsplit("/", 1)[-1]
        self.requests.append((route, dict(scope["headers"]).get(b"idempotency-key", b"").decode()))
        # Kept, so that the request can still be acted on after its sender has gone.
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())

        async def replay():
            return messages.pop(0)

        async def lose(message):
            pass

        match self.faults.get(route):
            case None:
                await self.app(scope, replay, send)
            case "fail":
                await self._reply(send, 500, b"Internal Server Error")
            case "hang":
                self.arrived.set()
                while not self.released.is_set():
                    await asyncio.sleep(0.01)
                await self.app(scope, replay, send)
            case "trickle":
                await send({"type": "http.response.start", "status": 200})
                while not self.released.is_set():
                    await send({"type": "http.response.body", "body": b" ", "more_body": True})
                    await asyncio.sleep(0.01)
            case "drop":
                await self.app(scope, replay, lose)
                # uvicorn cuts the connection of a reply that is begun and never finished.
                await send({"type": "http.response.start", "status": 200})
            case reply:
                await self._reply(send, *reply)

    async def _reply(self, send, status, body, headers=()):
        await send({"type": "http.response.start", "status": status, "headers": list(headers)})
        await send({"type": "http.response.body", "body": body if isinstance(body, bytes) else orjson.dumps(body)})


@pytest.fixture(scope="module")
def server():
    async def app(scope, receive, send):
        await server.back_end(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, loop="asyncio", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield server
        server.should_exit = True
        thread.join()


@pytest.fixture
def back_end(server, monkeypatch):
    back_end = server.back_end = BackEnd()
    back_end.url, carry_out = server.url, shop_backend.carry_out

    def counted(records, action):
        carry_out(records, action)
        if records is back_end.records:
            back_end.carried_out.append(action["id"])

    monkeypatch.setattr(shop_backend, "carry_out", counted)
    yield back_end
    back_end.released.set()


@pytest.fixture
def open_live(open_shop, back_end):
    def open_one(policy=None, **settings):
        return open_shop(policy, **{"shop_url": back_end.url, "shop_secret": SECRET, "shop_timeout": 20} | settings)

    return open_one


@pytest.fixture
def shop(open_live):
    return open_live()


@pytest.fixture
def drain():
    """Does what the background jobs would, for as long as anything is due."""

    def drain(shop):
        while send_next_action(shop.agent.services):
            pass
        while shop.agent.services.outbox.report_next_case():
            pass

    return drain
