"""What search reads from a message, and from a question."""

import re
import tomllib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from typing import NamedTuple

from memory.text.normalize import fold
from memory.text.periods import Period, named_periods
from memory.text.terms import content_terms, terms

_CUES = tomllib.loads(files(__package__).joinpath("search_cues.toml").read_text("utf-8"))
_ASKS, _TELLS_TIME, _WANTS_TIME, _BY_USER, _BY_SHOP = (
    re.compile(cue, re.VERBOSE | re.ASCII)
    for cue in (_CUES["asks"], _CUES["tells_time"], _CUES["wants_time"], *_CUES["said_by"].values())
)
_QUESTION_TERMS = 128
_FORMS = {
    term: forms
    for line in files(__package__).joinpath("search_forms.txt").read_text("utf-8").splitlines()
    if not line.startswith("#")
    for forms in map(terms, line.split(","))
    for term in forms
}


class Reading(NamedTuple):
    terms: list[int]
    asks: bool
    tells_time: bool


@dataclass(frozen=True)
class Question:
    terms: list[str]
    periods: list[Period]
    wants_time: bool
    roles: tuple[str, ...]
    """Whose words it asks for; empty if it doesn't say."""


def read_message(user_id: str, text: str) -> Reading:
    folded = fold(text)
    return Reading(
        hashed(user_id, content_terms(text)), bool(_ASKS.search(folded[-16:])), bool(_TELLS_TIME.search(folded))
    )


def read_question(text: str, today: date) -> Question:
    folded = fold(text)
    roles = ("user",) if _BY_USER.search(folded) else ("assistant", "staff") if _BY_SHOP.search(folded) else ()
    distinct = list({forms_of(term)[0]: term for term in content_terms(text)}.values())[:_QUESTION_TERMS]
    return Question(distinct, named_periods(text, today), bool(_WANTS_TIME.search(folded)), roles)


def forms_of(term: str) -> list[str]:
    """The terms that count as this one, such as "buy" and "bought"."""
    return _FORMS.get(term, [term])


def speakers_named(question: Question, names: Iterable[str]) -> dict[str, list[str]]:
    """The speakers that the question names, first named first, each with the terms of their name."""
    named = {name: parts for name in names if (parts := terms(name)) and set(parts) <= set(question.terms)}
    return dict(sorted(named.items(), key=lambda speaker: question.terms.index(speaker[1][0])))


def hashed(user_id: str, words: Iterable[str]) -> list[int]:
    """Terms as Postgres integers that differ from customer to customer."""
    seed = zlib.crc32(user_id.encode())
    return [zlib.crc32(word.encode(), seed) - 2**31 for word in words]
