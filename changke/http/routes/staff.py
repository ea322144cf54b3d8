"""The staff's queues, and what they do about them."""

from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import BaseModel, SkipValidation

from changke.exports import Format, Subject
from changke.http.access import Access
from changke.http.inputs import PAGE, Id, Limit, Offset
from changke.http.routing import Routes
from changke.http.service import TheVisit
from memory.business.actions import ActionStatus, actions_with_status
from memory.business.audit import AuditEntry, audit_trail
from memory.business.cases import Stage, case_queue
from memory.business.overview import Overview, overview
from memory.business.tickets import Ticket, TicketStatus, list_tickets

routes = Routes()


class ReplyBody(BaseModel):
    text: Annotated[str, SkipValidation]
    due_at: datetime | None = None


class StageBody(BaseModel):
    stage: Stage


@routes("GET", "/tickets", Access.STAFF)
def tickets(
    visit: TheVisit,
    user_id: Literal[""] | Id = "",
    status: Literal["", "open", TicketStatus] = "",
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> list[Ticket]:
    with visit.connection() as conn:
        return list_tickets(conn, user_id or None, status or None, limit, offset)


@routes("POST", "/tickets/{ticket_id}/claim", Access.STAFF)
def claim(visit: TheVisit, ticket_id: Id) -> Ticket:
    return visit.desk.claim(ticket_id)


@routes("POST", "/tickets/{ticket_id}/reply", Access.STAFF)
def reply(visit: TheVisit, ticket_id: Id, body: ReplyBody) -> Ticket:
    return visit.desk.reply(ticket_id, body.text, body.due_at)


@routes("POST", "/tickets/{ticket_id}/resolve", Access.STAFF)
def resolve(visit: TheVisit, ticket_id: Id) -> Ticket:
    return visit.desk.resolve(ticket_id)


@routes("GET", "/actions", Access.STAFF)
def actions_by_status(
    visit: TheVisit, status: ActionStatus = "needs_approval", limit: Limit = PAGE, offset: Offset = 0
) -> list[dict[str, Any]]:
    with visit.connection() as conn:
        found = actions_with_status(conn, status, limit, offset)
    for_staff = {"user_id", "session_id", "approval", "created_at"}
    return [action.public() | action.model_dump(mode="json", include=for_staff) for action in found]


@routes("POST", "/actions/{action_id}/approve", Access.STAFF)
def approve(visit: TheVisit, action_id: Id) -> dict[str, Any]:
    return visit.desk.approve(action_id).public()


@routes("POST", "/actions/{action_id}/reject", Access.STAFF)
def reject(visit: TheVisit, action_id: Id) -> dict[str, Any]:
    return visit.desk.reject(action_id).public()


@routes("GET", "/cases", Access.STAFF)
def open_cases(visit: TheVisit, limit: Limit = PAGE, offset: Offset = 0) -> list[dict[str, Any]]:
    with visit.connection() as conn:
        return [case.public(visit.now) for case in case_queue(conn, visit.now, limit, offset)]


@routes("POST", "/cases/{case_id}/stage", Access.STAFF)
def move_case(visit: TheVisit, case_id: Id, body: StageBody) -> dict[str, Any]:
    return visit.desk.move_case(case_id, body.stage).public(visit.now)


@routes("GET", "/overview", Access.STAFF)
def recent_overview(visit: TheVisit, days: Annotated[int, Query(ge=1, le=3660)] = 7) -> Overview:
    with visit.connection() as conn:
        return overview(conn, visit.now - timedelta(days=days))


@routes("GET", "/audit", Access.STAFF)
def audit(visit: TheVisit, user_id: Literal[""] | Id = "", limit: Limit = PAGE, offset: Offset = 0) -> list[AuditEntry]:
    with visit.connection() as conn:
        return audit_trail(conn, user_id or None, limit, offset)


@routes("GET", "/exports/{subject}.{suffix}", Access.STAFF)
def spreadsheet(visit: TheVisit, subject: Subject, suffix: Format, since: date | None = None) -> Response:
    made = visit.desk.export_sheet(subject, suffix, since)
    headers = {"Content-Disposition": f'attachment; filename="{subject}.{suffix}"'}
    return Response(made.content, media_type=made.media_type, headers=headers)
