"""A fact given by its value alone: "sorry, make that 43"."""

import re
from collections.abc import Sequence
from functools import cache

from memory.customer.facts import LIST_SEPARATORS, Key, NewFact, split_label
from nodes.language.statements.clauses import mark_entities
from nodes.language.statements.extract import STATABLE, new_fact, stored_form
from nodes.language.statements.rules import RULES

_LONGEST_MESSAGE = 160


def corrected_facts(text: str, labels: Sequence[str]) -> list[NewFact]:
    """The fact, among the `labels` that the last reply spoke of, whose value is all that the message gives.

    For a list, the members that the message rejects are removed: "not wool, down".
    """
    if len(text) > _LONGEST_MESSAGE:
        return []
    marked = mark_entities(text)
    # Almost any word can be a name, so a name is the last reading tried.
    for key, about in sorted(map(split_label, labels), key=lambda pair: pair[0] == Key.NAME):
        if key in STATABLE and (typed := _lone_value(text, marked, key)):
            rejected = _rules(key)[0].finditer(marked) if key in LIST_SEPARATORS else ()
            wrong = [stored_form(key, text[slice(*old.span("old"))]) for old in rejected]
            removals = [new_fact(key, value, "stated", text, about, "remove") for value in wrong]
            return [*removals, new_fact(key, stored_form(key, typed), "stated", text, about)]
    return []


def _lone_value(text: str, marked: str, key: str) -> str | None:
    rejected, alone = _rules(key)
    match = alone.fullmatch(rejected.sub(lambda old: " " * len(old[0]), marked))
    if match is None:
        return None
    typed = text[slice(*match.span("value"))]
    unproven_name = match.groupdict().get("proper") and not typed[0].isupper()
    return None if unproven_name else typed


@cache
def _rules(key: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    value, aside = RULES.of(key, "alone", "value").pattern, RULES["aside"].pattern
    rejected = f"{RULES['rejection'].pattern}(?P<old>{value})(?=[码号]|快递|而?是|[^\\w\u3400-\u9fff]|$)"
    # Each aside is taken whole, which keeps the match from trying every way of splitting them.
    return re.compile(rejected, re.ASCII), re.compile(f"(?>{aside})*(?P<value>{value})(?>{aside})*", re.ASCII)
