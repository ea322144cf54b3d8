"""The shop's time, passed in so that tests can move it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo


def _system_time() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Clock:
    zone: ZoneInfo
    source: Callable[[], datetime] = _system_time

    def now(self) -> datetime:
        return self.source().astimezone(self.zone)

    def today(self) -> date:
        return self.now().date()

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()
