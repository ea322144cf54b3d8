"""Every change of an agreed action's status. Each is one transaction, under the lock on the order's row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import Literal

from memory.business import actions, cases
from memory.business.actions import Action, ActionStatus
from memory.business.assessment import Ledger, Refusal, assess, bar_to, is_covered
from memory.business.cases import NEXT_STAGES, Case, Stage
from memory.business.catalogue import variants_of
from memory.business.claims import claim_units, release_units
from memory.business.orders import amend_order, lock_order
from memory.business.policy import Policy
from memory.business.shop import Shop, ShopRefused, ShopUnavailable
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

    def agree(self, proposal: Action, message_id: str, lock_guard: int) -> Action:
        """Act on the customer's yes, after checking everything again. An action already agreed is returned as it is."""
        unknown = self._refresh(proposal.order_id)
        try:
            return self._agree(proposal, message_id, lock_guard, unknown)
        except NotFound:
            raise TermsChanged from None  # The proposal has been erased.

    def _agree(self, proposal: Action, message_id: str, lock_guard: int, unknown: str | None) -> Action:
        with self._locked(proposal) as (conn, action, ledger):
            conn.execute("SELECT assert_lock_held(%s)", [lock_guard])
            ledger = replace(ledger, variants=variants_of(conn, ledger.order))
            if action.was_agreed:
                return action
            if action.status != "proposed" or ledger.order.user_id != action.user_id:
                raise TermsChanged
            if unknown:
                return self._fail(conn, action.model_copy(update={"agreed_by": message_id}), unknown)
            terms = assess(action, ledger)
            if isinstance(terms, Refusal):
                raise TermsChanged
            if (terms.amount, ledger.order.currency) != (action.amount, action.currency):
                raise TermsChanged
            if terms.needs_return != action.needs_return:
                raise TermsChanged
            if not claim_units(conn, action, ledger):
                raise TermsChanged
            _take_next_rank(conn, action)
            agreed = action.model_copy(update={"agreed_by": message_id, "approval": terms.approval})
            return actions.set_status(conn, agreed, "needs_approval" if terms.approval else "sending", self.clock.now())

    def approve(self, action: Action) -> Action:
        """The customer asked in time, so windows are not checked again; but the order may have moved on."""
        unknown = self._refresh(action.order_id)
        with self._locked(action) as (conn, action, ledger):
            _require(action, "needs_approval")
            if obstacle := unknown or _obstacle_to_approving(conn, action, ledger):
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
        now = self.clock.now()
        with self._locked(action) as (conn, action, ledger):
            if action.status != "sending":
                return action
            done = _untold(conn, actions.set_status(conn, action, "done", now))
            if action.attempts > 1:
                _update_open_report(conn, action, "The shop has now confirmed it. Nothing is left to do.")
            if action.kind == "cancel_order":
                amend_order(conn, action.order_id, status="cancelled")
            elif action.kind == "change_address" and action.address:
                amend_order(conn, action.order_id, address=action.address)
            elif action.needs_return:
                cases.open_case(conn, self._return_for(action, now))
            else:
                _close_if_all_refunded(conn, done, ledger)
            return done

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
        now = self.clock.now()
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
            ends_action = action is not None and stage in ("withdrawn", "rejected")
            if not ends_action:
                due_at = now + timedelta(days=self.policy.returns.days_to_settle) if stage == "received" else None
                cases.set_stage(conn, case_id, stage, case.due_at if stage == "settled" else due_at, now)
            if action and stage == "settled":
                _close_if_all_refunded(conn, action, self._ledger(conn, action.order_id, action.id))
            if not ends_action:
                then(conn)
        if action and ends_action:
            self.withdraw(action, tell_shop=tell_shop, by_staff=stage, then=then)
        with self.database.connection() as conn:
            return cases.get_case(conn, case_id)

    def _refresh(self, order_id: str) -> str | None:
        """Reads the order afresh. Returns the shop's words if it no longer has it."""
        try:
            self.shop.refresh_order(order_id)
        except ShopRefused as refusal:
            return str(refusal)
        return None

    @contextmanager
    def _locked(self, action: Action) -> Iterator[tuple[Connection, Action, Ledger]]:
        with self.database.transaction() as conn:
            lock_customer(conn, action.user_id)
            ledger = self._ledger(conn, action.order_id, action.id)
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
        return actions.set_status(conn, action, status, self.clock.now())

    def _return_for(self, action: Action, now: datetime) -> Case:
        last_day = now.date() + timedelta(days=self.policy.returns.days_to_send)
        return Case(
            user_id=action.user_id,
            session_id=action.session_id,
            kind="return",
            stage="awaiting_parcel",
            order_id=action.order_id,
            action_id=action.id,
            due_at=datetime.combine(last_day, time(23, 59, 59), now.tzinfo),
            created_at=now,
            updated_at=now,
        )


def can_withdraw(action: Action, case: Case | None, by_staff: Stage | None = None) -> bool:
    if by_staff and case:
        return by_staff in NEXT_STAGES[case.stage] and action.paid_at is None
    return action.status == "needs_approval" or (case is not None and case.stage == "awaiting_parcel")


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


def _close_if_all_refunded(conn: Connection, action: Action, ledger: Ledger) -> None:
    """An order reads `refunded` only once no return of it is still under way."""
    if action.kind != "refund" or not ledger.refunds_everything_with(action.items):
        return
    returns = (cases.return_of(conn, other.id) for other in ledger.live_actions)
    if all(other.status == "done" for other in ledger.live_actions) and not any(c and c.is_open for c in returns):
        amend_order(conn, action.order_id, status="refunded")
