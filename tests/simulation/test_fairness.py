"""One thread or Binding cannot hold up another, Stop always works, and a message is sent once."""

import pytest

from tests.simulation import agent, slack
from tests.simulation.queues import Message
from tests.simulation.scenario import other_binding
from tests.simulation.world import World
from threadwire.core.agents.messages import AgentError, Ended, Fault, Status, Text
from threadwire.core.base import limits
from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.chat import sentences
from threadwire.core.slack.errors import SlackError
from threadwire_sandbox.slack import ALERTS, EXTERNAL

OTHER = other_binding({"chat": {"channel": ALERTS}})


def started(world, script, count):
    roots = []
    for _ in range(count):
        roots.append(world.slack.mention(script))
        world.run(0.2)
    return roots


def seconds_until(world, condition):
    start = world.clock.now
    world.run_until(condition, patience=120)
    return world.clock.now - start


def answer_takes(world, **where):
    root = world.slack.mention("say hello", **where)
    return seconds_until(world, lambda: "hello" in world.texts(root))


def freeze(monkeypatch, world, *calls):
    """The agent takes these requests and never answers them."""
    call = agent.Client._call

    def frozen(self, name, effect):
        if name not in calls:
            return call(self, name, effect)
        self._process.sleep(limits.AGENT_CALL_TIME)
        raise AgentError(Fault.LOST)

    monkeypatch.setattr(agent.Client, "_call", frozen)


@pytest.mark.parametrize(("capacity", "hung"), [(3, 12), (50, 55)])
@pytest.mark.parametrize("runs_unwatched", [True, False])
def test_hung_threads_hold_up_neither_another_binding_nor_stop(capacity, hung, runs_unwatched):
    with World(capacity=capacity, extra=OTHER) as world:
        world.agent.runs_unwatched = runs_unwatched
        [first, *_] = started(world, "hang", hung)
        assert answer_takes(world, channel=ALERTS) < 2
        world.run(10)
        assert answer_takes(world, channel=ALERTS) < 2
        world.reply(first, "stop")
        assert seconds_until(world, lambda: world.agent.runs[0].state == "canceled") < 3


def test_an_agent_that_never_names_its_tasks_holds_up_no_other_binding(monkeypatch):
    with World(capacity=3, extra=OTHER) as world:
        with monkeypatch.context() as patch:
            freeze(patch, world, "send")
            started(world, "hello", 12)
        assert answer_takes(world, channel=ALERTS) < 2


@pytest.mark.parametrize("extra", [(), OTHER], ids=["alone", "beside another"])
def test_hung_threads_give_way_to_a_thread_of_their_own_binding(extra):
    with World(capacity=3, extra=extra) as world:
        started(world, "hang", 12)
        assert answer_takes(world) < 45


def test_stop_reaches_a_turn_that_has_lost_its_runner():
    with World(capacity=3, turn_timeout=60) as world:
        roots = started(world, "lines 900 1", 4)
        world.run(50)
        [waiting] = [
            r for r in roots if not next(h for h in world.heads() if h.thread.root == r.ts).is_leased(world.clock.now)
        ]
        world.press(waiting, "Stop")
        assert seconds_until(world, lambda: any(run.state == "canceled" for run in world.agent.runs)) < 3


def test_a_decision_reaches_the_agent_while_every_runner_is_busy():
    with World(capacity=1, binding={"interactions": {"toolApprovals": True}}) as world:
        root = world.slack.mention("approve")
        world.run(2)
        started(world, "lines 100 1", 1)
        world.press(root, "Approve")
        assert seconds_until(world, lambda: world.agent.runs[0].tool_runs) < 3
        world.settle()
        assert world.texts(root)[-1] == "t0after." and len(world.agent.runs[0].tool_runs) == 1


@pytest.mark.parametrize("output", ["live", "final"])
def test_the_thread_shows_at_once_that_a_frozen_agent_is_being_stopped(monkeypatch, output):
    with World(binding={"chat": {"output": output}}) as world:
        [root] = started(world, "hang", 1)
        world.run(5)
        freeze(monkeypatch, world, "cancel")
        world.reply(root, "stop")
        assert seconds_until(world, lambda: sentences.STOPPING in "".join(world.texts(root))) < 4
        world.settle()
        assert sentences.STOPPING not in "".join(world.texts(root))
        assert any(text.endswith(sentences.CANCEL_UNCONFIRMED) for text in world.texts(root))


