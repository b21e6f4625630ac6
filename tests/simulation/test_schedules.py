from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.simulation.alerting import AlertWorld
from tests.simulation.scheduling import mention_wait_among, sweep_requests
from tests.support.alerts import schedule
from threadwire.core.base import limits
from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.records import Save
from threadwire.core.thread.switches import Switches
from threadwire.core.triggers.schedules import ScheduleState
from threadwire_sandbox.slack import LEAD

# A world starts on Friday 2027-01-15 at 08:00 UTC.
HOURLY = schedule("0 * * * *")


@pytest.fixture
def world():
    """Its run of 08:00 is over."""
    with AlertWorld(HOURLY) as world:
        world.run(120)
        assert len(world.prompts) == 1
        yield world


def times(world):
    return [prompt.split("2027-01-15 ")[1][:5] for prompt in world.prompts]


def late(world):
    return ["late" in root.visible_text for root in world.own_posts()]


def deploy(world, *triggers):
    world.deploy(binding={"chat": {"triggers": [{"type": "mention"}, *triggers]}})


def test_each_instant_is_a_thread_with_one_answer_where_people_can_go_on():
    with AlertWorld(schedule("5 9 * * 1-5", timeZone="Europe/Berlin")) as world:
        world.run(290)
        assert world.own_posts() == []
        world.run(120)
        [root], [prompt] = world.own_posts(), world.prompts
        assert prompt.startswith("Report on the night.")
        assert "Fri 2027-01-15 09:05 Europe/Berlin" in prompt
        assert ("morning" in root.visible_text, len(world.texts(root))) == (True, 1)
        world.reply(root, "and the database?", user=LEAD)
        world.settle()
        first, second = world.agent.runs
        assert second.task.context_id == first.task.context_id


def test_after_an_outage_only_the_latest_missed_run_is_made_and_it_is_marked_late(world):
    world.skip(3.5 * limits.HOUR)
    world.run(limits.HOUR / 2 + 60)
    assert (times(world), late(world)) == (["08:00", "11:00", "12:00"], [False, True, False])
    assert ["late" in prompt for prompt in world.prompts] == late(world)


def test_runs_do_not_pile_up_while_slack_is_down():
    with AlertWorld(schedule("*/10 * * * *")) as world:
        world.run(120)
        is_down, call = True, world.slack.call

        def down(method, *arguments, **options):
            if is_down and method == "chat.postMessage":
                world.slack.fail_next(method, "service_unavailable")
            return call(method, *arguments, **options)

        world.slack.call = down
        world.run(30 * limits.MINUTE)
        is_down = False
        world.run(7 * limits.MINUTE)
        assert (times(world), late(world)) == (["08:00", "08:30"], [False, True])


def test_a_run_that_never_started_does_not_hold_up_the_next(world, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("threadwire.usecases.triggers.events.take_run_posted", lambda *_: None)
        world.run(limits.HOUR)
    world.run(limits.HOUR)
    assert times(world) == ["08:00", "10:00"]


def test_a_sweep_that_is_a_little_behind_skips_no_instant():
    with AlertWorld(schedule("1-4 8 * * *")) as world:
        world.run(60)
        world.skip(200)
        world.run(120)
        assert (sorted(times(world)), any(late(world))) == (["08:01", "08:02", "08:03", "08:04"], False)


def test_a_deploy_neither_repeats_an_instant_nor_skips_one(world):
    deploy(world, schedule("0 * * * 1-5"))
    world.run(3600 - 121)
    deploy(world, schedule("0 * * * *", promptTemplate="Changed."))
    world.run(120)
    assert (times(world), world.prompts[1][:8]) == (["08:00", "09:00"], "Changed.")


def test_a_schedule_that_is_removed_stops_and_one_that_comes_back_starts_again(world):
    deploy(world)
    world.run(limits.HOUR + 120)
    assert list(world.store.scan([ScheduleState], "state")) == []
    deploy(world, HOURLY)
    world.run(limits.HOUR)
    assert times(world) == ["08:00", "10:00"]


def test_runs_that_fall_in_a_pause_are_not_made(world):
    world.store.commit(Save(Switches(paused=["default/payments"])))
    world.run(limits.HOUR)
    world.store.commit(Save(Switches(), overwrite=True))
    world.run(limits.HOUR)
    assert (times(world), world.decisions["paused"]) == (["08:00", "10:00"], 1)


def test_a_run_that_an_operator_starts_is_made_once_and_moves_no_other(world):
    event = QueuedEvent(
        Source.SCHEDULE, {"schedule": "default/payments/morning", "operator": "me"}, "a1", world.clock.now
    )
    for _ in range(2):
        world.queues["intake"].send(event.dumps(), "schedules")
    world.run(limits.HOUR)
    assert times(world) == ["08:00", "08:02", "09:00"]


def test_thirty_days_across_both_changes_of_the_clocks_with_faults_give_each_instant_one_run():
    """Between 14 March and 13 April 2027, New York's clocks go forward and Sydney's go back."""
    start, zones = datetime(2027, 3, 13, 20, tzinfo=UTC), {"york": "America/New_York", "sydney": "Australia/Sydney"}
    triggers = [schedule("30 2 * * *", name=name, timeZone=zone) for name, zone in zones.items()]
    local = [datetime(2027, 3, 14, 2, 30) + timedelta(days=day) for day in range(31)]
    instants = {(name, t.replace(tzinfo=ZoneInfo(zone)).timestamp()) for name, zone in zones.items() for t in local}
    instants = {(name, at) for name, at in instants if 0 < at - start.timestamp() < 30 * limits.DAY}
    gap = ("york", datetime(2027, 3, 14, 7, 30, tzinfo=UTC).timestamp())  # 02:30 does not exist, and runs at 03:00
    instants = instants - {gap} | {("york", gap[1] - 1800)}
    with AlertWorld(*triggers, seed=3) as world:
        world.skip(start.timestamp() - world.clock.now)
        world.run(120)
        for name, at in sorted(instants, key=lambda entry: entry[1]):
            world.skip(at - 30 - world.clock.now)
            before, world.chaos.rate = len(world.own_posts()), 0.05
            for _ in range(3):
                world.run(world.random.uniform(20, 40))
                world.sweep("due")
                world.run(world.random.uniform(0, 0.4))
                world.kill(world.random.choice(["sweeps", "outbox", "intake"]))
            deploy(world, *triggers)
            world.chaos.rate = 0
            world.run(180)
            assert [name in root.visible_text for root in world.own_posts()[before:]] == [True]
        world.settle()
        turns = Counter(entry.thread for entry in world.audit("turn_ended"))
        assert turns == {f"{root.channel}/{root.ts}": 1 for root in world.own_posts()}
        assert len(turns) == len(instants) == 60
        assert len(set(world.prompts)) == len(world.prompts)


def test_the_sweeps_cost_follows_what_is_due_and_not_how_many_schedules_there_are():
    assert sweep_requests(10) == sweep_requests(500)


def test_many_schedules_that_are_due_at_once_all_run_and_keep_no_person_waiting():
    runs, wait = mention_wait_among(50)
    assert runs == 50
    assert wait < 1
