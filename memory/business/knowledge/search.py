"""Ranking passages for a question, and judging whether they answer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from memory.business.knowledge.contrasts import asks_alike, asks_otherwise, cases, gist
from memory.business.knowledge.documents import Passage
from memory.business.knowledge.evidence import Evidence, weigh
from memory.business.knowledge.index import Embeddings, Index, is_chinese, shelf_of
from memory.business.knowledge.products import passages_about
from memory.business.knowledge.vocabulary import respelled
from memory.db.database import Database
from memory.text.embeddings import Embedder, Vectors, space_of
from memory.text.normalize import Language, clean
from memory.text.scoring import Scores

_QUESTION_CHARACTERS = 1000
_OWN_LANGUAGE = 4.0
# Less than the language's bonus: it settles near ties, and never overrules that.
_ANSWERING = 1.5
# What staff taught is newer than the documents, and was written because they fell short.
_TAUGHT = 1.0
_WORD_FOR_WORD = 20.0
# For a heading on the case that was asked about, such as "used bikes", and for one on its opposite.
_SAME_CASE, _OTHER_CASE = 2.0, 6.0
# How many more passages than are wanted get that closer look.
_SPARE = 5
# A passage this near the question in meaning is as likely to answer it as not.
_NEUTRAL_COSINE = 0.42
_RELEVANCE_PER_COSINE, _CONFIDENCE_PER_COSINE = 7.0, 5.0
# One this near answers, whatever words it uses.
SURE_COSINE = 0.68
# With this lead over the runner-up, and this confidence, embedding the question would change nothing.
_DECISIVE_LEAD, _DECISIVE_CONFIDENCE = 2.0, 3.0


# The cosine between the question and each passage, or None if the question has no vector.
Cosines = Callable[[], Scores | None]


@dataclass(frozen=True)
class Found(Passage):
    score: float
    """Orders the passages of one search."""
    answers: bool
    """Whether the passage can be quoted as the answer, rather than merely being the nearest."""


def search_knowledge(
    database: Database,
    embedder: Embedder,
    question: str,
    language: Language,
    k: int = 3,
    *,
    products: Sequence[str] = (),
) -> list[Found]:
    """At most `k` passages, best first, preferring those in the customer's language.

    With the titles of `products`, only passages about one of those are given.
    """
    shelf = shelf_of(database)
    index, vectors_revision = shelf.index(database)
    question = prepared(question)

    def cosines() -> Scores | None:
        if (embedded := embedder.embed([question])) is None:
            return None
        stored = shelf.embeddings(database, index, vectors_revision, space_of(embedder, embedded), embedded.shape[1])
        return cosines_to(stored, embedded[0])

    among = passages_about(database, index, products) if products else None
    return list(rank(index, question, language, cosines, k, among).values())


def prepared(question: str) -> str:
    return respelled(clean(question)[:_QUESTION_CHARACTERS])


def cosines_to(stored: Embeddings, vector: Vectors) -> Scores:
    return np.where(stored.present, stored.vectors @ vector, _NEUTRAL_COSINE).astype(np.float64)


def rank(
    index: Index, question: str, language: Language, cosines: Cosines, k: int, among: Sequence[int] | None = None
) -> dict[int, Found]:
    """The best `k` passages, best first, by their row in the index."""
    if k < 1 or not index.passages or not question.strip():
        return {}
    evidence = weigh(index, question)
    scores = _relevance(evidence) + _OWN_LANGUAGE * (index.chinese == (language == "zh"))
    confidence = _confidence(evidence)
    linked, answers = evidence.covered > 0, confidence > 0
    sure = np.zeros_like(answers)
    listed = index.by_question.get(gist(question), [])

    if not listed and not _is_decisive(scores, confidence) and (near := cosines()) is not None:
        nearness = near - _NEUTRAL_COSINE
        scores += _RELEVANCE_PER_COSINE * nearness
        sure = near > SURE_COSINE
        answers = (confidence + _CONFIDENCE_PER_COSINE * nearness > 0) | sure
        linked |= nearness > 0

    scores += answers * (_ANSWERING + _TAUGHT * index.taught)
    scores[listed] += _WORD_FOR_WORD + _WORD_FOR_WORD * index.taught[listed]
    linked[listed] = answers[listed] = True
    if among is not None:
        linked &= np.isin(np.arange(len(linked)), among)

    best = [
        int(row) for row in np.argsort(np.where(linked, -scores, np.inf), kind="stable")[: k + _SPARE] if linked[row]
    ]
    for row in (row for row in best if answers[row] and row not in listed):
        # Across languages no words are shared, so only the meaning can tell.
        is_translation = sure[row] and index.chinese[row] != is_chinese(question) and not cases(question)
        if asks_otherwise(question, index.passages[row]) and not is_translation:
            answers[row] = False
            scores[row] -= _OTHER_CASE
        elif asks_alike(question, index.passages[row]):
            scores[row] += _SAME_CASE
    return {
        row: Found(**vars(index.passages[row]), score=float(scores[row]), answers=bool(answers[row]))
        for row in sorted(best, key=lambda row: -scores[row])[:k]
    }


def _relevance(evidence: Evidence) -> Scores:
    return (
        5 * evidence.covered
        + 1.8 * evidence.headed
        + 3.2 * evidence.titled
        + 2.9 * evidence.literal
        + 3.5 * evidence.specific
        + 0.6 * evidence.on_subject
        + 3 * evidence.in_row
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
        + 3 * evidence.in_row
        - evidence.strays
        - 6.6
    )


def _is_decisive(scores: Scores, confidence: Scores) -> bool:
    best = scores.argmax()
    rivals = np.count_nonzero(scores > scores[best] - _DECISIVE_LEAD) - 1
    return bool(not rivals and confidence[best] > _DECISIVE_CONFIDENCE)
