"""Whom the words are about: the customer, somebody whom they shop for, or a stranger."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from memory.text.normalize import fold
from nodes.language.statements.rules import PEOPLE, RULES

STRANGER = "other"
# A customer has many of these, so one is remembered only when the message shops for them.
_ACQUAINTANCES = ("friend", "colleague")
_YEARS = rf"(?:\d\d?|{RULES['en_number'].pattern})"
# Once the person has become "I", these make the rest agree.
_AGREEMENT = [
    (re.compile(pattern, re.ASCII), words)
    for pattern, words in (
        (rf"^i(?:'s|s| is)(?: now| just| only)?(?= {_YEARS}(?:(?: now)?$| and\b))|^i (?:just )?turned", "i am aged"),
        (r"^i(?:'s|s)(?= (?:an?|allergic|not|into|about|\w+ly|\d\S*)\b)|^i is\b|^is\b", "i am"),
        (r"^i's\b", "my"),
        (r"^i isn't", "i am not"),
        (r"\bhas\b", "have"),
        (r"\bdoesn't\b", "don't"),
        (r"(?:(?<=wear|take|like|love|hate|need|dore)|(?<=weigh|enjoy|avoid|swear)|(?<=prefer)|(?<= use| buy))s\b", ""),
    )
]
_NAME_BESIDE = re.compile(r" [A-Z][a-z]+\b")


class Words(NamedTuple):
    """The same words twice, character for character."""

    folded: str
    typed: str

    def cut(self, start: int, end: int | None = None) -> "Words":
        return Words(self.folded[start:end], self.typed[start:end])

    def replaced(self, start: int, end: int, new: str) -> "Words":
        return Words(self.folded[:start] + new + self.folded[end:], self.typed[:start] + new + self.typed[end:])


@dataclass(frozen=True)
class Subject:
    about: str | None = None
    """None for the customer."""
    called: str = ""
    """The customer's word for that person."""
    spoken: bool = False
    """False until the message has said whom it is about."""
    last_named: "Subject | None" = None
    """Whom "she" would mean."""


def person_meant(text: str) -> str | None:
    """Whom the message shops for or asks about, as facts spell it; None for the customer, or if it does not say."""
    folded = fold(text)
    people = [found for found in RULES["person"].finditer(folded) if _who(found) != STRANGER]
    if recipients := [found for found in people if RULES["shopping_for"].search(folded, 0, found.start())]:
        return _who(recipients[-1])
    if RULES["oneself"].search(folded):
        return None
    subjects = (found for found in people if not RULES["only_mentioned"].match(folded, found.end()))
    return next((_who(found) for found in subjects if _who(found) not in _ACQUAINTANCES), None)


def is_about_a_stranger(folded: str) -> bool:
    others = (_who(found) in (STRANGER, *_ACQUAINTANCES) for found in RULES["person"].finditer(folded))
    return any(others) or RULES["stranger"].search(folded) is not None


def as_if_own(folded: str) -> tuple[str | None, str]:
    """The first person whom a question names, and the question as it would be about the customer."""
    found = RULES["person"].search(folded)
    if found is None:
        return (STRANGER if RULES["pronoun"].search(folded) else None), folded
    asked = folded[: found.start()] + ("我" if found["zh"] else "i") + folded[found.end() :]
    return _who(found), re.sub(r"\bdoes(?= i\b)", "do", re.sub(r"\bi's\b", "my", asked))


def in_first_person(words: Words, before: Subject) -> tuple[Subject, list[Words]]:
    """The clause's subject, and what it says of them as they would say it, so that one grammar reads everybody."""
    text = words.folded
    stranger = replace(before, about=STRANGER, spoken=True)
    if RULES["stranger"].search(text):
        return stranger, []
    if found := RULES["person"].search(text):
        return _of_person(words, found, before)
    if found := RULES["pronoun"].search(text):
        named = before.last_named
        if named is None or _is_object(text, found):
            return stranger, []
        return replace(named, last_named=named), [_as_speaker(words, found)]
    if RULES["unnamed_recipient"].search(text) and before.about is None:
        return stranger, []
    if RULES["turn_to_self"].match(text) or (not before.spoken and RULES["first_person"].search(text)):
        return Subject(spoken=True, last_named=before.last_named), [words]
    return before, [_agreeing(words) if before.about else words]


def _of_person(words: Words, found: re.Match[str], before: Subject) -> tuple[Subject, list[Words]]:
    text, who = words.folded, _who(found)
    shopped_for = RULES["shopping_for"].search(text, 0, found.start())
    if who in _ACQUAINTANCES and not shopped_for and before.about != who:
        who = STRANGER
    named = Subject(who, words.typed[slice(*found.span("zh" if found["zh"] else "en"))], spoken=True)
    subject = replace(named, last_named=named)
    if not shopped_for and _is_object(text, found):
        return replace(subject, about=STRANGER), []
    age = words.cut(*found.span("zh_age" if found["zh"] else "en_age"))
    said = [age.replaced(0, 0, "我" if found["zh"] else "i am ")] if age.folded else []
    return subject, [*said, words.cut(found.end()) if shopped_for else _as_speaker(words, found)]


def _who(found: re.Match[str]) -> str:
    return STRANGER if found["several"] else PEOPLE[found["zh"] or found["en"]]


def _is_object(text: str, found: re.Match[str]) -> bool:
    """Whether the clause is as much about somebody else: "I asked my son", "my mum thinks I wear M"."""
    lead, rest = text[: found.start()], text[found.end() :]
    return bool(
        RULES["as_object"].search(lead)
        or RULES["shopping_for"].search(lead)
        or RULES["first_person"].search(f"{lead} {rest}")
        or RULES["with_another"].match(rest)
    )


def _as_speaker(words: Words, found: re.Match[str]) -> Words:
    if not found[0].isascii():
        return words.replaced(*found.span(), "我")
    name = _NAME_BESIDE.match(words.typed, found.end())
    speaker = {"his": "my", "her": "my", "hes": "i's", "shes": "i's"}.get(found[0], "i")
    return _agreeing(words.replaced(0, name.end() if name else found.end(), speaker))


def _agreeing(words: Words) -> Words:
    for pattern, new in _AGREEMENT:
        if found := pattern.search(words.folded):
            words = words.replaced(*found.span(), new)
    return words
