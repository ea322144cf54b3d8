"""The questions that nothing answered, grouped so that staff can teach the most common first.

Nothing is stored: the groups are worked out from the messages, so erasure and expiry reach them.
"""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from pydantic import BaseModel

from memory.business.knowledge.contrasts import cases, gist
from memory.business.knowledge.index import Embeddings, Index, shelf_of
from memory.business.knowledge.odds import may_share_topic
from memory.business.knowledge.search import SURE_COSINE, prepared, rank
from memory.business.knowledge.taught import LONGEST_QUESTION
from memory.business.knowledge.vocabulary import CLAUSE_END, points
from memory.db.database import Database
from memory.text.embeddings import Embedder, Vectors, current_space
from memory.text.halfvec import from_halfvecs
from memory.text.masking import mask
from memory.text.normalize import HAN

LATEST_QUESTIONS = 1000
_WORDINGS_SHOWN = 5
# Two questions are the same if they share this much of their points, or are this near in meaning.
_SAME_POINTS, _SAME_MEANING = 0.7, 0.85


class QuestionGroup(BaseModel):
    question: str
    """The most common wording, masked."""
    count: int
    customers: int
    wordings: list[str]
    last_at: datetime
    session_id: str
    """Where it was last asked."""


class UnansweredQuestions(BaseModel):
    total: int
    groups: list[QuestionGroup]


@dataclass
class _Wording:
    """One way of asking, with its messages, the latest first."""

    text: str
    vector: Vectors | None
    messages: list["_Asked"] = field(default_factory=list)


@dataclass(frozen=True)
class _Asked:
    id: int
    user_id: str
    session_id: str
    at: datetime


def unanswered_questions(
    database: Database, embedder: Embedder, since: datetime, limit: int, offset: int = 0
) -> UnansweredQuestions:
    """A page of groups, the most common first, less the questions that a passage written since then answers."""
    space = current_space(embedder)
    wordings = _wordings(database, since, space)
    shelf = shelf_of(database)
    index, revision = shelf.index(database)
    stored = shelf.embeddings(database, index, revision, space, _dimension(space)) if space else None
    groups = _grouped([wording for wording in wordings if not _is_answered_now(wording, index, stored)])
    groups.sort(key=lambda group: (len(asked := _messages(group)), asked[0].id), reverse=True)
    return UnansweredQuestions(total=len(groups), groups=list(map(_summary, groups[offset : offset + limit])))


def _wordings(database: Database, since: datetime, space: str | None) -> list[_Wording]:
    with database.connection() as conn:
        rows = conn.execute(
            """SELECT id, user_id, session_id, at, text,
                      CASE WHEN indexed_as = %s THEN halfvec_send(embedding) END AS sent
               FROM messages WHERE unanswered AND at >= %s ORDER BY at DESC, id DESC LIMIT %s""",
            [space, since, LATEST_QUESTIONS],
            binary=True,
        ).fetchall()
    wordings: dict[str, _Wording] = {}
    for row in rows:
        text, sent = row.pop("text"), row.pop("sent")
        wording = wordings.setdefault(gist(text[:LONGEST_QUESTION]), _Wording(text, None))
        wording.messages.append(_Asked(**row))
        if space and sent and wording.vector is None:
            wording.vector = from_halfvecs([sent], _dimension(space))[0]
    return sorted(wordings.values(), key=lambda wording: -len(wording.messages))


def _dimension(space: str) -> int:
    return int(space.rpartition("/")[2])


def _is_answered_now(wording: _Wording, index: Index, stored: Embeddings | None) -> bool:
    newer = index.written_after >= max(asked.id for asked in wording.messages)
    if not newer.any():
        return False
    question = prepared(wording.text)
    meaning = None if stored is None or wording.vector is None else (stored, wording.vector)
    is_near = meaning is not None and (meaning[0].vectors[newer] @ meaning[1]).max() > SURE_COSINE
    # Most questions have nothing to do with the few newer passages, which is far quicker to see than to rank them all.
    has_words = index.whole.counts([point.terms for point in points(question)])[newer].any()
    if not (has_words or is_near or gist(question) in index.by_question or may_share_topic(index, question, newer)):
        return False
    found = rank(index, question, "zh" if HAN.search(question) else "en", lambda: meaning, k=1)
    return any(passage.answers and newer[row] for row, passage in found.items())


def _grouped(wordings: list[_Wording]) -> list[list[_Wording]]:
    """Each wording joins the first group whose first wording is like it, so that a group cannot drift."""
    texts = [_without_personal_details(wording.text[:LONGEST_QUESTION]) for wording in wordings]
    said = [{point.terms for point in points(text) if not point.aside} for text in texts]
    named = list(map(cases, texts))
    is_near = _nearness(wordings) > _SAME_MEANING

    def is_like(one: int, other: int) -> bool:
        shared = len(said[one] & said[other])
        same_points = shared > 0 and shared >= _SAME_POINTS * (len(said[one]) + len(said[other]) - shared)
        return named[one] == named[other] and (same_points or bool(is_near[one, other]))

    groups: dict[int, list[_Wording]] = {}
    for place, wording in enumerate(wordings):
        groups.setdefault(next((first for first in groups if is_like(place, first)), place), []).append(wording)
    return list(groups.values())


def _without_personal_details(text: str) -> str:
    """A clause such as "call me on 555 0100" is no part of the question."""
    if mask(text) == text:
        return text
    return "\n".join(clause for clause in CLAUSE_END.split(text) if mask(clause) == clause)


def _nearness(wordings: list[_Wording]) -> Vectors:
    """The cosine between each two wordings; 0 where one has no vector yet."""
    none = np.zeros(max((len(wording.vector) for wording in wordings if wording.vector is not None), default=0))
    vectors = np.array([none if wording.vector is None else wording.vector for wording in wordings], np.float32)
    return np.atleast_2d(vectors @ vectors.T)


def _messages(group: list[_Wording]) -> list[_Asked]:
    return sorted((asked for wording in group for asked in wording.messages), key=lambda asked: -asked.id)


def _summary(group: list[_Wording]) -> QuestionGroup:
    messages = _messages(group)
    wordings = list(dict.fromkeys(mask(wording.text)[:LONGEST_QUESTION] for wording in group[:_WORDINGS_SHOWN]))
    return QuestionGroup(
        question=wordings[0],
        count=len(messages),
        customers=len({asked.user_id for asked in messages}),
        wordings=wordings,
        last_at=messages[0].at,
        session_id=messages[0].session_id,
    )
