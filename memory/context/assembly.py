"""Fitting a prompt's material into a token budget.

The system text and the pins come first, whole. The other parts split what is left by share, and what one leaves unused
is lent to the rest. In the messages, what changes least comes first, so that a provider's prefix cache hits.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from memory.context.options import ContextOptions
from memory.context.prompt import (
    MESSAGE_OVERHEAD,
    REPLY_OVERHEAD,
    ChatMessage,
    PartName,
    PartReport,
    Prompt,
    PromptReport,
)
from memory.errors import BadSetting
from memory.text.masking import Placeholders
from memory.text.tokens import TokenCounter

# Percentages, in the order of lending.
_SHARES: dict[PartName, int] = {
    "question": 12,
    "knowledge": 22,
    "summary": 12,
    "profile": 6,
    "memories": 8,
    "recent": 40,
}
# The question is sure of this much, however many pins there are.
_LEAST_QUESTION = 64
# A line cut shorter than this says nothing.
_LEAST_CUT = 16
_NOTE_TOKENS = 64
# Would close a fence, forge one, or pass for a chat template's control token.
_MARKUP = re.compile(r"<(?=[\s/]*data|\|)", re.IGNORECASE)


@dataclass(frozen=True)
class Material:
    """What a prompt could hold, with personal details already replaced by `placeholders`."""

    system: str
    placeholders: Placeholders
    question: str = ""
    # A short instruction of our own, which follows the question.
    note: str = ""
    # The most useful first.
    profile: Sequence[str] = ()
    memories: Sequence[str] = ()
    knowledge: Sequence[str] = ()
    # The places of the memories in the order in which they were said, which is how those that fit are shown.
    memory_order: Sequence[int] = ()
    # The oldest first.
    pins: Sequence[str] = ()
    summary: Sequence[str] = ()
    turns: Sequence[Sequence[ChatMessage]] = ()
    summarised_turns: int = 0
    # Turns that were never loaded, and that no summary holds.
    older_turns: int = 0


@dataclass(frozen=True)
class _Item:
    """A line or a turn: kept or dropped as one."""

    messages: Sequence[ChatMessage]
    tokens: int
    cut: bool


@dataclass
class _Part:
    name: PartName
    items: list[_Item]
    overhead: int = 0
    # Whether the first item may be shortened when it does not fit.
    cuttable: bool = True
    # The places of the items as they are shown, if that is not the order in which they are kept.
    order: Sequence[int] = ()
    kept: list[_Item] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return self.overhead + sum(item.tokens for item in self.kept) if self.kept else 0

    def fit(self, allowance: int, counter: TokenCounter) -> None:
        room = allowance - self.overhead
        self.kept = []
        for item in self.items:
            if item.tokens > room:
                if self.cuttable and not self.kept and room >= _LEAST_CUT:
                    self.kept.append(_line(item.messages[0].content, room - 1, counter))
                break
            self.kept.append(item)
            room -= item.tokens

    def messages(self) -> list[ChatMessage]:
        in_order = reversed(self.kept) if self.name in ("pins", "recent") else self.kept
        if self.order:
            in_order = [self.kept[place] for place in self.order if place < len(self.kept)]
        return [message for item in in_order for message in item.messages]

    def text(self) -> str:
        if self.name == "recent":
            return "\n".join(f"{role}: {content}" for role, content in self.messages())
        lines = "\n".join(message.content for message in self.messages())
        return _fenced(self.name, lines) if lines and self.name != "question" else lines


def least_budget(system: str, counter: TokenCounter) -> int:
    return _frame(system, counter) + _NOTE_TOKENS + _LEAST_QUESTION


def require_room(system: str, options: ContextOptions, counter: TokenCounter) -> None:
    if (least := least_budget(system, counter)) > options.budget:
        raise BadSetting(
            f"A context window of {options.window} tokens cannot hold the system prompt and a question: "
            f"it must be at least {(least * 5 + 3) // 4}."
        )


def assemble(material: Material, options: ContextOptions, counter: TokenCounter, budget: int | None = None) -> Prompt:
    """`budget` replaces the options' own, and must be at least `least_budget`."""
    budget = budget or options.budget
    note = counter.cut(material.note, _NOTE_TOKENS - 1)
    note_tokens = counter.count(note) + 1 if note else 0
    frame = _frame(material.system, counter)
    parts = _parts(material, budget, counter)
    _share_out(parts, budget - frame - note_tokens, counter)

    texts = {name: part.text() for name, part in parts.items()}
    texts["question"] = _joined(texts["question"], note)
    messages = _alternating(
        ChatMessage("system", _joined(material.system, texts["profile"], texts["pins"], texts["summary"])),
        *parts["recent"].messages(),
        ChatMessage("user", _joined(texts["memories"], texts["knowledge"], texts["question"])),
    )
    reports = [PartReport(name="system", tokens=frame, kept=1, text=material.system)] + [
        PartReport(
            name=name,
            tokens=part.tokens + (note_tokens if name == "question" else 0),
            kept=len(part.kept),
            dropped=len(part.items) - len(part.kept) + (material.older_turns if name == "recent" else 0),
            cut=sum(item.cut for item in part.kept),
            text=texts[name],
        )
        for name, part in parts.items()
    ]
    account = PromptReport(
        window=options.window,
        budget=budget,
        total=sum(report.tokens for report in reports),
        messages=len(messages),
        summarised_turns=material.summarised_turns,
        parts=reports,
    )
    return Prompt(messages, material.placeholders, account)


