"""A fact given by its value alone: "sorry, make that 43"."""

import re
from collections.abc import Sequence
from functools import cache

from memory.customer.facts import Key, NewFact
from nodes.language.statements.clauses import RULES, mark_entities
from nodes.language.statements.extract import STATABLE, new_fact, stored_form

_LONGEST_MESSAGE = 160


def corrected_facts(text: str, keys: Sequence[str]) -> list[NewFact]:
    """The fact, among the `keys` that the last reply spoke of, whose value is all that the message gives."""
    if len(text) > _LONGEST_MESSAGE:
        return []
    marked = mark_entities(text)
    # Almost any word can be a name, so a name is the last reading tried.
    for key in sorted((key for key in keys if key in STATABLE), key=lambda key: key == Key.NAME):
        if typed := _lone_value(text, marked, key):
            return [new_fact(key, stored_form(key, typed), "stated", text)]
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
    value, aside = RULES[f"{key}_alone"].pattern, RULES["aside"].pattern
    rejected = f"{RULES['rejection'].pattern}(?:{value})(?=[码号]|快递|而?是|[^\\w\u3400-\u9fff]|$)"
    # Each aside is taken whole, which keeps the match from trying every way of splitting them.
    return re.compile(rejected, re.ASCII), re.compile(f"(?>{aside})*(?P<value>{value})(?>{aside})*", re.ASCII)
