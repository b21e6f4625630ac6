"""`threadwire context`: what agents read, by section."""

import argparse
import json
from collections.abc import Sequence

from threadwire.core.base.text import printable
from threadwire.core.config import Binding, Config
from threadwire.core.usage import reports
from threadwire.core.usage.reports import Sheet, Table
from threadwire.usecases.operations import usage
from threadwire_cli import deployment
from threadwire_cli.base import arguments
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import print_table, timestamp

_BAR_WIDTH = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    views = parser.add_subparsers(title="views", dest="view", metavar="VIEW", required=True)
    thread = views.add_parser("thread", help="What the agent knew, in one thread.")
    thread.add_argument("link", metavar="PERMALINK", help="a link to any message of the thread")
    agent = views.add_parser("agent", help="What this agent reads, over its latest conversations.")
    tools = views.add_parser("tools", help="Tools in every request of a hosted Agent.")
    for view in (agent, tools):
        view.add_argument("name", metavar="NAME", help="a hosted Agent, or a Binding")
        view.add_argument("--days", type=int, choices=usage.PERIODS, default=7, help="how far back (default: 7)")
    for view in (thread, agent, tools):
        view.add_argument("--json", action="store_true", help="print the figures as JSON")
        deployment.add_arguments(view)


def run(args: argparse.Namespace) -> int:
    thread = arguments.thread_of(args.link) if args.view == "thread" else ""
    found: object
    with deployment.connect(args) as target:
        if thread:
            found = conversations = usage.what_the_agent_knew(target.store, thread)
            heading, drawn = f"What the agent knew in thread {thread}", [reports.knew(each) for each in conversations]
        elif args.view == "agent":
            subject, binding = _subject(args.name, target.config)
            found = summary = usage.what_it_reads(target.store, subject, args.days, target.runtime.now(), binding)
            heading, drawn = "What this agent reads", [reports.reads(summary)]
        else:
            (subject, binding), now = _subject(args.name, target.config), target.runtime.now()
            tools = usage.tools_in_every_request(target.store, target.config, subject, args.days, now, binding)
            if not tools:
                raise CommandError(
                    f"{subject} has an A2A agent, whose tools Threadwire cannot see. Name a hosted Agent."
                )
            found, heading, drawn = tools, "Tools in every request", [reports.tools(tools)]
    if args.json:
        print(json.dumps(found, indent=2))
    else:
        _draw(heading, drawn)
    return 0


def _subject(name: str, config: Config) -> tuple[str, Binding | None]:
    """An Agent of that name comes first. A Binding with a hosted agent stands for its share of that Agent's work."""
    subjects: dict[str, tuple[str, Binding | None]] = {subject: (subject, None) for subject in usage.subjects(config)}
    for binding in config.bindings():
        if binding.hosted_agent_id:
            subjects[f"Binding/{binding.id}"] = f"Agent/{binding.hosted_agent_id}", binding
    named = [each for each in subjects if f"/{each}".endswith(f"/{name}")]
    named = [each for each in named if each.startswith("Agent/")] or named
    if len(named) != 1:
        problem = "Several agents are" if named else "No Agent or Binding is"
        raise CommandError(f"{problem} called {printable(name)}. Name one of {', '.join((named or [*subjects])[:10])}.")
    return subjects[named[0]]


def _draw(heading: str, drawn: Sequence[Sheet]) -> None:
    if not drawn:
        print(reports.NOTHING_IN_THREAD)
    for number, sheet in enumerate(drawn):
        print("\n" * bool(number) + f"{heading}: {sheet.title}", " ".join(sheet.lead), "", sep="\n")
        for table in sheet.tables:
            _draw_table(table, sheet.scale)
        for note in sheet.notes:
            print(note)


def _draw_table(table: Table, scale: int) -> None:
    width = max(len(f"{max(table.totals):,}"), *map(len, table.columns))

    def cells(sizes: Sequence[int | None]) -> list[str]:
        return [("-" if size is None else f"{size:,}").rjust(width) for size in sizes]

    legend = f"█ {table.columns[0]}  ░ {table.columns[-1]}" if len(table.columns) > 1 else ""
    rows = [[table.subject, *(column.rjust(width) for column in table.columns), legend, ""]]
    rows += [[bar.label, *cells(bar.sizes), _bar(bar.sizes, scale), bar.remark] for bar in table.bars]
    if table.adds_up:
        rows.append(["Total", *cells(table.totals), "", ""])
    print(f"{table.caption} ({timestamp(table.at)})" if table.at else table.caption)
    print_table(rows)
    print(f"{printable(table.note)}\n" if table.note else "")


def _bar(sizes: Sequence[int | None], scale: int) -> str:
    """Solid up to the first size, and shaded on to the last."""
    first, last = (-(-(size or 0) * _BAR_WIDTH // scale) for size in (sizes[0], sizes[-1]))
    return "█" * first + "░" * (last - first)
