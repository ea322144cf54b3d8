"""A server keeps its own copies of what was said, in its runs and threads. They go when ours do.

Each run carries its customer's erasure count, so any process can tell from the rows which runs are stale. The thread
stays, emptied, as its session does.
"""

from abc import ABC, abstractmethod
from datetime import UTC, datetime, timedelta

from changke.agent import Agent

SWEEP_SECONDS = 2
# Time for a caller to read the last answer, such as the one that confirms an erasure.
GRACE = timedelta(seconds=5)
UNFINISHED = ["pending", "running"]
# All else in a thread's metadata may be the customer's words: Aegra names a thread after its first message.
KEPT_METADATA = ["owner", "graph_id", "assistant_id"]


class Copies(ABC):
    def __init__(self, agent: Agent) -> None:
        self._database = agent.services.database
        lifetimes = agent.settings.lifetimes
        self._lifetime = max(GRACE, min(lifetimes.checkpoints, lifetimes.transcripts))

    def sweep(self, at_once: str | None = None) -> None:
        """The customer `at_once` gets no grace."""
        now = datetime.now(UTC)
        self._drop_runs(expired_before=now - self._lifetime, erased_before=now - GRACE, at_once=at_once)

    @abstractmethod
    def _drop_runs(self, *, expired_before: datetime, erased_before: datetime, at_once: str | None) -> None:
        """Drop the stale runs that ended before these times, with their streams and what their threads hold of them."""
