"""Alerts that a bot posts in the channel, and posts by people that a trigger takes."""

import pytest

from tests.simulation.alerting import AlertWorld
from tests.support import alerts as sent
from tests.support.alerts import alertmanager, hook, preset, webhook
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.chat import sentences
from threadwire.core.thread.claims import Ignored
from threadwire.core.thread.switches import Switches
from threadwire.core.triggers.updates import episode_of
from threadwire_sandbox.slack import CHANNEL, ENGINEER, EXTERNAL, LEAD
from threadwire_sandbox.slack.directory import BOT_USER

RESOLVE = alertmanager(fires=False, common="critical")


@pytest.fixture
def world():
    with AlertWorld(preset()) as world:
        yield world


def openings(notes):
    return [note.split(" at ")[0] for note in notes]


def test_fire_grow_and_resolve_are_one_investigation_and_two_notes(world):
    root = world.bot_posts(alertmanager())
    grown = world.bot_posts(alertmanager(count=2, common="critical"))
    resolved = world.bot_posts(RESOLVE)
    world.settle()
    [run] = world.agent.runs
    assert run.request.text.startswith("An alert is firing: HighErrorRate.")
    assert (run.request.actor, run.request.variables) == (None, {"state": "FIRING", "alertname": "HighErrorRate"})
    assert run.text.strip() in world.texts(root)[0]
    assert openings(world.notes(root)) == ["Fired again", "Resolved"]
    assert world.texts(grown) == world.texts(resolved) == []
    assert [entry.outcome for entry in world.audit("trigger_decided")] == ["started", "repeat", "closed"]
    assert not episode_of(world.store, f"{root.channel}/{root.ts}").is_open


def test_the_agent_gets_labels_that_are_only_in_the_attachments_text(world):
    title = "[FIRING:1] DiskFull db"
    world.bot_posts(sent.attached(title=title, fallback=title, text="instance = db-7\nmount = /var/lib/postgres"))
    assert "instance = db-7" in world.prompts[0]
    assert "mount = /var/lib/postgres" in world.prompts[0]


def test_an_alert_that_is_delivered_again_is_one_investigation_and_no_note(world):
    root = world.bot_posts(alertmanager())
    for wait in (1, 360):
        world.deliver(root.envelopes[0])
        world.run(wait)
    assert (len(world.prompts), world.notes(root), world.decisions) == (1, [], {"started": 1, "duplicate": 2})


def test_a_flapping_alert_keeps_one_note_with_a_count(world):
    root = world.bot_posts(alertmanager())
    for _ in range(20):
        world.bot_posts(RESOLVE, wait=3)
        world.bot_posts(alertmanager(), wait=3)
    world.settle()
    assert openings(world.notes(root)) == ["Resolved", "Fired again 20 times, last"]
    world.bot_posts(RESOLVE)
    assert world.notes(root)[1].startswith("Resolved at ")
    assert ", after firing again 20 times" in world.notes(root)[1]
    assert (len(world.prompts), len(world.texts(root))) == (1, 3)


@pytest.mark.parametrize(
    ("resolved", "hours", "investigations"), [(True, 3.9, 1), (True, 4.1, 2), (False, 23.9, 1), (False, 24.1, 2)]
)
def test_a_fire_starts_anew_past_the_cooldown_or_the_idle_time(world, resolved, hours, investigations):
    world.bot_posts(alertmanager())
    if resolved:
        world.bot_posts(RESOLVE)
    world.skip(hours * limits.HOUR)
    world.sweep("retention")
    world.run(10)
    later = world.bot_posts(alertmanager())
    assert len(world.prompts) == investigations
    assert len(world.texts(later)) == (2 if investigations == 2 else 0)  # that it was seen before, and the answer


def test_a_resolve_of_nothing_is_only_counted(world):
    assert world.texts(world.bot_posts(RESOLVE)) == []
    assert world.decisions == {"close_unknown": 1}
    assert world.notes(world.bot_posts(alertmanager())) == []


def test_a_resolve_that_overtakes_its_fire_still_closes_it(world):
    world.delay_of = lambda payload: 60 if "FIRING" in str(payload) else 0.02
    root = world.bot_posts(alertmanager(), wait=1)
    world.bot_posts(RESOLVE)
    world.settle()
    assert (len(world.prompts), openings(world.notes(root))) == (1, ["Resolved"])


