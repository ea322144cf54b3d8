"""Facts whose values have a known shape, told by the value and a relation to the customer, in whatever order."""

import re
from collections.abc import Iterator
from itertools import islice

from memory.customer.facts import Key
from nodes.language.statements.clauses import Clause, is_bare
from nodes.language.statements.rules import RULES

# "This time, use UPS" says nothing of next time, whereas a phone number holds whichever order it came up in.
PREFERENCES = (Key.CARRIER, Key.AVOIDED_CARRIER, Key.REFUND_METHOD, Key.DELIVERY_TIME, Key.DELIVERY_NOTE, Key.COLOR)
_PER_ORDER = (*PREFERENCES, Key.INVOICE_TITLE, Key.TAX_ID)
_CONTACTS = (Key.PHONE, Key.EMAIL)
DETAILS = (Key.ADDRESS, Key.WORK_ADDRESS, *_CONTACTS, Key.ALLERGY, *_PER_ORDER)

_ADDRESS, _VALUE, _NOUN = "\ue000", "\ue010", "\ue011"
_MOST_VALUES = 8


def stated_details(clause: Clause, key: str, *, moved: bool) -> Iterator[slice]:
    """Where the clause states values of this key. `moved` is whether the customer has said that they moved house."""
    if clause.one_off and key in _PER_ORDER:
        return
    if key == Key.ADDRESS and RULES["passing_stay"].search(clause.lead.rpartition(_ADDRESS)[2] + clause.text):
        return
    for span, frame in _frames(clause, key):
        lead = frame.partition(_VALUE)[0]
        if key == Key.ALLERGY:
            lead = RULES["allergy_aside"].sub(" ", lead)
        denied = key != Key.AVOIDED_CARRIER and RULES["negation"].search(lead)
        if denied or RULES.of(key, "doubt").search(frame) or RULES.of(key, "denial").search(frame):
            continue
        new_home = key == Key.ADDRESS and moved and not RULES["not_the_new_home"].search(frame)
        if new_home or _is_related(clause, key, frame) or (key in _CONTACTS and _is_own_contact(clause, key, frame)):
            yield span


def denied_details(clause: Clause, key: str) -> Iterator[slice]:
    """Where the clause takes values back: "I'm no longer allergic to wool"."""
    for span, frame in _frames(clause, key):
        if RULES.of(key, "denial").search(frame) and not RULES.of(key, "doubt").search(frame):
            yield span


def hinted_details(clause: Clause, key: str) -> Iterator[slice]:
    for span, frame in _frames(clause, key):
        praised = key in (Key.CARRIER, Key.COLOR) and RULES["praise"].search(frame)
        denied = RULES["negation"].search(frame.partition(_VALUE)[0])
        if (praised or RULES.of(key, "hint").search(frame)) and not denied:
            yield span


def _frames(clause: Clause, key: str) -> Iterator[tuple[slice, str]]:
    """Each value's place, and the clause with a mark in that place."""
    text = clause.text
    for found in islice(RULES[f"{key}_value"].finditer(text), _MOST_VALUES):
        yield slice(*found.span()), text[: found.start()] + _VALUE + text[found.end() :]


def _is_related(clause: Clause, key: str, frame: str) -> bool:
    """A value that stands alone in its clause borrows the words beside it, unless they have a value of their own."""
    rest = frame.replace(_VALUE, "")
    bare = is_bare(RULES.of(key, "aside").sub(" ", rest))
    beside = [one for one in (clause.before, clause.after) if one]
    words = [frame, *(one for one in beside if bare and _lends(one, key))]

    def said(rule: re.Pattern[str], *more: str) -> bool:
        return any(rule.search(one) for one in (*words, *more))

    if said(RULES.of(key, "sign")):
        return True
    if key not in (*PREFERENCES, Key.ALLERGY) and any(RULES["owned"].search(_with_noun(key, one)) for one in words):
        return True
    if key in _CONTACTS and any(RULES["renewed"].search(_with_noun(key, one)) for one in words):
        return not clause.one_off
    if clause.one_off or not (said(RULES.of(key, "use")) or (bare and key == Key.CARRIER)):
        return False
    if key in PREFERENCES and key != Key.AVOIDED_CARRIER and said(RULES["prefers"]):
        return True
    carried = [clause.lead] if key in (Key.CARRIER, Key.AVOIDED_CARRIER) else []
    return said(RULES["for_good"], *carried, *(one for one in beside if RULES["for_good_alone"].fullmatch(one)))


def _is_own_contact(clause: Clause, key: str, frame: str) -> bool:
    frame = _with_noun(key, frame)
    if RULES["listed_contact"].search(frame) and RULES["introduction"].search(clause.before):
        return True
    of_parcel = clause.one_off or RULES["parcel_contact"].search(f"{clause.before} {clause.after}")
    return bool(RULES["left_contact"].search(frame) and not of_parcel)


def _with_noun(key: str, words: str) -> str:
    return RULES[f"{key}_noun"].sub(_NOUN, words)


def _lends(neighbour: str, key: str) -> bool:
    if key == Key.ALLERGY:
        return not RULES["allergy_doubt"].search(neighbour) and not RULES["negation"].search(neighbour)
    return not any(RULES[name].search(neighbour) for name in (f"{key}_value", "no_loan", "question"))
