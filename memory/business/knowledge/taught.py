"""Answers that staff teach. Each is searched like a passage, and belongs to no document."""

from datetime import datetime

from pydantic import BaseModel

from memory.business.audit import Actor, record
from memory.business.knowledge.contrasts import gist
from memory.business.knowledge.documents import LATEST_MESSAGE, begin_revision
from memory.db.database import Connection
from memory.errors import Conflict, InvalidInput, NotFound, TooLarge
from memory.text.limits import checked_text

SOURCE = "staff"
LONGEST_QUESTION = 300
_FIELDS = "id::text, title AS question, text AS answer, taught_by AS author, taught_at AS updated_at"


class TaughtAnswer(BaseModel):
    id: str
    question: str
    answer: str
    author: str
    updated_at: datetime


def list_answers(conn: Connection, limit: int | None = None, offset: int = 0) -> list[TaughtAnswer]:
    """The latest first."""
    rows = conn.execute(
        f"""SELECT {_FIELDS} FROM passages WHERE taught_at IS NOT NULL
            ORDER BY taught_at DESC, passages.id DESC LIMIT %s OFFSET %s""",
        [limit, offset],
    )
    return [TaughtAnswer.model_validate(row) for row in rows]


def teach_answer(conn: Connection, actor: Actor, question: str, answer: str, now: datetime) -> TaughtAnswer:
    """A repeat returns the stored answer. Another answer to the same question is a conflict."""
    question, answer = _checked(question, answer)
    with conn.transaction():
        begin_revision(conn)
        if taught := _answer_to(conn, question):
            if taught.answer != answer:
                raise _already_answered(taught)
            return taught
        [row] = conn.execute(
            f"""INSERT INTO passages (source, title, text, taught_by, taught_at, written_after)
                VALUES (%s, %s, %s, %s, %s, {LATEST_MESSAGE}) RETURNING {_FIELDS}""",
            [SOURCE, question, answer, actor.id, now],
        )
        record(conn, actor, "teach_answer", None, now, answer_id=row["id"])
    return TaughtAnswer.model_validate(row)


def edit_answer(
    conn: Connection, actor: Actor, answer_id: str, question: str, answer: str, now: datetime
) -> TaughtAnswer:
    question, answer = _checked(question, answer)
    with conn.transaction():
        begin_revision(conn)
        if (taught := _answer_to(conn, question)) and taught.id != answer_id:
            raise _already_answered(taught)
        row = conn.execute(
            f"""UPDATE passages SET title = %s, text = %s, taught_by = %s, taught_at = %s, indexed_as = '',
                                    embedding = NULL, written_after = {LATEST_MESSAGE}
                WHERE taught_at IS NOT NULL AND id::text = %s RETURNING {_FIELDS}""",
            [question, answer, actor.id, now, answer_id],
        ).fetchone()
        if row is None:
            raise NotFound("no such answer")
        record(conn, actor, "edit_answer", None, now, answer_id=answer_id)
    return TaughtAnswer.model_validate(row)


def remove_answer(conn: Connection, actor: Actor, answer_id: str, now: datetime) -> TaughtAnswer:
    """The answer as it was."""
    with conn.transaction():
        begin_revision(conn)
        row = conn.execute(
            f"DELETE FROM passages WHERE taught_at IS NOT NULL AND id::text = %s RETURNING {_FIELDS}", [answer_id]
        ).fetchone()
        if row is None:
            raise NotFound("no such answer")
        record(conn, actor, "remove_answer", None, now, answer_id=answer_id)
    return TaughtAnswer.model_validate(row)


def _checked(question: str, answer: str) -> tuple[str, str]:
    question = " ".join(checked_text(question, "question").split())
    if len(question) > LONGEST_QUESTION:
        raise TooLarge(f"question is longer than {LONGEST_QUESTION} characters")
    if not gist(question):
        raise InvalidInput("question has no words")
    return question, checked_text(answer, "answer")


def _answer_to(conn: Connection, question: str) -> TaughtAnswer | None:
    asked = gist(question)
    return next((taught for taught in list_answers(conn) if gist(taught.question) == asked), None)


def _already_answered(taught: TaughtAnswer) -> Conflict:
    return Conflict(f"{taught.author} has already answered this question; edit answer {taught.id} instead")
