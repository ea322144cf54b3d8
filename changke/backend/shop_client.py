"""Signed requests to the shop's API, each within one time limit and one size limit."""

import asyncio
import base64
import hmac
import ssl
import threading
import time
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import httpx
import orjson

from memory.business.shop import ShopUnavailable

LARGEST_REPLY = 4 * 2**20


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes


def signature(secret: str, timestamp: str, method: str, target: str, idempotency_key: str, body: bytes) -> str:
    signed = "\n".join([timestamp, method, target, idempotency_key, ""]).encode() + body
    return "v1," + base64.b64encode(hmac.digest(secret.encode(), signed, "sha256")).decode()


class ShopClient:
    """Blocking, and safe to share between threads."""

    def __init__(self, url: str, secret: str, time_limit: float) -> None:
        self.url, self._secret, self.time_limit = url, secret, time_limit
        self._http = httpx.AsyncClient(
            base_url=url,
            # Never unpacked, so the size limit is on what is really held.
            headers={"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "changke"},
            timeout=None,
            follow_redirects=False,
            trust_env=False,
            verify=ssl.create_default_context(),
            # Servers commonly close an idle connection after 5 s, and a request sent just then would be lost.
            limits=httpx.Limits(max_connections=100, keepalive_expiry=2),
        )
        self._loop = _event_loop()
        weakref.finalize(self, _close, self._http, self._loop)

    def request(
        self, method: str, path: str, *, query: Mapping[str, str] | None = None, body: object = None, key: str = ""
    ) -> Answer:
        """Any whole answer, whatever its status. `key` is the idempotency key."""
        content = b"" if body is None else orjson.dumps(body)
        request = self._http.build_request(method, path, params=query, content=content)
        # The system's time, not the shop's clock: the other machine compares it with its own.
        timestamp, target = str(int(time.time())), request.url.raw_path.decode()
        request.headers["Changke-Timestamp"] = timestamp
        request.headers["Changke-Signature"] = signature(self._secret, timestamp, method, target, key, content)
        if content:
            request.headers["Content-Type"] = "application/json"
        if key:
            request.headers["Idempotency-Key"] = key
        try:
            return asyncio.run_coroutine_threadsafe(self._send(request), self._loop).result()
        except TimeoutError:
            raise ShopUnavailable(f"the shop did not answer within {self.time_limit:g} s") from None
        except (httpx.HTTPError, OSError) as error:
            raise ShopUnavailable(f"the connection to the shop failed ({type(error).__name__})") from None

    async def _send(self, request: httpx.Request) -> Answer:
        # httpx's own limits start again with every byte. Only a cancelled task bounds a reply that trickles.
        async with asyncio.timeout(self.time_limit):
            response = await self._http.send(request, stream=True)
            try:
                body = bytearray()
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > LARGEST_REPLY:
                        raise ShopUnavailable(f"the shop's reply is over {LARGEST_REPLY // 2**20} MB")
                return Answer(response.status_code, bytes(body))
            finally:
                await response.aclose()


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="changke shop requests", daemon=True).start()
    return loop


def _close(http: httpx.AsyncClient, loop: asyncio.AbstractEventLoop) -> None:
    loop.call_soon_threadsafe(lambda: loop.create_task(http.aclose()))
