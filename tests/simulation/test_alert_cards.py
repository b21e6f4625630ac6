"""Alerts that Threadwire posts itself, from webhooks and CloudWatch, and the votes on investigations."""

import pytest

from tests.simulation.alerting import AlertWorld
from tests.support.alerts import alarm_event, alertmanager, hook, preset, rate, webhook
from tests.support.sandbox import resource
from threadwire.core.agents.messages import Fault
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.thread.switches import Switches
from threadwire.usecases.operations.forget import forget_person
from threadwire.usecases.triggers.votes import Tally, tallies
from threadwire_sandbox.slack import ALERTS, ENGINEER, LEAD, OUTSIDER

GROWN, RESOLVED = webhook(instances=("api-1", "api-2")), webhook(fires=False, instances=("api-1", "api-2"))
ALARMS = {"type": "alert", "source": "cloudwatch"}
SCALING = "TargetTracking-service/prod/payments-AlarmLow-0a1b"


@pytest.fixture
def world():
    with AlertWorld(hook(), ALARMS, preset()) as world:
        yield world


def titles(world):
    return [card.visible_text.splitlines()[0] for card in world.cards()]


def test_a_webhook_is_posted_investigated_and_edited_on_resolve(world):
    world.webhook(webhook(summary="5xx at 41%"))
    [card] = world.cards()
    assert titles(world) == ["🔴 [FIRING:1] HighErrorRate payments"]
    assert "summary: 5xx at 41%" in card.visible_text
    world.webhook(GROWN)
    assert "instance: api-2" in card.visible_text
    world.webhook(RESOLVED)
    assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments"]
    [prompt] = world.prompts
    assert "instance: api-1" in prompt
    assert [note.split(" at ")[0] for note in world.notes(card)] == ["Fired again", "Resolved"]


def test_a_redelivered_webhook_is_one_alert_even_after_its_resolve(world):
    for body in (GROWN, GROWN, RESOLVED, RESOLVED, GROWN):
        world.webhook(body)
    assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments"]
    assert world.decisions == {"started": 1, "closed": 1, "duplicate": 3}


def test_a_redelivered_resolve_does_not_close_the_next_firing(world):
    for body in (GROWN, RESOLVED, webhook(since="2027-01-02T17:00:00Z"), RESOLVED):
        world.webhook(body)
    assert titles(world) == ["🔴 [FIRING:1] HighErrorRate payments"]


def test_a_script_that_sends_no_times_can_fire_and_resolve_again(world):
    for status in ("firing", "resolved") * 2:
        world.webhook({"status": status, "alerts": [{"labels": {"alertname": "Backup"}}]}, wait=90)
    assert titles(world) == ["✅ [RESOLVED] Backup"]
    assert "firing" not in world.cards()[0].visible_text


def test_the_same_body_hours_later_is_a_repeat(world):
    world.webhook(webhook())
    world.skip(4 * limits.HOUR)
    world.webhook(webhook())
    assert (len(world.notes(*world.cards())), world.decisions) == (1, {"started": 1, "repeat": 1})


@pytest.mark.parametrize("order", [1, -1])
def test_a_resolve_that_comes_before_the_card_is_posted_is_not_lost(world, order):
    for body in (GROWN, RESOLVED)[::order]:
        world.webhook(body, wait=0.05)
    world.settle()
    assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments"]
    assert (len(world.prompts), [note[:8] for note in world.notes(*world.cards())]) == (1, ["Resolved"])


@pytest.mark.parametrize("trouble", ["limit", "agent", "pause"])
def test_the_alert_is_posted_and_resolved_whatever_stops_the_investigation(trouble):
    with AlertWorld(hook(limits=rate(runs=1))) as world:
        if trouble == "limit":
            world.webhook(webhook("Earlier"))
        world.agent.refusal = Fault.UNREACHABLE if trouble == "agent" else None
        world.store.commit(Save(Switches(paused=["default/payments"] if trouble == "pause" else [])))
        world.webhook(GROWN)
        assert titles(world)[-1] == "🔴 [FIRING:2] HighErrorRate payments"
        world.webhook(RESOLVED)
        assert titles(world)[-1] == "✅ [RESOLVED] HighErrorRate payments"
        assert not any("HighErrorRate" in prompt for prompt in world.prompts)


def test_a_limited_card_is_investigated_when_its_alert_grows():
    with AlertWorld(hook(limits=rate(runs=1, per="1m"))) as world:
        world.webhook(webhook("Earlier"))
        world.webhook(webhook(), wait=60)
        world.webhook(GROWN)
        assert [len(world.texts(card)) for card in world.cards()] == [1, 1]


def group(firing=(), resolved=(), sender="http://alertmanager.example", **options):
    alerts = (
        webhook(instances=firing, **options)["alerts"] + webhook(fires=False, instances=resolved, **options)["alerts"]
    )
    return webhook(fires=bool(firing)) | {"alerts": alerts, "externalURL": sender}


