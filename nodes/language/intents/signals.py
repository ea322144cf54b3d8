"""What a message signals whatever its topic: a mood, a question, an attempt to instruct the agent."""

from dataclasses import dataclass
from typing import Literal, get_args

from memory.text.normalize import fold
from memory.text.patterns import Patterns

Mood = Literal["angry", "anxious", "pleased"]

RULES = Patterns("nodes.language.intents", "signals.toml")


@dataclass(frozen=True)
class Signals:
    mood: Mood | None
    question: bool
    injection: bool


def read_signals(text: str) -> Signals:
    folded = plain(text)
    return Signals(
        mood=next((mood for mood in get_args(Mood) if _matches(mood, folded)), None),
        question=_matches("question", folded),
        injection=_matches("injection", folded),
    )


def is_a_question(text: str) -> bool:
    return _matches("question", plain(text))


def asks(text: str) -> bool:
    """Whether the text is a question or a wish, as against a remark."""
    folded = plain(text)
    return _matches("question", folded) or _matches("wish", folded)


def supposes(text: str) -> bool:
    return _matches("condition", plain(text))


def only_wants_money(text: str) -> bool:
    return _matches("only_money", plain(text))


def plain(text: str) -> str:
    """The form that the rules are written for."""
    return fold(text).replace("'", "").strip()


def _matches(rule: str, folded: str) -> bool:
    return RULES[rule].search(folded) is not None
