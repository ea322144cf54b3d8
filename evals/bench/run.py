"""What the sections of one run share: a Postgres server, a size, and the verdicts on the agent's replies."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from changke.postgres.embedded import EmbeddedPostgres, Urls
from evals.bench.contenders import RealAgent, real_agent
from evals.bench.report import Figure

_databases = count()


@dataclass
class Run:
    server: EmbeddedPostgres
    # Below 1, fewer turns are taken: enough to try the benchmark, but not to judge by.
    scale: float = 1
    # How many customers are served at once when throughput is measured.
    at_once: int = 8
    verdicts: list[bool] = field(default_factory=list)
    refunds: list[bool] = field(default_factory=list)

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))

    def new_database(self) -> Urls:
        return self.server.ensure(f"bench_{next(_databases)}")

    @contextmanager
    def agent(self, urls: Urls | None = None, **settings: Any) -> Iterator[RealAgent]:
        with real_agent(urls or self.new_database(), **settings) as contender:
            yield contender
            self.verdicts += contender.verdicts
            self.refunds += contender.refunds()

    def correctness(self) -> list[Figure]:
        """Wrong replies might be cheaper than right ones, so they would void the other figures."""
        checks = (("Replies that were right", self.verdicts, 97), ("Refunds made exactly once", self.refunds, 100))
        return [
            Figure(name, 100 * sum(passed) / len(passed), "%", f"{sum(passed):,} of {len(passed):,}", at_least=least)
            for name, passed, least in checks
            if passed
        ]