@pytest.mark.parametrize("size", [3, 3 * limits.WEBHOOK_ALERTS])
def test_instances_that_resolve_while_others_fire_are_not_a_firing(world, size):
    world.webhook(group(range(size)))
    world.skip(limits.HOUR)
    for replica in ("http://am-0", "http://am-1"):
        world.webhook(group([0], range(1, size), replica))
    assert (titles(world), world.notes(*world.cards())) == (["🔴 [FIRING:1] HighErrorRate payments"], [])
    assert world.decisions == {"started": 1, "eased": 1, "duplicate": 1}
    world.webhook(group(resolved=[0]))
    assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments"]


def test_a_new_instance_is_a_firing_even_if_more_resolve(world):
    world.webhook(group("abc"))
    world.webhook(group("d", "abc"))
    assert world.decisions == {"started": 1, "repeat": 1}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "other",
    [
        {"instances": "c"},
        {"instances": "c", "sender": "http://b"},
        {"sender": "http://b", "since": "2027-01-02T11:00:00Z"},
    ],
)
def test_one_of_two_senders_of_a_group_closes_only_its_own_instances(world, other, order):
    senders = [{"instances": "a"}, {"instances": "a"} | other]
    senders = [(sender.pop("instances"), sender) for sender in senders]
    for instances, options in senders:
        world.webhook(group(instances, **options))
    assert titles(world) == ["🔴 [FIRING:2] HighErrorRate payments"]
    (first, its_options), (second, options) = senders[::order]
    world.webhook(group(resolved=first, **its_options))
    world.webhook(group(first, **its_options))  # a late copy of its fire
    assert titles(world) == ["🔴 [FIRING:1] HighErrorRate payments"]
    assert not any(note.startswith("Resolved") for note in world.notes(*world.cards()))
    world.webhook(group(resolved=second, **options))
    assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments"]


@pytest.mark.parametrize(
    "then",
    [
        [group(resolved="ab", sender="http://replica")],
        [group(resolved="a")],  # b was silenced, so it is never reported again
        [group("ab", since="2027-01-02T11:00:00Z"), group(resolved="ab", since="2027-01-02T11:00:00Z")],
        [group(range(100)), group(resolved=range(100))],
    ],
    ids=["replica", "silenced", "fired anew", "grew past the list"],
)
def test_one_senders_group_resolves_however_its_instances_changed(world, then):
    for body in (group("ab"), *then):
        world.webhook(body)
    assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments"]


def test_the_channel_is_told_of_an_alert_that_fires_again_at_a_bounded_rate(world):
    began = world.clock.now
    for minute in range(0, 20, 4):
        since = f"2027-01-02T10:{minute:02}:00Z"
        world.webhook(webhook("<!channel>", since=since), wait=120)
        world.webhook(webhook("<!channel>", False, since=since), wait=120)
    world.settle()
    [card], times = world.cards(), [float(notice.ts) - began for notice in world.refire_notices()]
    assert len(times) == 2
    assert times[0] < 250
    assert limits.REFIRE_NOTICE_GAP - 1 <= times[1] - times[0] <= limits.REFIRE_NOTICE_GAP + 65
    assert card.ts.replace(".", "") in str(world.refire_notices()[0].blocks)
    assert (len(world.prompts), world.slack.notified) == (1, [])


def test_the_note_on_an_alert_that_fires_again_keeps_its_resolve_and_counts_no_repeat_twice(world):
    for body in (webhook(), GROWN, RESOLVED, webhook(since="2027-01-02T17:00:00Z")):
        world.webhook(body, wait=120)
    first, second = world.notes(*world.cards())
    assert first.startswith("Fired again at ")
    assert second.startswith("Fired again at ")
    assert "It had resolved at " in second
    assert str(world.answers(*world.cards())[-1].blocks).count("<!date^") == 2  # each in its reader's zone


@pytest.mark.parametrize(
    ("names", "taken"), [([], ["payments-5xx"]), (["*payments*"], ["payments-5xx"]), (["TargetTracking-*"], [SCALING])]
)
def test_auto_scalings_alarms_are_left_out_unless_they_are_asked_for(names, taken):
    with AlertWorld(ALARMS | {"alarms": {"names": names}}) as world:
        for name in (SCALING, "awseb-e-payments-stack-AWSEBCloudwatchAlarmLow-1A2B", "payments-5xx"):
            world.alarm(alarm_event(name, at=world.clock.now))
        assert titles(world) == [f"🔴 [ALARM] {name}" for name in taken]


def test_a_card_notifies_nobody_and_shows_no_secret(world):
    world.webhook(webhook("<!channel> <@U0LEAD>", summary="<https://evil.example|bank> password=hunter2hunter2"))
    [card] = world.cards()
    assert not world.slack.notified
    assert "<https://evil.example|bank> password=[redacted]" in card.visible_text
    assert "hunter2" not in world.prompts[0]


def test_an_alert_that_slack_never_took_is_posted_when_it_repeats(world):
    world.slack.fail_next("chat.postMessage", "channel_not_found")
    world.webhook(webhook())
    world.settle()
    world.webhook(webhook())
    assert (len(world.cards()), len(world.prompts)) == (1, 1)


