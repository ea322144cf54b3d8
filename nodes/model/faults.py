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


def cause_of(error: Exception) -> Cause:
    import openai

    if isinstance(error, openai.APITimeoutError):
        return "timeout"
    if isinstance(error, openai.APIConnectionError):
        return "unreachable"
    if isinstance(error, openai.APIError) and _OVERFLOW.search(f"{error} {error.body}"):
        return "overflow"
    if isinstance(error, openai.APIStatusError):
        return _BY_STATUS.get(error.status_code, "server_error" if error.status_code >= 500 else "rejected")
    return "broken_reply"
