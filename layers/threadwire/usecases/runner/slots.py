"""Taking and giving back one of the places that investigations share."""

from collections.abc import Callable
from typing import TypeVar

from threadwire.core.base.records import Conflict, Save
from threadwire.core.base.waits import up_to
from threadwire.core.thread.slots import RunnerSlots
from threadwire.usecases.base.inbox import read_head, wake
from threadwire.usecases.base.services import Services

T = TypeVar("T")
_ATTEMPTS = 30


def take_place(services: Services, thread: str, until: float, *, is_running: bool) -> bool:
    now = services.runtime.now()
    return _change(
        services, lambda places: places.take(thread, until, capacity=services.capacity, now=now, is_running=is_running)
    )


def give_place_back(services: Services, thread: str) -> None:
    if waiting := _change(services, lambda places: places.give_back(thread)):
        wake(services, read_head(services, waiting), "turns")


def _change(services: Services, change: Callable[[RunnerSlots], T]) -> T:
    for _ in range(_ATTEMPTS):
        places = services.store.get(RunnerSlots, RunnerSlots().key()) or RunnerSlots()
        outcome = change(places)
        try:
            services.store.commit(Save(places))
        except Conflict:
            services.runtime.sleep(up_to(0.05, services.runtime))
        else:
            return outcome
    raise Conflict({RunnerSlots().key(): None})
