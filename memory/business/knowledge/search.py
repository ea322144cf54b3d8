"""Ranking passages for a question, and judging whether they answer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from memory.business.knowledge.contrasts import (
    asks_alike,
    asks_otherwise,
    cases,
    gist,
    is_another_matter,
    names_its_goods,
)
from memory.business.knowledge.documents import Passage
from memory.business.knowledge.index import Embeddings, Index, is_chinese, shelf_of
from memory.business.knowledge.odds import Asked, Measures
from memory.business.knowledge.products import passages_about
from memory.business.knowledge.vocabulary import respelled
from memory.db.database import Database
from memory.text.embeddings import Embedder, Vectors, space_of
from memory.text.normalize import Language, clean
from memory.text.scoring import Scores

_QUESTION_CHARACTERS = 1000
# The log-odds from which a passage is quoted. Above 0, because a wrong quote is worse than none.
_LIKELY = {"words": 1.0, "cosines": 0.8, "meaning": 0.7}
_TRANSLATION_MARGIN = 2.5
# What follows is added to the log-odds to order the passages.
_OWN_LANGUAGE = 4.0
_ANSWERING = 4.0
# What staff taught is newer than the documents, and was written because they fell short.
_TAUGHT = 1.0
_WORD_FOR_WORD = 20.0
_IN_ROW = 3.0
# For a heading on the case that was asked about, such as "used bikes", and for one on its opposite.
_SAME_CASE, _OTHER_CASE = 2.0, 6.0
# How many more passages than are wanted get that closer look.
_SPARE = 5
# A passage with no word of the question is still related to it by this much of its topic, or this near in meaning.
_RELATED_TOPIC, _RELATED_COSINE = 0.5, 0.42
# One this near answers, whatever words it uses.
SURE_COSINE = 0.68
# With this lead over the runner-up, and these log-odds, embedding the question would change nothing.
_DECISIVE_LEAD, _DECISIVE_ODDS = 3.0, 6.0
# From this chance, a question and a passage are taken to share a kind of topic.
_ON_TOPIC = 0.25

# The passages' vectors and the question's, or None if the question has none.
Meaning = Callable[[], tuple[Embeddings, Vectors] | None]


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

    def meaning() -> tuple[Embeddings, Vectors] | None:
        if (embedded := embedder.embed([question])) is None:
            return None
        stored = shelf.embeddings(database, index, vectors_revision, space_of(embedder, embedded), embedded.shape[1])
        return stored, embedded[0]

    among = passages_about(database, index, products) if products else None
    return list(rank(index, question, language, meaning, k, among).values())


def prepared(question: str) -> str:
    return respelled(clean(question)[:_QUESTION_CHARACTERS])


def rank(
    index: Index, question: str, language: Language, meaning: Meaning, k: int, among: Sequence[int] | None = None
) -> dict[int, Found]:
    """The best `k` passages, best first, by their row in the index."""
    if k < 1 or not index.passages or not question.strip():
        return {}
    asked = Asked(index, question)
    measures = asked.by_words
    odds = measures.odds("questions")
    cosines = np.zeros(len(odds))
    listed = index.by_question.get(gist(question), [])
    if not listed and not _is_decisive(odds) and (embedded := meaning()):
        measures = asked.by_meaning(*embedded)
        odds = np.where(embedded[0].present, measures.odds("questions"), odds)
        cosines = measures.values["cosine"]

    odds += _IN_ROW * asked.evidence.in_row
    sure = cosines > SURE_COSINE
    answers = (odds > _LIKELY[measures.basis]) | sure
    own_language = index.chinese == (language == "zh")
    if (answers & ~own_language).any():
        # The shop has an answer, so a passage in the customer's language that comes close is likely its translation.
        answers |= own_language & (odds > odds[~own_language].max() - _TRANSLATION_MARGIN)
    linked = answers | (asked.evidence.covered > 0) | (cosines > _RELATED_COSINE)
    linked |= measures.values["touches_topic"] > _RELATED_TOPIC
    scores = odds + _OWN_LANGUAGE * own_language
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
        if _is_beside_the_point(question, index.passages[row], measures, row) and not is_translation:
            answers[row] = False
            scores[row] -= _OTHER_CASE
        elif asks_alike(question, index.passages[row]):
            scores[row] += _SAME_CASE
    return {
        row: Found(**vars(index.passages[row]), score=float(scores[row]), answers=bool(answers[row]))
        for row in sorted(best, key=lambda row: -scores[row])[:k]
    }


def _is_beside_the_point(question: str, passage: Passage, measures: Measures, row: int) -> bool:
    """Whether it is on another case, or is a section of a manual on other goods or on another matter."""
    if asks_otherwise(question, passage):
        return True
    if measures.values["same_care"][row] > _ON_TOPIC and names_its_goods(question, passage):
        return False
    return bool(measures.values["both_on_goods"][row] > _ON_TOPIC) and is_another_matter(question, passage)


def _is_decisive(odds: Scores) -> bool:
    return bool(odds.max() > _DECISIVE_ODDS and np.count_nonzero(odds > odds.max() - _DECISIVE_LEAD) == 1)
