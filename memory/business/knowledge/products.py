"""Which products a passage is about, judged by its headings and its file's name."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from memory.business.knowledge.documents import Passage
from memory.business.knowledge.index import Index
from memory.business.knowledge.phrases import codes
from memory.db.database import Database
from memory.text.normalize import fold
from memory.text.terms import content_terms

# The parts of a title such as "晨雾 加湿器 4L Mist Humidifier, white", each of which may end in what the thing is.
_PART = re.compile(r"[\u3400-\u9fff]+|(?:\b(?!with\b|for\b)[a-z']{2,}\b[ -]?)+", re.ASCII)
_MOST_RIVALS = 2000


class Name(NamedTuple):
    title: str
    terms: frozenset[str]
    heads: frozenset[str]
    """The terms that may name it alone: "fryer" but not "air", and its model number."""

    def found_in(self, said: frozenset[str]) -> bool:
        return bool(self.heads & said) or len(self.terms & said) > 1


@lru_cache(maxsize=4096)
def name_of(title: str) -> Name:
    parts = [name_terms(part) for part in _PART.findall(fold(title))]
    models = {letters + number for letters, number in codes(title)}
    return Name(title, frozenset(name_terms(title)), frozenset(part[-1] for part in parts if part).union(models))


def name_terms(text: str) -> list[str]:
    """Words and pairs of Chinese characters, without amounts such as "5l"."""
    return [term for term in content_terms(text) if len(term) > 1 and not term[0].isdigit()]


@lru_cache(maxsize=16384)
def label_of(passage: Passage) -> frozenset[str]:
    return frozenset(name_terms(f"{passage.source} {passage.title}".replace("_", " ")))


def passages_about(database: Database, index: Index, titles: Sequence[str]) -> list[int]:
    """The rows of the passages that name one of these products, and not another that shares a word or a brand."""
    names = [name_of(title) for title in titles]
    labels = {row: label_of(passage) for row, passage in enumerate(index.passages)}
    named = {row: found for row, label in labels.items() if (found := [n for n in names if n.found_in(label)])}
    if not named:
        return []
    rivals = catalogue_names(database, frozenset().union(*(n.terms & labels[row] for row in named for n in named[row])))
    return [
        row
        for row, found in named.items()
        if any(not any(_fits_better(rival, name, labels[row]) for rival in rivals) for name in found)
    ]


def catalogue_names(database: Database, terms: frozenset[str]) -> list[Name]:
    """The names of the shop's products that have one of these terms."""
    with database.connection() as conn:
        rows = conn.execute(
            "SELECT DISTINCT title FROM products WHERE lower(title) LIKE ANY (%s) LIMIT %s",
            # The stem of "battery" is "batteri".
            [[f"%{term.removesuffix('i')}%" for term in terms], _MOST_RIVALS],
        )
        return [name_of(row["title"]) for row in rows]


def _fits_better(rival: Name, name: Name, label: frozenset[str]) -> bool:
    """Whether the label has all that it has of the name from the rival's too, and the rival's whole kind besides."""
    ours, theirs = name.terms & label, rival.terms & label
    return ours < theirs and bool(rival.heads & label) and (len(ours) == 1 or bool(rival.heads & theirs - ours))
