"""Choosing what to quote for a question, when a wrong passage is worse than none."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.business.knowledge.contrasts import are_twins, assumes_more, gist, meant_among
from memory.business.knowledge.index import shelf_of
from memory.business.knowledge.search import Found, prepared, search_knowledge
from memory.business.knowledge.tables import without_other_rows
from memory.business.knowledge.vocabulary import subjects_of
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
        return _choose(asked, search_knowledge(database, embedder, asked, language, _CANDIDATES, products=products))

    parts = [part for part in _QUESTION_END.split(question) if subjects_of(part)]
    if 2 <= len(parts) <= _MOST_QUESTIONS and not is_listed_question(database, question):
        each = {found.text: found for part in parts for found in answers_to(part)}
        if len(each) > 1:
            return list(each.values())
    return answers_to(question)


def is_listed_question(database: Database, text: str) -> bool:
    """Whether the text stands word for word among the shop's FAQs or taught answers."""
    index, _ = shelf_of(database).index(database)
    return gist(prepared(text)) in index.by_question


def _choose(question: str, found: list[Found]) -> list[Found]:
    if not found or not found[0].answers:
        return []
    best = found[0]
    chosen = [best]
    if best.is_faq and gist(best.heading) != gist(question):
        close = [other for other in found if other.answers and other.score > best.score - _TWIN_MARGIN]
        twins = {
            other.title: other for other in reversed(close) if other.is_faq and are_twins(best.heading, other.heading)
        }
        ranked = sorted(twins.values(), key=lambda twin: -twin.score)
        ranked = [twin for twin in ranked if twin is best or gist(twin.heading) != gist(best.heading)]
        chosen = [ranked[place] for place in meant_among(question, [twin.heading for twin in ranked])][:_MOST_TWINS]
    return [_quotable(question, passage, headed=len(chosen) > 1) for passage in chosen]


def _quotable(question: str, passage: Found, *, headed: bool) -> Found:
    text = without_other_rows(passage.text, question)
    if text != passage.heading and (headed or (passage.is_faq and assumes_more(question, passage.heading))):
        text = f"{passage.heading}\n{text}"
    return replace(passage, text=text)
