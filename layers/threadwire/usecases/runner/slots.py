"""One runner's slot: taking it, keeping it, and giving it to whoever waits."""

import math
from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.records import Conflict, Save
from threadwire.core.base.waits import up_to
from threadwire.core.thread.slots import SLOT_LIFE, Claimant, Runners, RunnerSlots
from threadwire.usecases.base.inbox import read_head, wake
from threadwire.usecases.base.services import Services

_ATTEMPTS = 30


class Slot:
    def __init__(self, services: Services, thread: str, *, is_listed: bool) -> None:
        """It `is_listed` if the table may already have the thread as a holder."""
        self._services = services
        self._thread = thread
        self._runners = Runners(services.capacity, is_shared=services.config.count("Binding") > 1)
        self._is_listed = is_listed
        self._held_as: Claimant | None = None
        self._renew_at = math.inf
        self._looked_at = 0.0
        self.was_refused = False

    def take(self, claimant: Claimant) -> bool:
        now = self._services.runtime.now()
        if self._held_as == claimant or self.was_refused:
            return not self.was_refused
        if self._runners.is_shared or claimant.is_investigation:
            self.was_refused = not self._list(claimant, is_owed=False)
        else:
            # Nobody could refuse it, so a short turn spares the writes. A longer one must show that it has a runner.
            self._renew_at = now + limits.QUIET_AFTER_WHEN_BUSY
        self._held_as = None if self.was_refused else claimant
        return not self.was_refused

    def keep(self) -> None:
        if self._held_as and self._services.runtime.now() >= self._renew_at:
            try:
                self._list(self._held_as, is_owed=True)
            except Exception as error:  # the turn matters more than the count of runners
                self._services.telemetry.log("slot_not_renewed", error=error)
                self._renew_at = self._services.runtime.now() + limits.QUIET_AFTER_WHEN_BUSY

    def are_short(self) -> bool:
        """Whether another thread could use this runner."""
        now = self._services.runtime.now()
        if now - self._looked_at >= limits.QUIET_AFTER_WHEN_BUSY:
            self._looked_at = now
            self._seen[0] = self._services.store.get(RunnerSlots, RunnerSlots().key()) or RunnerSlots()
        return self._seen[0].are_short(now)

    def give_back(self) -> None:
        """A thread that was refused keeps its place in the line."""
        services, self._held_as = self._services, None
        if self._is_listed and not self.was_refused:
            served = self._change(lambda slots: slots.give_back(self._thread, self._runners, services.runtime.now()))
            self._is_listed = False
            for thread in served:
                wake(services, read_head(services, thread), "turns", has_slot=True)

    @property
    def _seen(self) -> list[RunnerSlots]:
        """The record as this process last saw it. That spares a read, since a stale write learns the current one."""
        return self._services.cache.get("slots", math.inf, lambda: [RunnerSlots()])

    def _list(self, claimant: Claimant, *, is_owed: bool) -> bool:
        now = self._services.runtime.now()
        self._is_listed, self._renew_at, self._looked_at = True, now + SLOT_LIFE / 2, now
        return self._change(lambda slots: slots.take(self._thread, claimant, self._runners, now, is_owed=is_owed))

    def _change[T](self, change: Callable[[RunnerSlots], T]) -> T:
        seen, runtime = self._seen, self._services.runtime
        for attempt in range(_ATTEMPTS):
            slots = seen[0].model_copy(deep=True)
            outcome = change(slots)
            try:
                self._services.store.commit(Save(slots))
            except Conflict as conflict:
                current = conflict.current[slots.key()]
                seen[0] = current if isinstance(current, RunnerSlots) else RunnerSlots()
                if attempt % 2:  # the try after a wait mostly just learns the record, and the next then has a chance
                    runtime.sleep(up_to(0.05, runtime))
            else:
                seen[0] = slots
                return outcome
        raise Conflict({RunnerSlots().key(): None})
