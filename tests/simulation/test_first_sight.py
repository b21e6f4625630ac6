"""What people see first, in a storm and alone, and what the agent's request waits for. Times are virtual."""

from collections import Counter
from unittest.mock import Mock

import pytest

from tests.simulation.mention_storm import storm, world_with
from tests.simulation.world import World
from threadwire.core.base.assumptions import NOT_DRAWN, Assumption, Fallback
from threadwire.core.base.records import Save
from threadwire.core.slack import pacing
from threadwire.core.slack.methods import DELETE, POST, SET_STATUS_LINE, START, UPDATE
from threadwire_sandbox.slack import ENGINEER, EXTERNAL

SLACK_CALL = 0.08


def test_in_a_storm_all_see_that_they_were_heard_and_most_see_text_early():
    world, channels = world_with(10)
    with world:
        result = storm(world, channels)
    assert result.sign_wait <= 2 and result.shown_early >= 60 and (result.refused, result.notes) == (0, 0)
    assert result.all_whole <= 32  # three rounds of 10 s, since one runner is kept free for an idle Binding
    assert not world.slack.statuses


def test_an_opening_whose_permit_cannot_be_renewed_is_not_closed_by_an_edit(world, monkeypatch):
    monkeypatch.setattr(pacing, "TIERS", pacing.TIERS | {START: 0, UPDATE: 0})
    root = world.slack.mention("write 600 60")
    world.run_until(lambda: world.texts(root))
    monkeypatch.setattr(pacing, "settle", Mock(side_effect=ConnectionError))
    world.settle()
    [text] = world.texts(root)
    assert text.split() == world.agent.runs[0].text.split() and UPDATE not in {
        call.method for call in world.slack.calls
    }


def test_where_the_status_is_not_drawn_a_storm_gets_private_notes_and_a_lone_mention_none():
    world, channels = world_with(10)
    with world:
        world.store.commit(Save(Fallback(assumption=Assumption.STATUS, code=NOT_DRAWN, at=world.clock.now)))
        world.slack.mention("hello")
        world.run(70)
        assert not world.slack.ephemerals
        world.agent.runs.clear()
        result = storm(world, channels, is_status_drawn=False)
    assert result.sign_wait <= 2 and result.refused == 0 and result.notes < 100


def test_only_a_message_that_is_queued_for_a_turn_gets_a_status(world):
    root = world.slack.mention("hello")
    world.slack.post("Not for the agent")
    world.slack.mention("hello", user=EXTERNAL)
    world.slack.mention("help")
    world.settle()
    assert [call.arguments["thread_ts"] for call in world.slack.calls if call.method == SET_STATUS_LINE] == [root.ts]


def test_a_slow_status_holds_up_neither_its_turn_nor_the_next_message(world):
    world.slack.delay_next(SET_STATUS_LINE, 9, times=2)
    root = world.slack.mention("hello")
    world.run(0.1)
    world.reply(root, "and this")
    world.run(2)
    assert len(world.stored_asks) == 2 and world.answers(root)


@pytest.fixture
def out_of_edits(monkeypatch):
    monkeypatch.setattr(pacing, "TIERS", pacing.TIERS | {START: 0, UPDATE: 0})


def test_with_no_edits_left_an_opening_is_posted_and_then_replaced(out_of_edits, world):
    root = world.slack.mention("write 220 12")
    world.run(3)
    assert world.offered(root, "Stop") and world.texts(root)[0].startswith("t0w0 t0w1")
    world.settle()
    assert [text.split() for text in world.texts(root)] == [world.agent.runs[0].text.split()]
    calls = Counter(call.method for call in world.slack.calls)
    assert (calls[POST], calls[UPDATE], calls[DELETE]) == (2, 0, 1)


@pytest.mark.parametrize("fault", ["die before", "die after", "time out after", "lands late"])
def test_a_replacement_leaves_one_whole_answer_whichever_call_meets_a_fault(out_of_edits, fault):
    def turn(number):
        with World() as world:
            world.chaos.plan[number] = fault
            root = world.slack.mention("write 60 2")
            world.settle()
            assert [text.split() for text in world.texts(root)] == [world.agent.runs[0].text.split()], number
            return world.chaos.calls

    calls = turn(0)
    for number in (calls.index(POST) + 1, *range(calls.index(DELETE) - 3, calls.index(DELETE) + 3)):
        turn(number)


def wait_for_the_agent(world, text, **options):
    asked_at, runs = world.clock.now, len(world.agent.runs)
    world.slack.mention(text, **options)
    return world.run_until(lambda: world.agent.runs[runs:])[0].started_at - asked_at


def newcomer(world):
    return world.slack.add_user(f"U1{len(world.slack.users):08}", "Newcomer").id


def test_the_writers_of_a_thread_are_looked_up_while_it_is_read(world):
    wait_for_the_agent(world, "hello")
    world.settle()
    alone = wait_for_the_agent(world, "hello", user=newcomer(world))
    world.settle()
    root = world.slack.post("Checkout is failing.")
    for _ in range(8):
        world.reply(root, "Here too.", user=newcomer(world))
    world.run(1)
    assert wait_for_the_agent(world, "hello", user=newcomer(world), thread_ts=root.ts) < alone + SLACK_CALL / 2
    assert world.agent.runs[-1].request.text.count("Newcomer") >= 7


def test_authors_whose_workspace_is_not_named_are_checked_at_once(world):
    world.delay_of, usual = lambda payload: None, world.delay_of
    root = world.slack.post("Checkout is failing.")
    for _ in range(6):
        world.reply(root, "Here too.", user=newcomer(world), team=None)
    world.delay_of = usual
    assert wait_for_the_agent(world, "hello", user=ENGINEER, thread_ts=root.ts) < 5 * SLACK_CALL
