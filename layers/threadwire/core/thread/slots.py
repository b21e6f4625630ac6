"""Sharing the runners. A runner holds a slot while it works on a turn, and a thread that gets none waits in line.

No Binding may hold so many slots that another finds none, and investigations may hold half of them, so that a storm
of alerts leaves room for people.
"""

from typing import ClassVar, NamedTuple

from pydantic import Field

from threadwire.core.base.records import Key, Record

SLOT_LIFE = 120  # unless it is renewed, so that a runner which dies does not take its slot with it
_TIME_TO_COLLECT = 15  # a slot that was handed to a waiting thread
_SHORTAGE_LASTS = 15
_MOST_WAITING = 200  # the sweep wakes any others
_HELD_PER_FREE = 9  # a Binding stops growing at nine slots for each that is still free


class Claimant(NamedTuple):
    binding: str = ""
    is_investigation: bool = True  # format 1 had slots for these only


class Runners(NamedTuple):
    capacity: int
    is_shared: bool  # by more than one Binding


class RunnerSlots(Record):
    kind: ClassVar[str] = "places"

    holders: dict[str, float] = Field(default_factory=dict)  # each thread, and when its slot lapses
    waiting: list[str] = Field(default_factory=list)
    claimants: dict[str, Claimant] = Field(default_factory=dict)  # of both
    full_at: float = 0

    def key(self) -> Key:
        return Key("rates", "places", "investigations")

    def take(self, thread: str, claimant: Claimant, runners: Runners, now: float, *, is_owed: bool = False) -> bool:
        """A runner that is at work already `is_owed` its slot, whoever else wants one."""
        self._drop_lapsed(now)
        has_it = thread in self.holders and self._claimant(thread) == claimant
        self.holders.pop(thread, None)
        self.claimants[thread] = claimant
        if is_owed or has_it or self._admits(claimant, runners):
            self._give(thread, now + SLOT_LIFE)
        elif thread not in self.waiting:
            self.waiting = [*self.waiting, thread][:_MOST_WAITING]
        if len(self.holders) >= runners.capacity:
            self.full_at = now
        self._drop_lapsed(now)
        return thread in self.holders

    def give_back(self, thread: str, runners: Runners, now: float) -> list[str]:
        """The waiting threads that have a slot now, and must be woken. The Binding that holds the fewest goes first."""
        self.holders.pop(thread, None)
        self.waiting = [other for other in self.waiting if other != thread]
        self._drop_lapsed(now)
        served = []
        while admitted := [other for other in self.waiting if self._admits(self._claimant(other), runners)]:
            served.append(min(admitted, key=lambda other: self._held_by(self._claimant(other).binding)))
            self._give(served[-1], now + _TIME_TO_COLLECT)
        return served

    def are_short(self, now: float) -> bool:
        return bool(self.waiting) or now - self.full_at < _SHORTAGE_LASTS

    def _admits(self, claimant: Claimant, runners: Runners) -> bool:
        investigations = sum(self._claimant(thread).is_investigation for thread in self.holders)
        if claimant.is_investigation and investigations >= max(1, runners.capacity // 2):
            return False
        held, free = self._held_by(claimant.binding), runners.capacity - len(self.holders)
        # The last free slot is only for a Binding that has none.
        return not runners.is_shared or (free > 0 and held == 0) or (free > 1 and held < _HELD_PER_FREE * free)

    def _give(self, thread: str, until: float) -> None:
        self.holders[thread] = until
        self.waiting = [other for other in self.waiting if other != thread]

    def _held_by(self, binding: str) -> int:
        return sum(self._claimant(thread).binding == binding for thread in self.holders)

    def _claimant(self, thread: str) -> Claimant:
        return self.claimants.get(thread, Claimant())

    def _drop_lapsed(self, now: float) -> None:
        self.holders = {thread: until for thread, until in self.holders.items() if until > now}
        self.claimants = {thread: self._claimant(thread) for thread in [*self.holders, *self.waiting]}