def test_a_late_resolve_does_not_close_an_alert_that_fired_after_it(world):
    root = world.bot_posts(alertmanager())
    world.delay_of = lambda payload: 60 if "RESOLVED" in str(payload) else 0.02
    world.bot_posts(RESOLVE, wait=1)
    world.bot_posts(alertmanager())
    world.settle()
    assert openings(world.notes(root)) == ["Fired again"]


def test_a_repeat_that_its_resolve_overtakes_starts_nothing_however_old_the_alert(world):
    root = world.bot_posts(alertmanager())
    world.skip(5 * limits.HOUR)
    world.delay_of = lambda payload: 60 if "FIRING" in str(payload) else 0.02
    world.bot_posts(alertmanager(count=2), wait=1)
    world.bot_posts(RESOLVE)
    world.settle()
    assert (len(world.prompts), openings(world.notes(root))) == (1, ["Resolved"])


def test_a_new_firing_that_its_resolve_overtakes_is_still_investigated(world):
    world.bot_posts(alertmanager())
    world.skip(5 * limits.HOUR)
    world.bot_posts(RESOLVE)
    world.delay_of = lambda payload: 60 if "FIRING" in str(payload) else 0.02
    again = world.bot_posts(alertmanager(), wait=1)
    world.bot_posts(RESOLVE)
    world.settle()
    assert (len(world.prompts), openings(world.notes(again))) == (2, ["Resolved"])


SENDERS = [
    ("alertmanager", sent.alertmanager),
    ("grafana", sent.grafana),
    ("cloudwatch", sent.amazon_q),
    ("datadog", sent.datadog),
    ("pagerduty", sent.pagerduty),
    ("sentry", sent.sentry),
    ("sentry", sent.sentry_metric),
]


@pytest.mark.parametrize("how", ["post", "reply", "edit"])
@pytest.mark.parametrize(("name", "message"), SENDERS)
def test_each_senders_resolve_may_be_a_post_a_reply_or_an_edit(name, message, how):
    with AlertWorld(preset(name)) as world:
        root = world.bot_posts(message())
        if how == "edit":
            world.bot_edits(root, message(fires=False))
        else:
            world.bot_posts(message(fires=False), thread_ts=root.ts if how == "reply" else None)
        world.settle()
        assert (len(world.prompts), openings(world.notes(root))) == (1, ["Resolved"])


@pytest.mark.parametrize(
    ("name", "message", "neutral", "resolve"),
    [
        ("pagerduty", sent.pagerduty(), "<https://a.pagerduty.com/incidents/Q1ABCDEF|Acknowledged>", "Resolved by API"),
        (
            "sentry",
            sent.sentry(),
            "Lee assigned <https://a.sentry.io/issues/123/|PAY-1>",
            "Lee marked PAY-1 as resolved",
        ),
        ("cloudwatch", sent.amazon_q(), "Showing logs", "Alarm payments | 5xx is in OK state"),
    ],
)
def test_a_reply_that_names_no_alert_is_about_the_one_above_it(name, message, neutral, resolve):
    with AlertWorld(preset(name)) as world:
        root = world.bot_posts(message)
        world.bot_posts({"text": neutral}, thread_ts=root.ts)
        world.bot_posts({"text": resolve}, thread_ts=root.ts, bot_id="B0OTHER")
        assert world.notes(root) == []
        world.bot_posts({"text": resolve}, thread_ts=root.ts)
        assert openings(world.notes(root)) == ["Resolved"]


def test_pagerdutys_card_resolves_when_it_turns_green_and_the_channel_hears_if_it_turns_red_again():
    red, yellow, green = (
        {"text": sent.pagerduty_card(f":{c}_circle:")} for c in ("red", "large_yellow", "large_green")
    )
    with AlertWorld(preset("pagerduty")) as world:
        world.bot_posts(green)
        assert world.prompts == []
        root = world.bot_posts(red)
        world.bot_edits(root, yellow)
        world.bot_edits(root, green)
        assert (len(world.prompts), openings(world.notes(root)), world.refire_notices()) == (1, ["Resolved"], [])
        world.bot_edits(root, red)
        assert "Checkout error rate is high" in world.refire_notices()[0].visible_text


def test_a_post_that_counts_fewer_instances_is_not_a_firing(world):
    root = world.bot_posts(alertmanager(count=3))
    world.bot_posts(alertmanager(count=1))
    assert (world.notes(root), world.decisions) == ([], {"started": 1, "eased": 1})
    world.bot_posts(alertmanager(count=2))
    assert openings(world.notes(root)) == ["Fired again"]


