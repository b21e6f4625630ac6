"""Pages beside the chat, which show what the sandbox has recorded."""

from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from threadwire_sandbox.pages import slack_calls, spend, usage
from threadwire_sandbox.pages.frame import framed
from threadwire_sandbox.running import Running


class Report(NamedTuple):
    """`draw` takes the query, whose `channel` and `ts` say what was open in the chat. It escapes all text."""

    name: str
    title: str
    draw: Callable[[Running, Mapping[str, str]], str]
    of_thread: bool = False  # linked from each thread, and not from the sidebar
    with_any_slack: bool = False  # it needs nothing of the stand-in

    @property
    def path(self) -> str:
        return f"/reports/{self.name}"


REPORTS = (
    Report("slack-calls", "Calls to Slack", slack_calls.slack_calls),
    Report("agent-knew", "What the agent knew", usage.agent_knew, of_thread=True),
    Report("agent-reads", "What this agent reads", usage.agent_reads, with_any_slack=True),
    Report("agent-tools", "Tools in every request", usage.agent_tools, with_any_slack=True),
    Report("spend", "Usage and spend", spend.usage_and_spend, with_any_slack=True),
)


def routes(sandbox: Running) -> list[Route]:
    def route(report: Report) -> Route:
        def page(request: Request) -> Response:
            query = request.query_params
            was_open = "/".join(quote(query[name]) for name in ("channel", "ts") if query.get(name))
            return framed(report.title, report.draw(sandbox, query), back=f"/#{was_open}")

        return Route(report.path, page)

    return [route(report) for report in REPORTS]
