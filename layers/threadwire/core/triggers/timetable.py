"""When a schedule runs. An instant is a time that its cron expression names, in seconds since the epoch."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo, available_timezones

lazy from cronsim import CronSim, CronSimError  # so that a cold start for a mention does not pay for it

from threadwire.core.config import Trigger
from threadwire.core.config.faults import suggestion

_EXAMPLE = 'Write minute, hour, day, month and weekday, as in "0 9 * * 1-5".'


class Timetable(NamedTuple):
    cron: str
    zone: str

    @classmethod
    def of(cls, trigger: Trigger) -> Self:
        return cls(trigger.cron or "", trigger.time_zone)

    def after(self, moment: float) -> Iterator[float]:
        """The later instants, in order."""
        # Around a change of daylight saving, two local times can be one instant, and a later one an earlier instant.
        for local in _local_times(self.cron, datetime.fromtimestamp(moment, ZoneInfo(self.zone))):
            if local.timestamp() > moment:
                yield (moment := local.timestamp())

    def local_time(self, instant: float) -> str:
        return f"{datetime.fromtimestamp(instant, ZoneInfo(self.zone)):%a %Y-%m-%d %H:%M} {self.zone}"

    def in_words(self) -> str:
        return f"{_local_times(self.cron, datetime(2000, 1, 1)).explain()} ({self.zone})"


def check_cron(cron: str) -> None:
    """Raises `ValueError` with the fix."""
    if len(cron.split()) != 5:
        raise ValueError(f"must have five fields. {_EXAMPLE}")
    if next(_local_times(cron, datetime(2000, 1, 1)), None) is None:
        raise ValueError(f"names a day that never comes. {_EXAMPLE}")


def check_zone(zone: str) -> None:
    if zone not in zone_names():
        raise ValueError(
            f"is not a time zone.{suggestion(zone, zone_names()) or ' Write a name such as Europe/Berlin.'}"
        )


def _local_times(cron: str, start: datetime) -> CronSim:
    try:
        return CronSim(cron, start)
    except CronSimError as error:
        raise ValueError(f"is not a cron expression ({str(error).lower()}). {_EXAMPLE}") from None


@cache
def zone_names() -> set[str]:
    return available_timezones() - {"localtime"}
