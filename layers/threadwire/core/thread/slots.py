"""The share of the runners that investigations may take, so that a storm of alerts leaves room for people."""

from typing import ClassVar

from pydantic import Field

from threadwire.core.base.records import Key, Record

_MOST_WAITING = 200  # the sweep wakes any others


class RunnerSlots(Record):
    kind: ClassVar[str] = "places"

    holders: dict[str, float] = Field(default_factory=dict)  # each thread, and when its runner is dead at the latest
    waiting: list[str] = Field(default_factory=list)

    def key(self) -> Key:
        return Key("rates", "places", "investigations")

    def take(self, thread: str, until: float, *, capacity: int, now: float, is_running: bool) -> bool:
        self.holders = {other: end for other, end in self.holders.items() if end > now and other != thread}
        if is_running or len(self.holders) < max(1, capacity // 2):
            self.holders[thread] = until
            self.waiting = [other for other in self.waiting if other != thread]
        elif thread not in self.waiting:
            self.waiting = [*self.waiting, thread][:_MOST_WAITING]
        return thread in self.holders

    def give_back(self, thread: str) -> str | None:
        """The thread that has waited longest for it."""
        self.holders.pop(thread, None)
        return self.waiting.pop(0) if self.waiting else None
