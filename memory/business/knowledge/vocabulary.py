"""Reading the shop's vocabulary out of a text, so that different wordings of one thing match, in either language."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from memory.text.normalize import HAN
from memory.text.terms import STOP_TERMS, words

Kind = Literal["subject", "aspect", "goods", "word", "character"]

CLAUSE_END = re.compile(r"[。！？；，!?;\n]|[.,]\s")
SENTENCE_END = re.compile(r"[。！？\n]|[.!?]\s")
_ASKS = re.compile(r"[?？]|[吗呢](?=[，,。 ])")
_LONG_WORD = re.compile(r"[A-Za-z]{6,}")
_FILLER, _GOODS = "filler", "goods"


class Point(NamedTuple):
    """One thing that a question says."""

    kind: Kind
    terms: tuple[str, ...]
    """A passage that has any of these takes the point up."""
    aside: bool = False
    """Whether it only leads up to the question, or is a circumstance of it."""


@dataclass(frozen=True)
class _Vocabulary:
    phrases: dict[tuple[str, ...], list[str]]
    beginnings: frozenset[tuple[str, ...]]
    aspects: frozenset[str]
    combined: list[tuple[str, frozenset[str]]]
    outranks: dict[str, list[str]]
    subject_words: list[str]
    rules: frozenset[str]
    uses: frozenset[str]


def concepts(text: str) -> list[str]:
    """A term for each subject and aspect in each clause of the text."""
    return [_term(name) for clause in CLAUSE_END.split(text) for name in _names(list(_phrases(words(clause))))]


def subjects_of(text: str) -> set[str]:
    return set(filter(is_subject, concepts(text)))


@lru_cache(maxsize=16384)
def is_shop_rule(heading: str) -> bool:
    """Whether the heading is on the shop's terms, such as returns or delivery, rather than on using the goods."""
    return bool(subjects_of(heading) & _vocabulary().rules)


def is_on_goods(heading: str) -> bool:
    """Whether the heading names no subject but the use and care of goods, as a manual's do."""
    return subjects_of(heading) <= _vocabulary().uses


def respelled(question: str) -> str:
    """If it names no subject, the question with each word that is one slip from a subject's name put right."""
    if subjects_of(question):
        return question

    def put_right(word: re.Match[str]) -> str:
        typed = word[0].lower()
        nearest = process.extractOne(typed, _vocabulary().subject_words, scorer=OSA.distance, score_cutoff=1)
        # A wrong letter gives another real word more often than a lost or swapped one does.
        is_a_slip = nearest and (len(typed) < len(nearest[0]) or sorted(typed) == sorted(nearest[0]))
        return nearest[0] if nearest and is_a_slip and nearest[0][0] == typed[0] else word[0]

    return _LONG_WORD.sub(put_right, question)


def is_subject(concept: str) -> bool:
    return concept.removeprefix("@") not in _vocabulary().aspects


def points(question: str) -> list[Point]:
    """The question's subjects and aspects, and whatever else it says that is not filler."""
    clauses: list[list[Point]] = []
    subjects: set[str] = set()
    for clause in _asking_last(question):
        said = words(clause)
        phrases = list(_phrases(said))
        names = _names(phrases, subjects)
        subjects.update(filter(is_subject, names))
        named = [Point("subject" if is_subject(name) else "aspect", (_term(name),)) for name in names]
        if found := named + list(_other_points(said, phrases)):
            clauses.append(found)
    outranked = {_term(other) for name in subjects for other in _vocabulary().outranks.get(name, ())}
    asked: dict[tuple[str, ...], Point] = {}
    for found in clauses:
        leads_in = found is not clauses[-1] and (_has_subject(clauses[-1]) or not _has_subject(found))
        for point in found:
            if not (leads_in or point.terms[0] in outranked):
                asked[point.terms] = point
            else:
                asked.setdefault(point.terms, point._replace(aside=True))
    return list(asked.values())


def asking_clause(question: str) -> str:
    """The clause that asks, without what leads up to it or trails after it."""
    return next((clause for clause in reversed(_asking_last(question)) if points(clause)), question)


def without_filler(question: str) -> str:
    """The question, less the clauses that say nothing."""
    return "\n".join(clause for clause in CLAUSE_END.split(question) if points(clause))


def _asking_last(question: str) -> list[str]:
    """The clauses, with any that follow the last question mark moved to the front."""
    end = max((found.end() for found in _ASKS.finditer(question)), default=0)
    return CLAUSE_END.split(question[end:]) + CLAUSE_END.split(question[:end])


def _has_subject(clause: list[Point]) -> bool:
    return any(point.kind == "subject" for point in clause)


def _other_points(said: list[str], phrases: list[tuple[slice, list[str]]]) -> Iterator[Point]:
    yield from (Point("goods", ("".join(said[span][-2:]),)) for span, names in phrases if _GOODS in names)
    known = {place for span, _ in phrases for place in range(span.start, span.stop)}
    for place, word in enumerate(said):
        if place in known or word in STOP_TERMS:
            continue
        if HAN.match(word):
            # With no word boundaries, a character counts where it has the same neighbour.
            pairs = ("".join(said[start : start + 2]) for start in (place - 1, place) if 0 <= start < len(said) - 1)
            yield Point("character", tuple(pairs) or (word,))
        else:
            yield Point("word", (word,))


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


def _names(phrases: list[tuple[slice, list[str]]], earlier: Set[str] = frozenset()) -> list[str]:
    """What a clause names. Subjects from `earlier` clauses may combine with it: "If I return it, who pays?"."""
    named = {name for _, names in phrases for name in names} - {_FILLER, _GOODS}
    for name, parts in _vocabulary().combined:
        if parts & named and parts - named <= earlier:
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
        subject_words=[
            word
            for listing in table["subjects"].values()
            for phrase in listing.split(",")
            if _LONG_WORD.fullmatch(word := phrase.strip())
        ],
        rules=frozenset(map(_term, table["rules"].split())),
        uses=frozenset(map(_term, table["uses"].split())),
        outranks=table["outranks"],
        combined=[(name, frozenset(way.split())) for name, ways in table["combined"].items() for way in ways],
    )
