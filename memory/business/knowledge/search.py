"""Ranking passages for a question, and judging whether they answer it."""

from dataclasses import dataclass

import numpy as np

from memory.business.knowledge.evidence import weigh
from memory.business.knowledge.index import shelf_of
from memory.db.database import Database
from memory.text.embeddings import Embedder
from memory.text.normalize import Language, clean

_QUESTION_CHARACTERS = 1000
_OWN_LANGUAGE = 0.3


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
    index, _ = shelf.index(database)
    if not index.passages:
        return []
    evidence = weigh(index, clean(question)[:_QUESTION_CHARACTERS])
    scores = evidence.covered + 0.5 * evidence.headed + 0.2 * evidence.focused + 0.5 * evidence.literal
    ranked = np.argsort(-scores - _OWN_LANGUAGE * (index.chinese == (language == "zh")))[:k]
    return [
        Found(
            **vars(index.passages[row]),
            score=float(scores[row]),
            answers=bool(evidence.covered[row] * evidence.specific[row] > 0.35),
        )
        for row in ranked
        if scores[row] > 0
    ]
