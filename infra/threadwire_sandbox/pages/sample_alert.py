"""A made-up alert, in the form that Alertmanager posts to Slack."""

import time
from typing import Literal

from threadwire.core.config import Config
from threadwire_sandbox.slack import Posted, Workspace

Step = Literal["fire", "repeat", "resolve"]

_PATIENCE = 5
_LOOK_EVERY = 0.05
_NAME = "CheckoutLatencyHigh payments (critical)"
_STATES = {"fire": "FIRING:1", "repeat": "FIRING:2", "resolve": "RESOLVED"}
_LINK = "http://alertmanager.invalid/#/alerts?receiver=payments"


def senders(config: Config) -> dict[str, str]:
    """The channels that listen to an Alertmanager, each with that bot's id."""
    return {
        binding.spec.chat.channel: trigger.from_.id
        for binding in config.bindings()
        for trigger in binding.spec.chat.triggers
        if binding.spec.chat.channel and trigger.from_ and trigger.preset == "alertmanager"
    }


def post(workspace: Workspace, channel: str, bot_id: str, step: Step) -> str:
    """Returns the `ts` of the message in whose thread Threadwire follows the alert."""
    title, over = f"[{_STATES[step]}] {_NAME}", step == "resolve"
    attachment = {
        "title": title,
        "title_link": _LINK,
        "fallback": f"{title} | {_LINK}",
        "text": f"The p99 latency of checkout is {'back under' if over else 'above'} 2 s.",
        "color": "good" if over else "danger",
    }
    posted = workspace.post_as_bot(bot_id=bot_id, channel=channel, username="Alertmanager", attachments=[attachment])
    return _thread_that_follows(workspace, posted)


def _thread_that_follows(workspace: Workspace, posted: Posted) -> str:
    """Threadwire decides whether a post starts a thread or adds a note to an earlier one, so this watches it do so."""
    alert = workspace.messages[posted.channel, posted.ts]
    roots = [root.ts for root in workspace.roots(posted.channel) if root.bot_id == alert.bot_id]
    deadline = time.monotonic() + _PATIENCE
    while len(roots) > 1 and time.monotonic() < deadline:
        for ts in reversed(roots):
            answers = workspace.answers(posted.channel, ts)
            # An investigation that is still streaming changes by itself.
            if any(each.ts > alert.ts or (each.revision > alert.revision and not each.streaming) for each in answers):
                return ts
        time.sleep(_LOOK_EVERY)
    return next((ts for ts in reversed(roots) if workspace.answers(posted.channel, ts)), posted.ts)
