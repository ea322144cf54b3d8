"""Fetching a customer's data before a turn, without letting a slow or broken source hold up the conversation."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.clock import Clock

log = logging.getLogger("changke.shop")

FRESH_FOR = timedelta(seconds=10)
PATIENCE_SECONDS = 2.0
# More than one, so that a single customer's broken record does not cut off everybody else's.
FAILURES_WHEN_DOWN = 3
PROBE_EVERY = timedelta(seconds=10)
MOST_AT_ONCE = 64
MOST_REMEMBERED = 10_000


@dataclass
class _Fetch:
    fresh_until: datetime
    # On the monotonic clock. A fetch that takes longer carries on, and serves the next turn.
    wait_until: float
    finished: threading.Event
    succeeded: bool = False


class Refresher:
    """A freshness window for each customer, behind a circuit breaker for all of them."""

    def __init__(self, fetch: Callable[[str], None], clock: Clock) -> None:
        self._fetch, self._clock = fetch, clock
        self._lock = threading.Lock()
        self._recent: OrderedDict[str, _Fetch] = OrderedDict()
        self._running = self._failures = 0
        self._next_probe = clock.now()

    def refresh(self, user_id: str) -> bool:
        """Whether the data is fresh. Never raises, and waits at most PATIENCE_SECONDS."""
        with self._lock:
            fetch = self._current(user_id)
        if fetch is not None:
            fetch.finished.wait(max(0, fetch.wait_until - time.monotonic()))
        return fetch is not None and fetch.succeeded

    def _current(self, user_id: str) -> _Fetch | None:
        now, last = self._clock.now(), self._recent.get(user_id)
        if last is not None and now < last.fresh_until:
            return last
        is_down = self._failures >= FAILURES_WHEN_DOWN
        if self._running >= MOST_AT_ONCE or (is_down and now < self._next_probe):
            return None
        self._next_probe = now + PROBE_EVERY
        # Nobody waits for a probe of a source that is down.
        fetch = _Fetch(now + FRESH_FOR, time.monotonic() + (0 if is_down else PATIENCE_SECONDS), threading.Event())
        self._recent[user_id] = fetch
        self._recent.move_to_end(user_id)
        if len(self._recent) > MOST_REMEMBERED:
            self._recent.popitem(last=False)
        threading.Thread(target=self._run, args=[user_id, fetch], name="changke refresh", daemon=True).start()
        self._running += 1
        return fetch

    def _run(self, user_id: str, fetch: _Fetch) -> None:
        failed = False
        try:
            self._fetch(user_id)
        except Exception as error:
            # Only the kind: a database error may quote a customer.
            log.warning("a customer's orders were not refreshed", extra={"error": type(error).__name__})
            failed = True
        with self._lock:
            self._running -= 1
            self._failures = self._failures + 1 if failed else 0
        fetch.succeeded = not failed
        fetch.finished.set()
