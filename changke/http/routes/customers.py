"""All that is held about one customer. The guard lets a customer's token reach no other `user_id`."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, ValidationError

from changke.http.access import Access
from changke.http.inputs import PAGE, Id, Limit, Offset, RawBody, parse_json
from changke.http.routing import Routes
from changke.http.service import TheVisit
from memory.business.actions import list_actions
from memory.business.cases import list_cases
from memory.business.orders import get_order, list_orders
from memory.customer.conversations import ImportedConversation, import_conversation
from memory.customer.facts import Fact, current_facts, fact_history, label_of
from memory.customer.search import Hit, search_messages
from memory.session.sessions import list_sessions
from memory.text.limits import LONGEST_MESSAGE
from memory.text.normalize import clean
from nodes.books import GUEST_PREFIX

routes = Routes()


class SessionEntry(BaseModel):
    session_id: str
    updated_at: datetime


class Memory(BaseModel):
    facts: list[Fact]
    history: list[Fact]


class FactBody(BaseModel):
    value: Annotated[str, BeforeValidator(lambda value: clean(value) if isinstance(value, str) else value)]
    about: str | None = None


@routes("GET", "/users/{user_id}/sessions", Access.OWNER)
def sessions(visit: TheVisit, user_id: Id, limit: Limit = PAGE, offset: Offset = 0) -> list[SessionEntry]:
    with visit.connection() as conn:
        found = list_sessions(conn, user_id, limit, offset)
    return [SessionEntry(session_id=session.id, updated_at=session.updated_at) for session in found]


@routes("GET", "/users/{user_id}/memory", Access.OWNER)
def memory(visit: TheVisit, user_id: Id, limit: Limit = PAGE, offset: Offset = 0) -> Memory:
    """`limit` and `offset` page the history."""
    with visit.connection() as conn:
        return Memory(facts=current_facts(conn, user_id), history=fact_history(conn, user_id, limit, offset))


@routes("GET", "/users/{user_id}/memory/search", Access.OWNER)
def search(
    visit: TheVisit,
    user_id: Id,
    q: Annotated[str, Query(max_length=LONGEST_MESSAGE)],
    k: Annotated[int, Query(ge=0, le=1000)] = 10,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> list[Hit]:
    services = visit.agent.services
    hits = search_messages(services.database, services.embedder, services.clock, user_id, q, k)
    return hits[offset : offset + limit]


@routes("PUT", "/users/{user_id}/memory/{key}", Access.STAFF)
def correct_fact(visit: TheVisit, user_id: Id, key: Id, body: FactBody) -> Memory:
    visit.desk.correct_fact(user_id, label_of(key, body.about), body.value)
    return memory(visit, user_id)


@routes("DELETE", "/users/{user_id}/memory/{key}", Access.OWNER)
def delete_fact(visit: TheVisit, user_id: Id, key: Id, about: str | None = None) -> Memory:
    visit.desk.delete_fact(user_id, label_of(key, about))
    return memory(visit, user_id)


@routes("DELETE", "/users/{user_id}/memory", Access.OWNER)
def erase(visit: TheVisit, user_id: Id) -> dict[str, bool]:
    visit.desk.erase(user_id)
    return {"erased": True}


@routes("GET", "/users/{user_id}/export", Access.OWNER)
def export(visit: TheVisit, user_id: Id) -> dict[str, Any]:
    return visit.desk.export_customer(user_id)


@routes("POST", "/users/{user_id}/conversations", Access.STAFF, megabytes=20)
def add_conversation(visit: TheVisit, user_id: Id, body: RawBody) -> dict[str, str]:
    try:
        conversation = ImportedConversation.model_validate(parse_json(body))
    except ValidationError as error:
        raise RequestValidationError([{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]) from None
    services = visit.agent.services
    session_id = import_conversation(services.database, services.embedder, services.clock, user_id, conversation)
    return {"session_id": session_id}


@routes("GET", "/users/{user_id}/actions", Access.OWNER)
def actions(visit: TheVisit, user_id: Id, limit: Limit = PAGE, offset: Offset = 0) -> list[dict[str, Any]]:
    with visit.connection() as conn:
        return [action.public() for action in list_actions(conn, user_id, limit, offset)]


@routes("GET", "/users/{user_id}/cases", Access.OWNER)
def cases(visit: TheVisit, user_id: Id, limit: Limit = PAGE, offset: Offset = 0) -> list[dict[str, Any]]:
    with visit.connection() as conn:
        return [case.public(visit.now) for case in list_cases(conn, user_id, limit, offset)]


@routes("GET", "/users/{user_id}/orders", Access.OWNER)
def orders(visit: TheVisit, user_id: Id, limit: Limit = PAGE, offset: Offset = 0) -> list[dict[str, Any]]:
    if user_id.startswith(GUEST_PREFIX):
        return []
    with visit.connection() as conn:
        return [order.model_dump(mode="json") for order in list_orders(conn, user_id, limit, offset)]


@routes("GET", "/orders/{order_id:path}", Access.OWNER)
def order(visit: TheVisit, order_id: Id) -> dict[str, Any]:
    with visit.connection() as conn:
        if (found := get_order(conn, order_id)) is None:
            raise visit.missing("order")
    visit.check_owner(None if visit.caller.id.startswith(GUEST_PREFIX) else found.user_id, "order")
    return found.model_dump(mode="json")
