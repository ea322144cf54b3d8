"""Tells staff of new tickets, through a URL of the shop's. It sends ids, and nothing that a customer said."""

import logging
from datetime import timedelta
from typing import Any

from changke.backend.shop_client import ShopClient
from memory.business.shop import ShopUnavailable
from memory.clock import Clock
from memory.db.database import Database

log = logging.getLogger("changke.webhook")

# Well above the time limit, so that no worker takes a ticket that another is still sending.
FIRST_DELAY = timedelta(seconds=30)
LONGEST_DELAY = timedelta(minutes=30)


class TicketWebhook:
    """Its requests are signed like those to the shop's back end. The ticket's id is the idempotency key."""

    def __init__(self, database: Database, clock: Clock, url: str, secret: str, time_limit: float = 5) -> None:
        self._database, self._clock = database, clock
        self._client = ShopClient(url, secret, time_limit)

    def send_next(self) -> bool:
        """Try the most urgent ticket that is due. Each is tried until it has been told, or no longer waits."""
        if (ticket := self._take()) is None:
            return False
        if fault := self._post(ticket):
            log.warning("the webhook failed", extra={"ticket": ticket["ticket_id"], "error": fault})
            return False
        with self._database.connection() as conn:
            conn.execute("UPDATE tickets SET notified = true WHERE id = %s", [ticket["ticket_id"]])
        return True

    def _take(self) -> dict[str, Any] | None:
        """Books the next attempt before making this one, so a crash needs no cleaning up."""
        with self._database.connection() as conn:
            return conn.execute(
                """UPDATE tickets
                   SET notify_attempts = notify_attempts + 1,
                       notify_after = %(now)s + least(%(first)s * 2 ^ least(notify_attempts, 20), %(longest)s)
                   WHERE id = (
                       SELECT id FROM tickets
                       WHERE NOT notified AND status = 'waiting' AND coalesce(notify_after <= %(now)s, true)
                       ORDER BY notify_attempts, priority DESC, created_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
                   ) RETURNING id AS ticket_id, session_id, user_id, cause, priority""",
                {"now": self._clock.now(), "first": FIRST_DELAY, "longest": LONGEST_DELAY},
            ).fetchone()

    def _post(self, ticket: dict[str, Any]) -> str | None:
        """What went wrong, if anything."""
        body = {"event": "ticket.opened"} | ticket
        try:
            answer = self._client.request("POST", self._client.url, body=body, key=ticket["ticket_id"])
        except ShopUnavailable as fault:
            return str(fault)
        return None if 200 <= answer.status < 300 else f"HTTP {answer.status}"
