"""Prometheus metrics. With several workers they are summed through files, so any worker reports for all."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily

from memory.business.overview import Backlog

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = ours = CollectorRegistry()
        self.requests = Counter(
            "changke_http_requests", "Requests answered.", ["method", "route", "status"], registry=ours
        )
        self.request_seconds = Histogram(
            "changke_http_request_seconds", "Time to the first byte.", ["route"], buckets=_SECONDS, registry=ours
        )
        self.turns = Counter("changke_turns", "Turns answered.", ["intent"], registry=ours)
        self.turn_seconds = Histogram("changke_turn_seconds", "Time in a turn.", buckets=_SECONDS, registry=ours)
        self.turns_in_flight = Gauge(
            "changke_turns_in_flight", "Turns running or queued.", multiprocess_mode="livesum", registry=ours
        )

    def text(self, backlog: Backlog | None) -> bytes:
        registry = self._registry
        if folder := os.environ.get(SHARED_FOLDER):
            _forget_dead_workers(Path(folder))
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry) + generate_latest(_FromRows(backlog))


@dataclass(frozen=True)
class _FromRows:
    backlog: Backlog | None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("changke_database_up", "Whether the database answered.", int(self.backlog is not None))
        for name, count in self.backlog or ():
            yield GaugeMetricFamily(f"changke_{name}", f"{name.replace('_', ' ').capitalize()}, shop-wide.", count)


def _forget_dead_workers(folder: Path) -> None:
    for file in folder.glob("gauge_livesum_*.db"):
        if not psutil.pid_exists(int(file.stem.rpartition("_")[2])):
            file.unlink(missing_ok=True)
