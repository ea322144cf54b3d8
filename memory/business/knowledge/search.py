"""Ranking passages for a question, and judging whether they answer it."""

from dataclasses import dataclass

import numpy as np

from memory.business.knowledge.evidence import Evidence, weigh
from memory.business.knowledge.index import shelf_of
from memory.business.knowledge.vocabulary import respelled
from memory.db.database import Database
from memory.text.embeddings import Embedder, space_of
from memory.text.normalize import Language, clean
from memory.text.scoring import Scores

_QUESTION_CHARACTERS = 1000
_OWN_LANGUAGE = 4.0
# Less than the language's bonus: it settles near ties, and never overrules that.
_ANSWERING = 1.5
# A passage this near the question in meaning is as likely to answer it as not.
_NEUTRAL_COSINE = 0.42
_RELEVANCE_PER_COSINE, _CONFIDENCE_PER_COSINE = 7.0, 5.0
# One this near answers, whatever words it uses.
_SURE_COSINE = 0.68
# With this lead over the runner-up, and this confidence, embedding the question would change nothing.
_DECISIVE_LEAD, _DECISIVE_CONFIDENCE = 2.0, 3.0


@dataclass(frozen=True)
class Found:
    source: str
    title: str
    text: str
    score: float
    """Orders the passages of one search."""
    answers: bool
    """Whether the passage can be quoted as the answer, rather than merely being the nearest."""


def search_knowledge(
    database: Database, embedder: Embedder, question: str, language: Language, k: int = 3
) -> list[Found]:
    """At most `k` passages, best first, preferring those in the customer's language."""
    shelf = shelf_of(database)
    index, vectors_revision = shelf.index(database)
    question = respelled(clean(question)[:_QUESTION_CHARACTERS])
    if k < 1 or not index.passages or not question.strip():
        return []
    evidence = weigh(index, question)
    scores = _relevance(evidence) + _OWN_LANGUAGE * (index.chinese == (language == "zh"))
    confidence = _confidence(evidence)
    linked, answers = evidence.covered > 0, confidence > 0

    if not _is_decisive(scores, confidence) and (embedded := embedder.embed([question])) is not None:
        stored = shelf.embeddings(database, index, vectors_revision, space_of(embedder, embedded), embedded.shape[1])
        cosines = np.where(stored.present, stored.vectors @ embedded[0], _NEUTRAL_COSINE)
        nearness = cosines.astype(np.float64) - _NEUTRAL_COSINE
        scores += _RELEVANCE_PER_COSINE * nearness
        answers = (confidence + _CONFIDENCE_PER_COSINE * nearness > 0) | (cosines > _SURE_COSINE)
        linked |= stored.present & (nearness > 0)

    scores += _ANSWERING * answers
    best = [row for row in np.argsort(np.where(linked, -scores, np.inf), kind="stable")[:k] if linked[row]]
    return [Found(**vars(index.passages[row]), score=float(scores[row]), answers=bool(answers[row])) for row in best]


def _relevance(evidence: Evidence) -> Scores:
    return (
        5 * evidence.covered
        + 1.8 * evidence.headed
        + 3.2 * evidence.titled
        + 2.9 * evidence.literal
        + 3.5 * evidence.specific
        + 0.6 * evidence.on_subject
        - 4.5 * evidence.strays
        - 1.5 * evidence.narrows
    )


def _confidence(evidence: Evidence) -> Scores:
    """The log-odds, by words alone, that a passage answers."""
    return (
        6 * evidence.covered
        + 1.6 * evidence.headed
        + 0.6 * evidence.literal
        + 3 * evidence.specific
        + 1.2 * evidence.on_subject
        - evidence.strays
        - 6.6
    )


def _is_decisive(scores: Scores, confidence: Scores) -> bool:
    best = scores.argmax()
    rivals = np.count_nonzero(scores > scores[best] - _DECISIVE_LEAD) - 1
    return bool(not rivals and confidence[best] > _DECISIVE_CONFIDENCE)
