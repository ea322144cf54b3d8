"""Every change of an agreed action's status. Each is one transaction, under the lock on the order's row."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal

from memory.business import actions, cases, own_tasks
from memory.business.actions import Action, ActionStatus
from memory.business.assessment import Terms, assess, assess_own_task, bar_to, is_covered
from memory.business.cases import NEXT_STAGES, Case, Stage
from memory.business.catalogue import variants_of
from memory.business.claims import claim_units, release_units
from memory.business.effects import close_if_all_refunded, take_effect
from memory.business.ledger import Ledger
from memory.business.orders import lock_order
from memory.business.payouts import note_payer, set_paid
from memory.business.policy import Extra, Policy
from memory.business.shop import OwnTables, Shop, ShopRefused, ShopUnavailable
from memory.business.swaps import note_what_was_paid, with_replacements
from memory.business.tickets import report_conflict
from memory.clock import Clock
from memory.db.database import Connection, Database
from memory.db.fence import lock_customer
from memory.errors import Conflict, NotFound

# More work for the transaction that makes a change, such as telling the customer. It is not run if nothing changed.
Sequel = Callable[[Connection], object]


def _nothing(_: Connection) -> None: ...


class TermsChanged(Exception):
    """What was proposed no longer holds, so the yes to it counts for nothing."""


@dataclass(frozen=True)
class Settlement:
    database: Database
    shop: Shop
    policy: Policy
    clock: Clock
    # The shop's own tasks, by name.
    runners: Mapping[str, own_tasks.Runner] = field(default_factory=dict)
    # The seconds for which a turn waits for one of them.
    run_time_limit: float = 10.0

    @property
    def has_back_end(self) -> bool:
        return not isinstance(self.shop, OwnTables)

    def can_send(self, what: Extra) -> bool:
        return not self.has_back_end or what in self.policy.backend.takes

    def can_carry_out(self, action: Action) -> bool:
        """False for a task that is not registered, and for what the back end has not said that it takes."""
        if action.is_own_task:
            return action.kind in self.runners
        if action.kind == "change_items":
            return self.can_send("change_items")
        return self.can_send("recipient") or not (action.recipient or action.phone)

    def agree(self, proposal: Action, message_id: str, lock_guard: int) -> Action:
        """Act on the customer's yes, after checking everything again. An action already agreed is returned as it is."""
        if not self.can_carry_out(proposal):
            with self.database.connection() as conn:
                actions.lapse_action(conn, proposal.id, self.clock.now())
        unknown = self._refresh(proposal.order_id)
        try:
            return self._agree(proposal, message_id, lock_guard, unknown)
        except NotFound:
            raise TermsChanged from None  # The proposal has been erased.

    def _agree(self, proposal: Action, message_id: str, lock_guard: int, unknown: str | None) -> Action:
        with self._locked(proposal) as (conn, action, ledger):
            conn.execute("SELECT assert_lock_held(%s)", [lock_guard])
            if action.was_agreed:
                return action
            is_theirs = ledger is None or ledger.order.user_id == action.user_id
            if action.status != "proposed" or not is_theirs:
                raise TermsChanged
            action = action.model_copy(update={"agreed_by": message_id})
            if unknown:
                return self._fail(conn, action, unknown)
            if ledger is None:
                own_tasks.record_agreement(conn, action, self.clock.now())
                agreed = action.model_copy(update={"approval": assess_own_task(self.policy).approval})
            else:
                agreed = claimed(conn, action, replace(ledger, variants=variants_of(conn, ledger.order)))
            return actions.set_status(
                conn, agreed, "needs_approval" if agreed.approval else "sending", self.clock.now()
            )

    def approve(self, action: Action) -> Action:
        """The customer asked in time, so windows are not checked again; but the order may have moved on."""
        unknown = self._refresh(action.order_id)
        with self._locked(action) as (conn, action, ledger):
            _require(action, "needs_approval")
            unable = None if self.can_carry_out(action) else _nobody_to_carry_out(action)
            if obstacle := unknown or unable or (ledger and _obstacle_to_approving(conn, action, ledger)):
                raise Conflict(f"{obstacle}, so this action can only be rejected", cause="order_changed")
            return actions.set_status(conn, action, "sending", self.clock.now())

    def reject(self, action: Action, then: Sequel = _nothing) -> Action:
        with self._locked(action) as (conn, action, _):
            _require(action, "needs_approval")
            self._undo(conn, action, "rejected")
            then(conn)
            return actions.get_action(conn, action.id)

    def complete(self, action: Action) -> Action:
        """The shop has the request."""
        with self._locked(action) as (conn, action, ledger):
            if action.status != "sending":
                return action
            done = self._finish(conn, action, "done")
            note_payer(conn, action.id, by_hand=not self.has_back_end)
            if ledger is not None:
                take_effect(conn, done, ledger, self.clock.now())
            return done

    def conclude(self, action: Action, outcome: str, *, refused: bool = False) -> Action:
        """A shop's own task has answered. Its refusal is an answer too, and needs no staff."""
        with self._locked(action) as (conn, action, _):
            if action.status != "sending":
                return action
            ended = self._finish(conn, action, "failed" if refused else "done")
            ended = own_tasks.record_outcome(conn, ended, outcome, self.clock.now())
            own_tasks.scrub_if_erased(conn, ended)
            return ended

    def hold(self, action: Action) -> Action:
        """Nothing can carry out the agreed action any more, so it waits for staff."""
        now = self.clock.now()
        with self._locked(action) as (conn, action, _):
            if action.status != "sending":
                return action
            earlier = " An earlier attempt may have gone through." if action.attempts > 1 else ""
            detail = f"It was agreed, but {_nobody_to_carry_out(action)}.{earlier}"
            report_conflict(conn, action, detail, now, "failed_action")
            held = action.model_copy(update={"approval": "unknown_task"})
            return _untold(conn, actions.set_status(conn, held, "needs_approval", now))

    def fail(self, action: Action, detail: str) -> Action:
        """The shop has refused, so nothing happened there and the units are free again."""
        with self._locked(action) as (conn, action, _):
            return self._fail(conn, action, detail) if action.status == "sending" else action

    def withdraw(
        self, action: Action, *, tell_shop: bool = True, by_staff: Stage | None = None, then: Sequel = _nothing
    ) -> Action:
        """Take back a request that still awaits approval, or whose goods have not been sent.

        Staff can also end a return that has gone further: `by_staff` is then its last stage, withdrawn or rejected.
        """
        with self.database.connection() as conn:
            action = actions.get_action(conn, action.id)
            with_shop = action.status == "done" and can_withdraw(action, cases.return_of(conn, action.id), by_staff)
        if not (with_shop and tell_shop):
            return self._withdraw_here(action, by_staff, then)
        try:
            # The shop first: freeing units that it still means to refund would let them be refunded twice.
            self.shop.withdraw(action)
            return self._withdraw_here(action, by_staff, then)
        except (ShopUnavailable, Conflict) as fault:
            who = "Staff" if by_staff else "The customer"
            detail = f"{who} asked to withdraw it. It still stands here, but may not at the shop: {fault}."
            with self.database.connection() as conn:
                report_conflict(conn, action, detail, self.clock.now())
            raise

    def _withdraw_here(self, action: Action, by_staff: Stage | None, then: Sequel) -> Action:
        ending: Literal["rejected", "withdrawn"] = "rejected" if by_staff == "rejected" else "withdrawn"
        with self._locked(action) as (conn, current, _):
            if current.status == ending:
                return current
            case = cases.return_of(conn, action.id, lock=True)
            if current.status != action.status or not can_withdraw(current, case, by_staff):
                raise Conflict("the request has gone too far to be withdrawn", cause="moved")
            if case:
                cases.set_stage(conn, case.id, ending, None, self.clock.now())
            ended = self._undo(conn, current, ending)
            then(conn)
            return ended

    def move_case(self, case_id: str, stage: Stage, *, tell_shop: bool = True, then: Sequel = _nothing) -> Case:
        """Staff or the shop's back end move a case on. Setting the present stage again does nothing."""
        with self.database.transaction() as conn:
            case = cases.lock_case(conn, case_id)
            if stage == case.stage:
                return case
            if stage not in NEXT_STAGES[case.stage]:
                allowed = ", ".join(NEXT_STAGES[case.stage]) or "none"
                raise Conflict(
                    f"a case that is {case.stage} cannot become {stage}; stages allowed: {allowed}", cause="moved"
                )
            action = actions.get_action(conn, case.action_id) if case.action_id else None
            if action is None or stage not in ("withdrawn", "rejected"):
                self.advance(conn, case, stage)
                then(conn)
                return cases.get_case(conn, case_id)
        self.withdraw(action, tell_shop=tell_shop, by_staff=stage, then=then)
        with self.database.connection() as conn:
            return cases.get_case(conn, case_id)

    def advance(self, conn: Connection, case: Case, stage: Stage) -> None:
        """Move a locked case to a stage that calls no action off. Settling a refund says that its money was sent."""
        now = self.clock.now()
        due_at = now + timedelta(days=self.policy.returns.days_to_settle) if stage == "received" else None
        cases.set_stage(conn, case.id, stage, case.due_at if stage == "settled" else due_at, now)
        if case.action_id and case.order_id and stage == "settled":
            action = actions.get_action(conn, case.action_id)
            if action.kind == "refund":
                set_paid(conn, action.id, now, now)
            close_if_all_refunded(conn, action, self._ledger(conn, case.order_id, action.id))

    def _refresh(self, order_id: str | None) -> str | None:
        """Reads the order afresh. Returns the shop's words if it no longer has it."""
        try:
            if order_id is not None:
                self.shop.refresh_order(order_id)
        except ShopRefused as refusal:
            return str(refusal)
        return None

    @contextmanager
    def _locked(self, action: Action) -> Iterator[tuple[Connection, Action, Ledger | None]]:
        """A shop's own task has no order, and so no ledger."""
        with self.database.transaction() as conn:
            lock_customer(conn, action.user_id)
            ledger = self._ledger(conn, action.order_id, action.id) if action.order_id else None
            yield conn, actions.get_action(conn, action.id, lock=True), ledger

    def _ledger(self, conn: Connection, order_id: str, leaving_out: str) -> Ledger:
        """Without the catalogue, which only assessing a request needs."""
        order = lock_order(conn, order_id)
        others = [action for action in actions.actions_on(conn, [order_id]) if action.id != leaving_out]
        return Ledger(order, others, {}, self.policy, self.clock)

    def _fail(self, conn: Connection, action: Action, detail: str) -> Action:
        report_conflict(conn, action, detail, self.clock.now(), "failed_action")
        return _untold(conn, self._undo(conn, action, "failed"))

    def _undo(self, conn: Connection, action: Action, status: ActionStatus) -> Action:
        if action.is_live:
            release_units(conn, action)
        if action.is_own_task:
            own_tasks.scrub_if_erased(conn, action)
        return actions.set_status(conn, action, status, self.clock.now())

    def _finish(self, conn: Connection, action: Action, status: ActionStatus) -> Action:
        if action.attempts > 1:
            answer = "confirmed it. Nothing is left to do" if status == "done" else "refused it"
            _update_open_report(conn, action, f"The shop has now {answer}.")
        return _untold(conn, actions.set_status(conn, action, status, self.clock.now()))


