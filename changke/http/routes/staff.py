"""The staff's queues, and what they do about them."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field, SkipValidation

from changke.exports import Format, Subject
from changke.http.access import Access
from changke.http.inputs import LARGEST_INTEGER, PAGE, Id, Limit, Offset
from changke.http.routing import Routes
from changke.http.service import TheVisit
from memory.business import grants
from memory.business.actions import ActionStatus, actions_with_status
from memory.business.audit import AuditEntry, audit_trail
from memory.business.cases import Stage, case_queue
from memory.business.overview import Queues, queue_lengths
from memory.business.payouts import Payout, due_payouts
from memory.business.tickets import Ticket, TicketStatus, list_tickets

routes = Routes()

# The desk checks text itself, so that Python callers get the same errors.
Text = Annotated[str, SkipValidation]
OptionalText = Annotated[str | None, SkipValidation]


class CaseReplyBody(BaseModel):
    text: Text
    message_id: Id | None = None


class ReplyBody(CaseReplyBody):
    due_at: datetime | None = None


class TakeBody(BaseModel):
    holder: Id | None = None


class ReadBody(BaseModel):
    through: Annotated[int, Field(ge=0, le=LARGEST_INTEGER)]


class RejectionBody(BaseModel):
    reason: OptionalText = None


class UndoBody(BaseModel):
    stage: Stage


class StageBody(UndoBody):
    note: OptionalText = None


class PromiseBody(BaseModel):
    text: OptionalText = None
    due_at: datetime | None = None


class RefundBody(grants.Wish):
    amount: Decimal | None = None
    message_id: Id | None = None


@routes("GET", "/queues", Access.STAFF)
def queues(visit: TheVisit) -> Queues:
    with visit.connection() as conn:
        return queue_lengths(conn, visit.caller.id, visit.agent.services.settlement.has_back_end)


@routes("GET", "/tickets", Access.STAFF)
def tickets(
    visit: TheVisit,
    user_id: Literal[""] | Id = "",
    status: Literal["", "open", TicketStatus] = "",
    holder: Literal[""] | Id = "",
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> list[Ticket]:
    with visit.connection() as conn:
        return list_tickets(conn, user_id or None, status or None, limit, offset, holder=holder or None)


@routes("POST", "/tickets/{ticket_id}/claim", Access.STAFF)
def claim(visit: TheVisit, ticket_id: Id) -> Ticket:
    return visit.desk.claim(ticket_id)


@routes("POST", "/tickets/{ticket_id}/reply", Access.STAFF)
def reply(visit: TheVisit, ticket_id: Id, body: ReplyBody) -> Ticket:
    return visit.desk.reply(ticket_id, body.text, body.due_at, body.message_id)


@routes("POST", "/tickets/{ticket_id}/resolve", Access.STAFF)
def resolve(visit: TheVisit, ticket_id: Id) -> Ticket:
    return visit.desk.resolve(ticket_id)


@routes("POST", "/tickets/{ticket_id}/release", Access.STAFF)
def release(visit: TheVisit, ticket_id: Id) -> Ticket:
    return visit.desk.release(ticket_id)


@routes("POST", "/tickets/{ticket_id}/take", Access.STAFF)
def take(visit: TheVisit, ticket_id: Id, body: TakeBody | None = None) -> Ticket:
    return visit.desk.take(ticket_id, body.holder if body else None)


@routes("POST", "/tickets/{ticket_id}/reopen", Access.STAFF)
def reopen(visit: TheVisit, ticket_id: Id) -> Ticket:
    return visit.desk.reopen(ticket_id)


@routes("POST", "/tickets/{ticket_id}/read", Access.STAFF)
def mark_read(visit: TheVisit, ticket_id: Id, body: ReadBody) -> Ticket:
    return visit.desk.mark_read(ticket_id, body.through)


@routes("GET", "/actions", Access.STAFF)
def actions_by_status(
    visit: TheVisit,
    status: ActionStatus = "needs_approval",
    user_id: Literal[""] | Id = "",
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> list[dict[str, Any]]:
    with visit.connection() as conn:
        found = actions_with_status(conn, status, limit, offset, user_id=user_id or None)
    for_staff = {"user_id", "session_id", "approval", "needs_return", "created_at"}
    return [action.public() | action.model_dump(mode="json", include=for_staff) for action in found]


@routes("POST", "/actions/{action_id}/approve", Access.STAFF)
def approve(visit: TheVisit, action_id: Id) -> dict[str, Any]:
    return visit.desk.approve(action_id).public()


@routes("POST", "/actions/{action_id}/reject", Access.STAFF)
def reject(visit: TheVisit, action_id: Id, body: RejectionBody | None = None) -> dict[str, Any]:
    return visit.desk.reject(action_id, body.reason if body else None).public()


@routes("POST", "/refunds/quote", Access.STAFF)
def quote_refund(visit: TheVisit, wish: grants.Wish) -> dict[str, Any]:
    quoted = grants.quote(visit.agent.services.settlement, wish)
    return {
        "kind": quoted.request.kind,
        "items": [item.public() | {"line": item.line} for item in quoted.request.items],
        "amount": f"{quoted.terms.amount:.2f}",
        "currency": quoted.ledger.order.currency,
        "needs_return": grants.needs_return(wish, quoted),
        "approval": quoted.terms.approval,
    }


@routes("POST", "/refunds", Access.STAFF)
def refund(visit: TheVisit, body: RefundBody) -> dict[str, Any]:
    return visit.desk.refund(body, body.amount, body.message_id).public()


@routes("GET", "/payouts", Access.STAFF)
def payouts(visit: TheVisit, user_id: Literal[""] | Id = "", limit: Limit = PAGE, offset: Offset = 0) -> list[Payout]:
    with visit.connection() as conn:
        return due_payouts(conn, visit.agent.services.settlement.has_back_end, limit, offset, user_id=user_id or None)


@routes("POST", "/actions/{action_id}/paid", Access.STAFF)
def mark_paid(visit: TheVisit, action_id: Id, strict: bool = False) -> dict[str, Any]:
    return visit.desk.mark_paid(action_id, strict=strict).public()


@routes("GET", "/cases", Access.STAFF)
def open_cases(visit: TheVisit, limit: Limit = PAGE, offset: Offset = 0) -> list[dict[str, Any]]:
    with visit.connection() as conn:
        return [case.public(visit.now) for case in case_queue(conn, visit.now, limit, offset)]


@routes("POST", "/cases/{case_id}/reply", Access.STAFF)
def reply_on_case(visit: TheVisit, case_id: Id, body: CaseReplyBody) -> dict[str, Any]:
    return visit.desk.reply_on_case(case_id, body.text, body.message_id).public(visit.now)


@routes("POST", "/cases/{case_id}/stage", Access.STAFF)
def move_case(visit: TheVisit, case_id: Id, body: StageBody, strict: bool = False) -> dict[str, Any]:
    return visit.desk.move_case(case_id, body.stage, body.note, strict=strict).public(visit.now)


@routes("POST", "/cases/{case_id}/undo", Access.STAFF)
def undo_stage(visit: TheVisit, case_id: Id, body: UndoBody) -> dict[str, Any]:
    return visit.desk.undo_stage(case_id, body.stage).public(visit.now)


@routes("PUT", "/cases/{case_id}/promise", Access.STAFF)
def correct_promise(visit: TheVisit, case_id: Id, body: PromiseBody) -> dict[str, Any]:
    return visit.desk.correct_promise(case_id, body.text, body.due_at).public(visit.now)


@routes("GET", "/audit", Access.STAFF)
def audit(visit: TheVisit, user_id: Literal[""] | Id = "", limit: Limit = PAGE, offset: Offset = 0) -> list[AuditEntry]:
    with visit.connection() as conn:
        return audit_trail(conn, user_id or None, limit, offset)


@routes("GET", "/exports/{subject}.{suffix}", Access.STAFF)
def spreadsheet(visit: TheVisit, subject: Subject, suffix: Format, since: date | None = None) -> Response:
    made = visit.desk.export_sheet(subject, suffix, since)
    headers = {"Content-Disposition": f'attachment; filename="{subject}.{suffix}"'}
    return Response(made.content, media_type=made.media_type, headers=headers)
