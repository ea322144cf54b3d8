"""A process's copy of the knowledge base, arranged for searching and checked against the database at each use."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from memory.business.knowledge.contrasts import gist
from memory.business.knowledge.documents import Passage
from memory.business.knowledge.topics import chances, topics_of
from memory.business.knowledge.vocabulary import CLAUSE_END, SENTENCE_END, concepts, is_subject
from memory.db.database import Database
from memory.text.embeddings import Vectors
from memory.text.halfvec import from_halfvecs
from memory.text.normalize import HAN
from memory.text.scoring import Scores
from memory.text.terms import content_terms


class Field:
    """The terms and concepts of one part of every passage."""

    def __init__(self, texts: Sequence[str]) -> None:
        postings: defaultdict[str, list[int]] = defaultdict(list)
        self.lengths = np.zeros(len(texts))
        self.subjects = np.zeros(len(texts))
        self.aspects = np.zeros(len(texts))
        for row, text in enumerate(texts):
            terms, named = content_terms(text), concepts(text)
            self.lengths[row], self.subjects[row] = len(terms), sum(map(is_subject, set(named)))
            self.aspects[row] = len(set(named)) - self.subjects[row]
            for term, count in Counter(terms + named).items():
                postings[term] += row, count
        # One array for all the postings: an array a term would take several times the memory.
        self._postings = np.array([n for pairs in postings.values() for n in pairs], np.int32).reshape(-1, 2)
        self._starts = np.cumsum([0, *(len(pairs) // 2 for pairs in postings.values())]).tolist()
        self._numbers = {term: number for number, term in enumerate(postings)}

    def __contains__(self, term: str) -> bool:
        return term in self._numbers

    def counts(self, alternatives: Sequence[Sequence[str]]) -> Scores:
        """How often each passage (a row) has the terms of each group (a column)."""
        table = np.zeros((len(alternatives), len(self.lengths)))
        for column, terms in zip(table, alternatives, strict=True):
            for term in terms:
                if (number := self._numbers.get(term)) is not None:
                    rows, counts = self._postings[self._starts[number] : self._starts[number + 1]].T
                    column[rows] += counts
        return table.T


class Index:
    def __init__(self, revision: UUID | None, passages: dict[int, Passage], written_after: Sequence[int] = ()) -> None:
        self.revision = revision
        self.ids = list(passages)
        self.passages = list(passages.values())
        self.whole = Field([f"{passage.title}\n{passage.text}" for passage in self.passages])
        self.heading = Field([passage.heading for passage in self.passages])
        self.title = Field([passage.title for passage in self.passages])
        self.written_after = np.array(written_after, np.int64)
        self.taught = np.array([passage.taught for passage in self.passages])
        self.by_question: dict[str, list[int]] = {}
        for row, passage in enumerate(self.passages):
            if passage.is_faq:
                self.by_question.setdefault(gist(passage.heading), []).append(row)
        self.chinese = np.array([is_chinese(passage.title + passage.text) for passage in self.passages])
        shape = len(self.passages), 3, len(topics_of("questions").names)
        topics = np.array([_topics(passage) for passage in self.passages], np.float64).reshape(shape)
        self.topic_odds, self.topics_stated, self.topics_touched = topics.swapaxes(0, 1)
        self.topics = chances(self.topic_odds)


@dataclass(frozen=True)
class Embeddings:
    """A row for each of an index's passages: zeros where it has no vector in the space."""

    version: tuple[UUID | None, UUID, str]
    vectors: Vectors
    present: NDArray[np.bool_]
    topics: Scores | None
    """The chance of each topic by words and meaning together, if the space is the one that topics were learnt in."""

    @classmethod
    def of(cls, index: Index, revision: UUID, space: str, vectors: Vectors, present: NDArray[np.bool_]) -> "Embeddings":
        model = topics_of("questions")
        topics = chances(model.with_meaning(index.topic_odds, vectors)) if space == model.space else None
        return cls((index.revision, revision, space), vectors, present, topics)


class Shelf:
    """What this process holds of one database's knowledge."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._index = Index(None, {})
        self._embeddings: Embeddings | None = None

    def index(self, database: Database) -> tuple[Index, UUID]:
        """The current index, and the revision of the vectors."""
        with database.connection() as conn:
            (revision,) = conn.execute("SELECT texts, vectors FROM knowledge_revision").fetchall()
        with self._lock:
            if self._index.revision != revision["texts"]:
                with database.connection() as conn:
                    rows = conn.execute(
                        """SELECT id, source, title, text, taught_at IS NOT NULL AS taught, written_after
                           FROM passages ORDER BY source, position, id"""
                    ).fetchall()
                written_after = [row.pop("written_after") for row in rows]
                self._index = Index(revision["texts"], {row.pop("id"): Passage(**row) for row in rows}, written_after)
            return self._index, revision["vectors"]

    def index_at(self, database: Database, revision: UUID | None) -> Index:
        """The index that is held, if it has this revision, and else the current one."""
        held = self._index
        return held if revision and held.revision == revision else self.index(database)[0]

    def embeddings(self, database: Database, index: Index, revision: UUID, space: str, dimension: int) -> Embeddings:
        version = (index.revision, revision, space)
        with self._lock:
            if self._embeddings is None or self._embeddings.version != version:
                with database.connection() as conn:
                    rows = conn.execute(
                        """SELECT halfvec_send(embedding) AS sent
                           FROM unnest(%s::bigint[]) WITH ORDINALITY AS wanted (id, place)
                           LEFT JOIN passages ON passages.id = wanted.id AND indexed_as = %s ORDER BY place""",
                        (index.ids, space),
                        binary=True,
                    ).fetchall()
                vectors = from_halfvecs([row["sent"] for row in rows], dimension)
                present = np.array([row["sent"] is not None for row in rows])
                self._embeddings = Embeddings.of(index, revision, space, vectors, present)
            return self._embeddings


_shelves: WeakKeyDictionary[Database, Shelf] = WeakKeyDictionary()


def shelf_of(database: Database) -> Shelf:
    return _shelves.get(database) or _shelves.setdefault(database, Shelf())


@lru_cache(maxsize=8192)
def _topics(passage: Passage) -> NDArray[np.float32]:
    """Each topic's log-odds for the whole passage, its best chance in a sentence, and that in a clause or heading."""
    model = topics_of("questions")
    whole = model.of_words([f"{passage.title}\n{passage.text}"])[0]
    sentences = [part for part in SENTENCE_END.split(passage.text) if part.strip()] or [""]
    clauses = [part for part in CLAUSE_END.split(passage.text) if part.strip() and part not in sentences]
    parts = chances(model.of_words([*sentences, *clauses, passage.heading]))
    return np.array([whole, parts[: len(sentences)].max(axis=0), parts.max(axis=0)], np.float32)


def is_chinese(text: str) -> bool:
    """A Chinese text may be full of model names and links, so a small share of characters is enough."""
    return len(HAN.findall(text)) > 0.15 * len(text)
