"""Checking a fact that a model claims to have found against what the customer wrote."""

import re

from memory.customer.facts import Key, NewFact
from memory.text.entities import find_entities
from memory.text.normalize import fold
from memory.text.patterns import aligned
from nodes.language.statements.clauses import names_others, stating_clauses
from nodes.language.statements.extract import OF_OTHERS, STATABLE, evidence_for, new_fact, stored_form
from nodes.language.statements.people import STRANGER
from nodes.language.statements.rules import PEOPLE

_OPEN_KEY = re.compile("[a-z][a-z_]{1,29}")
# What is the shop's to say, a secret, or a way to name or reach somebody under a key of the model's own making.
_CLOSED_KEY = re.compile("level|tier|member|order|mood|promise|after_sales|name|phone|address|mail|contact|pass|card")
_PERSONAL = (Key.ADDRESS, Key.WORK_ADDRESS, Key.PHONE, Key.EMAIL, Key.TAX_ID)
_THE_CUSTOMER = ("", "self", "me", "customer", "null")
_LONGEST_VALUE = 200


def quoted_fact(text: str, key: str, value: str, quote: str, about: str | None = None) -> NewFact | None:
    """The claimed fact, if it may be kept, and the message states it of that person in the quoted words."""
    value, quote, called = value.strip(), quote.strip(), fold(about or "").strip().replace("_", " ")
    person = None if called in _THE_CUSTOMER else PEOPLE.get(called, STRANGER)
    if person == STRANGER or not _may_keep(key, value, person):
        return None
    if fold(value) not in fold(quote) or fold(quote) not in fold(text):
        return None
    for clause in stating_clauses(text, person):
        if clause.subject.about == person and fold(value) in fold(text[clause.span]):
            evidence = evidence_for(value, text, clause) if person or names_others(aligned(quote)) else quote
            return new_fact(key, stored_form(key, value), "model", evidence, person)
    return None


def _may_keep(key: str, value: str, person: str | None) -> bool:
    if not 0 < len(value) <= _LONGEST_VALUE or (key not in _PERSONAL and find_entities(value)):
        return False
    if key in STATABLE:
        return person is None or key in OF_OTHERS
    return bool(_OPEN_KEY.fullmatch(key)) and not _CLOSED_KEY.search(key)
