"""`threadwire schedules`: when each schedule runs next, or a run of one now."""

import argparse
import json
from itertools import islice

from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.triggers.schedules import Schedule, schedules_of
from threadwire.usecases.operations.switches import paused_bindings
from threadwire_cli import deployment
from threadwire_cli.base.arguments import binding_among
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import print_table, timestamp
from threadwire_cli.deployment.base import Deployment

_RUNS_IN_JSON = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("binding", nargs="?", metavar="BINDING", help="only this Binding's schedules")
    doing = parser.add_mutually_exclusive_group()
    doing.add_argument("--run", metavar="NAME", help="start this schedule now, besides its usual runs")
    doing.add_argument("--json", action="store_true", help=f"print a JSON list, with the next {_RUNS_IN_JSON} runs")
    deployment.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with deployment.connect(args) as target:
        bindings = {binding.id: binding for binding in target.config.bindings()}
        chosen = [binding_among(args.binding, bindings)] if args.binding else bindings
        schedules = [schedule for id in chosen for schedule in schedules_of(bindings[id])]
        paused, now = set(paused_bindings(target.store)), target.runtime.now()
        if args.run is not None:
            _start(target, _named(args.run, schedules), paused)
        elif args.json:
            print(json.dumps([_as_json(schedule, now, paused) for schedule in schedules], indent=2))
        elif schedules:
            print_table([("BINDING", "NAME", "NEXT RUN", "WHEN"), *(_row(each, now, paused) for each in schedules)])
        else:
            print("There are no schedules.")
    return 0


def _named(name: str, schedules: list[Schedule]) -> Schedule:
    named = [schedule for schedule in schedules if schedule.trigger.name == name]
    if len(named) > 1:
        raise CommandError(
            f"Several Bindings have a schedule {name}. Name one: threadwire schedules BINDING --run {name}."
        )
    if not named:
        raise CommandError(f"There is no schedule {name}. Run threadwire schedules to list those that are deployed.")
    return named[0]


def _start(target: Deployment, schedule: Schedule, paused: set[str]) -> None:
    if schedule.binding.id in paused:
        raise CommandError(f"{schedule.binding.id} is paused. Resume it first.")
    payload = {"schedule": schedule.id, "operator": target.operator}
    event = QueuedEvent(Source.SCHEDULE, payload, target.runtime.new_id(), target.runtime.now())
    target.queues.send("intake", event.dumps(), "schedules")
    print(f"Started {schedule.id}. Its thread will appear in {schedule.binding.spec.chat.channel}.")


def _row(schedule: Schedule, now: float, paused: set[str]) -> tuple[str, ...]:
    timetable = schedule.timetable
    next_run = "paused" if schedule.binding.id in paused else timetable.local_time(next(timetable.after(now)))
    return schedule.binding.id, str(schedule.trigger.name), next_run, timetable.in_words()


def _as_json(schedule: Schedule, now: float, paused: set[str]) -> dict[str, object]:
    return {
        "binding": schedule.binding.id,
        "name": schedule.trigger.name,
        "cron": schedule.timetable.cron,
        "timeZone": schedule.timetable.zone,
        "paused": schedule.binding.id in paused,
        "next": list(map(timestamp, islice(schedule.timetable.after(now), _RUNS_IN_JSON))),
    }
