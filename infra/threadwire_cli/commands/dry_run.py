"""`threadwire dry-run`: what a Binding's triggers would make of a channel's messages. It writes nothing."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from threadwire.core.base.redact import redact
from threadwire.core.base.text import counted, cut, one_line, printable
from threadwire_cli import deployment
from threadwire_cli.base import arguments, project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import timestamp
lazy from threadwire.core.config import Binding, Config
lazy from threadwire.core.triggers.replay import Replayed, replay, replay_events
lazy from threadwire_cli.reports import history

_SHOWN_UNITS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The triggers are those of your files, deployed or not. A deployment only lends its bot token."
    parser.add_argument("binding", nargs="?", metavar="BINDING", help="needed where the config has several")
    project.add_config_argument(parser)
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--messages", type=Path, metavar="FILE", help="saved JSON messages, in place of the channel")
    saved.add_argument("--events", type=Path, metavar="FILE", help="saved webhook bodies or EventBridge events")
    parser.add_argument("--since", default="7d", help="how far back to read the channel (default: 7d)")
    parser.add_argument("--duration", default="2m", help="how long an investigation is taken to last (default: 2m)")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with fields and prompts too")
    deployment.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    config = project.load(args)
    binding, duration = _binding(config, args.binding), arguments.duration_of(args.duration, "--duration")
    if args.events:
        results = list(replay_events(binding, history.events_from_file(args.events), time.time(), duration))
    else:
        us, messages = history.from_file(args.messages) if args.messages else history.from_slack(args, config, binding)
        results = list(replay(binding, messages, us, duration))
    decisions = Counter(result.decision for result in results)
    stopped = Counter(result.limit for result in results if result.limit)
    if args.json:
        report = {"binding": binding.id, "decisions": decisions, "limited": stopped}
        print(json.dumps(report | {"messages": list(map(_as_json, results))}, indent=2))
        return 0
    for result in results:
        print(*map(printable, _lines(result)), sep="\n")
    tally = ", ".join(f"{count} {decision}" for decision, count in decisions.most_common())
    print(f"\n{counted(len(results), 'message')}{f': {tally}' if tally else ''}.")
    by = ", ".join(f"{count} by the {limit}" for limit, count in stopped.most_common())
    outcome = f"{counted(stopped.total(), 'start')} ({by})" if stopped else "nothing"
    print(f"With investigations that last {args.duration}, the limits would have stopped {outcome}.")
    return 0


def _binding(config: Config, name: str | None) -> Binding:
    bindings = {binding.id: binding for binding in config.bindings()}
    if name:
        return bindings[arguments.binding_among(name, bindings)]
    if len(bindings) != 1:
        raise CommandError(f"The config has {counted(len(bindings), 'Binding')}. Name one: threadwire dry-run BINDING.")
    return next(iter(bindings.values()))


def _lines(result: Replayed) -> Iterator[str]:
    decision = f"{result.decision} ({result.limit})" if result.limit else result.decision
    heading = result.fields["title"] or result.fields["text"] or result.fields["body"]
    yield f"{timestamp(float(result.ts))}  {result.sender:<12} {decision:<14} {_brief(heading)}"
    if result.trigger is not None:
        values = " ".join(f"{name}={_brief(value)!r}" for name, value in result.values.items())
        yield f"    triggers[{result.trigger}]  {values}".rstrip()
    for miss in result.misses:
        verb = "matches" if miss.entry.startswith("exclude") else "does not match"
        yield f"    triggers[{miss.position}]  {miss.entry} {verb}: {miss.regex}"


def _brief(text: str) -> str:
    return cut(one_line(redact(text)), _SHOWN_UNITS, "…")


def _as_json(result: Replayed) -> dict[str, object]:
    return result._asdict() | {
        "values": {name: redact(value) for name, value in result.values.items()},
        "fields": {name: redact(text) for name, text in result.fields.items() if text},
        "misses": [{"trigger": miss.position, "entry": miss.entry, "regex": miss.regex} for miss in result.misses],
    }
