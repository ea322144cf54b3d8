"""Requests to an OpenAI-compatible endpoint, through langchain-openai.

HTTP timeouts restart with every byte, so a reply that trickles never trips them. Requests therefore run as tasks on one
private event loop, where a deadline can really cancel them; callers just block.
"""

import asyncio
import json
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from memory.context.prompt import ChatMessage
from nodes.model.faults import CallFailed, cause_of
from nodes.model.options import ModelOptions

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage
    from langchain_core.runnables import RunnableConfig
    from langchain_openai import ChatOpenAI

# Keeps LangGraph from streaming unchecked tokens into the customer's chat.
_CONFIG: "RunnableConfig" = {"tags": ["nostream"]}
# Some providers ignore the limit that a request names.
_MOST_CHARACTERS_A_TOKEN = 8


@dataclass(frozen=True)
class Request:
    model: str
    messages: Sequence[ChatMessage]
    most_tokens: int
    # On the monotonic clock.
    deadline: float
    schema: type[BaseModel] | None = None
    streamed: bool = False


@dataclass(frozen=True)
class Piece:
    text: str
    finish_reason: str | None = None
    # As billed, when the provider says.
    total_tokens: int | None = None


class ModelClient:
    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self._slots = threading.BoundedSemaphore(options.max_concurrent)
        self._chat: ChatOpenAI | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="changke-model", daemon=True)
        self._thread.start()

    def warm(self) -> None:
        """Import the SDK in the background."""
        self._loop.call_soon_threadsafe(self._chat_model)

    def close(self) -> None:
        if self._loop.is_closed():
            return
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def send(self, request: Request) -> Generator[Piece, None, None]:
        """The reply as it arrives. Raises CallFailed unless it arrives whole and in time; never retries."""
        if request.deadline <= time.monotonic():
            raise CallFailed("timeout")
        if self._loop.is_closed() or not self._slots.acquire(blocking=False):
            raise CallFailed("busy")
        arrivals: SimpleQueue[Piece | CallFailed | None] = SimpleQueue()
        task = asyncio.run_coroutine_threadsafe(self._fetch(request, arrivals.put), self._loop)
        try:
            yield from _collect(arrivals, request)
        finally:
            task.cancel()
            self._slots.release()

    async def _fetch(self, request: Request, deliver: Callable[[Piece | CallFailed | None], None]) -> None:
        try:
            chat = self._chat_model()
            fields: dict[str, Any] = {
                "model": request.model,
                "max_tokens": request.most_tokens,
                "extra_body": {**self._asking_for(request.schema), **self.options.extra_body},
            }
            if request.streamed:
                async for chunk in chat.astream(list(request.messages), _CONFIG, **fields):
                    deliver(_piece(chunk))
            else:
                deliver(_piece(await chat.ainvoke(list(request.messages), _CONFIG, stream=False, **fields)))
        except asyncio.CancelledError:
            deliver(CallFailed("busy"))
            raise
        except Exception as error:  # A malformed reply surfaces as almost anything: KeyError, TypeError, ValueError.
            failure = CallFailed(cause_of(error))
            failure.__cause__ = error
            deliver(failure)
        else:
            deliver(None)

    def _asking_for(self, schema: type[BaseModel] | None) -> dict[str, Any]:
        """The request fields that ask for JSON. The reply is validated locally, whatever they promise."""
        method = self.options.structured_output
        if schema is None or method == "prompt":
            return {}
        if method == "json_mode":
            return {"response_format": {"type": "json_object"}}
        name, shape = schema.__name__, schema.model_json_schema()
        if method == "json_schema":
            return {"response_format": {"type": "json_schema", "json_schema": {"name": name, "schema": shape}}}
        return {
            "tools": [{"type": "function", "function": {"name": name, "parameters": shape}}],
            "tool_choice": {"type": "function", "function": {"name": name}},
        }

    def _chat_model(self) -> "ChatOpenAI":
        if self._chat is None:
            from nodes.model.endpoint import chat_model

            self._chat = chat_model(self.options)
        return self._chat

    async def _shut_down(self) -> None:
        requests = asyncio.all_tasks() - {asyncio.current_task()}
        for task in requests:
            task.cancel()
        await asyncio.gather(*requests, return_exceptions=True)
        await self._loop.shutdown_asyncgens()
        if self._chat is not None:
            await self._chat.root_async_client.close()


def _piece(message: "AIMessage") -> Piece:
    return Piece(
        text=json.dumps(message.tool_calls[0]["args"]) if message.tool_calls else str(message.text),
        finish_reason=message.response_metadata.get("finish_reason"),
        total_tokens=message.usage_metadata["total_tokens"] if message.usage_metadata else None,
    )


def _collect(arrivals: SimpleQueue[Piece | CallFailed | None], request: Request) -> Iterator[Piece]:
    room = request.most_tokens * _MOST_CHARACTERS_A_TOKEN
    finish_reason = None
    while (left := request.deadline - time.monotonic()) > 0:
        try:
            arrival = arrivals.get(timeout=left)
        except Empty:
            break
        if isinstance(arrival, CallFailed):
            raise arrival
        if arrival is None:
            if finish_reason in ("length", "content_filter"):
                raise CallFailed("cut_off")
            if request.streamed and finish_reason is None:
                raise CallFailed("broken_reply")
            return
        finish_reason = arrival.finish_reason or finish_reason
        room -= len(arrival.text)
        if room < 0:
            raise CallFailed("cut_off")
        yield arrival
    raise CallFailed("timeout")
