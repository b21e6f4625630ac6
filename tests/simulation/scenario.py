"""One seeded run: people talk to agents while everything around them fails, and then the promises are checked."""

from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

from tests.simulation.people import People
from tests.simulation.promises import HELD_UP, NOT_STOPPED, SILENT, broken_promises
from tests.simulation.world import World
from tests.support.sandbox import resource
from threadwire_sandbox.slack import ALERTS, CHANNEL

STORMY = 150  # seconds, after which no new fault strikes
_RECOVERY = 190  # for a dead runner's slot to lapse, and a sweep to follow
_HOGS = ["hang", "hang", "lines 200 4"]
_ANSWERED_WITHIN, _STOPPED_WITHIN = 15, 3


@dataclass
class Outcome:
    seed: int
    broken: list  # each is (promise, detail)
    counts: dict
    trace: list = field(repr=False)


def other_binding(spec):
    backend = resource("AgentBackend", "other", {"url": "https://other.example.com"})
    return [backend, resource("Binding", "other", spec | {"agent": {"backendRef": {"name": "other"}}})]


def start_faults(world, random):
    """Calls fail, and Slack's events come late."""
    world.chaos.rate = random.choice([0.005, 0.02, 0.02, 0.05])
    world.delay_of = lambda payload: random.choice([0.02] * 6 + [0.5, 3, 20])


def run(seed, modes=("auto", "auto", "all", "mention")):
    random = Random(f"people {seed}")
    chat = {"output": random.choice(["live", "live", "live", "final"]), "threadReplies": random.choice(modes)}
    binding = {"chat": chat, "interactions": {"toolApprovals": True, "timeout": random.choice(["5s", "2m"])}}
    has_hogs = random.random() < 0.1
    has_two_bindings = has_hogs or random.random() < 0.3
    extra = other_binding(binding | {"chat": chat | {"channel": ALERTS}}) if has_two_bindings else ()
    turn_timeout, capacity = random.choice([15, 60, 900]), random.choice([3, 4] if has_hogs else [1, 3, 50])
    with World(seed, turn_timeout=turn_timeout, capacity=capacity, binding=binding, extra=extra) as world:
        start_faults(world, random)
        world.agent.picks_context, world.agent.stores_text_late = random.random() < 0.2, random.random() < 0.2
        world.agent.runs_unwatched = random.random() < 0.8
        approvals_on_record = []
        world.agent.on_tool_run = lambda run: approvals_on_record.append((run, world.audit("approval_decided")))
        channels = (CHANNEL, ALERTS) if has_two_bindings and not has_hogs else (CHANNEL,)
        people = People(world, random, chat["threadReplies"], channels)
        people.converse(until=world.clock.now + STORMY + 60)
        hogs = [people.write(random.choice(_HOGS), mentions=True) for _ in range((capacity + 1) * has_hogs)]
        world.run(STORMY)
        world.chaos.rate, world.delay_of = 0, lambda payload: 0.02
        world.run(_RECOVERY if hogs else 65)
        try:
            broken = list(_beside_hogs(world, people, hogs)) if hogs else []
            world.settle()
            # Whatever was left as context must reach the agent with the next turn.
            for root in filter(people.exists, people.roots):
                people.write("short", mentions=True, root=root)
            world.settle()
            broken += broken_promises(world, people, approvals_on_record)
        except AssertionError as unsettled:
            broken = [(SILENT, str(unsettled))]
        return Outcome(seed, broken, _counts(world, people, hogs), _trace(world))


def _beside_hogs(world, people, hogs):
    """One Binding has more tasks than there are runners, and none of them ends."""
    other = people.write("write 3 1", mentions=True, channel=ALERTS)
    world.run(_ANSWERED_WITHIN)
    if not any(text.endswith("w2") for text in world.texts(other.posted)):
        yield HELD_UP, f"another Binding got {world.texts(other.posted)}"
    for hog in hogs:
        was_followed = not any(entry.thread.endswith(hog.root) for entry in world.audit("turn_ended"))
        world.reply(hog.posted, "stop")
        world.run(_STOPPED_WITHIN)
        running = [run for run in world.agent.runs if hog.words[0] in run.request.words and run.state == "working"]
        if was_followed and running:
            yield NOT_STOPPED, hog.words[0]


def _counts(world, people, hogs):
    runs = world.agent.runs
    return {
        "messages": len(people.written),
        "edits": sum(len(one.words) - 1 for one in people.written),
        "deletions": sum(one.is_deleted for one in people.written),
        "tasks that never end": len(hogs),
        "agent runs": len(runs),
        "offers of Run again": sum(entry.outcome == "lookup_incomplete" for entry in world.audit("turn_ended")),
        "messages run twice by a press of Run again": sum(
            sum(word in run.request.words for run in runs for word in one.words) > 1 for one in people.written
        ),
        "messages deleted as doubles, or to be posted anew": sum(
            call.method == "chat.delete" and not call.error for call in world.slack.calls
        ),
        "fault: reorder": sum(later < earlier for earlier, later in pairwise(dict.fromkeys(world.stored_asks))),
        **{f"fault: {fault}": count for fault, count in world.chaos.faults.items()},
    }


def _trace(world):
    trace = [(call.at, call.method, call.arguments) for call in world.slack.calls] + world.telemetry.lines
    trace += [(entry.at, entry.event, entry.outcome, entry.details) for entry in world.audit()]
    trace += [(run.started_at, "agent run", run.task.id, run.request.text) for run in world.agent.runs]
    return trace + [(float(m.ts), m.user, m.visible_text) for m in world.slack.messages.values()]
