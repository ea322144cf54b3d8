"""What reaches a customer between their turns: words from staff, and news of their actions and cases."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from memory.business.actions import Action, get_action, set_told
from memory.business.cases import Case, open_case, return_of
from memory.business.restock import settle_restocked, take_due_notice
from memory.business.tickets import Ticket
from memory.customer.facts import NewFact, remember
from memory.db.database import Connection
from memory.db.fence import lock_customer
from memory.session.pins import Pin
from memory.session.sessions import Session, add_pins, drop_pin, latest_session
from memory.session.transcript import NOTICE, add_message
from nodes.language.cues import is_a_promise
from nodes.replies.progress import action_text, case_text, outcome_fact, without_note
from nodes.replies.voice import Voice
from nodes.services import Services

LONGEST_PROMISE = 500


@dataclass(frozen=True)
class Notices:
    """Writes to one customer, in their latest conversation, inside a transaction that holds `lock_customer`."""

    conn: Connection
    services: Services
    user_id: str

    @property
    def has_conversation(self) -> bool:
        return self._session.turns > 0

    def staff_reply(self, staff: str | None, text: str, public_id: str) -> None:
        add_message(self.conn, self._session.id, "staff", staff, text, self._now, public_id=public_id)

    def ticket_reply(self, ticket: Ticket, text: str, due_at: datetime | None, public_id: str) -> None:
        """A reply that promises something is pinned and remembered; one with a due time is followed as a case too."""
        for session_id in dict.fromkeys([ticket.session_id, self._session.id]):
            add_message(self.conn, session_id, "staff", ticket.holder, text, self._now, public_id=public_id)
        if due_at is None and not is_a_promise(text):
            return
        promise = Case(
            user_id=self.user_id,
            session_id=ticket.session_id,
            kind="promise",
            order_id=(ticket.briefing.get("order") or {}).get("order_id"),
            note=text[:LONGEST_PROMISE],
            due_at=due_at,
            created_at=self._now,
            updated_at=self._now,
        )
        self.remember_promise(promise)
        if due_at is not None:
            open_case(self.conn, promise)
            self._tell(self._voice("desk.promised_by", moment=self._voice.moment(due_at)))

    def promise_changed(self, old: Case, new: Case) -> None:
        self.forget_promise(old)
        self.remember_promise(new)
        self.case_news(new, opening="desk.promise_changed", with_note=False)

    def remember_promise(self, promise: Case) -> None:
        add_pins(self.conn, promise.session_id, [Pin(kind="promise", value=promise.note or "")])
        self._set_promise_fact(promise, promise.note or "")

    def forget_promise(self, promise: Case) -> None:
        drop_pin(self.conn, self.user_id, Pin(kind="promise", value=promise.note or ""))
        self._set_promise_fact(promise, "")

    def action_news(self, action: Action, *, opening: str | None = None, with_note: bool = True) -> None:
        """Say how the action stands. `opening` is the key of a reply to begin with."""
        case = return_of(self.conn, action.id)
        # Also told in their next conversation, in case they never see this one again.
        set_told(self.conn, action.id, told=False)
        if self.has_conversation:
            remember(self.conn, self.user_id, self._session.id, [outcome_fact(self._voice, action, case)], self._now)
        if not with_note:
            action, case = without_note(action), case and without_note(case)
        self._tell(
            self._voice(opening) if opening else "", action_text(self._voice, self.services.policy, action, case)
        )

    def case_news(self, case: Case, *, opening: str | None = None, with_note: bool = True) -> None:
        if case.action_id:
            self.action_news(get_action(self.conn, case.action_id), opening=opening, with_note=with_note)
        else:
            text = case_text(self._voice, self.services.policy, case if with_note else without_note(case))
            self._tell(self._voice(opening) if opening else "", text)

    def _tell(self, *sentences: str) -> None:
        add_message(self.conn, self._session.id, "assistant", NOTICE, self._voice.sentences(*sentences), self._now)

    def _set_promise_fact(self, promise: Case, value: str) -> None:
        fact = NewFact(
            key=f"promise:{promise.id}", value=value, memory_type="after_sales", source="derived", evidence=value
        )
        remember(self.conn, self.user_id, promise.session_id, [fact], self._now)

    @cached_property
    def _now(self) -> datetime:
        return self.services.clock.now()

    @cached_property
    def _session(self) -> Session:
        return latest_session(self.conn, self.user_id, self._now)

    @cached_property
    def _voice(self) -> Voice:
        language = self._session.language or self.services.policy.shop.language
        return self.services.replies.voice(language, self.services.clock)


def announce_outcome(services: Services, action: Action) -> None:
    """Tell the customer how the shop answered an action. A conversation that was erased or has expired stays empty."""
    with services.database.transaction() as conn:
        lock_customer(conn, action.user_id)
        notices = Notices(conn, services, action.user_id)
        if notices.has_conversation:
            # Read again: what an erasure has taken since must not be written back.
            notices.action_news(get_action(conn, action.id))


def announce_restock(services: Services) -> bool:
    """Tell one customer that a variant they wait for is back. False if there was nobody to tell."""
    with services.database.connection() as conn:
        settle_restocked(conn, services.clock.now())
        with conn.transaction():
            if (alert := take_due_notice(conn)) is None:
                return False
            notices = Notices(conn, services, alert.user_id)
            # They may have heard it in a turn meanwhile.
            if alert.has_news(services.clock.now()) and notices.has_conversation:
                notices.case_news(alert)
    return True
