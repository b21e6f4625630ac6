"""What the demo agent says and does. Every figure in here is made up."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from threadwire_sandbox.demo import chart
from threadwire_sandbox.demo.prompts import PROMPTS
from threadwire_sandbox.demo.turn import Turn

Script = Callable[[Turn], Awaitable[None]]

_DIAGNOSIS = """\
**Checkout is waiting for database connections.** Release `v2.41.0` cut the pool from 50 to 10.

| | Before | Now |
|---|---|---|
| p99 latency | 240 ms | 2.8 s |
| Pool in use | 38% | 100% |

To put it back:

```
kubectl -n payments set env deploy/checkout DB_POOL_SIZE=50
```

Or tell me to *restart checkout*, and I will ask for approval first."""


async def introduce(turn: Turn) -> None:
    examples = "\n".join(f"- `{prompt.example}`" for prompt in PROMPTS[:4])
    await turn.say(f"Hello! I am the demo agent. I follow a script and call no model. Try:\n\n{examples}")


async def diagnose(turn: Turn) -> None:
    await turn.tool("query_metrics", {"service": "checkout", "metric": "latency_p99"}, {"result": "2.8 s, was 240 ms"})
    await turn.tool("list_releases", {"service": "checkout"}, {"result": "v2.41.0, 12 minutes ago"})
    await turn.say(_DIAGNOSIS)


async def investigate(turn: Turn) -> None:
    if "what was found when it fired" in turn.sent:
        await turn.say("**We have seen this before.** I was given what was found then, and I am checking it again.\n\n")
    await diagnose(turn)


async def report(turn: Turn) -> None:
    await turn.tool("list_alarms", {"window": "12h"}, {"result": "2 fired, 2 resolved"})
    await turn.say("**A quiet night.** Two alarms fired and resolved by themselves, and nothing needs a person.")


async def check_back(turn: Turn) -> None:
    await turn.tool("query_metrics", {"service": "checkout", "metric": "error_rate"}, {"result": "0.2%, was 7%"})
    await turn.say("Yes. Checkout's error rate is down from 7% to **0.2%**.")


async def read_files(turn: Turn) -> None:
    found = []
    for file in turn.text_files:
        first = f"This is its first error:\n\n```\n{file.errors[0]}\n```" if file.errors else "I see no error in it."
        found.append(f"`{file.name}` has {file.length}. {first}")
    for part in turn.other_files:
        found.append(f"I got `{part.filename}`: {len(part.raw):,} bytes of {part.media_type}, for a model to look at.")
    await turn.say("\n\n".join(found) or "I got no file. Paste one, or drop one on this page.")


async def draw_chart(turn: Turn) -> None:
    await turn.say("The p99 latency rose just after release `v2.41.0`. Here are the chart and its figures.")
    await turn.attach("latency.png", "image/png", chart.as_png())
    await turn.attach("latency.csv", "text/csv", chart.as_csv())


async def restart(turn: Turn) -> None:
    arguments = {"namespace": "payments", "deployment": "checkout"}
    if turn.answer is None:
        await turn.say("A restart replaces all six pods, one at a time.")
        await turn.ask_approval("Restart checkout?", "restart_deployment", arguments)
    elif any(decision.get("approved") for decision in turn.structured_answer.get("approvals", ())):
        await turn.tool("restart_deployment", arguments, {"result": "6 of 6 pods ready"})
        await turn.say("Checkout is restarted, and all six pods are ready.")
    else:
        await turn.say("Understood. I left checkout as it is.")


async def plan_deploy(turn: Turn) -> None:
    if turn.answer is None:
        await turn.ask_questions(
            {"question": "Which environment?", "choices": ["staging", "production"]},
            {"question": "Which services?", "choices": ["checkout", "ledger", "refunds"], "multiple": True},
            {"question": "What is the reason?"},
        )
    elif answers := turn.structured_answer.get("answers"):
        environment, services, reason = (", ".join(each["answer"]) for each in answers)
        await turn.say(f"The plan: deploy **{services}** to **{environment}**.\n\n> {reason}")
    else:
        await turn.say("With no answers, I have planned nothing.")


async def draft_status(turn: Turn) -> None:
    if turn.answer is None:
        await turn.ask("What should customers be told?")
    else:
        await turn.say(f"Here is the draft:\n\n> **Investigating.** {turn.answer}")


async def audit(turn: Turn) -> None:
    for number, cluster in enumerate(("staging", "production", "analytics"), 1):
        await turn.progress(f"Reading the certificates of {cluster} ({number} of 3)", seconds=2)
    await turn.say("Of 42 certificates, one expires this month: `ledger-internal`, in 9 days.")


async def watch(turn: Turn) -> None:
    await turn.say("Watching the rollout for five minutes. Press **Stop**, or reply `stop`.\n")
    for pod in range(1, 151):
        await turn.say(f"\n- Pod {pod} of 150 is ready", 4000)
        await asyncio.sleep(2)


async def show_runbook(turn: Turn) -> None:
    advice = (
        "Compare the error rate and the p99 latency with the same hour last week. If either has doubled, look for "
        "a release or a config change in the last hour, and roll it back before you look any further."
    )
    steps = (
        f"### Step {number}: shard {number}\n\n{advice}\n\n```\nkubectl -n payments logs checkout-{number}\n```"
        for number in range(1, 46)
    )
    await turn.say("\n\n".join(["## Checkout runbook", *steps, "That is the whole runbook."]), 4000)


async def echo(turn: Turn) -> None:
    await turn.say(re.split(r"(?i)\becho\b", turn.text, maxsplit=1)[1].strip() or "There is nothing to echo.", 4000)


async def fail(turn: Turn) -> None:
    await turn.tool("query_metrics", {"service": "checkout"}, {"error": "the metrics store did not answer"})
    await turn.fail()


_SCRIPTS: dict[str, Script] = {
    "why": diagnose,
    "restart": restart,
    "read": read_files,
    "chart": draw_chart,
    "dropped": check_back,
    "deploy": plan_deploy,
    "status": draft_status,
    "audit": audit,
    "watch": watch,
    "runbook": show_runbook,
    "echo": echo,
    "fail": fail,
}
_BY_WORD = {word: _SCRIPTS[prompt.words[0]] for prompt in PROMPTS for word in prompt.words}


def script_for(turn: Turn) -> Script:
    """The first known word that a person wrote decides. What no person wrote is the schedule, or an alert."""
    if not turn.from_person:
        return report if "Report on the night" in turn.text else investigate
    if turn.text.startswith("Look at the message"):  # the shortcut
        return diagnose
    words = re.findall(r"\w+", turn.text.lower())
    otherwise = read_files if turn.text_files or turn.other_files else introduce
    return next((_BY_WORD[word] for word in words if word in _BY_WORD), otherwise)
