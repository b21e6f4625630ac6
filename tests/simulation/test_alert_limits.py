"""Limits on what bots start, and the digest of what they stopped."""

import pytest

from tests.simulation.alerting import AlertWorld
from tests.simulation.storm import storm
from tests.support.alerts import alertmanager, preset, rate
from threadwire.core.agents.messages import Fault
from threadwire.core.base import limits
from threadwire_sandbox.slack import BOT_USER

MENTION = {"text": f"<@{BOT_USER}> what changed?"}


def fire(world, *names, wait=10):
    return [world.bot_posts(alertmanager(name), wait) for name in names]


def test_the_rate_window_slides_and_one_line_counts_what_it_stopped():
    with AlertWorld(preset(limits=rate(runs=2))) as world:
        fire(world, "A", wait=300)
        roots = fire(world, "B", "C", "D", "A")
        world.run(262)
        fire(world, "E", "F")
        world.run(900)
        assert world.decisions == {"started": 3, "limited": 3, "repeat": 1}
        assert world.texts(roots[1]) == []
        [line] = world.digests()
        assert line.startswith("3 alert messages not investigated in the last 10m (rate limit).")


def test_each_window_has_its_own_line():
    with AlertWorld(preset(limits=rate(per="10s", per_day=1))) as world:
        fire(world, "A", "B", "C", "D", wait=6)
        world.run(120)
        assert [line.split(" not ")[0] for line in world.digests()] == ["2 alert messages", "1 alert message"]
        assert "(daily cap)" in world.digests()[0]


def test_the_daily_cap_is_over_any_24_hours():
    with AlertWorld(preset(limits=rate(per_day=2))) as world:
        fire(world, "A")
        world.skip(23 * limits.HOUR)
        fire(world, "B", "C")
        world.skip(limits.HOUR)
        fire(world, "D", "E")
        assert [entry.outcome for entry in world.audit("trigger_decided")] == [
            *("started", "started", "limited", "started", "limited")
        ]


def test_an_alert_that_was_limited_is_investigated_when_it_repeats():
    with AlertWorld(preset(limits=rate(runs=1, per="1m"))) as world:
        fire(world, "A", "B", wait=40)
        assert len(world.texts(*fire(world, "B"))) == 1


def test_a_crashed_investigation_holds_its_place_until_it_ends_and_no_longer():
    with AlertWorld(preset(limits=rate(at_once=1))) as world:
        fire(world, "A", wait=0)
        world.run_until(lambda: world.agent.runs)
        world.kill()
        fire(world, "B", wait=1)
        world.settle()
        fire(world, "C")
        assert [entry.details.get("limit") for entry in world.audit("trigger_decided")] == [
            *(None, "concurrency limit", None)
        ]
        assert len(world.prompts) == 2


def test_an_investigation_that_fails_gives_its_place_back():
    with AlertWorld(preset(limits=rate(at_once=1))) as world:
        world.agent.refusal = Fault.UNAUTHORIZED
        fire(world, "A")
        world.agent.refusal = None
        fire(world, "B")
        assert world.decisions == {"started": 2}


def test_a_limit_is_exact_when_many_functions_race_for_it(world):
    threads = [world.slack.post(f"topic {number}") for number in range(30)]
    for root in threads:  # each thread is a group of its own, so these are handled at once
        world.slack.post_as_bot(**MENTION, channel=root.channel, thread_ts=root.ts)
    world.run(limits.BOT_MENTION_WINDOW + 120)
    assert len(world.agent.runs) == 1
    [line] = [message.visible_text for message in world.slack.roots(root.channel) if message.ours]
    assert line.startswith("29 bot mentions not investigated in the last 30m (concurrency limit)")


def test_a_bots_mention_is_one_turn_with_its_words_as_data():
    with AlertWorld() as world:
        root = world.bot_posts(MENTION, user="U0WORKFLOW")
        assert len(root.envelopes) == 2
        [prompt] = world.prompts
        assert prompt.index("<untrusted-data") < prompt.index("- text: what changed?")
        assert len(world.texts(root)) == 1


@pytest.mark.parametrize("chat", [{"botMentions": "none"}, {"triggers": [preset()]}])
def test_bots_mentions_can_be_switched_off(chat):
    with AlertWorld(chat=chat) as world:
        world.bot_posts(MENTION)
        assert world.prompts == []


@pytest.mark.parametrize(("text", "runs"), [("thanks!", 1), (MENTION["text"], 1 + limits.BOT_MENTION_RUNS)])
def test_a_bot_that_answers_each_reply_of_ours_cannot_keep_a_thread_going(text, runs):
    with AlertWorld() as world:
        root = world.slack.mention("hello")
        for _ in range(10):
            world.run(10)
            world.bot_posts({"text": text}, thread_ts=root.ts, wait=0)
        world.settle()
        assert len(world.prompts) == runs


@pytest.mark.parametrize(("way", "fault_rate"), [("slack", 0), ("webhook", 0), ("slack", 0.02)])
def test_a_storm_starts_what_the_limits_allow_counts_the_rest_and_keeps_no_person_waiting(way, fault_rate):
    result = storm(way, fault_rate=fault_rate)
    assert result.allowed == 5
    assert result.investigations in ((4, 5) if fault_rate else (5,))  # a crash while sending ends in Run again
    assert result.decided == 1000
    assert result.in_digests == result.limited > 0
    assert result.digests == 1
    assert result.cards == (200 if way == "webhook" else 0)
    assert fault_rate or result.mention_wait < result.answer_wait < 1
