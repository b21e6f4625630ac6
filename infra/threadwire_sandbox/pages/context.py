"""The three reports of what agents read."""

import time
from collections.abc import Callable, Mapping
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from botocore.config import Config

from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.core.thread.head import thread_key
from threadwire.core.usage import reports
from threadwire.core.usage.reports import Bar, Sheet
from threadwire.usecases.operations import usage
from threadwire_sandbox.aws_session import session_without_profile
from threadwire_sandbox.emulator import REGION

if TYPE_CHECKING:
    from threadwire_sandbox.sandbox import Sandbox

_STYLE = """<style>
.sheet { margin: 24px 0 36px; }
.sheet h2 { font-size: 1.1rem; overflow-wrap: anywhere; }
.sheet table { display: table; border-collapse: collapse; }
.sheet th, .sheet td { padding: 5px 12px 5px 0; border: 0; background: none; text-align: left; vertical-align: middle; }
.sheet .size { width: 1%; text-align: right; white-space: nowrap; }
.sheet .bar { width: 50%; padding-right: 0; }
.sheet .bar div { display: flex; height: 14px; }
.sheet .bar span { background: #3574d0; }
.sheet .bar span + span { opacity: 0.35; }
.sheet small, .sheet ul { color: var(--faint); }
.sheet small { display: block; }
.command { color: var(--faint); overflow-wrap: anywhere; }
</style>"""


def agent_knew(sandbox: "Sandbox", query: Mapping[str, str]) -> str:
    channel, ts = query.get("channel", "")[:64], query.get("ts", "")[:64]
    if not (found := usage.what_the_agent_knew(_store(sandbox), thread_key(channel, ts))):
        return _say(reports.NOTHING_IN_THREAD)
    link = f"https://sandbox.slack.invalid/archives/{channel}/p{ts.replace('.', '')}"
    command = escape(f"threadwire context thread {link} --sandbox {sandbox.url}")
    drawn = "".join(_sheet(reports.knew(each)) for each in found)
    return f'{_STYLE}{drawn}<p class="command">In a terminal: <code>{command}</code></p>'


def agent_reads(sandbox: "Sandbox", query: Mapping[str, str]) -> str:
    def sheet(subject: str, days: int) -> Sheet:
        return reports.reads(usage.what_it_reads(_store(sandbox), subject, days, time.time()))

    return _each_agent(sandbox, query, sheet) or _say("The config has no agent.")


def agent_tools(sandbox: "Sandbox", query: Mapping[str, str]) -> str:
    def sheet(subject: str, days: int) -> Sheet | None:
        found = usage.tools_in_every_request(_store(sandbox), sandbox.config, subject, days, time.time())
        return reports.tools(found) if found else None

    return _each_agent(sandbox, query, sheet) or _say(
        "The config has no hosted Agent. An A2A agent's tools are its own."
    )


def _each_agent(sandbox: "Sandbox", query: Mapping[str, str], sheet: Callable[[str, int], Sheet | None]) -> str:
    days = next((days for days in usage.PERIODS if str(days) == query.get("days")), usage.PERIODS[0])
    drawn = "".join(_sheet(found) for subject in usage.subjects(sandbox.config) if (found := sheet(subject, days)))
    periods = (f"<b>{n} days</b>" if n == days else f'<a href="?days={n}">{n} days</a>' for n in usage.PERIODS)
    return drawn and f"{_STYLE}<p>{' · '.join(periods)}</p>{drawn}"


def _sheet(sheet: Sheet) -> str:
    table = ""
    if sheet.bars:
        sizes = "".join(f'<th class="size">{escape(column)}' for column in sheet.columns[1:])
        rows = "".join(_row(bar, sheet.scale) for bar in sheet.bars)
        table = f"<table><tr><th>{escape(sheet.columns[0])}{sizes}<td></tr>{rows}</table>"
    notes = "".join(f"<li>{escape(note)}" for note in sheet.notes)
    lead = _say(" ".join(sheet.lead))
    return f'<section class="sheet"><h2>{escape(sheet.title)}</h2>{lead}{table}<ul>{notes}</ul></section>'


def _row(bar: Bar, scale: int) -> str:
    """The bar is solid up to the first size, and pale on to the last."""
    first, last = (100 * (size or 0) / scale for size in (bar.sizes[0], bar.sizes[-1]))
    sizes = "".join(f'<td class="size">{"-" if size is None else f"{size:,}"}' for size in bar.sizes)
    spans = f'<span style="width:{first:.1f}%"></span><span style="width:{max(last - first, 0):.1f}%"></span>'
    return (
        f'<tr><td>{escape(bar.label)}<small>{escape(bar.remark)}</small>{sizes}<td class="bar"><div>{spans}</div></tr>'
    )


def _say(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _store(sandbox: "Sandbox") -> DynamoDb:
    return DynamoDb(_client(sandbox.emulator.url), sandbox.environment(), SystemRuntime())


@cache
def _client(url: str) -> Any:
    """The user's own credentials and proxy have no say here."""
    session = session_without_profile()
    session.set_credentials("sandbox", "sandbox")
    return session.create_client("dynamodb", REGION, endpoint_url=url, config=Config(proxies={}))
