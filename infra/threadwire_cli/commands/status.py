"""`threadwire status`: each Binding's conditions, as the last probes stored them, and what it serves."""

import argparse
import json

from threadwire.core.base import conditions
from threadwire.core.base.conditions import PROBED, READY, STATUSES, BindingStatus, Condition, ProbePass
from threadwire.core.base.text import printable
from threadwire.core.thread.grants import GRANTS, ChannelGrant
from threadwire.usecases.operations.switches import paused_bindings
from threadwire_cli import deployment
from threadwire_cli.base.output import print_table, timestamp
from threadwire_cli.reports.served import served

_COLUMNS = (READY, *PROBED)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object for each Binding")
    deployment.add_arguments(parser)
    parser.epilog = "Exits with 1 unless every Binding is ready. `threadwire doctor` probes at once."


def run(args: argparse.Namespace) -> int:
    with deployment.connect(args) as target:
        now, paused = target.runtime.now(), paused_bindings(target.store)
        stored = {status.binding: status.conditions for status in target.store.query([BindingStatus], STATUSES)}
        last_pass = target.store.get(ProbePass, ProbePass().key())
        found = {it.id: stored.get(it.id) or conditions.updated({}, {}, now) for it in target.config.bindings()}
        serves = served(target.config, target.store.query([ChannelGrant], GRANTS))
    stale = last_pass is not None and last_pass.is_stale(now)
    if args.json:
        for id, binding in found.items():
            listed = {name: it.model_dump() | {"since": timestamp(it.since)} for name, it in binding.items()}
            state = {"binding": id, "paused": id in paused, "stale": stale, "conditions": listed}
            print(json.dumps(state | {"serves": serves[id].as_json()}))
    else:
        _print(found, paused)
        for each in serves.values():
            print("", *map(printable, each.lines()), sep="\n")
        when = f"last ran at {timestamp(last_pass.at)}" if last_pass else "have not run yet"
        print(f"\nThe scheduled probes {when}{', so this is stale' if stale else ''}. `threadwire doctor` probes now.")
    return int(stale or any(binding[READY].status != "True" for binding in found.values()))


def _print(found: dict[str, dict[str, Condition]], paused: list[str]) -> None:
    rows = [
        [id, *(binding[name].status for name in _COLUMNS), "yes" if id in paused else "no"]
        for id, binding in found.items()
    ]
    print_table([["Binding", *_COLUMNS, "Paused"], *rows])
    for id, binding in found.items():
        for name in PROBED:
            it = binding[name]
            if it.message and it.reason != conditions.NOT_PROBED:
                print(f"\n{id}: {name} is {it.status} since {timestamp(it.since)} ({it.reason})")
                print(f"  {printable(it.message)}")
