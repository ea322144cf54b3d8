"""Text as terms that compare equal however an option is written: 红的 and red, 半升 and 500 ml, large and L."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from nodes.language.slots.cues import Cue, table
from nodes.language.slots.numbers import read_number
from nodes.language.slots.words import Phrases, is_han, phrase_key, split_words

_AMOUNT = Cue("variants", "amount")
_LONE_COLOUR = Cue("variants", "lone_colour_after")


class Term(NamedTuple):
    word: str
    start: int
    end: int
    scale: str = ""  # "colour", "size", "number" or a unit
    amount: Decimal | None = None  # its place on that scale


@lru_cache(maxsize=256)
def read_terms(text: str) -> tuple[Term, ...]:
    measures = {term.start: term for term in _measures(text)}
    words = split_words(text)
    terms: list[Term] = []
    for index, word in enumerate(words):
        if terms and word.start < terms[-1].end:
            continue
        if word.start in measures:
            terms.append(measures[word.start])
        elif found := _synonyms().longest(text, words, index):
            term = found[1]._replace(start=word.start, end=words[found[0]].end)
            lone = term.end - term.start == 1 and is_han(word.text)
            terms.append(Term(*word) if lone and not _LONE_COLOUR.after(text, term.end) else term)
        elif word.text[0].isdigit():
            terms.append(Term(*word, "number", Decimal(word.text)))
        elif text[word.start : word.end].endswith("'s") or len(word.text) < 4:
            terms.append(Term(text[word.start : word.end], word.start, word.end))
        else:
            terms.append(Term(word.text.removesuffix("s"), word.start, word.end))
    return tuple(terms)


def _measures(text: str) -> list[Term]:
    terms = []
    for found in _AMOUNT.matches(text):
        unit = _unit_pattern().match(text, found.end())
        if unit or found[0].endswith("万"):
            scale, factor = _units()[unit[1]] if unit else ("number", 1)
            amount = read_number(found[0]) * factor
            word = f"{amount.normalize():f}" + ("" if scale == "number" else scale)
            terms.append(Term(word, found.start(), (unit or found).end(), scale, amount))
    return terms


@cache
def _units() -> dict[str, tuple[str, int]]:
    return {
        name: (scale, factor) for scale, names in table("options")["units"].items() for name, factor in names.items()
    }


@cache
def _unit_pattern() -> re.Pattern[str]:
    names = (name + "(?![a-z])" * name.isascii() for name in sorted(_units(), key=len, reverse=True))
    return re.compile(f"[ -]?({'|'.join(names)})")


@cache
def _synonyms() -> Phrases[Term]:
    options = table("options")
    terms: dict[str, Term] = {}
    for entry, scale in (("colours", "colour"), ("sizes", "size"), ("others", "")):
        for rank, line in enumerate(options[entry].splitlines()):
            names = line.split()
            term = Term(names[0], 0, 0, scale, Decimal(rank) if scale == "size" else None)
            terms |= dict.fromkeys(map(phrase_key, names), term)
    return Phrases(terms)
