"""Choosing a message's topic, from its n-grams and, when they leave doubt, its embedding."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from memory.text.embeddings import Embedder
from nodes.language.intents.features import Features
from nodes.language.intents.models import EmbedderUnavailableError, GramModel, MeaningModel, Scores, gram_model
from nodes.language.intents.situations import impossible_in
from nodes.language.topics import IN_MID_TASK, Topic

logger = logging.getLogger("changke.embeddings")

_TUNED_FOR = "paraphrase-multilingual-MiniLM-L12-v2-int8"
_TOPICS = tuple(Topic)
# Doubt between topics of one intent is no doubt, except for those that `other` lumps in with pleasantries.
_APART = {Topic.WITHDRAW, Topic.RESUME, Topic.FOLLOW_UP, Topic.WAIT, *IN_MID_TASK}
_GROUPS = np.array([topic if topic in _APART else topic.intent for topic in _TOPICS])
_ALIKE = (_GROUPS[:, None] == _GROUPS).astype(np.float32)
_SURE = 0.6
_SHARPNESS = 4.0  # turns the machine's margins into log odds
# The shares of the two halves when both are asked, chosen on examples that were held out.
_GRAMS_WEIGHT, _MEANING_WEIGHT = 0.8, 0.5
# The score of "none of these", by the n-grams alone and by both halves: the best of poor fits is still a poor fit.
_NO_TOPIC, _NO_TOPIC_BY_BOTH = -2.2, -3.8
_CONFIDENT = 0.9  # from here on the embedding seldom changes the answer, so it is not computed
_CONFIDENT_OF_A_PLEASANTRY = 0.7
_PLEASANTRIES = (Topic.GREETING, Topic.THANKS, Topic.GOODBYE, Topic.SMALL_TALK)
_FAMILIAR = 0.25  # with a smaller share of its features known, a message is read with less confidence
_PENALTY = 3.2
_UNNAMED_PENALTY = 1.2  # mild, since people ask for things in words that no list holds

# A topic that starts something is less likely without a word for it: a fault alone is no wish for a refund.
_NAMED_BY = {
    Topic.REFUND: {"refund", "unwanted"},
    Topic.EXCHANGE: {"exchange", "change", "resend", "instead"},
    Topic.CANCEL: {"cancel", "unwanted", "halt"},
    Topic.CHANGE_ADDRESS: {"address", "contact", "change", "redirect", "street"},
    Topic.HUMAN: {"staff", "service", "talk", "manager", "bot"},
    Topic.FORGET: {"erase"},
    Topic.HAZARD: {"danger"},
    Topic.REFUND_PROGRESS: {"refund", "spoken_refund", "money", "sent_back"},
}
# What is negated is not wanted, however often the message names it.
_NEGATED_BY = {
    Topic.REFUND: "no_refund",
    Topic.REFUND_PROGRESS: "no_refund",
    Topic.RETURN_HOW: "no_refund",
    Topic.EXCHANGE: "no_exchange",
    Topic.EXCHANGE_PROGRESS: "no_exchange",
    Topic.CANCEL: "no_cancel",
    Topic.CHANGE_ADDRESS: "no_change",
    Topic.COMPLAINT: "no_complaint",
}
# What is over, or is done to something else, is no request; a question states no fact; a named matter is no "that".
_UNLIKELY_WITH = {
    Topic.REFUND: {"was_refunded", "what_if"},
    Topic.EXCHANGE: {"other_change", "redirect", "what_if"},
    Topic.CANCEL: {"was_cancelled", "other_cancel"},
    Topic.CHANGE_ADDRESS: {"no_address", "was_changed", "was_cancelled", "other_change"},
    Topic.RESUME: {"refund", "exchange", "cancel", "address", "parcel", "invoice"},
    Topic.PRODUCT: {"invoice"},
    Topic.STATEMENT: {"yes_no", "what", "when"},
}


@dataclass(frozen=True)
class Guess:
    topic: Topic
    confidence: float  # that the intent is right, from 0 to 1
    concepts: frozenset[str] = frozenset()  # those that the text names
    chances: Mapping[Topic, float] = field(default_factory=dict)  # of each topic by itself

    @property
    def is_sure(self) -> bool:
        return self.confidence >= _SURE

    @property
    def names_its_topic(self) -> bool:
        """Whether the text has a word for what it seems to ask for, and does not deny it."""
        return names(self.topic, self.concepts)

    def chance_of(self, *topics: Topic) -> float:
        return sum(self.chances.get(topic, 0) for topic in topics)


def names(topic: Topic, concepts: frozenset[str]) -> bool:
    is_denied = _NEGATED_BY.get(topic) in concepts or not concepts.isdisjoint(_UNLIKELY_WITH.get(topic, ()))
    return not concepts.isdisjoint(_NAMED_BY.get(topic, ())) and not is_denied


class Classifier:
    def __init__(self, embedder: Embedder, cache: Path) -> None:
        self._embedder = embedder
        self._folder = cache / "intents"
        self._loading = Lock()
        self._gram_model: GramModel | None = None
        self._meaning: MeaningModel | None = None
        self._gave_up = False

    @property
    def ready(self) -> bool:
        return self._meaning is not None or self._gave_up or not self._can_embed()

    def warm(self) -> None:
        self._grams()
        if self._meaning is None and self._can_embed() and self._embedder.status == "ready":
            try:
                self._meaning = MeaningModel(self._folder, self._embedder)
            except EmbedderUnavailableError:
                logger.warning("The embedder failed on the examples; messages are read by n-grams alone")
            finally:
                self._gave_up = self._meaning is None

    def concepts(self, text: str) -> frozenset[str]:
        return _features(self._grams(), text).concepts

    def guess(
        self,
        text: str,
        situations: Collection[str] = (),
        *,
        excluded: Collection[Topic] = (),
        embed: bool = True,
        goods: Collection[str] = (),
    ) -> Guess:
        """`goods` are words that are known to name the customer's goods, and so say nothing of the topic."""
        grams = self._grams()
        features = grams.featurize(text, goods) if goods else _features(grams, text)
        scores = _SHARPNESS * grams.scores(features, situations) - _penalties(features.concepts)
        for topic in (*excluded, *impossible_in(situations)):
            scores[_TOPICS.index(topic)] = -np.inf
        guess = _best(scores, _NO_TOPIC)
        guess = replace(guess, confidence=guess.confidence * min(grams.familiarity(features) / _FAMILIAR, 1))
        enough = _CONFIDENT_OF_A_PLEASANTRY if guess.topic in _PLEASANTRIES and not situations else _CONFIDENT
        if embed and self._meaning is not None and guess.confidence < enough:
            vectors = self._embedder.embed([text])
            if vectors is not None:
                scores = _GRAMS_WEIGHT * scores + _MEANING_WEIGHT * self._meaning.scores(vectors[0], situations)
                guess = _best(scores, _NO_TOPIC_BY_BOTH)
        return replace(guess, concepts=features.concepts)

    def _can_embed(self) -> bool:
        # The weights above suit the local model, and a remote one would be paid for every example.
        return self._embedder.status != "off" and self._embedder.name == _TUNED_FOR

    def _grams(self) -> GramModel:
        with self._loading:
            if self._gram_model is None:
                self._gram_model = gram_model(self._folder)
            return self._gram_model


@lru_cache(maxsize=64)
def _features(grams: GramModel, text: str) -> Features:
    """A turn asks several times about the same words."""
    return grams.featurize(text)


def _penalties(concepts: frozenset[str]) -> Scores:
    penalties = [
        _UNNAMED_PENALTY * (topic in _NAMED_BY and concepts.isdisjoint(_NAMED_BY[topic]))
        + _PENALTY * (not concepts.isdisjoint(_UNLIKELY_WITH.get(topic, ())))
        + 2 * _PENALTY * (_NEGATED_BY.get(topic) in concepts and "other_item" not in concepts)
        for topic in _TOPICS
    ]
    return np.array(penalties, dtype=np.float32)


def _best(scores: Scores, no_topic: float) -> Guess:
    odds = np.exp(scores - scores.max())
    pooled = _ALIKE @ odds
    best = int(np.where(_ALIKE[pooled.argmax()], odds, 0).argmax())  # the likeliest topic of the likeliest intent
    none_fits = np.exp(no_topic - scores.max())
    total = odds.sum() + none_fits
    return Guess(
        _TOPICS[best], float(pooled[best] / total), chances=dict(zip(_TOPICS, (odds / total).tolist(), strict=True))
    )
