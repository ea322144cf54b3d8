"""What staff do, each step with its row in the audit trail.

desk = Desk(agent, Actor("staff", "mei"))
desk.reply(ticket.id, "明天给您答复")
"""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import NAMESPACE_OID, uuid4, uuid5

from changke.agent import Agent
from changke.exports import Export, Format, Subject, export
from changke.tokens import BACK_END
from memory.business import case_edits, grants, payouts, tickets
from memory.business.actions import Action, get_action, lapse_proposal
from memory.business.audit import Actor, Event, record
from memory.business.cases import Case, Stage, get_case, lock_case, return_of
from memory.business.effects import last_day_to_send
from memory.business.tickets import Ticket
from memory.db.database import Connection
from memory.db.fence import lock_customer
from memory.erasure import export_customer
from memory.errors import Conflict, InvalidInput
from memory.fact_edits import correct_fact, delete_fact
from memory.session.transcript import has_message
from memory.text.limits import checked_id, checked_text
from nodes.notices import LONGEST_PROMISE, Notices


class Desk:
    """Acts as `actor`, whose right to do so is the caller's to check.

    A `message_id` makes a retry harmless. With `strict`, a step that somebody has already taken raises Conflict.
    """

    def __init__(self, agent: Agent, actor: Actor) -> None:
        self._agent, self._actor = agent, actor
        self._services, self._database, self._clock = agent.services, agent.services.database, agent.services.clock
        self._settlement = agent.services.settlement
        # None for the shop itself, which no ticket's holder keeps out.
        self._staff = actor.id if actor.role == "staff" else None

    def claim(self, ticket_id: str) -> Ticket:
        return self._move_ticket(ticket_id, "claim", partial(tickets.take_ticket, status="claimed"))

    def resolve(self, ticket_id: str) -> Ticket:
        """Hands the conversation back to the agent."""
        return self._move_ticket(ticket_id, "resolve", partial(tickets.take_ticket, status="resolved"))

    def release(self, ticket_id: str) -> Ticket:
        holds_until = self._clock.now() + timedelta(minutes=self._services.policy.staff.hold_minutes)
        return self._move_ticket(ticket_id, "release", partial(tickets.release_ticket, holds_until=holds_until))

    def take(self, ticket_id: str, holder: str | None = None) -> Ticket:
        """Takes the ticket from whoever holds it or, given `holder`, only from them."""
        return self._move_ticket(ticket_id, "take", partial(tickets.take_over_ticket, holder=holder))

    def reopen(self, ticket_id: str) -> Ticket:
        return self._move_ticket(ticket_id, "reopen", tickets.reopen_ticket)

    def mark_read(self, ticket_id: str, through: int) -> Ticket:
        with self._database.transaction() as conn:
            if tickets.mark_read(conn, ticket_id, self._staff, through):
                self._record(conn, "read", tickets.get_ticket(conn, ticket_id).user_id, ticket_id=ticket_id)
            return tickets.get_ticket(conn, ticket_id)

    def reply(self, ticket_id: str, text: str, due_at: datetime | None = None, message_id: str | None = None) -> Ticket:
        """With `due_at`, the reply is a promise, and is followed as a case. A time with no zone is in the shop's."""
        text, due_at = checked_text(text, "text"), due_at and self._in_shop_zone(due_at)
        public_id, now = self._id_for(ticket_id, message_id), self._clock.now()
        with self._database.transaction() as conn:
            ticket = _lock_ticket(conn, ticket_id)
            if not has_message(conn, ticket.user_id, public_id):
                ticket = tickets.take_ticket(conn, ticket_id, self._staff, "claimed", now)
                lapse_proposal(conn, ticket.session_id, now)
                self._notices(conn, ticket).ticket_reply(ticket, text, due_at, public_id)
                self._record(conn, "reply", ticket.user_id, ticket_id=ticket.id, session_id=ticket.session_id)
            return tickets.get_ticket(conn, ticket_id)

    def approve(self, action_id: str) -> Action:
        action = self._settlement.approve(self._action(action_id))
        with self._database.connection() as conn:
            self._record_on(conn, "approve", action)
        return self._send(action)

    def reject(self, action_id: str, reason: str | None = None) -> Action:
        action, reason = self._action(action_id), _optional_text(reason, "reason")

        def tell(conn: Connection) -> None:
            if reason:
                case_edits.note_action(conn, action_id, reason, self._clock.now())
            self._record_on(conn, "reject", action)
            self._notices(conn, action).action_news(get_action(conn, action_id))

        return self._settlement.reject(action, then=tell)

    def refund(self, wish: grants.Wish, amount: Decimal | None = None, message_id: str | None = None) -> Action:
        """Starts a refund on the customer's behalf. Given `amount`, only if it comes to just that."""
        action_id = self._id_for(wish.order_id, message_id)
        granted = grants.grant(
            self._settlement,
            wish,
            action_id,
            amount,
            then=lambda conn: self._record_on(conn, "refund", get_action(conn, action_id)),
        )
        return self._send(granted, "desk.granted") if granted else self._action(action_id)

    def mark_paid(self, action_id: str, *, strict: bool = False) -> Action:
        """Takes a payout off the list for good, and tells the customer. It settles a refund's return too."""
        with self._database.transaction() as conn:
            lock_customer(conn, get_action(conn, action_id).user_id)
            action, case = get_action(conn, action_id), return_of(conn, action_id)
            if action.paid_at is None:
                self._pay(conn, action, case)
            elif strict:
                raise Conflict("the action is already marked as paid", cause="paid_already")
            if case and action.kind == "refund":
                case_edits.fix_stage(conn, case.id)
            return get_action(conn, action_id)

    def reply_on_case(self, case_id: str, text: str, message_id: str | None = None) -> Case:
        """Writes to the customer, who stays with the agent. The agent repeats it when asked about the case."""
        text, public_id = checked_text(text, "text"), self._id_for(case_id, message_id)
        with self._database.transaction() as conn:
            case = lock_case(conn, case_id)
            if not has_message(conn, case.user_id, public_id):
                case_edits.note_case(conn, case_id, text, self._clock.now())
                case_edits.stop_waiting(conn, case_id, last_day_to_send(self._services.policy, self._clock.now()))
                self._notices(conn, case).staff_reply(self._staff, text, public_id)
                self._record(conn, "reply", case.user_id, case_id=case_id)
            return get_case(conn, case_id)

    def move_case(self, case_id: str, stage: Stage, note: str | None = None, *, strict: bool = False) -> Case:
        note, moved = _optional_text(note, "note"), False

        def tell(conn: Connection) -> None:
            nonlocal moved
            moved = True
            if note:
                case_edits.note_case(conn, case_id, note, self._clock.now())
            case = get_case(conn, case_id)
            self._record(conn, "move_case", case.user_id, case_id=case_id, stage=stage)
            notices = self._notices(conn, case)
            if case.kind == "promise" and stage == "withdrawn":
                notices.forget_promise(case)
            notices.case_news(case, with_note=note is not None)

        # The back end need not be told what it has just told us.
        case = self._settlement.move_case(case_id, stage, tell_shop=self._actor != BACK_END, then=tell)
        if not moved and (strict or note not in (None, case.staff_note)):
            raise Conflict(f"the case is already {stage}, so nothing was sent", cause="moved")
        return case

    def undo_stage(self, case_id: str, stage: Stage) -> Case:
        """Takes back the case's last move, which must have been to `stage`, and tells the customer."""
        with self._database.transaction() as conn:
            case = case_edits.undo_stage(conn, lock_case(conn, case_id), stage, self._clock.now())
            self._record(conn, "undo_stage", case.user_id, case_id=case_id, stage=stage)
            notices = self._notices(conn, case)
            if case.kind == "promise":
                notices.remember_promise(case)
            notices.case_news(case, opening="desk.undone", with_note=False)
            return case

    def correct_promise(self, case_id: str, text: str | None = None, due_at: datetime | None = None) -> Case:
        """Changes what an open promise says, when it is due, or both, and tells the customer."""
        text, due_at = _optional_text(text, "text"), due_at and self._in_shop_zone(due_at)
        with self._database.transaction() as conn:
            old = lock_case(conn, case_id)
            new = case_edits.change_promise(conn, old, text and text[:LONGEST_PROMISE], due_at, self._clock.now())
            if (new.note, new.due_at) != (old.note, old.due_at):
                self._record(conn, "correct_promise", old.user_id, case_id=case_id)
                self._notices(conn, old).promise_changed(old, new)
            return new

    def correct_fact(self, user_id: str, key: str, value: str) -> None:
        """`key` may name a person too, as in "height@son". A list is replaced whole, and an empty value retracts."""
        correct_fact(self._database, self._actor, user_id, key, value, self._clock.now())

    def delete_fact(self, user_id: str, key: str) -> None:
        delete_fact(self._database, self._actor, user_id, key, self._clock.now())

    def export_customer(self, user_id: str) -> dict[str, Any]:
        with self._database.transaction() as conn:
            record(conn, self._actor, "export", user_id, self._clock.now(), subject="customer")
            return export_customer(conn, user_id, self._clock.now())

    def export_sheet(self, subject: Subject, file_format: Format, since: date | None = None) -> Export:
        with self._database.transaction() as conn:
            record(conn, self._actor, "export", None, self._clock.now(), subject=subject)
            return export(conn, self._clock, subject, file_format, since, has_back_end=self._settlement.has_back_end)

    def erase(self, user_id: str) -> None:
        self._agent.forget(user_id)
        with self._database.connection() as conn:
            self._record(conn, "erase", user_id)

    def _move_ticket(self, ticket_id: str, event: Event, move: Callable[..., Ticket]) -> Ticket:
        now = self._clock.now()
        with self._database.transaction() as conn:
            before = _lock_ticket(conn, ticket_id)
            ticket = move(conn, ticket_id, self._staff, now=now)
            if ticket.status == "claimed":
                lapse_proposal(conn, ticket.session_id, now)
            if (ticket.status, ticket.holder) != (before.status, before.holder):
                self._record(conn, event, ticket.user_id, ticket_id=ticket.id, session_id=ticket.session_id)
            return ticket

    def _send(self, action: Action, opening: str | None = None) -> Action:
        """Hands an agreed action to the shop, and tells the customer how it then stands."""
        self._services.outbox.send(action)
        with self._database.transaction() as conn:
            lock_customer(conn, action.user_id)
            action = get_action(conn, action.id)
            self._notices(conn, action).action_news(action, opening=opening)
            return action

    def _pay(self, conn: Connection, action: Action, case: Case | None) -> None:
        if not payouts.is_due(conn, action.id, self._settlement.has_back_end):
            raise Conflict("nothing is due to be paid by hand on this action", cause="not_due")
        if case and action.kind == "refund":
            self._settlement.advance(conn, lock_case(conn, case.id), "settled")
        else:
            payouts.set_paid(conn, action.id, self._clock.now(), self._clock.now())
        self._record_on(conn, "paid", action)
        self._notices(conn, action).action_news(get_action(conn, action.id), with_note=False)

    def _action(self, action_id: str) -> Action:
        with self._database.connection() as conn:
            return get_action(conn, action_id)

    def _notices(self, conn: Connection, matter: Ticket | Case | Action) -> Notices:
        return Notices(conn, self._services, matter.user_id)

    def _id_for(self, matter_id: str, message_id: str | None) -> str:
        """The id of what a call creates: the same for each retry of it."""
        if message_id is None:
            return str(uuid4())
        return str(uuid5(NAMESPACE_OID, repr((self._actor.id, matter_id, checked_id(message_id, "message_id")))))

    def _in_shop_zone(self, due_at: datetime) -> datetime:
        if not 1970 <= due_at.year <= 9000:
            raise InvalidInput("due_at must be between the years 1970 and 9000")
        return due_at.replace(tzinfo=due_at.tzinfo or self._clock.zone).astimezone(self._clock.zone)

    def _record_on(self, conn: Connection, event: Event, action: Action) -> None:
        self._record(conn, event, action.user_id, **action.audit_ids)

    def _record(self, conn: Connection, event: Event, user_id: str, **ids: str) -> None:
        record(conn, self._actor, event, user_id, self._clock.now(), **ids)


def _lock_ticket(conn: Connection, ticket_id: str) -> Ticket:
    lock_customer(conn, tickets.get_ticket(conn, ticket_id).user_id)
    return tickets.get_ticket(conn, ticket_id)


def _optional_text(text: str | None, name: str) -> str | None:
    return None if text is None or (isinstance(text, str) and not text.strip()) else checked_text(text, name)
