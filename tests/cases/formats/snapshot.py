"""All that a deployment holds in the middle of every kind of work, as JSON: `python -m tests.cases.formats.snapshot`.

The files beside this one were made so, one for each format. Once a format is released, its file is never changed.
"""

import base64
import json
import time

from tests.simulation import tables
from tests.simulation.agent import Run
from tests.simulation.alerting import AlertWorld
from tests.simulation.linking_scenario import create_links_table
from tests.support import hosted
from tests.support.a2a_client import CachedSecrets
from tests.support.alerts import alarm_event, alertmanager, hook, preset, rate, schedule, webhook
from tests.support.models import say, scripted_model, use
from threadwire.core.agents.messages import Ended, Fault, Pause, Paused, Question, Request, Task
from threadwire.core.base import limits, resources
from threadwire.core.base.assumptions import AlarmArrival, Assumption, Fallback
from threadwire.core.base.formats import FORMAT
from threadwire.core.base.records import Save
from threadwire.core.config.applied import AppliedConfig
from threadwire.core.linking.records import Flow, Invitation, Link, Revocation, Sealed, Visit
from threadwire.core.linking.servers import ProtectedServer
from threadwire.core.thread.grants import ChannelGrant
from threadwire.usecases.operations.switches import set_paused
from threadwire_sandbox.slack import BOT_USER, DM, LEAD

# In every text that a person, an alert or an agent wrote, so that a test can tell which items hold any.
MARK = "quince"
ALERTS = [hook(), {"type": "alert", "source": "cloudwatch"}, preset(limits=rate(runs=1))]
TRIGGERS = [{"type": "mention"}, *ALERTS, schedule("0 0 29 2 *")]
CONFIG = {"binding": {"chat": {"triggers": TRIGGERS}, "interactions": {"toolApprovals": True}}}
CHOICE = Pause(
    dialect="kagent", questions=(Question(text=f"Which {MARK}?", choices=("prod", "dev")), Question(text="Why?"))
)


class HostedIn(hosted.Hosted):
    """A hosted agent on a `World`'s tables and at its time."""

    def __init__(self, world, model):
        self.runtime, self.chat, self.telemetry = hosted.Clock(), hosted.Chat(), hosted.Telemetry()
        self.runtime.ahead = world.clock.now - time.time()
        self.store, self.secrets = world.store, CachedSecrets(None)
        self.commit, self.leaves_at = self.store.commit, float("inf")
        self.deploy(hosted.agent(model=model.spec(), guidance="Use @ask-user.", memory={"enabled": True}))
        self.new_thread()


def take():
    with AlertWorld(turn_timeout=60) as world:
        world.deploy(**CONFIG)
        _store_linked_accounts(world)
        threads = _finished_work(world) | _waiting_for_people(world) | _running_turns(world) | _queued_work(world)
        world.kill()
        return {
            "format": FORMAT,
            "at": world.clock.now,
            "config": CONFIG,
            "threads": {name: [posted.channel, posted.ts] for name, posted in threads.items()},
            "redelivery": threads["answered"].envelopes[0],
            "hosted": _hosted_question(world),
            "tables": {table: world.items(table) for table in (*resources.TABLES, "links")},
            "queues": {
                name: [{"body": message.body, "group": message.group} for message in queue.messages]
                for name, queue in world.queues.items()
            },
            "slack": world.slack.dump(),
            "agent": [_task(run) for run in world.agent.runs],
        }


def restore(snapshot):
    """A new deployment on that data. The agent's running tasks stand still, until a test ends them."""
    world = AlertWorld(seed=1)
    create_links_table()
    world.deploy(**snapshot["config"])
    world.skip(snapshot["at"] + limits.VISIBILITY - world.clock.now)  # when the messages in flight come back
    for table, items in snapshot["tables"].items():
        for item in items:
            tables.serve("put_item", {"TableName": f"simulated-{table}", "Item": item})
    world.slack.restore(snapshot["slack"])
    world.agent.runs += map(_run, snapshot["agent"])
    for name, messages in snapshot["queues"].items():
        for message in messages:
            world.queues[name].send(**message)
    return world


def dumps(snapshot):
    """One line for each item and message."""

    def written(value, depth):
        if isinstance(value, dict) and depth < 2:
            return "{\n" + ",\n".join(f"{json.dumps(k)}: {written(v, depth + 1)}" for k, v in value.items()) + "\n}"
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(written(each, 2) for each in value) + "\n]"
        return json.dumps(value, default=lambda raw: base64.b64encode(raw).decode())

    return written(snapshot, 0)


def loads(text):
    return json.loads(text, object_hook=lambda node: {"B": base64.b64decode(node["B"])} if "B" in node else node)


def _finished_work(world):
    set_paused(world.store, "default/retired", paused=True, operator="operator", now=world.clock.now)
    world.sweep("probes")
    _store_what_needs_another_setup(world)
    world.slack.post(f"{MARK} chatter")
    world.slack.post(f"say {MARK}", channel=DM)
    answered = world.slack.mention(f"{MARK} hello")
    world.webhook(webhook(f"{MARK}Errors", summary=MARK))
    [card] = world.cards()
    world.press(card, "Useful")
    alert = world.bot_posts(alertmanager(f"{MARK}Latency"))
    world.bot_posts(alertmanager(f"{MARK}Limited"))
    _pause(world, True)
    world.webhook(webhook(f"{MARK}Held"))
    _pause(world, False)
    return {"answered": answered, "card": card, "alert": alert}


