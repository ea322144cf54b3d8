"""What in a message is a cause for staff, and whether it only speaks of them or turns them down."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from memory.text.patterns import Patterns
from nodes.language.intents.injuries import tells_of_injury
from nodes.language.intents.signals import RULES, plain

# Gravest first: a message that does several of these is known by the first.
Escalation = Literal["injury", "regulator", "chargeback", "manager", "formal_complaint", "person"]

_STAFF = Patterns("nodes.language.intents", "staff.toml")
_SENTENCE = re.compile(r"[^.!?;。\n]+\??")
_CLAUSE = re.compile(r"[,、]|(?<=[\u3400-\u9fff]) +| +(?=[\u3400-\u9fff])| but ")


@dataclass(frozen=True)
class Causes:
    escalation: Escalation | None
    refuses_staff: bool
    mentions_staff: bool  # speaks of staff without asking for them


def read_causes(text: str) -> Causes:
    message = " ".join(filter(None, plain(text).split(" ")))
    clauses = [clause.strip() for sentence in _SENTENCE.findall(message) for clause in _CLAUSE.split(sentence)]
    escalation = _escalation(message, clauses)
    return Causes(
        escalation=escalation,
        refuses_staff=escalation not in ("person", "manager") and any(map(_STAFF["refuses_staff"].search, clauses)),
        mentions_staff=escalation != "person" and any(map(_STAFF["mentions_staff"].search, clauses)),
    )


def _escalation(message: str, clauses: list[str]) -> Escalation | None:
    conditions = [False, *(RULES["condition"].search(clause) is not None for clause in clauses)]
    asserted = [clause for index, clause in enumerate(clauses) if not any(conditions[index : index + 2])]
    if tells_of_injury(message, asserted):
        return "injury"
    kinds: tuple[Escalation, ...] = get_args(Escalation)
    for kind in kinds[1:]:
        # "If it is late again, I'll complain" is a grumble, but to name a regulator is already the threat.
        for clause in asserted if kind == "formal_complaint" else clauses:
            if _STAFF[kind].search(clause) and not _STAFF[f"not_{kind}"].search(clause):
                return kind
    return None
