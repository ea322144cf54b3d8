"""Requests to a chat model: one named at an OpenAI-compatible endpoint, or the caller's own LangChain model.

HTTP timeouts restart with every byte, so a reply that trickles never trips them. Requests to the endpoint therefore run
as tasks on one private event loop, where a deadline can really cancel them; callers just block.

No request runs in its caller's context. LangChain would find the graph's callbacks there, and hand them the prompt and
the unchecked reply.
"""

import asyncio
import json
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from contextvars import Context
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from memory.context.prompt import ChatMessage
from nodes.model.faults import CallFailed, failure_from
from nodes.model.options import ModelOptions

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_openai import ChatOpenAI

# Where LangChain's integrations say why a reply ended, and their words for an end that the model chose.
_ENDING_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_GOOD_ENDINGS = frozenset(
    ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed", "tool_calls", "tool_use")
)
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


@dataclass(frozen=True)
class Completion:
    text: str
    finish_reason: str | None = None
    # As billed, when the provider says.
    total_tokens: int | None = None

    def whole_text(self, most_tokens: int) -> str:
        """Returns the text, or raises CallFailed if the model did not end it itself within the limit."""
        ended_well = self.finish_reason is None or self.finish_reason in _GOOD_ENDINGS
        if not ended_well or len(self.text) > most_tokens * _MOST_CHARACTERS_A_TOKEN:
            raise CallFailed("cut_off")
        return self.text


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
        if self.options.model not in self.options.own_models:
            self._loop.call_soon_threadsafe(self._chat_model)

    def close(self) -> None:
        if self._loop.is_closed():
            return
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def send(self, request: Request) -> Completion:
        """Returns the reply. Raises CallFailed unless it arrives in time; never retries."""
        if request.deadline <= time.monotonic():
            raise CallFailed("timeout")
        if self._loop.is_closed() or not self._slots.acquire(blocking=False):
            raise CallFailed("busy")
        if (own := self.options.own_models.get(request.model)) is not None:
            reply: Future[Completion] = Future()
            call = (self._invoke, own, request, reply)
            threading.Thread(target=Context().run, args=call, name="changke-own-model", daemon=True).start()
            return _awaited(reply, request.deadline)
        task = Context().run(asyncio.run_coroutine_threadsafe, self._fetch(request), self._loop)
        try:
            return _awaited(task, request.deadline)
        finally:
            task.cancel()
            self._slots.release()

    def _invoke(self, model: "BaseChatModel", request: Request, reply: Future[Completion]) -> None:
        """Calls the caller's own model by its blocking method, since its async client belongs to the caller's loop.

        A thread cannot be cancelled, so a call that outlasts its deadline keeps its place until it ends.
        """
        try:
            try:
                completion = _completion(model.invoke(list(request.messages)))
            finally:
                self._slots.release()
        except Exception as error:
            reply.set_exception(failure_from(error))
        else:
            reply.set_result(completion)

    async def _fetch(self, request: Request) -> Completion:
        try:
            message = await self._chat_model().ainvoke(
                list(request.messages),
                stream=False,
                model=request.model,
                max_tokens=request.most_tokens,
                extra_body={**self._asking_for(request.schema), **self.options.extra_body},
            )
            return _completion(message)
        except Exception as error:  # A malformed reply surfaces as almost anything: KeyError, TypeError, ValueError.
            raise failure_from(error) from error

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


def _completion(message: "AIMessage") -> Completion:
    endings = (message.response_metadata.get(key) for key in _ENDING_KEYS)
    return Completion(
        text=json.dumps(message.tool_calls[0]["args"]) if message.tool_calls else str(message.text),
        finish_reason=next((str(ending).lower() for ending in endings if ending), None),
        total_tokens=message.usage_metadata["total_tokens"] if message.usage_metadata else None,
    )


def _awaited(reply: Future[Completion], deadline: float) -> Completion:
    try:
        return reply.result(max(0, deadline - time.monotonic()))
    except TimeoutError:
        raise CallFailed("timeout") from None
    except CancelledError:  # The client is closing.
        raise CallFailed("busy") from None
