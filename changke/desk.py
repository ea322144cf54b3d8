"""What staff do, each step with its row in the audit trail.

desk = Desk(agent, Actor("staff", "mei"))
desk.reply(ticket.id, "明天给您答复")
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any, Literal

from changke.agent import Agent
from changke.exports import Export, Format, Subject, export
from changke.tokens import BACK_END
from memory.business.actions import Action, get_action, lapse_proposal
from memory.business.audit import Actor, Event, record
from memory.business.cases import Case, Stage, get_case
from memory.business.tickets import Ticket, get_ticket, take_ticket
from memory.customer.facts import Key, MemoryType, NewFact, current_facts, remember
from memory.db.database import Connection
from memory.erasure import export_customer, hold_off_erasure
from memory.errors import InvalidInput
from memory.text.limits import checked_id, checked_text
from nodes.notices import announce_outcome, deliver_staff_reply, remember_stage

_KNOWN_KEYS: dict[str, MemoryType] = {key: key.memory_type for key in Key}


class Desk:
    """Acts as `actor`, whose right to do so is the caller's to check."""

    def __init__(self, agent: Agent, actor: Actor) -> None:
        self._agent, self._actor = agent, actor
        self._services, self._database, self._clock = agent.services, agent.services.database, agent.services.clock

    def claim(self, ticket_id: str) -> Ticket:
        with self._taking(ticket_id, "claim") as (_, ticket):
            return ticket

    def reply(self, ticket_id: str, text: str, due_at: datetime | None = None) -> Ticket:
        """With `due_at`, the reply is a promise, and is followed as a case. A time with no zone is in the shop's."""
        text = checked_text(text, "text")
        if due_at is not None:
            if not 1970 <= due_at.year <= 9000:
                raise InvalidInput("due_at must be between the years 1970 and 9000")
            due_at = due_at.replace(tzinfo=due_at.tzinfo or self._clock.zone).astimezone(self._clock.zone)
        with self._taking(ticket_id, "reply") as (conn, ticket):
            deliver_staff_reply(conn, ticket, text, due_at, self._clock.now())
            return ticket

    def resolve(self, ticket_id: str) -> Ticket:
        """Hands the conversation back to the agent."""
        with self._taking(ticket_id, "resolve") as (_, ticket):
            return ticket

    def approve(self, action_id: str) -> Action:
        action = self._services.settlement.approve(self._action(action_id))
        self._record("approve", action.user_id, **action.audit_ids)
        action = self._services.outbox.send(action)
        announce_outcome(self._services, action)
        return action

    def reject(self, action_id: str) -> Action:
        action = self._services.settlement.reject(self._action(action_id))
        self._record("reject", action.user_id, **action.audit_ids)
        announce_outcome(self._services, action)
        return action

    def move_case(self, case_id: str, stage: Stage) -> Case:
        with self._database.connection() as conn:
            before = get_case(conn, case_id)
        # The back end need not be told what it has just told us.
        case = self._services.settlement.move_case(case_id, stage, tell_shop=self._actor != BACK_END)
        if case.stage != before.stage:
            self._record("move_case", case.user_id, case_id=case.id, stage=case.stage)
            remember_stage(self._services, case)
        return case

    def correct_fact(self, user_id: str, key: str, value: str) -> None:
        """The correction counts as the customer's own word, so no import undoes it. An empty value retracts."""
        user_id, key = checked_id(user_id, "user_id"), checked_id(key, "key").strip()
        value = checked_text(value, "value") if value.strip() else ""
        now = self._clock.now()
        with self._database.transaction() as conn:
            hold_off_erasure(conn, user_id)
            types = _KNOWN_KEYS | {fact.key: fact.memory_type for fact in current_facts(conn, user_id)}
            evidence = f"corrected by {self._actor.role} ({self._actor.id})"
            fact = NewFact(
                key=key, value=value, memory_type=types.get(key, "profile"), source="stated", evidence=evidence
            )
            remember(conn, user_id, None, [fact], now)
            # Any other key was made from somebody's words.
            record(conn, self._actor, "correct_fact", user_id, now, key=key if key in _KNOWN_KEYS else "other")

    def export_customer(self, user_id: str) -> dict[str, Any]:
        with self._database.transaction() as conn:
            record(conn, self._actor, "export", user_id, self._clock.now(), subject="customer")
            return export_customer(conn, user_id, self._clock.now())

    def export_sheet(self, subject: Subject, file_format: Format, since: date | None = None) -> Export:
        with self._database.transaction() as conn:
            record(conn, self._actor, "export", None, self._clock.now(), subject=subject)
            return export(conn, self._clock, subject, file_format, since)

    def erase(self, user_id: str) -> None:
        self._agent.forget(user_id)
        self._record("erase", user_id)

    @contextmanager
    def _taking(
        self, ticket_id: str, event: Literal["claim", "reply", "resolve"]
    ) -> Iterator[tuple[Connection, Ticket]]:
        now, staff = self._clock.now(), self._actor.id if self._actor.role == "staff" else None
        with self._database.transaction() as conn:
            before = get_ticket(conn, ticket_id)
            hold_off_erasure(conn, before.user_id)
            # A turn locks its session's row before its ticket and its proposal. Any other order could deadlock.
            conn.execute("SELECT FROM sessions WHERE id = %s FOR NO KEY UPDATE", [before.session_id])
            ticket = take_ticket(conn, ticket_id, staff, "resolved" if event == "resolve" else "claimed", now)
            if ticket.status == "claimed":
                lapse_proposal(conn, ticket.session_id, now)
            if event == "reply" or (ticket.status, ticket.holder) != (before.status, before.holder):
                record(conn, self._actor, event, ticket.user_id, now, ticket_id=ticket.id, session_id=ticket.session_id)
            yield conn, ticket

    def _action(self, action_id: str) -> Action:
        with self._database.connection() as conn:
            return get_action(conn, action_id)

    def _record(self, event: Event, user_id: str, **ids: str) -> None:
        with self._database.connection() as conn:
            record(conn, self._actor, event, user_id, self._clock.now(), **ids)
