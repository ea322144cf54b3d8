"""How much a prompt may hold, and which history it draws on."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from memory.errors import BadSetting

History = Literal["window", "summary", "retrieval", "hybrid"]


@dataclass(frozen=True)
class ContextOptions:
    window: int = 4000
    history: History = "hybrid"
    summary_every: int = 5
    keep_turns: int = 3
    top_k: int = 4
    # Whether earlier long messages are shortened even when they would fit, where search can bring them back.
    thrifty: bool = True

    def __post_init__(self) -> None:
        if self.history not in get_args(History):
            raise BadSetting(f"Unknown history {self.history!r}: use one of {', '.join(get_args(History))}.")
        for name, least in (("window", 1), ("summary_every", 1), ("keep_turns", 0), ("top_k", 0)):
            if getattr(self, name) < least:
                raise BadSetting(f"{name} must be at least {least}.")

    def with_budget(self, budget: int) -> "ContextOptions":
        """The same options, with the smallest window that has this budget."""
        return replace(self, window=(budget * 5 + 3) // 4)

    @property
    def budget(self) -> int:
        """The most that a prompt takes. The last fifth of the window stays free for the reply."""
        return self.window * 4 // 5

    @property
    def reply_tokens(self) -> int:
        return self.window - self.budget

    @property
    def summary_tokens(self) -> int:
        return self.budget // 12

    @property
    def memory_tokens(self) -> int:
        """For each past message that search brings back."""
        return max(48, min(80, self.budget // 16), self.budget // 40)

    @property
    def verbatim_tokens(self) -> int | None:
        """How much of the latest conversation is shown word for word; None for all that fits."""
        return self.budget // 5 if self.thrifty and self.retrieves else None

    @property
    def summarises(self) -> bool:
        return self.history in ("summary", "hybrid")

    @property
    def retrieves(self) -> bool:
        return self.history in ("retrieval", "hybrid") and self.top_k > 0
