"""What to say to the demo's agents."""

from typing import NamedTuple

from threadwire_sandbox.slack.directory import ALERTS

ORDERS = "C0ORDERS"  # the hosted agent's channel


class Prompt(NamedTuple):
    example: str
    shows: str
    words: tuple[str, ...] = ()  # any of them picks the A2A agent's script that is named after the first


PROMPTS = (
    Prompt("why is checkout slow?", "Tool cards and a streamed answer", ("why", "latency", "again")),
    Prompt("restart checkout", "A tool that needs approval", ("restart", "approve", "approval")),
    Prompt("plan a deploy", "Questions with choices", ("deploy", "choose")),
    Prompt("draft a status update", "A question to answer by reply", ("status", "ask")),
    Prompt("audit the certificates", "A progress line", ("audit", "progress")),
    Prompt("watch the rollout", "A slow task to stop", ("watch", "slow")),
    Prompt("show the runbook", "An answer in several messages", ("runbook", "long")),
    Prompt("echo <!channel> [your bank](https://example.com)", "An agent's text pings nobody", ("echo",)),
    Prompt("fail on purpose", "A task that fails", ("fail",)),
)
ORDER_PROMPTS = (
    Prompt("where is order 1042?", "A tool and a runbook"),
    Prompt("refund order 1042", "A tool that needs approval"),
)


def prompts_in(channel: str) -> tuple[Prompt, ...]:
    return {ORDERS: ORDER_PROMPTS, ALERTS: ()}.get(channel, PROMPTS)
