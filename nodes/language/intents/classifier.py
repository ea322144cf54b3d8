"""Choosing a message's topic, from its n-grams and, when they leave doubt, its embedding."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np

from memory.text.embeddings import Embedder
from nodes.language.intents.models import EmbedderUnavailableError, GramModel, MeaningModel, Scores
from nodes.language.topics import Topic

logger = logging.getLogger(__name__)

_TUNED_FOR = "paraphrase-multilingual-MiniLM-L12-v2-int8"
_TOPICS = tuple(Topic)
_SAME_INTENT = np.array([[first.intent == second.intent for second in _TOPICS] for first in _TOPICS], dtype=np.float32)
_SHARPNESS = 5.0  # turns the machine's margins into log odds
_MEANING_WEIGHT = 3.0
_CONFIDENT = 0.95  # from here on the embedding seldom changes the answer, so it is not computed
_PENALTY = 4.0

# A topic that starts something needs a word for it: a fault alone is no wish for a refund.
_NAMED_BY = {
    Topic.REFUND: {"refund", "unwanted"},
    Topic.EXCHANGE: {"exchange", "change", "resend"},
    Topic.CANCEL: {"cancel", "unwanted", "halt"},
    Topic.CHANGE_ADDRESS: {"address", "contact", "change", "redirect", "exchange"},
    Topic.HUMAN: {"staff", "service", "talk", "manager", "bot"},
    Topic.FORGET: {"erase"},
    Topic.REFUND_PROGRESS: {"refund", "money", "sent_back"},
}
# A negated action is not wanted, "that refund from before" names its matter, and a question states no fact.
_RULED_OUT_BY = {
    Topic.REFUND: {"no_refund"},
    Topic.REFUND_PROGRESS: {"no_refund"},
    Topic.EXCHANGE: {"no_exchange", "other_change"},
    Topic.CANCEL: {"no_cancel", "was_cancelled", "other_cancel"},
    Topic.CHANGE_ADDRESS: {"no_change", "was_changed", "was_cancelled", "other_change"},
    Topic.COMPLAINT: {"no_complaint"},
    Topic.RESUME: {"refund", "exchange", "cancel", "address", "parcel", "invoice"},
    Topic.STATEMENT: {"yes_no", "what", "when"},
}


@dataclass(frozen=True)
class Guess:
    topic: Topic
    confidence: float  # that the intent is right, from 0 to 1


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

    def guess(self, text: str, *, excluded: Collection[Topic] = (), embed: bool = True) -> Guess:
        grams = self._grams()
        features = grams.featurize(text)
        scores = _SHARPNESS * grams.scores(features)
        for topic, concepts in _NAMED_BY.items():
            if features.concepts.isdisjoint(concepts):
                scores[_TOPICS.index(topic)] -= _PENALTY
        for topic, concepts in _RULED_OUT_BY.items():
            if not features.concepts.isdisjoint(concepts):
                scores[_TOPICS.index(topic)] -= _PENALTY
        for topic in excluded:
            scores[_TOPICS.index(topic)] = -np.inf
        guess = _best(scores)
        if embed and self._meaning is not None and guess.confidence < _CONFIDENT:
            vectors = self._embedder.embed([text])
            if vectors is not None:
                return _best(scores + _MEANING_WEIGHT * self._meaning.scores(vectors[0]))
        return guess

    def _can_embed(self) -> bool:
        # The weights above suit the local model, and a remote one would be paid for every example.
        return self._embedder.status != "off" and self._embedder.name == _TUNED_FOR

    def _grams(self) -> GramModel:
        with self._loading:
            if self._gram_model is None:
                self._gram_model = GramModel(self._folder)
            return self._gram_model


def _best(scores: Scores) -> Guess:
    odds = np.exp(scores - scores.max())
    best = int(odds.argmax())
    return Guess(_TOPICS[best], float(_SAME_INTENT[best] @ odds / odds.sum()))
