"""`threadwire usage`: turns, people, votes, tokens and dollars."""

import argparse
import json
import sys

from threadwire.core.usage import spend_table
from threadwire.core.usage.spend import Grouping
from threadwire.usecases.operations.spend import spend
from threadwire_cli import deployment
from threadwire_cli.base.output import print_table, progress, timestamp
from threadwire_cli.base.period import period_of
from threadwire_cli.reports import spend as report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Dollars are US dollars at list prices, and days are UTC."
    add = parser.add_argument
    add("--by", nargs="+", choices=list(map(str, Grouping)), default=["binding"], help="the rows (default: binding)")
    add("--since", default="30d", metavar="TIME", help="an age such as 7d, or a UTC date or time (default: 30d)")
    add("--until", metavar="TIME", help="likewise (default: now)")
    add("--binding", metavar="NAME", help="only this one: NAMESPACE/NAME, or a name in the default namespace")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print a JSON list")
    form.add_argument("--csv", action="store_true", help="print CSV, for a spreadsheet")
    deployment.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    period, by = period_of(args), [Grouping(name) for name in dict.fromkeys(args.by)]
    with deployment.connect(args) as target, progress("Adding up"):
        found = spend(target.store, period, by)
    if args.json:
        print(json.dumps(report.records(found, by), indent=2))
    elif args.csv:
        report.write_csv(found, by, sys.stdout)
    elif found.rows:
        print_table(report.table(found, by))
        if note := spend_table.note(found):
            print(f"\n{note}")
    else:
        of = f" of Binding {period.binding}" if period.binding else ""
        print(f"No turn{of} has ended since {timestamp(period.since)}. --since looks further back.")
    return 0
