"""What one model call sees, and the account of how it was put together."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from memory.text.masking import Placeholders

PartName = Literal["system", "profile", "pins", "summary", "memories", "knowledge", "recent", "question"]
Role = Literal["system", "user", "assistant"]

# What chat templates add around each message, and to open the reply.
MESSAGE_OVERHEAD = 4
REPLY_OVERHEAD = 3


class ChatMessage(NamedTuple):
    role: Role
    content: str


class PartReport(BaseModel):
    name: PartName
    tokens: int
    # Counted in the part's own units: facts, pins, lines, messages, passages or turns.
    kept: int
    dropped: int = 0
    cut: int = 0
    text: str | None = None


class PromptReport(BaseModel):
    window: int
    budget: int
    total: int
    messages: int
    summarised_turns: int
    parts: list[PartReport]

    @property
    def trimmed(self) -> list[PartName]:
        return [part.name for part in self.parts if part.dropped or part.cut]


@dataclass(frozen=True)
class Prompt:
    messages: list[ChatMessage]
    placeholders: Placeholders
    account: PromptReport

    @property
    def tokens(self) -> int:
        return self.account.total

    def part(self, name: PartName) -> PartReport:
        return next(part for part in self.account.parts if part.name == name)

    def text_of(self, *names: PartName) -> str:
        return "\n".join(part.text for part in self.account.parts if part.name in names and part.text)

    def report(self, *, texts: bool = True) -> PromptReport:
        if texts:
            return self.account
        parts = [part.model_copy(update={"text": None}) for part in self.account.parts]
        return self.account.model_copy(update={"parts": parts})
