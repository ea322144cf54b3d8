"""One turn, as JSON or as server-sent events."""

import asyncio
import time
from typing import Annotated, Any

import orjson
from fastapi.responses import Response
from pydantic import BaseModel, SkipValidation

from changke.http.access import Access
from changke.http.inputs import Id
from changke.http.routing import Routes
from changke.http.service import TheVisit, Visit
from memory.errors import Forbidden, InvalidInput
from memory.text.limits import checked_text
from nodes.reply import Reply

routes = Routes()


class ChatBody(BaseModel):
    # A customer's token names them already.
    user_id: Id | None = None
    message: Annotated[str, SkipValidation] = ""
    attachments: list[Id] | None = None
    session_id: Id | None = None
    message_id: Id | None = None
    action_id: Id | None = None


@routes("POST", "/chat", Access.CUSTOMER)
async def chat(visit: TheVisit, body: ChatBody) -> Reply:
    return await asyncio.shield(_start_turn(visit, body))


@routes("POST", "/chat/stream", Access.CUSTOMER)
async def chat_stream(visit: TheVisit, body: ChatBody) -> Response:
    """The turn is stored before any of it is sent, so one that fails gets the status that /chat would give."""
    reply = await asyncio.shield(_start_turn(visit, body))
    token = _event("token", {"text": reply.answer}) if reply.answer else b""
    return Response(token + _event("reply", reply.model_dump(mode="json")), media_type="text/event-stream")


def _start_turn(visit: Visit, body: ChatBody) -> asyncio.Task[Reply]:
    service, metrics = visit.service, visit.service.metrics
    user_id, message = _speaker(visit, body.user_id), checked_text(body.message, may_be_empty=bool(body.attachments))
    if visit.caller.role == "customer":
        service.message_rate.spend(user_id)

    def take_turn() -> Reply:
        started = time.perf_counter()
        reply = visit.agent.chat(
            user_id,
            message,
            body.session_id,
            message_id=body.message_id,
            action_id=body.action_id,
            attachments=body.attachments or (),
        )
        metrics.turn_seconds.observe(time.perf_counter() - started)
        metrics.turns.labels(reply.intent).inc()
        return reply

    turn = service.turns.submit(body.session_id, take_turn)
    metrics.turns_in_flight.inc()
    turn.add_done_callback(lambda _: metrics.turns_in_flight.dec())
    return turn


def _speaker(visit: Visit, named: str | None) -> str:
    if visit.caller.role == "customer":
        if named not in (None, visit.caller.id):
            raise Forbidden("user_id is not the customer that the token names")
        return visit.caller.id
    if named is None:
        raise InvalidInput("user_id is required")
    return named


def _event(name: str, data: dict[str, Any]) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), orjson.dumps(data))
