"""The config's schedules on the chat page, where each can be started without waiting for its time."""

import time
from uuid import uuid4

from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.config import Config
from threadwire.core.triggers.schedules import Schedule, schedules_of
from threadwire_sandbox.running import Running
from threadwire_sandbox.slack.arguments import Json

_PATIENCE = 10
_LOOK_EVERY = 0.05


def in_channel(config: Config, channel: str) -> list[Schedule]:
    bindings = (binding for binding in config.bindings_by_id(channel) if binding.spec.chat.channel == channel)
    return [schedule for binding in bindings for schedule in schedules_of(binding)]


def view(schedule: Schedule) -> Json:
    return {"id": schedule.id, "name": schedule.trigger.name, "when": schedule.timetable.in_words()}


def run_now(sandbox: Running, schedule: Schedule, channel: str) -> str | None:
    """As `threadwire schedules --run` does. Returns the `ts` of the message that the run posts, if it posts one."""
    before = {root.ts for root in sandbox.slack.roots(channel)}
    event = QueuedEvent(Source.SCHEDULE, {"schedule": schedule.id, "operator": "sandbox"}, uuid4().hex, time.time())
    sandbox.emulator.send("intake", event.dumps(), group="schedules")
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        if posted := [root.ts for root in sandbox.slack.roots(channel) if root.ours and root.ts not in before]:
            return posted[0]
        time.sleep(_LOOK_EVERY)
    return None
