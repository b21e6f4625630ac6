"""`threadwire votes`: how useful people found the answers, by alert name."""

import argparse
import json

from threadwire_cli import deployment
from threadwire_cli.base.output import print_table, progress
lazy from threadwire.usecases.triggers.votes import tallies


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It reads the whole state table."
    parser.add_argument("--json", action="store_true", help="print a JSON list")
    deployment.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with deployment.connect(args) as target, progress("Counting"):
        found = tallies(target.store)
    if args.json:
        print(json.dumps([tally._asdict() for tally in found], indent=2))
    elif found:
        rows = [(one.binding, one.alert or "-", str(one.useful), str(one.not_useful)) for one in found]
        print_table([("BINDING", "ALERT", "USEFUL", "NOT USEFUL"), *rows])
    else:
        print("Nobody has voted yet.")
    return 0
