"""Made-up shops with model-written, model-labelled questions, and how well their documents are quoted.

In a shop's file, "|" separates questions:
- `sections` are [title, text, the questions that it answers], and `unanswered` are those that none answers;
- `manuals` are [product, title, text, the complaints that it explains], and `unexplained` are [product, complaints].
"""

import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from memory.business.catalogue import save_products
from memory.business.knowledge import Passage, explain_symptom, find_answers, index_knowledge, replace_document
from memory.business.records import Product
from memory.db.database import Database
from memory.text.embeddings import Embedder
from memory.text.normalize import HAN, Language

Part = Literal["fitting", "held_out"]
Verdict = Literal["right", "wrong", "unanswered", "silent", "false"]


class Question(NamedTuple):
    text: str
    title: str | None
    """The section that answers it, if one does."""
    product: str = ""

    @property
    def language(self) -> Language:
        return "zh" if HAN.search(self.text) else "en"


@dataclass(frozen=True)
class Shop:
    name: str
    passages: list[Passage]
    manuals: dict[str, list[Passage]]
    """Those of the passages that are each product's manual."""
    questions: list[Question]
    complaints: list[Question]


class Outcome(NamedTuple):
    question: Question
    quoted: list[str]

    @property
    def verdict(self) -> Verdict:
        if self.question.title is None:
            return "false" if self.quoted else "silent"
        if not self.quoted:
            return "unanswered"
        return "right" if self.question.title in self.quoted else "wrong"


def load_shops(part: Part) -> list[Shop]:
    return [_shop(path) for path in sorted(Path(__file__).with_name(part).glob("*.toml"))]


def open_shop(database: Database, embedder: Embedder, shop: Shop) -> None:
    """Put this shop's documents in place of the last one's, and add its products."""
    with database.connection() as conn:
        replace_document(conn, "help.md", shop.passages)
        save_products(conn, [Product(sku=title, product_id=title, title=title, price=1) for title in shop.manuals])
    while index_knowledge(database, embedder):
        pass


def answered(database: Database, embedder: Embedder, shop: Shop) -> Iterator[Outcome]:
    for question in shop.questions:
        found = find_answers(database, embedder, question.text, question.language)
        yield Outcome(question, [passage.title for passage in found])


def explained(database: Database, embedder: Embedder, shop: Shop) -> Iterator[Outcome]:
    for complaint in shop.complaints:
        found = explain_symptom(database, embedder, complaint.text, [complaint.product])
        yield Outcome(complaint, [found.title] if found else [])


def tally(outcomes: Iterable[Outcome]) -> Counter[Verdict]:
    return Counter(outcome.verdict for outcome in outcomes)


def _shop(path: Path) -> Shop:
    table = tomllib.loads(path.read_text("utf-8"))
    sections, manuals = table["sections"], table.get("manuals", [])
    questions = [Question(text, title) for title, _, listed in sections for text in _each(listed)]
    complaints = [Question(text, title, product) for product, title, _, listed in manuals for text in _each(listed)]
    questions += [Question(text, None) for text in _each(table["unanswered"])]
    for product, listed in table.get("unexplained", []):
        complaints += [Question(text, None, product) for text in _each(listed)]
    passages = [Passage("help.md", title, text) for *_, title, text, _ in sections + manuals]
    by_product: dict[str, list[Passage]] = {}
    for (product, *_), passage in zip(manuals, passages[len(sections) :], strict=True):
        by_product.setdefault(product, []).append(passage)
    return Shop(path.stem, passages, by_product, questions, complaints)


def _each(listed: str) -> list[str]:
    return [text.strip() for text in listed.split("|") if text]
