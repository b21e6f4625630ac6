"""`threadwire audit`: who did what, and how it ended."""

import argparse
import sys
from dataclasses import replace

from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.text import printable
from threadwire.usecases.operations.audit_log import entries
from threadwire_cli import deployment
from threadwire_cli.base import arguments
from threadwire_cli.base.output import progress, timestamp
from threadwire_cli.base.period import period_of
from threadwire_cli.reports.audit_entries import as_json, described


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--since", default="24h", metavar="TIME", help="an age such as 7d, or a UTC date or time (default: 24h)")
    add("--until", metavar="TIME", help="likewise (default: now)")
    add("--binding", metavar="NAME", help="NAMESPACE/NAME, or a name in the default namespace")
    add("--person", metavar="ID", help="a Slack member id")
    add("--event", default="", metavar="NAME", help="such as turn_ended")
    add("--json", action="store_true", help="print JSON Lines")
    deployment.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    person = "" if args.person is None else arguments.person_of(args.person)
    wanted = replace(period_of(args), person=person, event=args.event)
    with deployment.connect(args) as target, progress("Reading the audit log", redraw=not sys.stdout.isatty()) as read:
        for entry in entries(target.store, wanted):
            print(as_json(entry) if args.json else _line(entry))
            read.done += 1
    if not read.done:
        of = f" of Binding {wanted.binding}" if wanted.binding else ""
        print(f"No entry{of} matches since {timestamp(wanted.since)}. --since looks further back.", file=sys.stderr)
    return 0


def _line(entry: AuditEntry) -> str:
    fields = [timestamp(entry.at), entry.binding or "-", entry.thread, f"{entry.event:<20}", described(entry)]
    return printable("  ".join(fields).rstrip())
