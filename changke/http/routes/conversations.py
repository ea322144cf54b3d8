"""What staff learn from all the conversations: the overview, and finding one of them or its customer."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import Query
from pydantic import AfterValidator

from changke.http.access import Access
from changke.http.inputs import PAGE, Limit, Offset
from changke.http.routing import Routes
from changke.http.service import TheVisit, Visit
from memory.business.audit import record
from memory.business.overview import Overview, overview
from memory.customer.directory import LONGEST_QUERY, Conversation, Customer, find_conversations, find_customers
from memory.session.outcomes import Outcome
from memory.text.normalize import clean

routes = Routes()

Words = Annotated[str, Query(max_length=LONGEST_QUERY), AfterValidator(lambda text: clean(text).strip())]
_DAYS = Query(ge=1, le=3660)


@routes("GET", "/overview", Access.STAFF)
def recent_overview(visit: TheVisit, days: Annotated[int, _DAYS] = 7) -> Overview:
    with visit.connection() as conn:
        return overview(conn, visit.now - timedelta(days=days))


@routes("GET", "/conversations", Access.STAFF)
def conversations(
    visit: TheVisit,
    q: Words = "",
    outcome: Literal["", Outcome] = "",
    days: Annotated[int | None, _DAYS] = None,
    rated: bool = False,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> list[Conversation]:
    _audit(visit, q, "conversations")
    since = visit.now - timedelta(days=days) if days else None
    database = visit.agent.services.database
    return find_conversations(database, q, outcome or None, since=since, rated=rated, limit=limit, offset=offset)


@routes("GET", "/customers", Access.STAFF)
def customers(visit: TheVisit, q: Words, limit: Limit = PAGE, offset: Offset = 0) -> list[Customer]:
    _audit(visit, q, "customers")
    with visit.connection() as conn:
        return find_customers(conn, q, limit, offset)


def _audit(visit: Visit, query: str, subject: str) -> None:
    """The trail says who searched, but not for what: that may be a customer's name or words."""
    if query:
        with visit.connection() as conn:
            record(conn, visit.caller, "search", None, visit.now, subject=subject)
