"""Telling what a question or a sentence is about, with weights that `evals.knowledge.fit` learns from examples."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

import numpy as np

from memory.business.knowledge.vocabulary import CLAUSE_END, concepts
from memory.text.embeddings import Vectors
from memory.text.normalize import HAN, fold
from memory.text.patterns import Patterns
from memory.text.scoring import Scores
from memory.text.terms import terms, words

_PLACES = Patterns("memory.text", "places.toml")
# What sort of fact a text gives or asks for shows in these, whatever the number or the name.
_SORTS = {
    "#place": re.compile(
        rf"{_PLACES['province'].pattern}|{_PLACES['city'].pattern}|\b(?!us\b)(?:{_PLACES['country'].pattern})\b",
        re.ASCII,
    ),
    "#clock": re.compile(r"\d:\d\d|\d ?[ap]m\b|[\d一二三四五六七八九十]点"),
    "#days": re.compile(r"[\d一两二三四五六七八九十]个?(?:天|工作日|周)|\d (?:\w+ )?(?:day|week)"),
    "#range": re.compile(r"[\d一两二三四五] ?(?:[-–~至到]|to) ?[\d两三四五六七八九十]"),
    "#months": re.compile(r"[\d一两二三四五六七八九十半](?:个月|年)|\d[ -](?:month|year)"),
    "#money": re.compile(r"[$£€¥]\d|\d[元块]"),
    "#share": re.compile(r"\d%|[\d五六七八九]折|\d减\d"),
}
_NAMED_PLACE = re.compile(r"\b(?:to|in) (?:the )?[A-Z]")
# How much a gram that no example has adds to a text's length, so that unfamiliar words leave its topic in doubt.
_UNSEEN_SQUARE = 1.0
_NEIGHBOURHOOD = 3
# Words and vectors often say the same, so each counts for less than it would alone.
_EACH_OPINION = 0.6


def grams(text: str) -> set[str]:
    """The text's terms, pairs of words, concepts and sorts of fact."""
    return set().union(*map(_clause_grams, CLAUSE_END.split(text)))


# A passage is read whole, by sentence and by clause.
@lru_cache(maxsize=256)
def _clause_grams(text: str) -> frozenset[str]:
    folded = fold(text)
    found = {sort for sort, pattern in _SORTS.items() if pattern.search(folded)}
    found.update(["#place"] if _NAMED_PLACE.search(text) else [])
    found.update(term for term in terms(text) if not term[0].isdigit())
    found.update(
        f"{one} {two}" for one, two in pairwise(words(text)) if (one + two).isalpha() and not HAN.search(one + two)
    )
    return frozenset(found.union(concepts(text)))


def likeness(vectors: Vectors, examples: Vectors) -> Vectors:
    """1 for an example (a column) that means the same as a text (a row), falling quickly towards 0."""
    # With `@`, a product of this size wakes BLAS's threads, which then spin for longer than a turn takes.
    return np.asarray(np.exp(_NEIGHBOURHOOD * (np.einsum("...d,ed->...e", vectors, examples) - 1)))


def chances(odds: Scores) -> Scores:
    """Each row's log-odds as chances that add up to 1."""
    raised = np.exp(odds - odds.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


class Topics:
    """Gives the log-odds of each topic (a column) for each text (a row)."""

    def __init__(self, name: str) -> None:
        with files(__package__).joinpath("fitted", f"{name}.npz").open("rb") as file, np.load(file) as arrays:
            self.names: list[str] = arrays["names"].tolist()
            self.space = str(arrays["space"])
            """The only vectors that it can read."""
            self._rows = {gram: row for row, gram in enumerate(arrays["grams"].tobytes().decode().split("\n"))}
            self._rarity = arrays["rarity"].astype(np.float32)
            self._by_gram, self._by_example, self._examples = (
                arrays[key] * arrays[f"{key}_step"] for key in ("by_gram", "by_example", "examples")
            )

    def of_words(self, texts: Sequence[str]) -> Scores:
        odds = np.zeros((len(texts), len(self.names)))
        for row, text in zip(odds, texts, strict=True):
            said = grams(text)
            known = sorted(self._rows[gram] for gram in said if gram in self._rows)
            rarity = self._rarity[known]
            length = (rarity @ rarity + _UNSEEN_SQUARE * (len(said) - len(known))) ** 0.5
            row += rarity @ self._by_gram[known] / max(length, 1)
        return odds

    def with_meaning(self, of_words: Scores, vectors: Vectors) -> Scores:
        """The log-odds by the texts' words and their vectors together."""
        return np.asarray(_EACH_OPINION * (of_words + likeness(vectors, self._examples) @ self._by_example))

    def among(self, names: Collection[str]) -> Scores:
        """1 for each of these topics, and 0 for the others."""
        return np.array([name in names for name in self.names], np.float64)


@cache
def topics_of(name: Literal["questions", "symptoms"]) -> Topics:
    return Topics(name)
