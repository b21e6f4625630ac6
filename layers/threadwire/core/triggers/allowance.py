"""Sliding limits on how many investigations a trigger starts."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.config.trigger import TriggerLimits
from threadwire.core.config.values import duration_text

Starts = list[tuple[float, int]]  # when, and how many


class Limit(StrEnum):
    DAILY = "daily cap"
    RATE = "rate limit"
    CONCURRENCY = "concurrency limit"


class Allowance(NamedTuple):
    runs: int
    per: float
    at_once: int
    per_day: int  # 0 is no cap

    @classmethod
    def of(cls, written: TriggerLimits) -> Allowance:
        rate = written.rate_limit
        return cls(
            rate.max_runs, rate.per, min(rate.max_concurrent, limits.TRIGGER_CONCURRENT), written.max_runs_per_day
        )

    def reached(self, starts: Starts, now: float) -> Limit | None:
        """The window that is full, if any."""
        if self.per_day and _within(starts, limits.DAY, now) >= self.per_day:
            return Limit.DAILY
        return Limit.RATE if _within(starts, self.per, now) >= self.runs else None

    def in_words(self, limit: Limit) -> str:
        match limit:
            case Limit.DAILY:
                return f"{self.per_day} in 24 hours"
            case Limit.RATE:
                return f"{self.runs} in {duration_text(self.per)}"
            case Limit.CONCURRENCY:
                return f"{self.at_once} at a time"

    def with_start(self, starts: Starts, now: float) -> Starts:
        window = limits.DAY if self.per_day else self.per
        kept = sorted([*(start for start in starts if now - start[0] < window), (now, 1)])
        if len(kept) > limits.EXACT_STARTS:
            # To fit one item, merge the two closest starts. Keeping the later time can only delay a start.
            pair = min(range(len(kept) - 1), key=lambda index: kept[index + 1][0] - kept[index][0])
            kept[pair : pair + 2] = [(kept[pair + 1][0], kept[pair][1] + kept[pair + 1][1])]
        return kept

    def still_running[T](self, holders: Sequence[T], is_running: Callable[[T], bool]) -> list[T]:
        """`holders` less those found to have ended. Each question is a read, so it stops once there is room."""
        unasked, running = list(holders), []
        while unasked:
            holder = unasked.pop(0)
            if is_running(holder):
                running.append(holder)
                if len(unasked) + len(running) < self.at_once:
                    break
        return unasked + running


BOT_MENTIONS = Allowance(
    limits.BOT_MENTION_RUNS, limits.BOT_MENTION_WINDOW, limits.BOT_MENTION_CONCURRENT, limits.BOT_MENTION_RUNS_PER_DAY
)


def _within(starts: Starts, window: float, now: float) -> int:
    return sum(count for at, count in starts if now - at < window)
