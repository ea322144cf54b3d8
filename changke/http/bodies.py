"""Refusing a body that is too large, in such a way that its sender hears of it."""

import asyncio
from contextlib import suppress

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory.errors import TooLarge

MEGABYTE = 2**20
_LINGER_SECONDS = 5


def with_limit(request: Request, megabytes: int) -> Request:
    """A body is counted as it is read, since a chunked one declares no length."""
    left = megabytes * MEGABYTE
    too_large = f"the body is larger than {megabytes} MB"
    if int(request.headers.get("content-length", 0)) > left:
        raise TooLarge(too_large)

    async def receive() -> Message:
        nonlocal left
        message = await request.receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise TooLarge(too_large)
        return message

    return Request(request.scope, receive)


async def lingering(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Sends a refusal at once, then discards the rest of the body for a while.

    A connection that closes with bytes unread is reset, and a client that is still sending never sees the refusal.
    """
    unread, refused = True, False

    async def read() -> Message:
        nonlocal unread
        message = await receive()
        unread = message.get("more_body", False)
        return message

    async def write(message: Message) -> None:
        nonlocal refused
        if message["type"] == "http.response.start":
            refused = message["status"] >= 400
        elif refused and unread:
            await send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    while unread:
                        await read()
            message = {"type": "http.response.body"}
        await send(message)

    await app(scope, read, write)