def _pause(world, paused):
    set_paused(world.store, "default/payments", paused=paused, operator="operator", now=world.clock.now)
    world.run(limits.SWITCH_CACHE + 1)


def _store_what_needs_another_setup(world):
    now = world.clock.now
    records = [
        AppliedConfig(deploy="deploy", versions=["version"]),
        ChannelGrant(channel="C0INCIDENT", name="incident-7", added_by=LEAD, added_at=now),
        Fallback(assumption=Assumption.STREAM, code="unknown_method", at=now),
        AlarmArrival(name="threadwire-selftest-1", at=now),
    ]
    world.store.commit(*map(Save, records))


def _store_linked_accounts(world):
    create_links_table()
    now, sealed = world.clock.now, Sealed(data_key="a2V5", ciphertext="dGV4dA==")
    server = ProtectedServer(id="Tool/default/orders", url="https://orders.example.com/mcp", is_mcp=True)
    link = Link(owner=LEAD, server=server, sealed=sealed, keep_until=now + limits.LINK_IDLE)
    under_way = {"owner": LEAD, "keep_until": now + limits.SIGN_IN_TIME}
    invitation = Invitation(id="1", server=server, agents=("payments",), thread="C0PAYMENTS/1.1", **under_way)
    flow, visit = Flow(name="1", sealed=sealed, **under_way), Visit(id="1", invitation=invitation, **under_way)
    world.store.commit(*map(Save, [link, invitation, flow, visit, Revocation(id="1", at=now, link=link)]))


def _waiting_for_people(world):
    world.agent.picks_context, world.agent.refusal = True, Fault.LOST
    unsent = world.slack.mention(f"{MARK} once more")
    world.run_until(lambda: world.offered(unsent, "Run again"))
    world.agent.picks_context, world.agent.refusal, world.agent.question = False, None, CHOICE
    scripts = {"approval": "approve", "pressed": "approve", "question": "ask"}
    threads = {name: world.slack.mention(f"{MARK} {script}") for name, script in scripts.items()}
    threads["later"] = world.slack.mention(f"in 2d: say {MARK} later")
    world.run(5)
    return threads | {"unsent": unsent}


def _running_turns(world):
    handed_over = world.slack.mention(f"{MARK} lines 300 1")
    world.run(25)
    running = world.slack.mention(f"{MARK} lines 100 1")
    world.run(10)
    world.reply(running, f"say {MARK} queued")
    world.slack.fail_next("chat.postMessage", "ratelimited", times=2, retry_after=120)  # live, and then final
    undelivered = world.slack.mention("say " + f"{MARK} " * 2500 + "end")  # long enough to be stored compressed
    world.run(5)
    world.limits |= {"turns": 0, "urgent": 0}
    world.run(10)
    return {"handed over": handed_over, "running": running, "undelivered": undelivered}


def _queued_work(world):
    """Each queue is stopped in turn, so that what the one before it made stays where it is."""
    [question] = [m for m in world.slack.messages.values() if any(b.label == "Submit" for b in m.buttons)]
    world.slack.press(question, "Submit", choices={"threadwire-input.0": "dev", "threadwire-input.1": MARK})
    edited = world.slack.mention(f"say {MARK} mistake")
    world.run(1)
    world.slack.edit(edited.channel, edited.ts, f"<@{BOT_USER}> say {MARK} corrected")
    world.limits["outbox"] = 0
    world.webhook(webhook(f"{MARK}Posted"), wait=1)
    world.limits |= {"intake": 0, "outbox": 1}
    world.webhook(webhook(f"{MARK}Queued"), wait=1)
    world.limits |= {"intake": 0, "outbox": 0}
    world.alarm(alarm_event(f"{MARK}-5xx", at=world.clock.now), wait=0)
    prompts = [m for m in world.slack.messages.values() if any(b.label == "Approve" for b in m.buttons)]
    world.slack.press(max(prompts, key=lambda prompt: prompt.thread_ts), "Approve", user=LEAD)
    acknowledged = world.slack.mention(f"say {MARK} acknowledged")
    world.run(1)
    return {"acknowledged": acknowledged, "edited": edited}


def _hosted_question(world):
    with scripted_model() as model:
        notes = json.dumps({"facts": [f"Grows {MARK}."], "conversation": MARK})
        model.script(say(f"Noted, {MARK}."), say(notes), use("ask-user", question=f"Which {MARK}?"))
        agent = HostedIn(world, model)
        agent.ask(f"I grow {MARK}")
        assert agent.ask(f"Pick a {MARK}").pause
        return {"thread": agent.thread, "context": agent.context, "task": agent.task.id}


def _task(run):
    pause = run.end.pause.model_dump() if run.state == "paused" else None
    return run.task.model_dump() | {
        "message": run.request.message_id,
        "text": run.text,
        "state": run.state,
        "pause": pause,
    }


def _run(task):
    request = Request(message_id=task["message"], context_id=task["context_id"], text="")
    run = Run(Task(id=task["id"], context_id=task["context_id"]), request, 0, text=task["text"])
    if task["state"] != "working":
        run.end = Paused(Pause.model_validate(task["pause"])) if task["pause"] else Ended(task["state"])
    return run


if __name__ == "__main__":
    print(dumps(take()))
