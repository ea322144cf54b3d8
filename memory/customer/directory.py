"""Finding customers and their conversations, for staff."""

from datetime import datetime
from itertools import chain

from pydantic import BaseModel

from memory.customer.search_text import hashed
from memory.db.database import Connection, Database
from memory.session.outcomes import COURTESIES, OUTCOME, Outcome
from memory.text.masking import mask
from memory.text.terms import terms

LONGEST_QUERY = 200
# A name that more customers share than this finds only some of them.
MOST_NAMESAKES = 200
_BATCH = 200
FEW_MATCHES = 1500
_LONGEST_PREVIEW = 200

_NAME = "(SELECT value FROM facts WHERE user_id = {} AND key = 'name' AND about IS NULL AND superseded_at IS NULL)"

_NAMED = f"""
    (SELECT user_id FROM sessions WHERE user_id = %(query)s AND has_transcript LIMIT 1)
    UNION (SELECT user_id FROM orders WHERE user_id = %(query)s LIMIT 1)
    UNION (SELECT user_id FROM facts WHERE user_id = %(query)s LIMIT 1)
    UNION (SELECT user_id FROM facts WHERE key = 'name' AND superseded_at IS NULL
               AND name_parts(value) @> nullif(name_parts(%(query)s), '{{}}') LIMIT {MOST_NAMESAKES})
    UNION (SELECT user_id FROM orders WHERE user_id IS NOT NULL
               AND name_parts(record ->> 'recipient') @> nullif(name_parts(%(query)s), '{{}}') LIMIT {MOST_NAMESAKES})
"""
_BUYER = "SELECT user_id FROM orders WHERE order_id IN (%(query)s, upper(%(query)s), '#' || %(query)s)"

# The hour comes first only so that an index gives the order.
_NEWEST_FIRST = "ORDER BY active_hour DESC, updated_at DESC, id"
_WANTED = f"""has_transcript
    AND active_hour > coalesce(%(since)s::timestamptz - interval '1 hour', '-infinity')
    AND updated_at >= coalesce(%(since)s::timestamptz, '-infinity')
    AND (NOT %(rated)s OR rating IS NOT NULL)
    AND (%(outcome)s::text IS NULL OR {OUTCOME} = %(outcome)s)
    AND (%(outcome)s::text IS DISTINCT FROM 'resolved' OR help = 'given')
    AND (%(since)s::timestamptz IS NULL OR NOT imported)"""
_COLUMNS = "id, user_id, active_hour, updated_at, imported, help, rating"
_ALL = f"SELECT {_COLUMNS} FROM sessions s WHERE {_WANTED}"
# Words that few conversations hold are found by their index, and common ones from the newest conversation on.
_MATCHING = f"""
    WITH hits AS MATERIALIZED (
        SELECT session_id FROM conversation_words WHERE words @> %(words)s::integer[] LIMIT %(few)s)
    (SELECT {_COLUMNS} FROM sessions s
     WHERE (SELECT count(*) FROM hits) < %(few)s AND id = ANY (ARRAY(TABLE hits)) AND {_WANTED}
     {_NEWEST_FIRST} LIMIT %(reach)s)
    UNION (SELECT {_COLUMNS} FROM sessions s JOIN conversation_words ON session_id = id
           WHERE (SELECT count(*) FROM hits) = %(few)s AND words @> %(words)s::integer[] AND {_WANTED}
           {_NEWEST_FIRST} LIMIT %(reach)s)
    UNION (SELECT {_COLUMNS} FROM sessions s WHERE user_id = ANY (ARRAY({_NAMED})) AND {_WANTED})
"""
_PAGE = f"""
    SELECT id AS session_id, user_id, updated_at, rating, {OUTCOME} AS outcome, {_NAME.format("s.user_id")} AS name,
           (SELECT text FROM messages WHERE session_id = s.id AND role = 'user'
            ORDER BY coalesce(topic, '') = ANY (%(courtesies)s), id LIMIT 1) AS opening
    FROM ({{}} {_NEWEST_FIRST} LIMIT %(limit)s OFFSET %(offset)s) s {_NEWEST_FIRST}
"""


class Customer(BaseModel):
    user_id: str
    name: str | None


class Conversation(Customer):
    session_id: str
    updated_at: datetime
    outcome: Outcome | None
    rating: int | None
    # The customer's first message that is more than a courtesy, masked.
    opening: str | None


def find_customers(conn: Connection, query: str, limit: int, offset: int = 0) -> list[Customer]:
    """The customers with this id, with this in their name or a recipient's, or who own the order of this id."""
    rows = conn.execute(
        f"""SELECT user_id, {_NAME.format("found.user_id")} AS name FROM ({_NAMED} UNION {_BUYER}) found
            WHERE user_id IS NOT NULL ORDER BY user_id <> %(query)s, user_id LIMIT %(limit)s OFFSET %(offset)s""",
        {"query": query, "limit": limit, "offset": offset},
        prepare=False,
    )
    return [Customer.model_validate(row) for row in rows]


def find_conversations(
    database: Database,
    query: str = "",
    outcome: Outcome | None = None,
    *,
    since: datetime | None = None,
    rated: bool = False,
    limit: int = 200,
    offset: int = 0,
) -> list[Conversation]:
    """The conversations that hold every word of the query, or whose customer it names, newest first.

    With `since`, only those that the overview counts for that period.
    """
    if query:
        list_words(database)
    wanted = {
        "query": query,
        # Every array contains the empty one, so a query with no words must not become that.
        "words": hashed("", terms(query)) or None,
        "outcome": outcome,
        "since": since,
        "rated": rated,
        "courtesies": list(COURTESIES),
        "limit": limit,
        "offset": offset,
        "few": FEW_MATCHES,
        "reach": min(limit + offset, 2**62),
    }
    with database.connection() as conn:
        # Planned each time, so that the filters which are not in use cost nothing.
        rows = conn.execute(_PAGE.format(_MATCHING if query else _ALL), wanted, prepare=False).fetchall()
    return [
        Conversation(**row | {"opening": row["opening"] and mask(row["opening"])[:_LONGEST_PREVIEW]}) for row in rows
    ]


def list_words(database: Database) -> bool:
    """Make the newest changed conversations findable by their words. Returns True if more are waiting."""
    with database.transaction() as conn:
        # An erasure that comes now waits for these rows, and then deletes what is written here.
        changed = conn.execute(
            f"""UPDATE sessions SET listed_turns = turns, listed_at = updated_at
                WHERE id = ANY (ARRAY(SELECT id FROM sessions WHERE has_unlisted_words
                                      ORDER BY active_hour DESC LIMIT {_BATCH} FOR NO KEY UPDATE SKIP LOCKED))
                RETURNING id""",
            prepare=False,
        ).fetchall()
        if changed:
            _store_words(conn, [row["id"] for row in changed])
    return len(changed) == _BATCH


def _store_words(conn: Connection, session_ids: list[str]) -> None:
    said = conn.execute(
        "SELECT session_id, array_agg(text) AS texts FROM messages WHERE session_id = ANY (%s) GROUP BY session_id",
        [session_ids],
    )
    conn.cursor().executemany(
        """INSERT INTO conversation_words VALUES (%s, %s::integer[])
           ON CONFLICT (session_id) DO UPDATE SET words = excluded.words""",
        [(row["session_id"], hashed("", set(chain.from_iterable(map(terms, row["texts"]))))) for row in said],
    )
