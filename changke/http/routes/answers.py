"""The questions that nothing answered, and the answers that staff teach."""

from datetime import timedelta
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, SkipValidation

from changke.http.access import Access
from changke.http.inputs import PAGE, Id, Limit, Offset
from changke.http.routing import Routes
from changke.http.service import TheVisit
from memory.business.knowledge.taught import TaughtAnswer, edit_answer, list_answers, remove_answer, teach_answer
from memory.business.knowledge.unanswered import UnansweredQuestions, unanswered_questions

routes = Routes()


class AnswerBody(BaseModel):
    question: Annotated[str, SkipValidation]
    answer: Annotated[str, SkipValidation]


@routes("GET", "/unanswered", Access.STAFF)
def unanswered(
    visit: TheVisit, days: Annotated[int, Query(ge=1, le=3660)] = 30, limit: Limit = PAGE, offset: Offset = 0
) -> UnansweredQuestions:
    services = visit.agent.services
    return unanswered_questions(services.database, services.embedder, visit.now - timedelta(days=days), limit, offset)


@routes("GET", "/answers", Access.STAFF)
def answers(visit: TheVisit, limit: Limit = PAGE, offset: Offset = 0) -> list[TaughtAnswer]:
    with visit.connection() as conn:
        return list_answers(conn, limit, offset)


@routes("POST", "/answers", Access.STAFF)
def teach(visit: TheVisit, body: AnswerBody) -> TaughtAnswer:
    with visit.connection() as conn:
        return teach_answer(conn, visit.caller, body.question, body.answer, visit.now)


@routes("PUT", "/answers/{answer_id}", Access.STAFF)
def edit(visit: TheVisit, answer_id: Id, body: AnswerBody) -> TaughtAnswer:
    with visit.connection() as conn:
        return edit_answer(conn, visit.caller, answer_id, body.question, body.answer, visit.now)


@routes("DELETE", "/answers/{answer_id}", Access.STAFF)
def remove(visit: TheVisit, answer_id: Id) -> TaughtAnswer:
    with visit.connection() as conn:
        return remove_answer(conn, visit.caller, answer_id, visit.now)
