"""Storing documents as passages, and giving those their vectors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memory.db.database import Connection, Database
from memory.text.embeddings import Embedder, current_space
from memory.text.halfvec import to_halfvec
from memory.text.normalize import clean

_PATH_SEPARATOR = re.compile(r" [>›»/] ")
_BATCH = 128


@dataclass(frozen=True)
class Passage:
    source: str
    """The file's name."""
    title: str
    """The path of headings, such as "Returns > Exchanges"."""
    text: str

    @property
    def heading(self) -> str:
        return _PATH_SEPARATOR.split(self.title)[-1]


@dataclass(frozen=True)
class Document:
    source: str
    passages: int


def replace_document(conn: Connection, source: str, passages: Sequence[Passage]) -> None:
    """Put these passages in place of the document's old ones, at once. Those that are unchanged keep their vectors."""
    new = {
        "source": clean(source),
        "titles": [clean(passage.title) for passage in passages],
        "texts": [clean(passage.text) for passage in passages],
    }
    with conn.transaction():
        conn.execute("UPDATE knowledge_revision SET texts = DEFAULT, vectors = DEFAULT")
        conn.execute(
            """WITH old AS (DELETE FROM passages WHERE source = %(source)s RETURNING *)
               INSERT INTO passages (source, position, title, text, indexed_as, embedding)
               SELECT %(source)s, new.position, title, text, coalesce(indexed_as, ''), embedding
               FROM unnest(%(titles)s::text[], %(texts)s::text[]) WITH ORDINALITY AS new (title, text, position)
               LEFT JOIN (SELECT DISTINCT ON (title, text) * FROM old) AS kept USING (title, text)""",
            new,
        )


def remove_document(conn: Connection, source: str) -> bool:
    """False if there was no such document."""
    with conn.transaction():
        conn.execute("UPDATE knowledge_revision SET texts = DEFAULT, vectors = DEFAULT")
        return conn.execute("DELETE FROM passages WHERE source = %s", (clean(source),)).rowcount > 0


def list_documents(conn: Connection) -> list[Document]:
    rows = conn.execute("SELECT source, count(*) AS passages FROM passages GROUP BY source ORDER BY source")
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
            "UPDATE passages SET indexed_as = %s, embedding = %s::halfvec WHERE id = %s",
            [(space, to_halfvec(vector), row["id"]) for row, vector in zip(rows, vectors, strict=True)],
        )
    return len(rows)