def test_replies_and_edits_never_start_an_investigation(world):
    root = world.bot_posts({"text": "Today's alerts"})
    world.bot_posts(alertmanager(), thread_ts=root.ts)
    world.bot_edits(root, alertmanager())
    assert world.prompts == world.texts(root) == []


def test_a_reply_under_an_old_post_does_not_replay_its_state(world):
    root, resolve = world.bot_posts(alertmanager()), world.bot_posts(RESOLVE)
    world.reply(root, "<@U0LEAD> see this")
    world.run(10)
    assert openings(world.notes(root)) == ["Resolved"]
    world.bot_posts(alertmanager())
    world.reply(resolve, "it is back")
    world.settle()
    assert openings(world.notes(root)) == ["Resolved", "Fired again"]


def test_a_person_goes_on_in_the_investigations_context(world):
    world.reply(world.bot_posts(alertmanager()), "and the database?")
    world.settle()
    first, second = world.agent.runs
    assert (second.task.context_id, second.request.words) == (first.task.context_id, "and the database?")


def test_another_bots_post_starts_nothing_and_says_why(world):
    world.bot_posts(alertmanager(), bot_id="B0OTHER")
    assert world.prompts == []
    assert [ignored.reason for ignored in world.store.scan([Ignored], "state")] == ["unmatched"]


def test_a_paused_binding_investigates_nothing(world):
    world.store.commit(Save(Switches(paused=["default/payments"])))
    world.bot_posts(alertmanager())
    assert (world.prompts, world.decisions) == ([], {"paused": 1})


@pytest.mark.parametrize("change", [{"thread": {"cooldown": "1h"}}, {"exclude": {"title": "Watchdog"}}])
def test_a_trigger_keeps_its_threads_when_it_moves_in_the_list_or_is_tuned(world, change):
    root = world.bot_posts(alertmanager())
    world.deploy(binding={"chat": {"triggers": [preset(**change), {"type": "mention"}]}})
    world.bot_posts(RESOLVE)
    assert openings(world.notes(root)) == ["Resolved"]


def test_a_template_that_fails_on_a_value_still_gives_an_investigation():
    with AlertWorld(preset(promptTemplate="Team {{ slice .Fields.alertname 0 40 }}")) as world:
        world.bot_posts(alertmanager())
        assert world.prompts[0].startswith("An alert is firing")
        assert world.audit("trigger_decided")[0].details["template_failed"] is True


HELP = {"type": "personMessage", "exclude": {"text": "^fyi"}, "limits": sent.rate(runs=1)}


def test_a_persons_post_is_taken_up_until_the_limit_and_then_they_are_told():
    with AlertWorld(HELP) as world:
        world.slack.post("from outside", user=EXTERNAL)
        roots = [world.slack.post(text) for text in ("fyi only", "my build is stuck")]
        world.run(10)
        roots.append(world.slack.post("mine too"))
        world.run(10)
        assert [len(world.texts(root)) for root in roots] == [0, 1, 0]
        assert "- text: my build is stuck" in world.prompts[0]
        assert (len(world.prompts), world.whispers(ENGINEER)) == (1, [sentences.LIMITED])


@pytest.mark.parametrize("mention_first", [True, False])
def test_the_first_trigger_takes_a_mention_and_no_limit_stops_one(mention_first):
    triggers = [{"type": "mention"}, HELP][:: 1 if mention_first else -1]
    with AlertWorld(chat={"triggers": triggers}) as world:
        for _ in range(2):
            world.slack.mention("hello")
            world.run(10)
        assert [run.request.actor is not None for run in world.agent.runs] == [mention_first, True]


def test_the_prompt_names_the_people_and_channels_that_an_alert_or_a_bot_mentions(world):
    mentions = f"owner <@{LEAD}> in <#{CHANNEL}>"
    world.bot_posts(alertmanager(text=mentions))
    world.bot_posts({"text": f"<@{BOT_USER}> {mentions}"}, bot_id="B0OTHER")
    named = f"owner @{world.slack.users[LEAD].name} in #{world.slack.channels[CHANNEL].name}"
    assert [named in prompt for prompt in world.prompts] == [True, True]


def test_a_card_is_posted_under_its_agents_name():
    with AlertWorld(hook(), chat={"displayName": "Database agent"}) as world:
        world.webhook(webhook())
        assert world.cards()[0].extras["username"] == "Database agent"