def test_stop_replaces_the_notice_that_a_dead_agent_is_still_tried(world):
    world.agent.refusal = Fault.UNREACHABLE
    root = world.slack.mention("hello")
    world.run(60)
    world.reply(root, "stop")
    world.run(3)
    assert [text.startswith("Stopped by") for text in world.texts(root)] == [True]


@pytest.mark.parametrize("code", ["ratelimited", "missing_scope"])
def test_stop_does_not_wait_behind_an_event_that_keeps_failing(world, monkeypatch, code):
    call = slack.Client.call

    def failing(self, method, **arguments):
        if (method, arguments.get("user")) == ("users.info", EXTERNAL):
            raise SlackError(code, 60)
        return call(self, method, **arguments)

    monkeypatch.setattr(slack.Client, "call", failing)
    [root] = started(world, "lines 900 1", 1)
    world.slack.mention("any news?", thread_ts=root.ts, user=EXTERNAL)
    world.run(0.5)
    world.reply(root, "stop")
    assert seconds_until(world, world.outcomes) < 3


def test_a_stop_holds_for_an_earlier_message_that_arrives_after_it(world):
    root = world.slack.mention("say hi")
    world.settle()
    world.delay_of = lambda payload: 5 if "drop" in payload["event"].get("text", "") else 0.02
    world.reply(root, "drop the table")
    world.reply(root, "stop")
    world.settle()
    assert len(world.agent.runs) == 1


def test_an_hour_of_silence_costs_a_tenth_of_a_runner_and_the_answer_still_comes(world):
    [root] = started(world, "hang", 1)
    busy = 0
    for _ in range(3400 * 4):
        world.run(0.25)
        busy += 0.25 * len(world.busy["turns"])
    assert busy < 340
    world.agent.emit(world.agent.runs[0], Text("a", ", and the rest.", append=True))
    world.agent.emit(world.agent.runs[0], Ended("completed"))
    assert seconds_until(world, lambda: world.texts(root) == ["Half an answer, and the rest."]) < 70


def test_a_resting_task_that_reports_progress_is_not_taken_for_wedged(world):
    started(world, "hang", 1)
    for _ in range(8):
        world.run(600)
        world.agent.emit(world.agent.runs[0], Status("still going"))
    assert world.outcomes() == []


@pytest.mark.parametrize(
    ("late", "outcome"), [(0.5, "completed"), (3, "completed"), (25, "completed"), (60, "lookup_incomplete")]
)
def test_a_send_that_lands_after_a_gateways_timeout_runs_once(world, monkeypatch, late, outcome):
    call = agent.Client._call

    def gateway(self, name, effect):
        if name != "send":
            return call(self, name, effect)
        world.clock.after(late, effect)
        raise AgentError(Fault.LOST, "HTTP 504")

    monkeypatch.setattr(agent.Client, "_call", gateway)
    root = world.slack.mention("hello")
    world.run(120)
    assert len(world.agent.runs) == 1 and world.outcomes() == [outcome]
    assert bool(world.offered(root, "Run again")) == (outcome != "completed")


def test_a_dead_letter_that_always_fails_holds_up_no_later_reply(world):
    root = world.slack.mention("say hi")
    world.settle()
    poison = QueuedEvent(Source.MESSAGE, {}, "0" * 32, world.clock.now).dumps()
    world.queues["intake"].send(poison, f"{root.channel}/{root.ts}")
    world.run(400)
    for number in range(6):
        world.reply(root, f"say m{number}")
        assert seconds_until(world, lambda n=number: f"m{n}" in world.texts(root)) < 2
        world.run(47)
    world.telemetry.errors.clear()


def test_expired_dead_letters_hide_no_newer_one_and_are_kept(world):
    def letter(name, age):
        body = QueuedEvent(Source.ALERT, {"binding": "x/y"}, "0" * 32, world.clock.now - age).dumps()
        return Message(name, body, "hooks/a", 0)

    dead = world.queues["intake"].dead
    dead += [*(letter(f"old{number}", limits.REDRIVE_TIME + 1) for number in range(25)), letter("new", 0)]
    world.run(130)
    assert len(dead) == 25 and all(message.id != "new" for message in dead)