def can_withdraw(action: Action, case: Case | None, by_staff: Stage | None = None) -> bool:
    if by_staff and case:
        return by_staff in NEXT_STAGES[case.stage] and action.paid_at is None
    never_sent = action.status == "needs_approval" and not action.attempts
    return never_sent or (case is not None and case.stage == "awaiting_parcel")


def claimed(conn: Connection, action: Action, ledger: Ledger) -> Action:
    """The action with its units held, if its terms are still those that were proposed."""
    terms = assess(action, ledger if action.approval else _as_before_a_restore(ledger))
    proposed = (action.amount, action.currency, action.needs_return)
    if not isinstance(terms, Terms) or (terms.amount, ledger.order.currency, terms.needs_return) != proposed:
        raise TermsChanged
    if not claim_units(conn, action, ledger):
        raise TermsChanged
    _take_next_rank(conn, action)
    if action.kind == "change_items":
        note_what_was_paid(conn, ledger)
        action = actions.set_items(conn, action, with_replacements(action.items, ledger))
    return action.model_copy(update={"approval": terms.approval})


def _as_before_a_restore(ledger: Ledger) -> Ledger:
    """A proposal that was open in a backup keeps its id, so a yes that was lost and is given again is one action."""
    notes = ledger.order.bookkeeping.model_copy(update={"restored": False})
    return replace(ledger, order=ledger.order.model_copy(update={"bookkeeping": notes}))