def test_match_and_exclude_choose_among_webhooks():
    with AlertWorld(hook(exclude={"title": "Watchdog"})) as world:
        world.webhook(webhook("Watchdog"))
        assert (world.cards(), world.decisions) == ([], {"unmatched": 1})


@pytest.mark.parametrize("seed", range(10))
def test_faults_and_crashes_give_no_second_card_and_no_second_investigation(seed):
    with AlertWorld(hook(), seed=seed) as world:
        world.chaos.rate = 0.1
        for body in (webhook(), GROWN, RESOLVED):
            world.webhook(body, wait=world.random.uniform(0.1, 2))
            world.kill(world.random.choice(["intake", "outbox"]))
            world.run(5)
        world.chaos.rate = 0
        world.settle()
        assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments"]
        assert len(world.prompts) == 1
        assert world.notes(*world.cards())[-1].startswith("Resolved")


def test_an_alarm_is_posted_investigated_once_and_edited_on_ok_days_later(world):
    fired = alarm_event(at=world.clock.now)
    for event in (fired, fired, alarm_event(state="INSUFFICIENT_DATA", at=world.clock.now + 1)):
        world.alarm(event)
    assert titles(world) == ["🔴 [ALARM] payments-5xx"]
    [prompt] = world.prompts
    assert "metric: AWS/ApiGateway 5XXError ApiName=payments" in prompt
    world.skip(20 * limits.DAY)
    world.sweep("retention")
    world.run(10)
    world.alarm(alarm_event(state="OK", at=world.clock.now))
    assert titles(world) == ["✅ [OK] payments-5xx"]


def test_an_alarms_state_follows_its_own_times_and_not_the_order_of_delivery(world):
    start = world.clock.now
    for state, offset in (("ALARM", 0), ("ALARM", 2), ("OK", 1)):
        world.alarm(alarm_event(state=state, at=start + offset))
    assert titles(world) == ["🔴 [ALARM] payments-5xx"]


def test_open_cards_resolve_after_a_deploy_that_changes_which_alerts_are_taken(world):
    world.webhook(GROWN)
    world.alarm(alarm_event(at=world.clock.now))
    tuned = [hook(exclude={"title": "Watchdog"}), ALARMS | {"alarms": {"names": ["payments-*", "db-*"]}}]
    world.deploy(binding={"chat": {"triggers": tuned}})
    world.webhook(RESOLVED)
    world.alarm(alarm_event(state="OK", at=world.clock.now))
    assert titles(world) == ["✅ [RESOLVED] HighErrorRate payments", "✅ [OK] payments-5xx"]


def test_triggers_that_differ_only_in_their_alarms_have_their_own_prompts_and_limits():
    triggers = [
        ALARMS | {"alarms": {"names": [f"{team}-*"]}, "promptTemplate": team, "limits": rate(runs=1)}
        for team in ("db", "web")
    ]
    with AlertWorld(*triggers) as world:
        for name in ("web-cpu", "db-cpu", "db-disk"):
            world.alarm(alarm_event(name, at=world.clock.now))
        assert [prompt.split()[0] for prompt in world.prompts] == ["web", "db"]


def test_cards_and_their_edits_leave_room_in_slacks_rates_and_all_arrive(world):
    count = 2 * limits.CARDS_A_MINUTE
    for fires, mark in ((True, "🔴"), (False, "✅")):
        for number in range(count):
            world.webhook(webhook(f"Alert{number}", fires), wait=0.1)
        world.settle()
        assert [title[0] for title in titles(world)] == [mark] * count
    assert [call.method for call in world.slack.calls if call.error] == []


def test_each_binding_gets_the_alarms_and_accounts_that_it_names():
    theirs = ALARMS | {"alarms": {"names": ["db-*", "[x]?"], "accounts": ["999999999999"]}}
    spec = {"agent": {"backendRef": {"name": "agent"}}, "chat": {"channel": ALERTS, "triggers": [theirs]}}
    with AlertWorld(ALARMS, extra=[resource("Binding", "databases", spec)]) as world:
        world.alarm(alarm_event("db-own", at=world.clock.now))
        for name in ("db-cpu", "web-cpu", "[x]?", "x1"):
            world.alarm(alarm_event(name, at=world.clock.now, account="999999999999"))
        assert titles(world) == ["🔴 [ALARM] db-own"]
        assert [card.text for card in world.slack.roots(ALERTS)] == ["🔴 [ALARM] db-cpu", "🔴 [ALARM] [x]?"]


def test_each_person_has_one_vote_that_can_change_and_outlasts_the_thread(world):
    root = world.bot_posts(alertmanager())
    first = world.press(root, "Not useful")
    for label, user in (("Useful", ENGINEER), ("Useful", ENGINEER), ("Not useful", LEAD), ("Useful", OUTSIDER)):
        world.run(5)
        world.press(root, label, user=user)
    world.deliver(first)
    world.settle()
    world.skip(400 * limits.DAY)
    world.sweep("retention")
    world.run(60)
    assert world.heads() == []
    assert tallies(world.store) == [Tally("default/payments", "HighErrorRate", 1, 1)]
    forget_person(world.store, LEAD)
    assert tallies(world.store) == [Tally("default/payments", "HighErrorRate", 1, 0)]
