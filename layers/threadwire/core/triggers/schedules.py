"""A schedule's run: a first message in the channel, and one turn under it once Slack has that message.

Each schedule is an item in the `due` index. A run is queued in the transaction that moves the item on to its next
instant, so no instant runs twice, and the sweep reads only the schedules that are due.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain, takewhile
from typing import Any, ClassVar, NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.records import Delete, Key, Record, Save, Write
from threadwire.core.chat.content import Notice
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding, Config, Trigger
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers import posts
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.prompt import schedule_prompt
from threadwire.core.triggers.rules import short_hash
from threadwire.core.triggers.timetable import Timetable

# A sweep notices a changed schedule up to this long after its deploy, and must not skip an instant in between.
_NOTICED_WITHIN = 2 * limits.MINUTE


class Schedule(NamedTuple):
    """As the config has it."""

    binding: Binding
    position: int
    trigger: Trigger

    @property
    def id(self) -> str:
        return f"{self.binding.id}/{self.trigger.name}"

    @property
    def timetable(self) -> Timetable:
        return Timetable.of(self.trigger)


class Run(Model):
    outbox: ThreadId  # the outbox thread of its first message
    instant: float
    is_late: bool = False
    is_manual: bool = False

    def notice(self, schedule: Schedule) -> Notice:
        name = str(schedule.trigger.name)
        return posts.run_notice(name, self.instant, is_late=self.is_late, is_manual=self.is_manual)


class ScheduleState(Record):
    kind: ClassVar[str] = "schedule"

    id: str
    timetable: Timetable  # that `due` was worked out from
    due: float | None  # the next instant
    last_instant: float = 0
    unposted: Run | None = None  # the latest run, until Slack has its first message

    @staticmethod
    def key_of(id: str) -> Key:
        return Key("state", "schedules", f"schedule/{id}")

    def key(self) -> Key:
        return self.key_of(self.id)

    def indexes(self) -> dict[str, tuple[str, str]]:
        return self.timed("due", self.due)

    def follow(self, timetable: Timetable, now: float) -> None:
        since = min(now - _NOTICED_WITHIN, (self.due or now) - 1)
        self.timetable, self.due = timetable, next(timetable.after(max(since, self.last_instant)), None)


class StoredSchedules(Record):
    """Says which config's schedules all have their `ScheduleState`, so that a sweep need not look at each."""

    kind: ClassVar[str] = "stored_schedules"

    digest: str = ""

    def key(self) -> Key:
        return Key("state", "schedules", "stored")


def schedules_of(binding: Binding) -> list[Schedule]:
    return [Schedule(binding, *entry) for entry in enumerate(binding.spec.chat.triggers) if entry[1].type == "schedule"]


def find_schedule(config: Config, id: str) -> Schedule | None:
    binding = config.binding(id.rpartition("/")[0])
    return next((schedule for schedule in schedules_of(binding) if schedule.id == id), None) if binding else None


def changes_to_store(
    wanted: Mapping[str, Timetable], stored: Mapping[str, ScheduleState], now: float
) -> Iterator[Write]:
    yield from (Delete(state) for id, state in stored.items() if id not in wanted)
    for id, timetable in wanted.items():
        state = stored.get(id) or ScheduleState(id=id, timetable=timetable, due=None)
        if id not in stored or state.timetable != timetable:
            state.follow(timetable, now)
            yield Save(state)


def plan_due(plan: Plan, schedule: Schedule, state: ScheduleState) -> None:
    """Queue the run that is due, if there is one."""
    if state.timetable != schedule.timetable:
        state.follow(schedule.timetable, plan.now)
    elif state.due is None or state.due > plan.now:
        return
    plan.save(state)
    if state.due is None or state.due > plan.now:
        return
    instant, is_late = state.due, plan.now - state.due > limits.SCHEDULE_LATE
    if is_late:
        missed = takewhile(lambda each: each <= plan.now, state.timetable.after(instant))
        [instant] = deque(chain([instant], missed), maxlen=1)
    state.last_instant, state.due = instant, next(state.timetable.after(instant), None)
    outbox = _outbox(schedule, str(instant))
    if plan.is_paused:
        plan.decided(Decision.PAUSED, schedule.binding, outbox, "", schedule.position)
    elif state.unposted and _is_held_up(plan, state.unposted):
        # Slack has been down since an earlier run. This one takes that one's place, so that they do not pile up.
        state.unposted = Run(outbox=state.unposted.outbox, instant=instant, is_late=True)
        _show(plan, schedule, state.unposted)
    else:
        state.unposted = Run(outbox=outbox, instant=instant, is_late=is_late)
        _post(plan, schedule, state.unposted)


def plan_manual_run(plan: Plan, schedule: Schedule, operator: str) -> None:
    """It leaves the schedule's own instants as they are."""
    run = Run(outbox=_outbox(schedule, plan.correlation_id), instant=plan.now, is_manual=True)
    plan.claim(f"{run.outbox}/requested")
    plan.decided(Decision.REQUESTED, schedule.binding, run.outbox, "", schedule.position, person=operator)
    _post(plan, schedule, run)


def plan_run_posted(plan: Plan, schedule: Schedule, posted: dict[str, Any]) -> None:
    """`posted` is the first message's `announce`, with the `channel` and the `ts` that it got."""
    run, binding, ts = Run.model_validate(posted["run"]), schedule.binding, posted["ts"]
    plan.claim(run.outbox)
    state = plan.store.get(ScheduleState, ScheduleState.key_of(schedule.id))
    if state and state.unposted and state.unposted.outbox == run.outbox:
        run, state.unposted = state.unposted, None
        plan.save(state)
    if not ts:
        plan.decided(Decision.ABANDONED, binding, run.outbox, ts, schedule.position)
        return
    if not run.is_late and plan.now - run.instant > limits.SCHEDULE_LATE:
        run.is_late = True
        _show(plan, schedule, run)
    thread, when = ThreadId.of(posted["channel"], ts), schedule.timetable.local_time(run.instant)
    prompt = schedule_prompt(schedule.trigger, thread.channel, ts, when, is_late=run.is_late)
    ask = Ask(
        thread=thread,
        at=plan.now,
        correlation_id=plan.correlation_id,
        ts=ts,
        source="alert",  # like an investigation, it has no author, gets votes, and leaves runners free for people
        text=prompt.text,
        opens=True,
    )
    plan.start(binding, ask)
    plan.head(thread).alert_name, plan.template_failed = str(schedule.trigger.name), prompt.template_failed
    plan.decided(Decision.STARTED, binding, thread, ts, schedule.position)


def _is_held_up(plan: Plan, run: Run) -> bool:
    return plan.now - run.instant > limits.SCHEDULE_LATE and plan.peek(run.outbox).rows > 0


def _outbox(schedule: Schedule, run: str) -> ThreadId:
    return ThreadId.of(str(schedule.binding.spec.chat.channel), f"run-{short_hash(f'{schedule.id}/{run}')}")


def _post(plan: Plan, schedule: Schedule, run: Run) -> None:
    post = _show(plan, schedule, run, plan.take_turn(run.outbox.channel, limits.CARDS_A_MINUTE))
    post.announce = {"binding": schedule.binding.id, "schedule": schedule.id, "run": run.model_dump()}


def _show(plan: Plan, schedule: Schedule, run: Run, at: float = 0) -> Post:
    return plan.post(run.outbox, run.notice(schedule), "run", at=at)