def _parts(material: Material, budget: int, counter: TokenCounter) -> dict[PartName, _Part]:
    def data(name: PartName, lines: Sequence[str], *, cuttable: bool = True, order: Sequence[int] = ()) -> _Part:
        overhead = counter.count(_fenced(name, "")) + 1 if lines else 0
        return _Part(name, [_line(line, budget, counter) for line in lines], overhead, cuttable, order)

    parts = [
        data("profile", material.profile),
        data("pins", material.pins[::-1], cuttable=False),
        data("summary", material.summary),
        data("memories", material.memories, order=material.memory_order),
        data("knowledge", material.knowledge),
        _Part("recent", [_turn(turn, budget // 4, counter) for turn in reversed(material.turns)], cuttable=False),
        _Part("question", [_line(material.question, budget, counter)] if material.question else []),
    ]
    return {part.name: part for part in parts}


def _share_out(parts: dict[PartName, _Part], room: int, counter: TokenCounter) -> None:
    promised = min(_LEAST_QUESTION, sum(item.tokens for item in parts["question"].items))
    parts["pins"].fit(room - promised, counter)
    room -= parts["pins"].tokens
    for name, share in _SHARES.items():
        parts[name].fit((room - promised) * share // 100 + (promised if name == "question" else 0), counter)
    for name in _SHARES:
        others = sum(parts[other].tokens for other in _SHARES if other != name)
        parts[name].fit(room - others, counter)


def _line(text: str, most: int, counter: TokenCounter) -> _Item:
    """Its cost includes the line break that follows it."""
    return _turn([ChatMessage("user", text)], most, counter, overhead=1)


def _turn(turn: Sequence[ChatMessage], most: int, counter: TokenCounter, overhead: int = MESSAGE_OVERHEAD) -> _Item:
    messages, total, cut = [], 0, False
    for role, content in turn:
        text = _MARKUP.sub("‹", content)
        if (tokens := counter.count(text)) > most:
            text, tokens, cut = counter.cut(text, most), most, True
        messages.append(ChatMessage(role, text))
        total += tokens + overhead
    return _Item(messages, total, cut)


def _frame(system: str, counter: TokenCounter) -> int:
    """The system text, and the wrapping of the two messages that every prompt has."""
    return counter.count(system) + 1 + 2 * MESSAGE_OVERHEAD + REPLY_OVERHEAD


def _fenced(name: PartName, lines: str) -> str:
    return f'<data name="{name}">\n{lines}\n</data>'


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _alternating(*messages: ChatMessage) -> list[ChatMessage]:
    """Some chat templates refuse two messages of one role in a row."""
    runs = groupby(messages, key=lambda message: message.role)
    return [ChatMessage(role, _joined(*(message.content for message in run))) for role, run in runs]
