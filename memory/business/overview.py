"""How the service is doing, for staff."""

from datetime import datetime

from pydantic import BaseModel

from memory.business.cases import IS_OPEN
from memory.business.payouts import count_payouts
from memory.db.database import Connection
from memory.session.outcomes import OUTCOME_OF_MANY, Outcome
from memory.text.masking import mask

_QUESTIONS_SHOWN = 50
_LONGEST_QUESTION = 300


class Ratings(BaseModel):
    count: int
    mean: float | None


class Unanswered(BaseModel):
    text: str
    at: datetime
    session_id: str


class Overview(BaseModel):
    conversations: int
    outcomes: dict[Outcome, int]
    # The share of conversations that the agent resolved; None when there were no conversations.
    settled_without_staff: float | None
    ratings: Ratings
    tokens: int
    unanswered: list[Unanswered]


class Backlog(BaseModel):
    """What waits for staff, or for the shop's back end."""

    tickets_waiting: int
    actions_needing_approval: int
    actions_sending: int
    cases_overdue: int


class Queues(BaseModel):
    """The length of each list in the console."""

    tickets: int
    tickets_waiting: int
    tickets_mine: int
    approvals: int
    cases: int
    payouts: int


def overview(conn: Connection, since: datetime) -> Overview:
    """Covers the conversations that were active since then, apart from imported ones."""
    [totals] = conn.execute(
        f"""WITH active AS MATERIALIZED (
                SELECT {OUTCOME_OF_MANY} AS outcome, rating, tokens FROM sessions s
                WHERE has_transcript AND NOT imported AND active_hour > %(since)s - interval '1 hour'
                  AND updated_at >= %(since)s)
            SELECT count(*) AS conversations, avg((outcome = 'resolved')::integer) AS settled_without_staff,
                   json_build_object('resolved', count(*) FILTER (WHERE outcome = 'resolved'),
                                     'staff', count(*) FILTER (WHERE outcome = 'staff'),
                                     'unresolved', count(*) FILTER (WHERE outcome = 'unresolved')) AS outcomes,
                   json_build_object('count', count(rating), 'mean', avg(rating)) AS ratings,
                   coalesce(sum(tokens), 0) AS tokens
            FROM active""",
        {"since": since},
    )
    questions = conn.execute(
        "SELECT text, at, session_id FROM messages WHERE unanswered AND at >= %s ORDER BY at DESC LIMIT %s",
        [since, _QUESTIONS_SHOWN],
    )
    unanswered = [row | {"text": mask(row["text"])[:_LONGEST_QUESTION]} for row in questions]
    return Overview.model_validate(totals | {"unanswered": unanswered})


def backlog(conn: Connection, now: datetime) -> Backlog:
    [counts] = conn.execute(
        f"""SELECT (SELECT count(*) FROM tickets WHERE status = 'waiting') AS tickets_waiting,
                  (SELECT count(*) FROM actions WHERE status = 'needs_approval') AS actions_needing_approval,
                  (SELECT count(*) FROM actions WHERE status = 'sending') AS actions_sending,
                  (SELECT count(*) FROM cases WHERE {IS_OPEN} AND due_at < %s) AS cases_overdue""",
        [now],
    )
    return Backlog.model_validate(counts)


def queue_lengths(conn: Connection, staff: str, has_back_end: bool) -> Queues:
    [counts] = conn.execute(
        f"""SELECT count(*) AS tickets, count(*) FILTER (WHERE status = 'waiting') AS tickets_waiting,
                   count(*) FILTER (WHERE holder = %s) AS tickets_mine,
                   (SELECT count(*) FROM actions WHERE status = 'needs_approval') AS approvals,
                   (SELECT count(*) FROM cases WHERE {IS_OPEN}) AS cases
            FROM tickets WHERE (status <> 'resolved')""",
        [staff],
    )
    return Queues(**counts, payouts=count_payouts(conn, has_back_end))
