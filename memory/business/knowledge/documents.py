"""Storing documents as passages, and giving those their vectors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from memory.db.database import Connection, Database
from memory.text.embeddings import Embedder, current_space
from memory.text.halfvec import to_halfvec
from memory.text.normalize import clean

_PATH_SEPARATOR = re.compile(r" [>›»/] ")
_QUESTION = re.compile(r"[?？]|[吗呢么]$|怎么|如何|多久|多少|是否|能否")
_BATCH = 128
LATEST_MESSAGE = "(SELECT coalesce(max(id), 0) FROM messages)"


@dataclass(frozen=True)
class Passage:
    source: str
    """The file's name."""
    title: str
    """The path of headings, such as "Returns > Exchanges"."""
    text: str
    taught: bool = field(default=False, kw_only=True)
    """Whether staff wrote it as the answer to a question, which is then its title."""

    @property
    def heading(self) -> str:
        return self.title if self.taught else _PATH_SEPARATOR.split(self.title)[-1]

    @property
    def is_faq(self) -> bool:
        """Whether the heading is a question, without which the text may mean little: "Yes, for $5"."""
        return self.taught or bool(_QUESTION.search(self.heading))


@dataclass(frozen=True)
class Document:
    source: str
    passages: int


def begin_revision(conn: Connection) -> None:
    """Wait for other writers, and have every process read the passages again once this transaction commits."""
    conn.execute("UPDATE knowledge_revision SET texts = DEFAULT, vectors = DEFAULT")


def replace_document(conn: Connection, source: str, passages: Sequence[Passage]) -> None:
    """Put these passages in place of the document's old ones, at once. Those that are unchanged keep their vectors."""
    new = {
        "source": clean(source),
        "titles": [clean(passage.title) for passage in passages],
        "texts": [clean(passage.text) for passage in passages],
    }
    with conn.transaction():
        begin_revision(conn)
        conn.execute(
            f"""WITH old AS (DELETE FROM passages WHERE source = %(source)s AND taught_at IS NULL RETURNING *)
               INSERT INTO passages (source, position, title, text, indexed_as, embedding, written_after)
               SELECT %(source)s, new.position, title, text, coalesce(indexed_as, ''), embedding,
                      coalesce(written_after, {LATEST_MESSAGE})
               FROM unnest(%(titles)s::text[], %(texts)s::text[]) WITH ORDINALITY AS new (title, text, position)
               LEFT JOIN (SELECT DISTINCT ON (title, text) * FROM old) AS kept USING (title, text)""",
            new,
        )


def remove_document(conn: Connection, source: str) -> bool:
    """False if there was no such document."""
    with conn.transaction():
        begin_revision(conn)
        removed = conn.execute("DELETE FROM passages WHERE source = %s AND taught_at IS NULL", (clean(source),))
        return removed.rowcount > 0


def passages_of(conn: Connection, source: str) -> list[Passage]:
    rows = conn.execute(
        "SELECT source, title, text FROM passages WHERE source = %s AND taught_at IS NULL ORDER BY position", [source]
    )
    return [Passage(**row) for row in rows]


def list_documents(conn: Connection) -> list[Document]:
    rows = conn.execute(
        "SELECT source, count(*) AS passages FROM passages WHERE taught_at IS NULL GROUP BY source ORDER BY source"
    )
    return [Document(**row) for row in rows]


def index_knowledge(database: Database, embedder: Embedder) -> int:
    """Embed a batch of the passages that have no vector in this space, and say how many. Call until it gives 0."""
    space = current_space(embedder)
    if space is None:
        return 0
    with database.connection() as conn:
        # In random order, so that several workers seldom take the same ones.
        rows = conn.execute(
            """SELECT id, title, text FROM passages WHERE indexed_as < %(space)s OR indexed_as > %(space)s
               ORDER BY random() LIMIT %(batch)s""",
            {"space": space, "batch": _BATCH},
        ).fetchall()
    if not rows:
        return 0
    vectors = embedder.embed([f"{row['title']}\n{row['text']}" for row in rows])
    if vectors is None:
        return 0
    with database.transaction() as conn:
        conn.execute("UPDATE knowledge_revision SET vectors = DEFAULT")
        conn.cursor().executemany(
            # Staff may have edited a taught answer meanwhile.
            """UPDATE passages SET indexed_as = %(space)s, embedding = %(vector)s::halfvec
               WHERE id = %(id)s AND title = %(title)s AND text = %(text)s""",
            [row | {"space": space, "vector": to_halfvec(vector)} for row, vector in zip(rows, vectors, strict=True)],
        )
    return len(rows)
