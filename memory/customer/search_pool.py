"""Fetching the messages that a search will rank: all the recent ones, and the likeliest of the rest."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import tuple_row

from memory.customer.search_text import hashed, read_message
from memory.db.database import Connection
from memory.text.embeddings import Vectors
from memory.text.halfvec import to_halfvec
from memory.text.periods import Period
from memory.text.scoring import Scores, rarity

RECENT_MESSAGES = 1000
_OLDER_PER_SIGNAL = 25
# Older messages are looked up by the question's rarest terms: as many as this share of the recent ones hold.
_LOOKUP_SHARE = 0.1

_SELECT = """
SELECT session_id, turn, id, role, name, (at AT TIME ZONE %(zone)s)::date, array_send(terms), asks, tells_time,
    CASE WHEN terms IS NULL THEN text END,
    CASE WHEN indexed_as = %(space)s THEN halfvec_send(embedding) END,
    role = 'assistant' AND NOT (SELECT imported FROM sessions WHERE sessions.id = session_id)
FROM messages
"""
_RECENT = f"{_SELECT} WHERE user_id = %(user_id)s ORDER BY id DESC LIMIT {RECENT_MESSAGES}"
_IS_OLDER = "user_id = %(user_id)s AND id < %(before)s"
_OLDER = f"""
WITH found AS (
    (SELECT session_id, turn FROM messages WHERE {_IS_OLDER} AND terms && %(terms)s::integer[]
     ORDER BY {{weight_of_terms}} DESC, id DESC LIMIT {_OLDER_PER_SIGNAL})
    UNION
    (SELECT session_id, turn FROM messages WHERE {_IS_OLDER} AND indexed_as = %(space)s AND embedding IS NOT NULL
     ORDER BY embedding <#> %(vector)s::halfvec LIMIT {_OLDER_PER_SIGNAL})
    UNION
    (SELECT session_id, turn FROM messages WHERE {_IS_OLDER} AND %(dated)s
       AND session_id = ANY (ARRAY(
           SELECT id FROM sessions WHERE user_id = %(user_id)s
             AND updated_at >= %(first)s::date - 1 AND created_at < %(last)s::date + 2
       ))
       AND at >= %(first)s::timestamp AT TIME ZONE %(zone)s
       AND at < (%(last)s::date + 1)::timestamp AT TIME ZONE %(zone)s
     ORDER BY terms && %(all_terms)s::integer[] DESC, id DESC LIMIT {_OLDER_PER_SIGNAL})
    UNION
    (SELECT session_id, turn FROM messages WHERE {_IS_OLDER} AND indexed_as = '' LIMIT {RECENT_MESSAGES})
)
{_SELECT} WHERE id = ANY (ARRAY(
    SELECT near.id FROM found, LATERAL (
        SELECT id FROM messages WHERE session_id = found.session_id AND turn BETWEEN found.turn - 1 AND found.turn + 1
        OFFSET 0
    ) AS near WHERE near.id < %(before)s
))
"""


class Candidate(NamedTuple):
    session_id: str
    turn: int
    id: int
    role: str
    name: str | None
    day: date
    terms: NDArray[np.int32]
    asks: bool
    tells_time: bool
    vector: bytes | None
    from_catalogue: bool


@dataclass(frozen=True)
class Pool:
    user_id: str
    zone: str
    space: str | None

    def recent(self, conn: Connection) -> list[Candidate]:
        return self._fetch(conn, _RECENT, {})

    def older(
        self, conn: Connection, recent: list[Candidate], terms: list[str], vector: Vectors | None, periods: list[Period]
    ) -> list[Candidate]:
        """Those that match best by keyword, by meaning or by date, or are not yet indexed, with their neighbours."""
        keys = np.array(hashed(self.user_id, terms), np.int32)
        holders = np.count_nonzero(term_counts(recent, keys), axis=0).astype(np.float64)
        rarest = np.argsort(holders, kind="stable")
        rarest = rarest[: max(1, int((holders[rarest].cumsum() <= _LOOKUP_SHARE * len(recent)).sum()))]
        wanted = {
            "before": min(candidate.id for candidate in recent),
            "all_terms": keys.tolist(),
            "terms": keys[rarest].tolist(),
            "vector": None if vector is None else to_halfvec(vector),
            "dated": bool(periods),
            "first": min((period.first for period in periods), default=None),
            "last": max((period.last for period in periods), default=None),
        }
        # Spelled out, the sum runs ten times as fast as over unnested arrays. Only numbers go into it.
        weights = zip(keys, rarity(holders, len(recent)), strict=True)
        addends = [f"({key:d} = ANY (terms))::integer * {round(100 * weight):d}" for key, weight in weights]
        return self._fetch(conn, _OLDER.format(weight_of_terms=" + ".join(["0::integer", *addends])), wanted)

    def _fetch(self, conn: Connection, query: str, wanted: dict[str, object]) -> list[Candidate]:
        values = {"user_id": self.user_id, "zone": self.zone, "space": self.space, **wanted}
        with conn.cursor(binary=True, row_factory=tuple_row) as cursor:
            # Planned each time, since the best plan depends on the customer's size and the terms' rarity.
            rows = cursor.execute(query, values, prepare=False).fetchall()
        candidates = []
        for session_id, turn, id_, role, name, day, sent_terms, asks, tells_time, text, vector, canned in rows:
            if text is None:
                # After a 20-byte header, array_send gives each integer's length and then its value.
                terms = np.frombuffer(sent_terms, ">i4")[6::2]
            else:
                keys, asks, tells_time = read_message(self.user_id, text)
                terms = np.array(keys, np.int32)
            candidates.append(
                Candidate(session_id, turn, id_, role, name, day, terms, asks, tells_time, vector, canned)
            )
        return candidates


def term_counts(candidates: list[Candidate], keys: NDArray[np.int32]) -> Scores:
    """How often each candidate (a row) has each hashed term (a column)."""
    held = np.concatenate([candidate.terms for candidate in candidates], dtype=np.int32)
    holder = np.repeat(np.arange(len(candidates)), [len(candidate.terms) for candidate in candidates])
    counts = np.zeros((len(candidates), len(keys)))
    for column, key in enumerate(keys):
        counts[:, column] = np.bincount(holder[held == key], minlength=len(candidates))
    return counts
