"""What a message signals whatever its topic: a call for staff, a mood, a question."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from memory.text.normalize import fold
from memory.text.patterns import Patterns

# Gravest first: a message that does several of these is known by the first.
Escalation = Literal["injury", "regulator", "chargeback", "manager", "formal_complaint", "person"]
Mood = Literal["angry", "anxious", "pleased"]

RULES = Patterns("nodes.language.intents", "signals.toml")
_SENTENCE = re.compile(r"[^.!?;。\n]+\??")
_CLAUSE = re.compile(r"[,、]|(?<=[\u3400-\u9fff]) +| +(?=[\u3400-\u9fff])| but ")


@dataclass(frozen=True)
class Signals:
    escalation: Escalation | None
    mood: Mood | None
    question: bool
    refuses_staff: bool
    mentions_staff: bool  # speaks of staff without asking for them
    injection: bool


def read_signals(text: str) -> Signals:
    folded = _plain(text)
    injection = _matches("injection", folded)
    topical = _matches("grave", folded)
    sentences = [_CLAUSE.split(sentence) for sentence in _SENTENCE.findall(folded)] if topical else []
    clauses = [clause.strip() for sentence in sentences for clause in sentence]
    escalation = None if injection else _escalation(clauses)
    refuses = escalation not in ("person", "manager") and any(_matches("refuses_staff", clause) for clause in clauses)
    return Signals(
        escalation=escalation,
        mood=next((mood for mood in get_args(Mood) if _matches(mood, folded)), None),
        question=_matches("question", folded),
        refuses_staff=refuses,
        mentions_staff=escalation != "person" and any(_matches("mentions_staff", clause) for clause in clauses),
        injection=injection,
    )


def asks(text: str) -> bool:
    """Whether the text is a question or a wish, as against a remark."""
    folded = _plain(text)
    return _matches("question", folded) or _matches("wish", folded)


def supposes(text: str) -> bool:
    return _matches("condition", _plain(text))


def only_wants_money(text: str) -> bool:
    return _matches("only_money", _plain(text))


def _matches(rule: str, folded: str) -> bool:
    return RULES[rule].search(folded) is not None


def _escalation(clauses: list[str]) -> Escalation | None:
    kinds: tuple[Escalation, ...] = get_args(Escalation)
    for kind in kinds:
        for index, clause in enumerate(clauses):
            if not _matches(kind, clause) or _matches(f"not_{kind}", clause):
                continue
            # "If it is late again, I'll complain" is a grumble, but to name a regulator is already the threat.
            supposed = any(_matches("condition", part) for part in clauses[max(index - 1, 0) : index + 1])
            if not (supposed and kind in ("formal_complaint", "injury")):
                return kind
    return None


def _plain(text: str) -> str:
    return fold(text).replace("'", "").strip()
