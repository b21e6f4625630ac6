"""Slack's own agent features: a session's status and the native Stop. They are off unless the config opts in."""

from itertools import groupby

import pytest

from tests.simulation.world import World
from threadwire.core.slack.methods import SET_STATUS
from threadwire_sandbox.slack import EXTERNAL, LEAD


@pytest.fixture
def world():
    with World(connection={"agentView": {}}, binding={"interactions": {"toolApprovals": True}}) as world:
        world.slack.declare_agent()
        yield world


def status(world, root):
    return world.slack.sessions.get((root.channel, root.ts))


def statuses_during(world, root, seconds):
    seen = []
    for _ in range(seconds * 4):
        world.run(0.25)
        seen.append(status(world, root))
    return [each for each, _ in groupby(filter(None, seen))]


def test_without_the_opt_in_no_status_is_set():
    with World() as world:
        world.slack.mention("write 100 5")
        world.settle()
        assert SET_STATUS not in {call.method for call in world.slack.calls}


def test_a_turn_is_processing_then_suspended_for_an_approval_and_in_the_end_active(world):
    root = world.slack.mention("approve")
    assert statuses_during(world, root, 10) == ["processing", "suspended"]
    world.press(root, "Approve", user=LEAD)
    world.settle()
    assert status(world, root) == "active" and world.outcomes() == ["completed"]


def test_a_turn_that_outlives_its_stream_stays_processing(world):
    root = world.slack.mention("hang")
    world.run(6 * 60)
    assert not world.answers(root)[0].streaming and status(world, root) == "processing"


@pytest.mark.parametrize("words", ["write 1000 60", "hang"])
def test_slacks_own_stop_cancels_the_turn_and_ends_the_status(world, words):
    root = world.slack.mention(words)
    world.run(5)
    [envelope] = world.slack.stop_session(root.channel, root.ts)
    world.deliver(envelope, is_retry=True)
    world.run(5)
    assert world.outcomes() == ["stopped"] and status(world, root) == "active"
    [answer] = world.answers(root)
    assert "Stopped" in answer.visible_text and "Stop" not in [button.label for button in answer.buttons]
    assert world.slack.ephemerals == []


def test_a_stop_by_somebody_who_may_not_leaves_the_answer_whole(world):
    root = world.slack.mention("write 100 10")
    world.run(3)
    world.slack.stop_session(root.channel, root.ts, user=EXTERNAL)
    world.settle()
    assert world.outcomes() == ["completed"] and world.whispers(EXTERNAL)
    assert [text.split() for text in world.texts(root)] == [world.agent.runs[0].text.split()]


def test_a_status_that_could_not_be_ended_is_ended_by_stop(world):
    root = world.slack.mention("hello")
    world.settle()
    world.slack.sessions[root.channel, root.ts] = "processing"
    world.slack.stop_session(root.channel, root.ts)
    world.run(5)
    assert status(world, root) == "active"


@pytest.mark.parametrize("fault", ["die before", "die after", "unavailable"])
def test_no_fault_leaves_a_finished_thread_processing(fault):
    def turn(number):
        with World(connection={"agentView": {}}, binding={"chat": {"output": "final"}}) as world:
            world.slack.declare_agent()
            world.chaos.plan[number] = fault
            root = world.slack.mention("write 5 2")
            world.settle()
            assert status(world, root) == "active", number
            return world.chaos.calls

    calls = turn(0)
    last = len(calls) - calls[::-1].index(SET_STATUS)
    for number in range(last - 2, last + 4):
        turn(number)
