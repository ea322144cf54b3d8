"""Reading the shop's vocabulary out of a text, so that different wordings of one thing match, in either language."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from memory.text.normalize import HAN
from memory.text.terms import STOP_TERMS, words

Kind = Literal["subject", "aspect", "goods", "word", "character"]

_CLAUSE_END = re.compile(r"[。！？；，!?;\n]|[.,]\s")
_FILLER, _GOODS = "filler", "goods"


class Point(NamedTuple):
    """One thing that a question says."""

    kind: Kind
    terms: tuple[str, ...]
    """A passage that has any of these takes the point up."""


@dataclass(frozen=True)
class _Vocabulary:
    phrases: dict[tuple[str, ...], list[str]]
    beginnings: frozenset[tuple[str, ...]]
    aspects: frozenset[str]
    combined: list[tuple[str, frozenset[str]]]


def concepts(text: str) -> list[str]:
    """A term for each subject and aspect in each clause of the text."""
    return [_term(name) for clause in _CLAUSE_END.split(text) for name in _names(list(_phrases(words(clause))))]


def is_subject(concept: str) -> bool:
    return concept.removeprefix("@") not in _vocabulary().aspects


def points(question: str) -> list[Point]:
    """The question's subjects and aspects, and then whatever else it says that is not filler."""
    found: list[Point] = []
    for clause in _CLAUSE_END.split(question):
        said = words(clause)
        phrases = list(_phrases(said))
        found += (Point("subject" if is_subject(name) else "aspect", (_term(name),)) for name in _names(phrases))
        found += (Point("goods", ("".join(said[span][-2:]),)) for span, names in phrases if _GOODS in names)
        known = {place for span, _ in phrases for place in range(span.start, span.stop)}
        for place, word in enumerate(said):
            if place in known or word in STOP_TERMS:
                continue
            if HAN.match(word):
                # With no word boundaries, a character counts where it has the same neighbour.
                pairs = ("".join(said[start : start + 2]) for start in (place - 1, place) if 0 <= start < len(said) - 1)
                found.append(Point("character", tuple(pairs) or (word,)))
            else:
                found.append(Point("word", (word,)))
    return list(dict.fromkeys(found))


def _term(name: str) -> str:
    return f"@{name}"


def _phrases(said: list[str]) -> Iterator[tuple[slice, list[str]]]:
    """Where each known phrase stands, and its names, leaving out those inside a longer one."""
    vocabulary, reached = _vocabulary(), 0
    for start in range(len(said)):
        longest, stop = 0, start + 1
        while stop <= len(said) and (phrase := tuple(said[start:stop])) in vocabulary.beginnings:
            longest = stop if phrase in vocabulary.phrases else longest
            stop += 1
        if longest > reached:
            reached = longest
            yield slice(start, longest), vocabulary.phrases[tuple(said[start:longest])]


def _names(phrases: list[tuple[slice, list[str]]]) -> list[str]:
    named = {name for _, names in phrases for name in names} - {_FILLER, _GOODS}
    for name, parts in _vocabulary().combined:
        if parts <= named:
            named.add(name)
    return sorted(named)


@cache
def _vocabulary() -> _Vocabulary:
    table = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
    listings = {_FILLER: table[_FILLER], _GOODS: table[_GOODS], **table["subjects"], **table["aspects"]}
    phrases = defaultdict(list)
    for name, listing in listings.items():
        for phrase in listing.split(","):
            phrases[tuple(words(phrase))].append(name)
    return _Vocabulary(
        phrases=dict(phrases),
        beginnings=frozenset(phrase[:size] for phrase in phrases for size in range(1, len(phrase) + 1)),
        aspects=frozenset(table["aspects"]),
        combined=[(name, frozenset(way.split())) for name, ways in table["combined"].items() for way in ways],
    )
