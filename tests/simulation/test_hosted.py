"""The hosted loop under every fault, and the simulation noticing when one of its safeguards is taken away."""

import pytest

from tests.simulation import hosted_scenario, promises
from tests.simulation.chaos import DEATHS
from tests.simulation.hosted import HostedWorld
from threadwire.core.agents.sections import Section
from threadwire.core.hosted import assemble
from threadwire.core.hosted.transcript import Run
from threadwire.usecases.hosted.loop import Loop
from threadwire.usecases.hosted.tool_calls import ToolCalls
from threadwire_sandbox.slack import LEAD


def test_every_promise_holds():
    assert [(seed, broken) for seed in range(15) if (broken := hosted_scenario.run(seed).broken)] == []


def test_a_seed_replays_exactly():
    assert hosted_scenario.run(3).trace == hosted_scenario.run(3).trace != hosted_scenario.run(4).trace


def approved_change(plan, script="change"):
    """The calls that leave a process from the press of Approve on, and what went wrong. `plan` counts from there."""
    with HostedWorld(binding={"interactions": {"toolApprovals": True, "timeout": "2m"}}) as world:
        root = world.slack.mention(f"m0x {script}")
        world.run_until(lambda: world.offered(root, "Approve"))
        world.run(5)
        world.chaos.calls, world.chaos.plan = [], plan
        world.press(root, "Approve", user=LEAD)
        world.run(10)
        calls = list(world.chaos.calls)
        world.settle()
        return calls, world.tool_runs, list(hosted_scenario.broken_promises(world, {"m0x": root}, [root]))


@pytest.mark.parametrize("fault", [*DEATHS, "time out after", "lands late"])
def test_an_approved_tool_runs_at_most_once_whichever_call_around_it_fails(fault):
    calls, runs, broken = approved_change({})
    assert (len(runs), broken) == (1, [])
    tool = calls.index("tool.call") + 1
    for number in range(tool - 5, tool + 5):
        _, runs, broken = approved_change({number: fault})
        assert len(runs) <= 1 and broken == [], calls[number - 1]


@pytest.mark.parametrize("output", ["live", "final"])
@pytest.mark.parametrize("script", ["change-slowly", "delegate"])
def test_stop_during_an_approved_call_says_that_it_may_have_run(output, script):
    with HostedWorld(binding={"chat": {"output": output}}) as world:
        root = world.slack.mention(script)
        world.press(root, "Approve", user=LEAD)
        world.run_until(lambda: "tool.call" in world.chaos.calls)
        world.reply(root, "stop")
        world.run(30)
        world.settle()

        assert len(world.tool_runs) == 1 and world.outcomes() == ["stopped"]
        assert "may have run" in world.texts(root)[-1]


def test_a_call_late_in_a_runners_second_turn_is_left_to_its_successor():
    with HostedWorld(turn_timeout=60) as world:
        root = world.slack.mention("write")
        for words in ("write", "write", "write", "write", "write", "change-slowly"):
            world.run(5)
            world.slack.mention(words, thread_ts=root.ts)
        world.press(root, "Approve", user=LEAD)
        world.settle()

        (transcript,) = world.transcripts().values()
        assert [each.text.split()[0] for each in transcript if each.role == "tool"] == ["done"]


def breaks(promise):
    return any(promise == broken for seed in range(200) for broken, _ in hosted_scenario.run(seed).broken)


def test_without_the_record_that_a_call_began_it_runs_twice(monkeypatch):
    make = ToolCalls.make

    def forgetful(self, call, offers):
        self._journal.run.started = False
        make(self, call, offers)

    monkeypatch.setattr(ToolCalls, "make", forgetful)
    calls, _, _ = approved_change({})
    _, _, broken = approved_change({calls.index("tool.call") + 1: "die after"})
    assert promises.UNAPPROVED in dict(broken)


def test_with_an_approval_that_outlasts_its_call_the_next_runs_unapproved(monkeypatch):
    monkeypatch.setattr(Run, "leave_call", lambda self: setattr(self, "started", False))
    approval = ToolCalls._approval
    monkeypatch.setattr(
        ToolCalls, "_approval", lambda self, *call: None if self._journal.run.answer else approval(self, *call)
    )
    _, _, broken = approved_change({}, "change-two")
    assert promises.UNAPPROVED in dict(broken)


def test_without_taking_text_back_half_a_reply_is_shown(monkeypatch):
    write = Loop._write
    monkeypatch.setattr(Loop, "_write", lambda self, text: text and write(self, text))
    with HostedWorld() as world:
        root = world.slack.mention("m0x write")
        world.run_until(lambda: world.chaos.calls.count("model.event") == 3)
        world.chaos.plan = dict.fromkeys(range(len(world.chaos.calls) + 1, len(world.chaos.calls) + 20), "stream cut")
        world.settle()
        assert hosted_scenario.HALF_SHOWN in dict(hosted_scenario.broken_promises(world, {"m0x": root}, [root]))


def test_with_a_start_that_follows_the_clock_signed_reasoning_goes_stale(monkeypatch):
    monkeypatch.setattr(
        assemble._Draft, "_system", lambda self, lookup: [(Section.INSTRUCTIONS, str(self.sources.now))]
    )
    assert breaks(hosted_scenario.REWRITTEN)
