"""A config's schedules in words, for `threadwire check`."""

from collections.abc import Iterator

from threadwire.core.config import Config
from threadwire.core.triggers.schedules import schedules_of


def report(config: Config) -> Iterator[str]:
    for binding in config.bindings():
        yield from (f"Schedule {schedule.id}: {schedule.timetable.in_words()}." for schedule in schedules_of(binding))
