"""Hands agreed actions and changed cases to the shop until it answers. Any number of workers may do so at once."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.business.actions import Action, get_action
from memory.business.cases import Case
from memory.business.own_tasks import within
from memory.business.settlement import Settlement
from memory.business.shop import ShopRefused, ShopUnavailable
from memory.business.tickets import report_conflict
from memory.errors import Refused

log = logging.getLogger("changke.outbox")

FIRST_DELAY = timedelta(seconds=5)
LONGEST_DELAY = timedelta(minutes=10)
# Beyond the shop's time limit: enough to wait for a connection and record the answer.
LEASE_MARGIN = timedelta(seconds=30)
# Silence is not a refusal: the shop may have acted. So the action stays `sending`, and staff are asked to look.
ATTEMPTS_BEFORE_STAFF = 5

_TAKE_ACTION = """
    UPDATE actions SET attempts = attempts + 1, next_attempt_at = %(lease_end)s
    WHERE id = (
        SELECT id FROM actions AS action
        WHERE status = 'sending' AND next_attempt_at <= %(due)s AND id = coalesce(%(id)s, id)
          AND NOT EXISTS (
              SELECT FROM actions AS earlier
              WHERE earlier.order_id = action.order_id AND earlier.status = 'sending'
                AND earlier.agreed_rank < action.agreed_rank)
        ORDER BY next_attempt_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
    ) RETURNING *"""
_TAKE_CASE = """
    UPDATE cases SET report_attempts = report_attempts + 1, next_report_at = %(lease_end)s
    WHERE id = (
        SELECT id FROM cases WHERE reported_revision < revision AND next_report_at <= %(due)s
        ORDER BY next_report_at, position LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
    ) RETURNING *"""


@dataclass(frozen=True)
class Outbox:
    """Taking a row books its next attempt for the end of a lease, so a crash needs no cleaning up."""

    settlement: Settlement

    def send(self, action: Action) -> Action:
        """Try now, unless it is not this action's turn or another worker is trying. Returns it as it stands."""
        if action.status != "sending":
            return action
        if taken := self._take(action.id):
            return self._attempt(taken)
        with self.settlement.database.connection() as conn:
            return get_action(conn, action.id)

    def send_next(self) -> Action | None:
        """Try the action that has been due longest, if there is one."""
        taken = self._take(None)
        return self._attempt(taken) if taken else None

    def report_next_case(self) -> bool:
        """Pass on one new or changed case. False if none is due."""
        database, clock = self.settlement.database, self.settlement.clock
        with database.connection() as conn:
            row = conn.execute(_TAKE_CASE, {"due": clock.now(), "lease_end": self._lease_end()}).fetchone()
        if row is None:
            return False
        case, revision, failures = Case.model_validate(row), row["revision"], 0
        try:
            self.settlement.shop.report_case(case, revision)
        except ShopRefused:
            log.warning("the shop refused a case", extra={"case": case.id})
        except ShopUnavailable as fault:
            revision, failures = row["reported_revision"], row["report_attempts"]
            log.warning("a case was not passed on", extra={"case": case.id, "attempts": failures, "fault": str(fault)})
        with database.connection() as conn:
            conn.execute(
                """UPDATE cases SET reported_revision = greatest(reported_revision, %s), report_attempts = %s,
                                    next_report_at = %s
                   WHERE id = %s AND next_report_at = %s""",
                [revision, failures, clock.now() + _delay_after(failures), case.id, row["next_report_at"]],
            )
        return True

    def _take(self, action_id: str | None) -> Action | None:
        now = self.settlement.clock.now()
        # A turn sends its own action at once; the background leaves it a moment to do so.
        due = now if action_id else now - timedelta(seconds=1)
        with self.settlement.database.connection() as conn:
            row = conn.execute(_TAKE_ACTION, {"due": due, "id": action_id, "lease_end": self._lease_end()}).fetchone()
        return Action.model_validate(row) if row else None

    def _lease_end(self) -> datetime:
        settlement = self.settlement
        seconds = max(settlement.shop.time_limit, settlement.run_time_limit if settlement.runners else 0)
        return settlement.clock.now() + timedelta(seconds=seconds) + LEASE_MARGIN

    def _attempt(self, action: Action) -> Action:
        if not self.settlement.can_carry_out(action):
            return self.settlement.hold(action)
        return self._run_in_time(action) if action.is_own_task else self._submit(action)

    def _run_in_time(self, action: Action) -> Action:
        seconds = self.settlement.run_time_limit
        try:
            return within(seconds, lambda: self._run(action))
        except TimeoutError:
            self._put_back(action, f"the task did not return within {seconds:g} s")
            return action

    def _run(self, action: Action) -> Action:
        """Records the answer itself, so that one that comes after the time limit still counts."""
        try:
            outcome = str(self.settlement.runners[action.kind](action))
        except Refused as refusal:
            return self.settlement.conclude(action, str(refusal), refused=True)
        # Also SystemExit and CancelledError, which would end the turn or the outbox's thread.
        except BaseException as error:
            # Only the kind: the message may quote the customer.
            self._put_back(action, f"the task raised {type(error).__name__}")
            return action
        return self.settlement.conclude(action, outcome)

    def _submit(self, action: Action) -> Action:
        try:
            self.settlement.shop.submit(action)
        except ShopRefused as refusal:
            return self.settlement.fail(action, str(refusal))
        except ShopUnavailable as fault:
            self._put_back(action, str(fault))
            return action
        return self.settlement.complete(action)

    def _put_back(self, action: Action, fault: str) -> None:
        log.warning(
            "an action is unconfirmed", extra={"action": action.id, "attempts": action.attempts, "fault": fault}
        )
        now = self.settlement.clock.now()
        with self.settlement.database.connection() as conn:
            still_ours = conn.execute(
                "UPDATE actions SET next_attempt_at = %s WHERE id = %s AND status = 'sending' AND attempts = %s",
                [now + _delay_after(action.attempts), action.id, action.attempts],
            ).rowcount
            # Again every so often, so that neither a crash nor a hastily resolved ticket leaves it unwatched.
            if still_ours and action.attempts % ATTEMPTS_BEFORE_STAFF == 0:
                detail = f"Unconfirmed after {action.attempts} attempts, and still being sent: {fault}."
                report_conflict(conn, action, f"{detail} Do not carry it out by hand.", now, "failed_action")


def _delay_after(failures: int) -> timedelta:
    return min(FIRST_DELAY * (1 << min(failures - 1, 20)), LONGEST_DELAY) if failures else timedelta()
