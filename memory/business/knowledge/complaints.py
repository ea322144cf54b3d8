"""Measuring how well each section of a product's manual meets a complaint about it."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from memory.business.knowledge.documents import Passage
from memory.business.knowledge.odds import Measures
from memory.business.knowledge.phrases import Phrases
from memory.business.knowledge.products import name_of, name_terms
from memory.business.knowledge.topics import chances, topics_of
from memory.business.knowledge.vocabulary import SENTENCE_END, points, subjects_of
from memory.text.embeddings import Embedder, Vectors, space_of
from memory.text.normalize import HAN, fold
from memory.text.scoring import Scores
from memory.text.terms import terms

SYMPTOMS = Phrases(tomllib.loads(files(__package__).joinpath("symptoms.toml").read_text("utf-8")))
GRAVE = frozenset({"burning", "damage"})
# Not exchanges: a cure is often to swap a part.
_REMEDIES = frozenset({"@return", "@refund", "@warranty"})
# No manual cures these.
_NO_SYMPTOMS = ("danger", "damage", "not_as_ordered", "vague")
_WORD = re.compile(r"[\u3400-\u9fff]+|[^\W\u3400-\u9fff]+(?:'\w+)?")
_MOST_SENTENCES = 8
# How sure it is that two texts have one symptom, when each has a phrase listed for it.
_LISTED_SYMPTOM = 0.8


class Complaint:
    """What a customer says of some products, less their names, which would make any two texts look alike."""

    def __init__(self, text: str, titles: Sequence[str]) -> None:
        self._name = frozenset().union(*(name_of(title).terms for title in titles))
        self._model = topics_of("symptoms")
        self.text = self._without_name(text)
        # "Noise" in a product's name is no symptom, but "no mist" is one, even of a Cool Mist Humidifier.
        self.felt = SYMPTOMS.named_in(self.text) | SYMPTOMS.named_in(text) - SYMPTOMS.named_in("\n".join(titles))

    def by_words(self, passages: Sequence[Passage]) -> Measures:
        return Measures("words", self._measure(passages, self._parts(passages), None))

    def by_meaning(self, passages: Sequence[Passage], embedder: Embedder) -> Measures | None:
        """None if the embedder gives no vectors."""
        parts = self._parts(passages)
        vectors = embedder.embed([self.text, *(part for some in parts for part in some)])
        if vectors is None:
            return None
        is_readable = space_of(embedder, vectors) == self._model.space
        values = self._measure(passages, parts, vectors if is_readable else None)
        values["cosine"] = np.array([some.max() for some in _by_passage(vectors[1:] @ vectors[0], parts)], np.float64)
        return Measures("meaning" if is_readable else "cosines", values)

    def _parts(self, passages: Sequence[Passage]) -> list[list[str]]:
        """Each passage's heading, and its sentences too unless the heading names a symptom: those are then cures."""
        headings = [self._without_name(passage.heading) for passage in passages]
        are_symptoms = chances(self._model.of_words(headings)) @ (1 - self._model.among(_NO_SYMPTOMS)) > 0.9
        return [
            [heading, *([] if is_symptom else map(self._without_name, advice(passage)[1 : 1 + _MOST_SENTENCES]))]
            for passage, heading, is_symptom in zip(passages, headings, are_symptoms, strict=True)
        ]

    def _measure(
        self, passages: Sequence[Passage], parts: list[list[str]], vectors: Vectors | None
    ) -> dict[str, Scores]:
        odds = self._model.of_words([self.text, *(part for some in parts for part in some)])
        topics = chances(odds if vectors is None else self._model.with_meaning(odds, vectors))
        symptoms = topics[0] * (1 - self._model.among(_NO_SYMPTOMS))
        rows = [self._shared_words(passage) for passage in passages]
        values = {name: np.array([row[name] for row in rows], np.float64) for name in rows[0]}
        learnt = np.sqrt([some.max() for some in _by_passage(topics[1:] @ symptoms, parts)])
        return values | {
            "base": np.ones(len(passages)),
            "no_symptom": np.full(len(passages), 0 if self.felt - GRAVE else 1 - symptoms.sum()),
            "same_symptom": np.maximum(learnt, _LISTED_SYMPTOM * values["listed"]),
        }

    def _shared_words(self, passage: Passage) -> dict[str, float]:
        said, advised = set(terms(self.text)), "\n".join(advice(passage))
        headed, explained = SYMPTOMS.named_in(passage.heading), SYMPTOMS.named_in(advised)
        heading = [p for p in points(self._without_name(passage.heading)) if p.kind in ("word", "character")]
        own_terms = set(name_terms(self.text))
        return {
            # Under the heading of another symptom, this one is likely a cause to look for: "see if the float is stuck".
            "listed": bool(self.felt & (headed or explained)),
            "listed_otherwise": bool(self.felt and not self.felt & explained),
            "heading_met": sum(not said.isdisjoint(point.terms) for point in heading) / (len(heading) or 1),
            "complaint_met": len(own_terms.intersection(terms(advised))) / max(len(own_terms), 2),
        }

    def _without_name(self, text: str) -> str:
        def less_the_name(found: re.Match[str]) -> str:
            word = found[0]
            if not HAN.match(word):
                return "" if self._name.issuperset(terms(word)) else word
            starts = {place for place in range(len(word)) if word[place : place + 2] in self._name}
            return "".join(" " if {place, place - 1} & starts else letter for place, letter in enumerate(word))

        return " ".join(_WORD.sub(less_the_name, fold(text)).split())


def advice(passage: Passage) -> list[str]:
    """The heading and the sentences, less those that only state a remedy: "A kettle that leaks can be returned"."""
    sentences = [text for text in SENTENCE_END.split(passage.text) if text and not subjects_of(text) & _REMEDIES]
    return [passage.heading, *sentences] if sentences else []


def _by_passage(values: Scores | Vectors, parts: list[list[str]]) -> list[Scores]:
    return np.split(values.astype(np.float64), np.cumsum([len(some) for some in parts])[:-1])
