"""A run of model calls under one deadline: each is counted, recorded and logged."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from memory.context.prompt import Prompt, PromptReport
from memory.session.sessions import Session
from memory.text.normalize import clean
from memory.text.tokens import TokenCounter
from nodes.model.client import ModelClient, Request
from nodes.model.faults import CallFailed, Cause

Purpose = Literal["understand", "answer", "summarise", "extract"]
Result = TypeVar("Result")
Shape = TypeVar("Shape", bound=BaseModel)

MOST_REQUESTS = 2

logger = logging.getLogger("changke.model")

# Some chat templates open the block themselves, so only its end reaches us.
_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
# The provider did no billable work.
_UNBILLED: frozenset[Cause] = frozenset(
    ("busy", "call_limit", "unreachable", "unauthorised", "unknown_model", "rate_limited", "overflow", "rejected")
)


class CallRecord(BaseModel):
    purpose: Purpose
    model: str
    # Prompt and reply together: the provider's figure, or our own count when it gives none.
    tokens: int
    ms: int
    # Why the reply was not used.
    fallback: Cause | None
    prompt: PromptReport


@dataclass
class Calls:
    client: ModelClient
    counter: TokenCounter
    session: Session
    model: str
    reply_tokens: int
    records: list[CallRecord] = field(default_factory=list)
    _deadline: float | None = None
    _requests: int = 0

    @property
    def tokens(self) -> int:
        return sum(record.tokens for record in self.records)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic() if self._deadline else self.client.options.timeout

    @property
    def crowded_out(self) -> bool:
        """The client was full or closing, so the same call may work later."""
        return any(record.fallback == "busy" for record in self.records)

    def ask(
        self,
        purpose: Purpose,
        build: Callable[[Prompt | None], Prompt],
        read: Callable[[Prompt, str], Result],
        schema: type[BaseModel] | None = None,
    ) -> Result | None:
        """What `read` makes of the reply, or None on any fault.

        `build` is given None, and then, after an overflow, the prompt that was too long. `read` refuses a reply by
        raising CallFailed.
        """
        prompt = None
        while True:
            try:
                prompt = build(prompt)
                return self._attempt(purpose, prompt, read, schema)
            except CallFailed as failure:
                if failure.cause != "overflow" or self._requests >= MOST_REQUESTS:
                    return None
            except Exception as error:  # Nothing on this path is worth the turn. The message could quote the customer.
                logger.error("Model call to %s: %s", purpose, type(error).__name__, extra={"session": self.session.id})
                return None

    def _attempt(
        self,
        purpose: Purpose,
        prompt: Prompt,
        read: Callable[[Prompt, str], Result],
        schema: type[BaseModel] | None,
    ) -> Result:
        started = time.monotonic()
        self._deadline = self._deadline or started + self.client.options.timeout
        request = Request(self.model, prompt.messages, self.reply_tokens, self._deadline, schema)
        received, billed = "", 0
        fallback: Cause | None = "internal"
        in_time = started < self._deadline
        try:
            if self._requests >= MOST_REQUESTS:
                raise CallFailed("call_limit")
            self._requests += 1
            completion = self.client.send(request)
            received, billed = clean(completion.text), completion.total_tokens or 0
            result = read(prompt, clean(completion.whole_text(self.reply_tokens)))
            fallback = None
            return result
        except CallFailed as failure:
            fallback = failure.cause
            raise
        finally:
            if in_time and not billed and fallback not in _UNBILLED:
                billed = prompt.tokens + self.counter.count(received)
            ms = round((time.monotonic() - started) * 1000)
            report = prompt.report(texts=False)
            self._record(
                CallRecord(purpose=purpose, model=self.model, tokens=billed, ms=ms, fallback=fallback, prompt=report)
            )

    def _record(self, record: CallRecord) -> None:
        self.records.append(record)
        logger.log(
            logging.INFO if record.fallback in (None, "no_answer") else logging.WARNING,
            "Model call to %s: %s",
            record.purpose,
            record.fallback or "ok",
            extra={
                "session": self.session.id,
                "customer": self.session.user_id,
                "purpose": record.purpose,
                "model": record.model,
                "message_count": record.prompt.messages,
                "prompt_tokens": record.prompt.total,
                "tokens": record.tokens,
                "trimmed": record.prompt.trimmed,
                "summarised_turns": record.prompt.summarised_turns,
                "ms": record.ms,
                "fallback": record.fallback,
            },
        )


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply).strip()


def parsed(reply: str, shape: type[Shape]) -> Shape:
    """The JSON object in a reply, whatever prose or code fence is around it."""
    text = without_thinking(reply)
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        raise CallFailed("invalid") from None
