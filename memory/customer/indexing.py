"""Giving stored messages their terms and vectors, off the reply's path."""

from typing import NamedTuple

from psycopg.rows import class_row

from memory.customer.search_text import read_message
from memory.db.database import Connection, Database
from memory.text.embeddings import Embedder, current_space
from memory.text.halfvec import to_halfvec

_KEYWORDS_ONLY = "keywords"

# The agent's own replies are worded from a catalogue, so their keywords say all there is. So do a short courtesy's.
_FIELDS = """id, user_id, text, indexed_as,
    role <> 'assistant' AND (coalesce(topic, '') NOT IN ('greeting', 'thanks', 'goodbye') OR octet_length(text) > 40)
    OR (SELECT imported FROM sessions WHERE sessions.id = session_id) AS wants_vector"""

# Two ranges in the index's order rather than `<>`, so that finding nothing reads no table.
_CLAIM = f"""
WITH below AS (
    SELECT id FROM messages
    WHERE indexed_as < %(space)s AND (indexed_as = '' OR %(embeds)s) AND coalesce(claimed_until < now(), true)
    ORDER BY indexed_as LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED
), above AS (
    SELECT id FROM messages
    WHERE %(embeds)s AND indexed_as > %(space)s AND coalesce(claimed_until < now(), true)
    ORDER BY indexed_as LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE messages SET claimed_until = now() + interval '1 minute'
WHERE id = ANY (ARRAY(TABLE below UNION ALL TABLE above LIMIT %(limit)s))
RETURNING {_FIELDS}
"""

_OF_CUSTOMER = f"""
SELECT {_FIELDS} FROM messages
WHERE user_id = %(user_id)s AND indexed_as <> %(space)s AND (indexed_as = '' OR %(embeds)s)
ORDER BY id LIMIT %(limit)s
"""

# Skipping locked rows means never waiting on an erasure, and so never deadlocking with one.
_STORE = """
UPDATE messages
SET indexed_as = %(indexed_as)s, claimed_until = NULL, terms = new.terms::integer[], asks = new.asks,
    tells_time = new.tells_time, embedding = new.embedding::halfvec
FROM unnest(%(ids)b::bigint[], %(terms)b::text[], %(asks)b::boolean[],
            %(tells_time)b::boolean[], %(embeddings)b::text[]) AS new (id, terms, asks, tells_time, embedding)
WHERE messages.id = new.id
  AND messages.id = ANY (ARRAY(SELECT id FROM messages WHERE id = ANY (%(ids)b) FOR NO KEY UPDATE SKIP LOCKED))
"""


class _Waiting(NamedTuple):
    id: int
    user_id: str
    text: str
    indexed_as: str
    wants_vector: bool


def index_messages(database: Database, embedder: Embedder, *, user_id: str | None = None, limit: int = 128) -> int:
    """Index up to `limit` messages that are new or in another vector space, and say how many. Call until it gives 0.

    Workers share the work by claiming it. With `user_id`, claims are ignored, so 0 means that the customer is done.
    """
    space = current_space(embedder)
    wanted = {"space": space or _KEYWORDS_ONLY, "embeds": space is not None, "user_id": user_id, "limit": limit}
    with database.connection() as conn, conn.cursor(row_factory=class_row(_Waiting)) as cursor:
        # Planned each time: a plan kept from when the table was small would scan it whole.
        batch = cursor.execute(_CLAIM if user_id is None else _OF_CUSTOMER, wanted, prepare=False).fetchall()

    embeddings: dict[int, str] = {}
    if space and (meaningful := [message for message in batch if message.wants_vector]):
        vectors = embedder.embed([message.text for message in meaningful])
        if vectors is None:
            # New messages get their keywords. The rest stay claimed, which spaces out the retries.
            space, batch = None, [message for message in batch if not message.indexed_as]
        else:
            embeddings = {message.id: to_halfvec(vector) for message, vector in zip(meaningful, vectors, strict=True)}
    if batch:
        with database.connection() as conn:
            _store(conn, batch, space or _KEYWORDS_ONLY, embeddings)
    return len(batch)


def _store(conn: Connection, batch: list[_Waiting], indexed_as: str, embeddings: dict[int, str]) -> None:
    readings = [read_message(message.user_id, message.text) for message in batch]
    columns = {
        "ids": [message.id for message in batch],
        "indexed_as": indexed_as,
        "terms": [f"{{{','.join(map(str, reading.terms))}}}" for reading in readings],
        "asks": [reading.asks for reading in readings],
        "tells_time": [reading.tells_time for reading in readings],
        "embeddings": [embeddings.get(message.id) for message in batch],
    }
    conn.execute(_STORE, columns, prepare=False)
