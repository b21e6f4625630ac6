"""What to say to the demo's agents."""

from typing import NamedTuple

from threadwire_sandbox.slack.directory import ALERTS, CHANNEL

ORDERS = "C0ORDERS"  # the hosted agent's channel
REPORTS = "C0REPORTS"  # where the schedule posts


class Prompt(NamedTuple):
    example: str
    shows: str
    words: tuple[str, ...] = ()  # any of them picks the A2A agent's script that is named after the first
    file: str = ""  # one of the page's static files, which is sent with it


PROMPTS = (
    Prompt("why is checkout slow?", "Tool cards and a streamed answer", ("why", "latency", "again")),
    Prompt("restart checkout", "A tool that needs approval", ("restart", "approve", "approval")),
    Prompt("read this log", "A file for the agent", ("read",), file="checkout.log"),
    Prompt("chart the latency", "A chart and a table as files", ("chart", "graph")),
    Prompt("in 1m: has the error rate dropped?", "A follow-up", ("dropped",)),
    Prompt("plan a deploy", "Questions with choices", ("deploy", "choose")),
    Prompt("draft a status update", "A question to answer by reply", ("status", "ask")),
    Prompt("audit the certificates", "A progress line", ("audit", "progress")),
    Prompt("watch the rollout", "A slow task to stop", ("watch", "slow")),
    Prompt("show the runbook", "An answer in several messages", ("runbook", "long")),
    Prompt("echo <!channel> [your bank](https://example.com)", "An agent's text pings nobody", ("echo",)),
    Prompt("fail on purpose", "A task that fails", ("fail",)),
)
SECOND_AGENT = Prompt("orders where is order 1042?", "A second agent, by its handle")
ORDER_PROMPTS = (
    Prompt("where is order 1042?", "A tool and a runbook"),
    Prompt("refund order 1042", "A tool that needs approval"),
)


def prompts_in(channel: str) -> tuple[Prompt, ...]:
    return {CHANNEL: (*PROMPTS, SECOND_AGENT), ORDERS: ORDER_PROMPTS, ALERTS: (), REPORTS: ()}.get(channel, PROMPTS)
