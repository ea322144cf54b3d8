"""The name that a customer gives as their own."""

import re
from collections.abc import Iterator
from functools import cache

from nodes.language.statements.clauses import Clause
from nodes.language.statements.rules import RULES


def stated_name(clause: Clause) -> str | None:
    continued = _rules("name_continued") if RULES["name_opening"].search(clause.before) else []
    return next(_names(clause, [*_rules("name_stated"), *continued]), None)


def lesser_name(text: str, folded: str, clause: Clause) -> str | None:
    """A surname alone, or "it's Ingrid, by the way" where it opens the message, so that "it" is nothing else."""
    if passing := RULES["name_in_passing"].match(folded):
        name = text[slice(*passing.span("before" if passing["before"] else "after"))]
        return name if name.istitle() else None
    return next(_names(clause, _rules("surname_alone")), None)


def _names(clause: Clause, rules: list[re.Pattern[str]]) -> Iterator[str]:
    for rule in rules:
        group = "proper" if "proper" in rule.groupindex else "value"
        for match in rule.finditer(clause.text):
            typed = clause.typed[slice(*match.span(group))]
            capitalised = all(word[0].isupper() for word in typed.split()) and not typed.isupper()
            if (group == "value" or capitalised) and not RULES["negation"].search(clause.text, 0, match.start()):
                yield typed


_rules = cache(RULES.each)
