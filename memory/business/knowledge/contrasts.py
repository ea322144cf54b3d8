"""Telling apart questions that differ by one word: "over $50" from "under $50", or E3 from E4."""

import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files

from rapidfuzz.distance import Indel

from memory.business.knowledge.documents import Passage
from memory.business.knowledge.phrases import Phrases, codes, spaced
from memory.business.knowledge.vocabulary import concepts, is_on_goods, points, subjects_of
from memory.text.terms import STOP_TERMS, terms, words

_TABLE = tomllib.loads(files(__package__).joinpath("contrasts.toml").read_text("utf-8"))
_CASES = Phrases(
    {"": _TABLE["neutral"]}
    | {f"{group}:{number}": case for group, cases in _TABLE["groups"].items() for number, case in enumerate(cases)}
)
_NEGATIONS = Phrases({"not": _TABLE["negations"], "": _TABLE["questions"]})
_COURTESY = re.compile(rf"(?<!\S)(?:{'|'.join(map(spaced, _TABLE['courtesies'].split(',')))})(?!\S)")
# The share of their words that two questions have in common, in order, when they are twins.
_TWIN_LIKENESS = 0.7


def gist(question: str) -> str:
    """The question less its case, punctuation and courtesies, so that two that ask word for word are equal."""
    return " ".join(_COURTESY.sub("", spaced(question)).split()) or spaced(question)


def asks_otherwise(question: str, passage: Passage) -> bool:
    """Whether the passage's heading is about another case than the question, and its text does not take that up."""
    whole = f"{passage.title}\n{passage.text}"
    asked, headed = cases(question), cases(passage.heading)
    unmet = asked - cases(whole)
    if _groups(unmet) & (_groups(headed) - _groups(asked & headed)) or _errors(unmet):
        return True
    if is_on_goods(passage.heading) and not passage.is_faq:
        return bool(_errors(headed) and not asked)
    if not passage.is_faq or not are_twins(question, passage.heading):
        return False
    # One word stands in the place of another: "on scooters" for "on bikes".
    return bool(unmet or _own_words(question, whole)) and bool(headed - asked or _own_words(passage.heading, question))


def contradicts(text: str, other: str) -> bool:
    """Whether the two name cases of one group, and none in common."""
    return bool(_groups(cases(text)) & _groups(cases(other)) - _groups(cases(text) & cases(other)))


def asks_alike(question: str, passage: Passage) -> bool:
    """Whether the passage's headings name a case that the question names."""
    return bool(cases(question) & cases(passage.title))


def assumes_more(question: str, heading: str) -> bool:
    """Whether the heading says something that the question does not, so that its answer may mislead without it."""
    negated = _is_negated(question) != _is_negated(heading)
    return bool(negated or cases(heading) - cases(question) or _own_words(heading, question))


def are_twins(one: str, other: str) -> bool:
    return Indel.normalized_similarity(gist(one).split(), gist(other).split()) >= _TWIN_LIKENESS


def meant_among(question: str, twins: Sequence[str]) -> list[int]:
    """The places of the twin questions that this one may mean: just one, if it has a word that tells them apart."""
    asked, marks = _marks(question), [_marks(twin) for twin in twins]
    shared = set.intersection(*marks)
    own = [twin - shared for twin in marks]
    # A negation that was not asked rules a twin out, and one that adds nothing to the others is the general case.
    fits = [(len(cases(question) & twin), "not" not in twin - asked, len(twin & asked), not twin) for twin in own]
    return [place for place, fit in enumerate(fits) if fit == max(fits)]


@lru_cache(maxsize=1024)
def cases(text: str) -> frozenset[str]:
    """The cases that the text names, as "group:case". Codes with the same letters are a group."""
    return frozenset(_CASES.named_in(text) - {""} | {f"code {letters}:{number}" for letters, number in codes(text)})


def is_another_matter(question: str, passage: Passage) -> bool:
    """Whether the question shares only the goods with a section of a manual, or only what is done with them."""
    if passage.is_faq or not is_on_goods(passage.heading):
        return False
    heading, whole = passage.heading, f"{passage.title}\n{passage.text}"
    unmet = _own_words(question, whole) + len(subjects_of(question) - subjects_of(whole))
    met_in_text = _own_words(question, passage.title) - _own_words(question, whole)
    is_narrower = _own_words(heading, question) or subjects_of(heading) - subjects_of(question)
    return bool(is_narrower and unmet and met_in_text < 1.5 * unmet)


def names_its_goods(question: str, passage: Passage) -> bool:
    """Whether the question has a word of the heading that is not of the shop's vocabulary."""
    return _own_words(passage.heading, question) < _own_words(passage.heading, "")


def _groups(named: frozenset[str]) -> set[str]:
    return {case.partition(":")[0] for case in named}


def _errors(named: frozenset[str]) -> set[str]:
    return {case for case in named if case.startswith(("code e:", "code f:"))}


def _is_negated(text: str) -> bool:
    # A last 不 or 没 asks, as 吗 does.
    return "not" in _NEGATIONS.named_in(text.rstrip("?？ ").rstrip("不没"))


def _marks(text: str) -> set[str]:
    marks = {*words(text), *concepts(text), *cases(text)} - STOP_TERMS
    return marks | {"not"} if _is_negated(text) else marks


def _own_words(text: str, other: str) -> int:
    """How many words the text has that the other lacks, leaving aside the shop's vocabulary, which has synonyms."""
    said = set(terms(other))
    return sum(
        point.kind not in ("subject", "aspect") and not point.aside and said.isdisjoint(point.terms)
        for point in points(text)
    )
