"""Why a call gave nothing usable. The cause is a fixed word: a provider's own message may quote the customer."""

import re
from typing import Literal

from memory.errors import ModelFault

Cause = Literal[
    "busy",
    "timeout",
    "unreachable",
    "unauthorised",
    "unknown_model",
    "rate_limited",
    "overflow",
    "rejected",
    "server_error",
    "broken_reply",
    "cut_off",
    "invalid",
    "ungrounded",
    "no_answer",
    "call_limit",
    "internal",
]

_BY_STATUS: dict[int, Cause] = {
    401: "unauthorised",
    403: "unauthorised",
    404: "unknown_model",
    413: "overflow",
    429: "rate_limited",
}
# Overflow arrives as a plain 400, which each provider words in its own way.
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|range of input length"
    r"|exceeds the (?:available )?context|maximum model length|prompt is too long",
    re.IGNORECASE,
)


class CallFailed(ModelFault):
    def __init__(self, cause: Cause) -> None:
        super().__init__(f"The model call failed: {cause}.")
        self.cause: Cause = cause


def failure_from(error: Exception) -> CallFailed:
    failure = CallFailed(_cause_of(error))
    failure.__cause__ = error
    return failure


def _cause_of(error: Exception) -> Cause:
    import openai
    from langchain_core import exceptions as langchain

    if _OVERFLOW.search(f"{error} {getattr(error, 'body', '')}"):
        return "overflow"
    # Most providers' SDKs give the status under this name.
    status = getattr(error, "status_code", None)
    if isinstance(status, int) and not isinstance(error, langchain.ContextOverflowError):
        return _BY_STATUS.get(status, "server_error" if status >= 500 else "rejected")
    kinds: dict[Cause, tuple[type[Exception], ...]] = {
        "overflow": (langchain.ContextOverflowError,),
        "timeout": (langchain.ModelTimeoutError, openai.APITimeoutError, TimeoutError),
        "unreachable": (langchain.ModelConnectionError, openai.APIConnectionError, ConnectionError),
        "unauthorised": (langchain.ModelAuthenticationError, langchain.ModelPermissionDeniedError),
        "rate_limited": (langchain.ModelRateLimitError,),
    }
    return next((cause for cause, errors in kinds.items() if isinstance(error, errors)), "broken_reply")
