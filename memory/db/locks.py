"""One turn at a time for each conversation thread, across threads, event loops and processes.

Callers send messages to one keeper thread, which owns the process's lock connection and every queue. It settles all
that has arrived in one statement, so a busy process makes fewer round trips than turns, and no caller takes a mutex.
"""

import asyncio
import hashlib
import secrets
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Literal

import psycopg
from psycopg.types.json import Json

from memory.db.database import Connection, connect, is_dead, parse_url
from memory.errors import Busy, DatabaseUnavailable

# How often a lock that another process holds is tried again.
_RETRY_SECONDS = 0.01
# How long a release waits for the next turn's request, to share its round trip.
_LINGER_SECONDS = 0.005

# A thread's key is even, and the next number is its turnstile. A process holds the turnstile while it waits for the
# lock, so the process that releases the lock cannot take it straight back. Each step yields the key it leaves held.
_SETTLE = """
    SELECT json_agg(CASE
        WHEN step ->> 0 = 'release' THEN CASE WHEN pg_advisory_unlock(key) THEN NULL::bigint END
        WHEN CASE WHEN step ->> 0 = 'enter' THEN NOT pg_try_advisory_lock(key + 1) END THEN NULL
        WHEN NOT pg_try_advisory_lock(key) THEN key + 1
        WHEN pg_advisory_unlock(key + 1) THEN key
    END) AS held
    FROM json_array_elements(%s) AS step, CAST(step ->> 1 AS bigint) AS key
"""


@dataclass(frozen=True, slots=True)
class Lease:
    guard: int
    """For the SQL function assert_lock_held(), which fails once the connection that holds this lease is gone."""


@dataclass(eq=False, slots=True)
class _Ticket:
    key: int
    lease: Future[Lease] = field(default_factory=Future)


_Message = tuple[Literal["join", "leave"], _Ticket] | None


class ThreadLocks:
    def __init__(self, url: str, *, wait_seconds: float = 60, most_waiting: int = 100) -> None:
        parse_url(url)
        self._wait_seconds = wait_seconds
        self._closed = False
        self._inbox: SimpleQueue[_Message] = SimpleQueue()
        keeper = _Keeper(_LockConnection(url), self._inbox, most_waiting)
        self._thread = threading.Thread(target=keeper.run, name="changke-locks", daemon=True)
        self._thread.start()

    @contextmanager
    def hold(self, thread_id: str) -> Iterator[Lease]:
        with self._ticket(thread_id) as granted:
            try:
                lease = granted.result(self._wait_seconds)
            except TimeoutError:
                raise self._waited_too_long() from None
            yield lease

    @asynccontextmanager
    async def ahold(self, thread_id: str) -> AsyncIterator[Lease]:
        with self._ticket(thread_id) as granted:
            try:
                async with asyncio.timeout(self._wait_seconds):
                    lease = await asyncio.wrap_future(granted)
            except TimeoutError:
                raise self._waited_too_long() from None
            yield lease

    def close(self) -> None:
        """Give up every lock. Waiters get DatabaseUnavailable, and holders can no longer write."""
        self._closed = True
        self._inbox.put(None)
        self._thread.join()

    @contextmanager
    def _ticket(self, thread_id: str) -> Iterator[Future[Lease]]:
        if self._closed:
            raise _closed()
        digest = hashlib.blake2b(thread_id.encode(errors="surrogatepass"), digest_size=8).digest()
        ticket = _Ticket(int.from_bytes(digest, signed=True) & ~1)
        # A running future cannot be cancelled, so the keeper alone settles it.
        ticket.lease.set_running_or_notify_cancel()
        try:
            self._inbox.put(("join", ticket))
            yield ticket.lease
        finally:
            self._inbox.put(("leave", ticket))

    def _waited_too_long(self) -> Busy:
        return Busy(f"This session was still busy with earlier messages after {self._wait_seconds:g} s.")


def _closed() -> DatabaseUnavailable:
    return DatabaseUnavailable("The database has been closed.")


class _LockConnection:
    """The advisory locks of this process. Every lock is tried, never waited for."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._conn: Connection | None = None
        self._held: dict[int, int] = {}  # For a thread's key: that key, or its turnstile.
        self.guard = 0

    def settle(self, release: set[int], want: set[int]) -> list[int]:
        """Release some keys, then try others. Returns those that were won."""
        if self._conn and is_dead(self._conn):
            self.close()
        releases = [("release", self._held.pop(key)) for key in release if key in self._held]
        tries = [("retry" if key in self._held else "enter", key) for key in want]
        if not releases and not tries:
            return []
        try:
            [row] = (self._conn or self._open()).repeat(_SETTLE, [Json(releases + tries)])
        except psycopg.Error as error:
            # Nobody knows which steps ran, so only a new connection is sound.
            self.close()
            raise DatabaseUnavailable(f"The database failed while locking: {type(error).__name__}") from None
        for (_, key), held in zip(tries, row["held"][len(releases) :], strict=True):
            if held is not None:
                self._held[key] = held
        return [key for key in want if self._held.get(key) == key]

    def close(self) -> None:
        if self._conn:
            self._conn.close()
        self._conn = None
        self._held.clear()

    def _open(self) -> Connection:
        self._conn = connect(self._url)
        self.guard = secrets.randbits(63)
        self._conn.execute("SELECT pg_advisory_lock(%s)", [self.guard])
        return self._conn


class _Keeper:
    def __init__(self, connection: _LockConnection, inbox: SimpleQueue[_Message], most_waiting: int) -> None:
        self._connection = connection
        self._inbox = inbox
        self._most_waiting = most_waiting
        self._lines: dict[int, deque[_Ticket]] = {}  # The first in a line holds the lock, or is next to.
        self._release: set[int] = set()
        self._want: set[int] = set()

    def run(self) -> None:
        while self._read_inbox():
            self._settle()
        self._connection.close()
        for key in list(self._lines):
            self._turn_away(key, str(_closed()))

    def _read_inbox(self) -> bool:
        """Take in all that has arrived. False once closed."""
        with suppress(Empty):
            message = self._inbox.get(timeout=_RETRY_SECONDS if self._want else None)
            while message:
                action, ticket = message
                (self._join if action == "join" else self._leave)(ticket)
                message = self._inbox.get(block=not self._want, timeout=_LINGER_SECONDS)
            return False
        return True

    def _join(self, ticket: _Ticket) -> None:
        line = self._lines.setdefault(ticket.key, deque())
        if len(line) > self._most_waiting:
            ticket.lease.set_exception(Busy(f"This session already has {self._most_waiting} messages waiting."))
            return
        if not line:
            self._want.add(ticket.key)
        line.append(ticket)

    def _leave(self, ticket: _Ticket) -> None:
        line = self._lines.get(ticket.key)
        if not line or ticket not in line:
            return
        if line[0] is ticket:
            self._release.add(ticket.key)
            self._want.add(ticket.key)
        line.remove(ticket)
        if not line:
            del self._lines[ticket.key]
            self._want.remove(ticket.key)

    def _settle(self) -> None:
        release, self._release = self._release, set()
        try:
            won = self._connection.settle(release, self._want)
        except DatabaseUnavailable as error:
            while self._want:
                self._turn_away(self._want.pop(), str(error))
            return
        for key in won:
            self._want.remove(key)
            self._lines[key][0].lease.set_result(Lease(self._connection.guard))

    def _turn_away(self, key: int, reason: str) -> None:
        for ticket in self._lines.pop(key):
            if not ticket.lease.done():
                ticket.lease.set_exception(DatabaseUnavailable(reason))
