"""The langchain-openai chat model, set up for hundreds of calls at once. Importing this takes over a second."""

import httpx2
import openai
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from nodes.model.options import ModelOptions

# The pool polls every idle connection for every request, so few are kept. The client's own cap bounds the busy ones.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=32)


def chat_model(options: ModelOptions) -> ChatOpenAI:
    return ChatOpenAI(
        model=options.model,
        # Local servers need no key, but the SDK insists on one.
        api_key=SecretStr(options.api_key or "unused"),
        base_url=options.base_url,
        max_retries=0,
        use_responses_api=False,
        http_socket_options=(),
        http_async_client=openai.DefaultAsyncHttpxClient(limits=_LIMITS),
    )
