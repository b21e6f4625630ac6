"""Keeping the stored schedules in step with the config, and starting their runs."""

from functools import lru_cache

from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import Key, Save
from threadwire.core.config import Config
from threadwire.core.triggers import schedules
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.rules import short_hash
from threadwire.core.triggers.schedules import ScheduleState, StoredSchedules, find_schedule
from threadwire.core.triggers.timetable import Timetable
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.planning import carry_out

_WRITES_AT_ONCE = 100


def store_schedules(services: Services) -> None:
    """Before each sweep. It costs one read, unless the config's schedules have changed."""
    store, (wanted, digest) = services.store, _timetables(services.config)
    if not wanted:
        return  # any that were removed are deleted when they come due
    marker = store.get(StoredSchedules, StoredSchedules().key())
    if marker and marker.digest == digest:
        return
    if marker:
        store.erase(marker.key())  # or a crash halfway, and then a rollback of the config, would go unnoticed
    stored = {state.id: state for state in store.query([ScheduleState], ScheduleState.key_of(""))}
    writes = list(schedules.changes_to_store(wanted, stored, services.runtime.now()))
    for first in range(0, len(writes), _WRITES_AT_ONCE):
        store.commit(*writes[first : first + _WRITES_AT_ONCE])
    store.commit(Save(StoredSchedules(digest=digest), overwrite=True))


def take_due_schedule(services: Services, key: Key) -> None:
    if not (schedule := find_schedule(services.config, key.sk.removeprefix(ScheduleState.key_of("").sk))):
        services.store.erase(StoredSchedules().key())
        services.store.erase(key)
        return
    is_due = True

    def fill(plan: Plan) -> None:
        nonlocal is_due
        if state := plan.store.get(ScheduleState, key):
            schedules.plan_due(plan, schedule, state)
        is_due = bool(state and state.due and state.due <= plan.now)

    while is_due:  # after a sweep or two were missed, more than one instant can be due
        carry_out(services, schedule.binding, services.runtime.new_id(), fill)


def take_manual_run(services: Services, queued: QueuedEvent) -> None:
    """From `threadwire schedules --run`."""
    if schedule := _named_schedule(services, queued):
        operator = queued.payload["operator"]
        carry_out(
            services,
            schedule.binding,
            queued.correlation_id,
            lambda plan: schedules.plan_manual_run(plan, schedule, operator),
        )


def take_run_posted(services: Services, queued: QueuedEvent) -> None:
    if schedule := _named_schedule(services, queued):
        posted = queued.payload
        carry_out(
            services,
            schedule.binding,
            queued.correlation_id,
            lambda plan: schedules.plan_run_posted(plan, schedule, posted),
        )


def _named_schedule(services: Services, queued: QueuedEvent) -> schedules.Schedule | None:
    if not (schedule := find_schedule(services.config, queued.payload["schedule"])):
        services.telemetry.log("run_of_no_schedule", schedule=queued.payload["schedule"])
    return schedule


@lru_cache(maxsize=1)
def _timetables(config: Config) -> tuple[dict[str, Timetable], str]:
    """Each schedule's by its id, and a digest of them all."""
    wanted = {each.id: each.timetable for binding in config.bindings() for each in schedules.schedules_of(binding)}
    return wanted, short_hash(repr(sorted(wanted.items())))
