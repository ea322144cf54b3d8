"""The langchain-openai chat model, set up for hundreds of calls at once. Importing this takes over a second."""

from typing import Any

import httpx2
import openai
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from nodes.model.options import ModelOptions

# The pool polls every idle connection for every request, so few are kept. The client's own cap bounds the busy ones.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=32)


class _PlainChunks:
    """Streams chunks as plain dicts. The SDK would build a model from each, only for LangChain to dump it again."""

    def __init__(self, sdk: openai.AsyncOpenAI) -> None:
        self._sdk = sdk
        self.with_raw_response = sdk.chat.completions.with_raw_response

    async def create(self, *, extra_body: dict[str, Any], **body: Any) -> openai.AsyncStream[object]:
        return await self._sdk.post(
            "/chat/completions",
            body=body | extra_body,
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )


class _Chat(ChatOpenAI):
    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *rest: Any) -> ChatGenerationChunk | None:
        """Azure's content filter sends choices with no delta. They may still say why the reply ended."""
        for choice in chunk.get("choices") or ():
            choice["delta"] = choice.get("delta") or {}
        return super()._convert_chunk_to_generation_chunk(chunk, *rest)


def chat_model(options: ModelOptions) -> ChatOpenAI:
    chat = _Chat(
        model=options.model,
        # Local servers need no key, but the SDK insists on one.
        api_key=SecretStr(options.api_key or "unused"),
        base_url=options.base_url,
        max_retries=0,
        stream_usage=True,
        # The caller's deadline covers the whole reply.
        stream_chunk_timeout=None,
        use_responses_api=False,
        http_socket_options=(),
        http_async_client=openai.DefaultAsyncHttpxClient(limits=_LIMITS),
    )
    chat.async_client = _PlainChunks(chat.root_async_client)
    return chat
