"""Choosing what to quote for a question, when a wrong passage is worse than none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from memory.business.knowledge.contrasts import are_twins, assumes_more, gist, meant_among
from memory.business.knowledge.index import is_chinese, shelf_of
from memory.business.knowledge.search import Found, prepared, search_knowledge
from memory.business.knowledge.tables import without_other_rows
from memory.business.knowledge.vocabulary import is_on_goods, subjects_of
from memory.db.database import Database
from memory.text.embeddings import Embedder
from memory.text.normalize import Language

_QUESTION_END = re.compile(r"(?<=[?？])|(?<=[吗呢])[，,。 ]|[,，]? ?(?:\band (?=how|wh|can|do|is)|还有|另外|顺便)")
_MOST_QUESTIONS = 6
_CANDIDATES = 5
_MOST_TWINS = 3
# A twin that scores this far below the best was not meant.
_TWIN_MARGIN = 3.0


def find_answers(
    database: Database, embedder: Embedder, question: str, language: Language, *, products: Sequence[str] = ()
) -> list[Found]:
    """The passages that answer the question, with `text` ready to be quoted; none if the documents do not.

    There are several for a message with several questions, and for a question that leaves open which twin it means.
    With the titles of `products`, only passages about one of those are given.
    """

    def answers_to(asked: str) -> list[Found]:
        found = search_knowledge(database, embedder, asked, language, _CANDIDATES, products=products)
        return _choose(asked, found, language)

    parts = [part for part in _QUESTION_END.split(question) if subjects_of(part)]
    if 2 <= len(parts) <= _MOST_QUESTIONS and not is_listed_question(database, question):
        each = {found.text: found for part in parts for found in answers_to(part)}
        if len(each) > 1:
            return list(each.values())
    return answers_to(question)


def is_listed_question(database: Database, text: str, revision: UUID | None = None) -> bool:
    """Whether the text stands word for word among the shop's FAQs or taught answers.

    A caller that has just read the texts' `revision` spares a query by passing it.
    """
    index = shelf_of(database).index_at(database, revision)
    return gist(prepared(text)) in index.by_question


def _choose(question: str, found: list[Found], language: Language) -> list[Found]:
    if not found or not found[0].answers:
        return []
    answering = [passage for passage in found if passage.answers]
    best = found[0]
    if gist(best.heading) != gist(question) and not _is_in(language, best):
        best = next((other for other in answering if _is_in(language, other) and _covers(other, best, question)), best)
    twins = _twins(question, best, answering)
    if len({gist(twin.heading) for twin in twins}) == len(twins):
        labels = [twin.heading for twin in twins]
    else:  # The same heading in several parts of a document.
        labels = [twin.title.partition(" › ")[2] or twin.title for twin in twins]
    meant = meant_among(question, labels)[:_MOST_TWINS]
    return [_quotable(question, twins[place], labels[place] if len(meant) > 1 else None) for place in meant]


def _is_in(language: Language, passage: Found) -> bool:
    return is_chinese(passage.title + passage.text) == (language == "zh")


def _covers(passage: Found, best: Found, question: str) -> bool:
    """Whether it takes up all the subjects of the question that the best passage does, and there are some."""
    wanted = subjects_of(question) & subjects_of(f"{best.title}\n{best.text}")
    return bool(wanted) and wanted <= subjects_of(f"{passage.title}\n{passage.text}")


def _twins(question: str, best: Found, answering: list[Found]) -> list[Found]:
    """The best passage, and those that score about as well under the same heading or an all but equal question."""
    twins = {best.title: best}
    for other in answering:
        if gist(other.heading) == gist(best.heading):
            is_twin = other.source == best.source and not best.taught
        else:
            is_twin = best.is_faq and other.is_faq and are_twins(best.heading, other.heading)
        if is_twin and other.text != best.text and other.score > best.score - _TWIN_MARGIN:
            twins.setdefault(other.title, other)
    return list(twins.values())


def _quotable(question: str, passage: Found, label: str | None) -> Found:
    text = without_other_rows(passage.text, question)
    needs_heading = passage.is_faq or (is_on_goods(passage.heading) and subjects_of(passage.heading))
    if label is None and needs_heading and text != passage.heading and assumes_more(question, passage.heading):
        label = passage.heading
    return replace(passage, text=f"{label}\n{text}" if label else text)
