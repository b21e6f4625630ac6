"""The three reports of what agents read."""

import time
from collections.abc import Callable, Iterable, Mapping
from html import escape
from urllib.parse import urlencode

from threadwire.core.base.text import cut, one_line
from threadwire.core.chat.ids import ThreadId
from threadwire.core.usage import reports
from threadwire.core.usage.reports import Bar, Sheet, Table
from threadwire.usecases.operations import usage
from threadwire_sandbox.pages import text
from threadwire_sandbox.running import Running

_QUOTED_UNITS = 120
_NO_HOSTED_AGENT = (
    "This report sizes the tools of the agents that Threadwire hosts (kind: Agent), and this config has none. "
    "An agent that runs elsewhere keeps its tools to itself. What the agent knew, above each thread, lists its calls."
)


def agent_knew(sandbox: Running, query: Mapping[str, str]) -> str:
    channel, ts = query.get("channel", "")[:64], query.get("ts", "")[:64]
    heading = _thread_name(sandbox, channel, ts)
    if not (found := usage.what_the_agent_knew(sandbox.store, ThreadId.of(channel, ts))):
        return heading + _say(reports.NOTHING_IN_THREAD)
    link = f"https://sandbox.slack.invalid/archives/{channel}/p{ts.replace('.', '')}"
    command = escape(f"threadwire context thread {link} --sandbox {sandbox.url}")
    drawn = "".join(_sheet(reports.knew(each)) for each in found)
    return f'{heading}{drawn}<p class="command">In a terminal: <code>{command}</code></p>'


def agent_reads(sandbox: Running, query: Mapping[str, str]) -> str:
    def sheet(subject: str, days: int) -> Sheet:
        return reports.reads(usage.what_it_reads(sandbox.store, subject, days, time.time()))

    return _each_agent(sandbox, query, sheet) or _say("The config has no agent.")


def agent_tools(sandbox: Running, query: Mapping[str, str]) -> str:
    def sheet(subject: str, days: int) -> Sheet | None:
        found = usage.tools_in_every_request(sandbox.store, sandbox.config, subject, days, time.time())
        return reports.tools(found) if found else None

    return _each_agent(sandbox, query, sheet) or _say(_NO_HOSTED_AGENT)


def _thread_name(sandbox: Running, channel: str, ts: str) -> str:
    if not (root := sandbox.slack.messages.get((channel, ts))):
        return ""
    found = sandbox.slack.channels[channel]
    where = "a direct message" if found.kind == "im" else f"#{found.name}"
    opening = text.mrkdwn(cut(one_line(root.text or root.visible_text), _QUOTED_UNITS, "…"), sandbox.slack)
    return f'<p class="thread">The thread in {escape(where)} that starts <q>{opening}</q></p>'


def _each_agent(sandbox: Running, query: Mapping[str, str], sheet: Callable[[str, int], Sheet | None]) -> str:
    days = next((days for days in usage.PERIODS if str(days) == query.get("days")), usage.PERIODS[0])

    def period(other: int) -> str:
        address = escape(urlencode({**query, "days": other}))
        return f"<b>{other} days</b>" if other == days else f'<a href="?{address}">{other} days</a>'

    drawn = "".join(_sheet(found) for subject in usage.subjects(sandbox.config) if (found := sheet(subject, days)))
    return drawn and f"<p>{' · '.join(map(period, usage.PERIODS))}</p>{drawn}"


def _sheet(sheet: Sheet) -> str:
    tables = "".join(_table(table, sheet.scale) for table in sheet.tables)
    notes = "".join(f"<li>{escape(note)}" for note in sheet.notes)
    lead = _say(" ".join(sheet.lead))
    return f'<section class="sheet"><h2>{escape(sheet.title)}</h2>{lead}{tables}<ul>{notes}</ul></section>'


def _table(table: Table, scale: int) -> str:
    when = time.strftime(" <time>%H:%M:%S</time>", time.localtime(table.at)) if table.at else ""
    columns = "".join(f'<th class="size">{escape(column)}' for column in table.columns)
    legend = "".join(f"<span>{escape(column)}</span> " for column in table.columns) if table.columns[1:] else ""
    rows = "".join(_row(bar, scale) for bar in table.bars)
    total = f"<tfoot><tr><th>Total{_sizes(table.totals)}<td></tfoot>" if table.adds_up else ""
    note = f'<p class="note">{escape(table.note)}</p>' if table.note else ""
    return (
        f"<table><caption>{escape(table.caption)}{when}</caption>"
        f'<thead><tr><th>{escape(table.subject)}{columns}<td class="legend">{legend}</thead>'
        f"<tbody>{rows}</tbody>{total}</table>{note}"
    )


def _row(bar: Bar, scale: int) -> str:
    first, last = (100 * (size or 0) / scale for size in (bar.sizes[0], bar.sizes[-1]))
    spans = f'<span style="width:{first:.1f}%"></span><span style="width:{max(last - first, 0):.1f}%"></span>'
    label = f"{escape(bar.label)}<small>{escape(bar.remark)}</small>"
    return f'<tr><td>{label}{_sizes(bar.sizes)}<td class="bar"><div>{spans}</div></tr>'


def _sizes(sizes: Iterable[int | None]) -> str:
    return "".join(f'<td class="size">{"-" if size is None else f"{size:,}"}' for size in sizes)


def _say(words: str) -> str:
    return f"<p>{escape(words)}</p>"
