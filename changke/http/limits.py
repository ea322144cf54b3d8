"""What keeps an overload from becoming an outage. All of it is per process, and used from the event loop alone."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from memory.errors import Busy, ChangkeError
from memory.offload import offload

T = TypeVar("T")


class RateLimited(ChangkeError):
    code = "rate_limited"

    def __init__(self, retry_seconds: int) -> None:
        super().__init__(f"too many requests; try again in {retry_seconds} s")
        self.retry_seconds = retry_seconds


class RateLimit:
    """So many a minute for each key, which may all come at once."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._cost, self._clock = 60 / per_minute, clock
        # When each key's allowance is whole again. Least recently used first.
        self._whole_at: OrderedDict[str, float] = OrderedDict()

    def spend(self, key: str) -> None:
        now = self._clock()
        while self._whole_at and next(iter(self._whole_at.values())) <= now:
            self._whole_at.popitem(last=False)
        owed = max(0, self._whole_at.get(key, now) - now) + self._cost
        if (excess := round(owed - 60, 3)) > 0:
            raise RateLimited(math.ceil(excess))
        self._whole_at[key] = now + owed
        self._whole_at.move_to_end(key)


@dataclass
class _Place:
    granted: asyncio.Future[Any]
    turns: int = 0


class TurnQueue:
    """Runs a bounded number of turns at once, lets a bounded number wait, and refuses the rest.

    A session's turns share one place. They run one at a time anyway, so a flood on one session starves no other; and
    they reach the agent together, which must see that a yes arrived before the proposal was written.
    """

    def __init__(self, running: int, waiting: int, wait_seconds: float = 20) -> None:
        self._free = asyncio.Semaphore(running)
        self._capacity, self._wait_seconds = running + waiting, wait_seconds
        self._places: dict[Hashable, _Place] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    def submit(self, session_id: str | None, turn: Callable[[], T]) -> asyncio.Task[T]:
        """The turn is finished and stored whether or not anybody still waits for it."""
        if len(self._tasks) >= self._capacity:
            raise Busy("the service is at its limit; try again shortly")
        task = asyncio.create_task(self._run(session_id or object(), turn))
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    async def drain(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def _run(self, key: Hashable, turn: Callable[[], T]) -> T:
        if key not in self._places:
            self._places[key] = _Place(asyncio.create_task(self._acquire()))
        place = self._places[key]
        place.turns += 1
        try:
            if not await place.granted:
                raise Busy(f"no turn could start in {self._wait_seconds:g} s; try again shortly")
            return await offload(turn)
        finally:
            place.turns -= 1
            if place.turns == 0:
                del self._places[key]
                if not place.granted.cancelled() and place.granted.result():
                    self._free.release()

    async def _acquire(self) -> bool:
        try:
            async with asyncio.timeout(self._wait_seconds):
                return await self._free.acquire()
        except TimeoutError:
            return False

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            # Its caller may have gone, and asyncio would then log the error's text.
            task.exception()
