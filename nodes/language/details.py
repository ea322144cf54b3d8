"""Requests for staff, as the shop's policy defines them: telling which is named, and reading its details."""

import re
from collections.abc import Mapping

from memory.business.policy import Detail, Policy
from memory.text.normalize import fold
from memory.text.patterns import aligned
from memory.text.terms import terms
from nodes.language.cues import has_cue, phrases_of

LONGEST_DETAIL = 200

_CLAUSE = re.compile(
    r"[\s:：]*(?:(?:就?(?:是|写成?|开成?|改成?为?|填|用|为)|is\b|to\b)[\s:：]*)?([^，。；;！？!?\n,]*)"
)
_NEW_VALUE = re.compile(r"(?:改成|改为|换成|应该是|(?i:should (?:be|say|read)|change it to|make it))[\s:：]*(.+)")
# The kinds whose words the examples use. A shop's own word is read as the first of these.
_KNOWN_KINDS = ("invoice", "price_protection", "missing_part")
_ANY_KIND = frozenset(terms("order parcel check 订单 快递"))


def request_named(policy: Policy, text: str) -> str | None:
    """The kind whose longest word is in the text."""
    folded = fold(text)
    kinds = ((name, word) for name, kind in policy.requests.items() if kind.is_on for word in kind.words or ())
    return max(((len(word), name) for name, word in kinds if fold(word) in folded), default=(0, None))[1]


def request_called(policy: Policy, text: str) -> str | None:
    """The kind that the text names by one of its words, or by its name."""
    said = {term for term in terms(text) if len(term) > 1} - _ANY_KIND
    called = (name for name, kind in policy.requests.items() if said.intersection(terms(" ".join(kind.name.values()))))
    return request_named(policy, text) or next(called, None)


def in_known_words(policy: Policy, text: str) -> str:
    """The text with a shop's own words for a request read as "invoice", since no example can have them."""
    name = request_named(policy, text)
    for word in policy.requests[name].words or () if name and name not in _KNOWN_KINDS else ():
        whole = rf"(?i)[a-z]*{re.escape(word)}[a-z]*" if word.isascii() else re.escape(word)
        text = re.sub(whole, "an invoice" if word.isascii() else "开发票", text)
    return text


def read_details(
    wanted: list[Detail], held: Mapping[str, object], text: str, stated: Mapping[str, str], *, asked: bool
) -> dict[str, str]:
    """The details that the text gives. With `asked`, it answers the question for the first that is missing."""
    missing = [detail for detail in wanted if detail.key not in held]
    corrected = _NEW_VALUE.search(text) if len(wanted) == 1 else None
    values = {}
    for detail in wanted:
        leads = [*detail.name.values(), *detail.after]
        value = corrected[1] if corrected else stated.get(detail.key) or _value_after(text, leads)
        if not value and asked and missing[:1] == [detail]:
            value = text
        if value and (detail in missing or has_cue("correction", text)):
            # What is remembered for good is a name, without whatever was said after it.
            value = phrases_of(value)[0] if detail.remember and not value.isascii() else value
            values[detail.key] = value.strip(" \n。.!！，")[:LONGEST_DETAIL]
    return values


def _value_after(text: str, leads: list[str]) -> str | None:
    folded = aligned(text)
    for lead in leads:
        if (start := folded.find(fold(lead))) >= 0 and (clause := _CLAUSE.match(text, start + len(lead))):
            value = clause[1].strip(" .")
            if value and not has_cue("says_nothing", value):
                return value
    return None
