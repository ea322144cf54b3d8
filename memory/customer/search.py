"""Searching one customer's past conversations."""

from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from memory.clock import Clock
from memory.customer.search_pool import RECENT_MESSAGES, Pool
from memory.customer.search_ranking import score_candidates
from memory.customer.search_text import forms_of, read_question
from memory.db.database import Database
from memory.text.embeddings import Embedder, space_of
from memory.text.normalize import clean


class Hit(BaseModel, frozen=True):
    id: str
    text: str
    score: float
    """Orders the hits of one search, and means nothing between searches."""
    session_id: str
    at: datetime
    role: Literal["user", "assistant", "staff"]
    name: str | None = None
    """The speaker's, where the message has one."""
    turn: int
    topic: str | None = Field(default=None, exclude=True)


def search_messages(
    database: Database, embedder: Embedder, clock: Clock, user_id: str, query: str, k: int
) -> list[Hit]:
    """At most `k` of the customer's messages, best first, whether or not they are indexed yet."""
    query = clean(query)
    if k < 1 or not query.strip() or clean(user_id) != user_id:
        return []
    question = read_question(query, clock.today())
    embedded = embedder.embed([query])
    vector = None if embedded is None else embedded[0]
    pool = Pool(user_id, clock.zone.key, None if vector is None else space_of(embedder, vector))

    with database.connection() as conn:
        candidates = pool.recent(conn)
        if len(candidates) == RECENT_MESSAGES:
            terms = [form for term in question.terms for form in forms_of(term)]
            candidates += pool.older(conn, candidates, terms, vector, question.periods)
        if not candidates:
            return []
        candidates.sort(key=lambda candidate: (candidate.session_id, candidate.turn, candidate.id))
        scores = score_candidates(user_id, candidates, question, vector)
        # Of equals, the newest first.
        order = np.lexsort((np.array([-candidate.id for candidate in candidates]), -scores.round(6)))[:k]
        best = {candidates[row].id: float(scores[row]) for row in order if np.isfinite(scores[row])}
        rows = conn.execute(
            """SELECT public_id AS id, text, score, session_id, at, role, name, turn, topic
               FROM unnest(%s::bigint[], %s::float8[]) WITH ORDINALITY AS best (id, score, place)
               JOIN messages USING (id) ORDER BY place""",
            (list(best), list(best.values())),
            prepare=False,
        ).fetchall()
    return [Hit(**row | {"at": row["at"].astimezone(clock.zone)}) for row in rows]
