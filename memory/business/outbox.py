"""Hands agreed actions to the shop until it answers. The action's id is the idempotency key."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from memory.business.actions import Action, get_action
from memory.business.settlement import Settlement
from memory.business.shop import ShopRefused, ShopUnavailable
from memory.business.tickets import report_conflict

log = logging.getLogger("changke.outbox")

FIRST_DELAY = timedelta(seconds=5)
LONGEST_DELAY = timedelta(minutes=10)
# Silence is not a refusal: the shop may have acted. So the action stays `sending`, and staff are asked to look.
ATTEMPTS_BEFORE_STAFF = 5


@dataclass(frozen=True)
class Outbox:
    settlement: Settlement

    def send(self, action: Action) -> Action:
        """Try now, unless another worker is trying or the next attempt is not due. Returns the action as it stands."""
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

    def _take(self, action_id: str | None) -> Action | None:
        """Books the next attempt before making this one, so a crash needs no cleaning up."""
        now = self.settlement.clock.now()
        # A turn sends its own action at once; the background leaves it a moment to do so.
        due = now if action_id else now - timedelta(seconds=1)
        with self.settlement.database.connection() as conn:
            row = conn.execute(
                """UPDATE actions
                   SET attempts = attempts + 1,
                       next_attempt_at = %(now)s + least(%(first)s * 2 ^ least(attempts, 20), %(longest)s)
                   WHERE id = (
                       SELECT id FROM actions
                       WHERE status = 'sending' AND next_attempt_at <= %(due)s AND id = coalesce(%(id)s, id)
                       ORDER BY next_attempt_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
                   ) RETURNING *""",
                {"now": now, "due": due, "id": action_id, "first": FIRST_DELAY, "longest": LONGEST_DELAY},
            ).fetchone()
        return Action.model_validate(row) if row else None

    def _attempt(self, action: Action) -> Action:
        try:
            self.settlement.shop.submit(action)
        except ShopRefused as refusal:
            return self.settlement.fail(action, str(refusal))
        except ShopUnavailable as fault:
            log.warning("the shop did not answer", extra={"action": action.id, "attempts": action.attempts})
            if action.attempts == ATTEMPTS_BEFORE_STAFF:
                with self.settlement.database.connection() as conn:
                    detail = f"still being sent after {action.attempts} attempts: {fault}"
                    report_conflict(conn, action, detail, self.settlement.clock.now(), "failed_action")
            return action
        return self.settlement.complete(action)