def _nobody_to_carry_out(action: Action) -> str:
    if action.is_own_task:
        return f"the task {action.kind} is not registered"
    return "the policy's backend.takes does not say that the back end takes it"


def _require(action: Action, status: ActionStatus) -> None:
    if action.status != status:
        raise Conflict(f"the action is {action.status}, not {status}", cause="decided")


def _untold(conn: Connection, action: Action) -> Action:
    """Marked with the outcome itself, so that the customer hears of it even if the process dies now."""
    actions.set_told(conn, action.id, told=False)
    return action.model_copy(update={"told": False})


def _update_open_report(conn: Connection, action: Action, detail: str) -> None:
    conn.execute(
        """UPDATE tickets SET briefing = jsonb_set(briefing, ARRAY[%s, 'detail'], to_jsonb(%s::text))
           WHERE session_id = %s AND status <> 'resolved'""",
        [f"problem:{action.id}", detail, action.session_id],
    )


def _take_next_rank(conn: Connection, action: Action) -> None:
    conn.execute(
        """UPDATE actions SET agreed_rank = (SELECT count(agreed_rank) + 1 FROM actions WHERE order_id = %s)
           WHERE id = %s""",
        [action.order_id, action.id],
    )


def _obstacle_to_approving(conn: Connection, action: Action, ledger: Ledger) -> str | None:
    refusal = bar_to(action.kind, ledger, arrived=True)
    if refusal and refusal.cause == "being_cancelled":
        return "the order is being cancelled"
    if refusal and refusal.cause != "in_transit":
        return f"the order is now {ledger.order.status}"
    if ledger.order.user_id != action.user_id:
        return "the order now belongs to another customer"
    if action.never_came and ledger.order.delivered_at and ledger.order.delivered_at > action.created_at:
        return "the parcel has since been delivered"
    if not is_covered(action, ledger):
        return "what was paid or refunded on the order has changed"
    if action.kind == "change_address" and _was_moved_since(conn, action):
        return "the customer has since given another address"
    return None


def _was_moved_since(conn: Connection, action: Action) -> bool:
    later = conn.execute(
        """SELECT FROM actions WHERE order_id = %s AND kind = 'change_address' AND status IN ('sending', 'done')
           AND agreed_rank > (SELECT agreed_rank FROM actions WHERE id = %s)""",
        [action.order_id, action.id],
    )
    return later.rowcount > 0
