"""Turns that a person or a hosted agent puts off until later. A world starts at 09:00 in Berlin."""

import json

import pytest

from tests.simulation import hosted
from tests.simulation.alerting import forget, listing
from tests.simulation.hosted import HostedWorld
from tests.simulation.world import World
from tests.support.hosted import agent, loaded
from tests.support.sandbox import resource
from threadwire.core.agents.measurement import Usage
from threadwire.core.base import limits
from threadwire.core.chat import sentences
from threadwire.core.triggers.follow_ups import FollowUps
from threadwire.usecases.operations.forget import threads_naming
from threadwire.usecases.operations.switches import set_paused
from threadwire_sandbox.slack import ALERTS, CHANNEL, DM, ENGINEER, LEAD, OUTSIDER
from threadwire_sandbox.slack.directory import BOT_USER

QUESTION = "has the error rate dropped?"


@pytest.fixture
def world():
    with World() as world:
        yield world


def mention(world, text, root=None, **options):
    posted = world.slack.mention(text, **({"thread_ts": root.ts} if root else {}), **options)
    world.run(5)
    return posted


def wait(world, minutes):
    """For long enough that the sweep comes round after that time."""
    world.skip(minutes * limits.MINUTE)
    world.run(75)


def asked(world):
    return [run.request.words.splitlines()[-1] for run in world.agent.runs]


def labels(world, root):
    return [button.label for message in world.answers(root) for button in message.buttons]


def ends(world):
    return [entry.outcome for entry in world.audit("follow_up_ended")]


def pause(world, paused):
    set_paused(world.store, "default/payments", paused=paused, operator="me", now=world.clock.now)


def test_the_thread_shows_when_no_function_waits_and_the_turn_is_the_persons_own(world):
    root = mention(world, f"in 20m: {QUESTION}")
    [notice] = world.answers(root)
    assert f"<!date^{int(float(root.ts)) + 1200}^" in json.dumps(notice.blocks)
    assert labels(world, root) == ["Ask now", "Cancel"]
    assert not any(world.busy[name] or queue.messages for name, queue in world.queues.items())
    wait(world, 18)
    assert asked(world) == []
    wait(world, 1)
    [run] = world.agent.runs
    assert (asked(world), run.request.actor.id, labels(world, root)) == ([QUESTION], ENGINEER, [])
    assert 1200 <= run.started_at - float(root.ts) < 1265
    assert run.text.strip() in world.texts(root)[-1]


def test_it_goes_on_in_the_threads_conversation_with_what_was_said_meanwhile(world):
    root = mention(world, "why is it slow?")
    world.reply(root, "check again in 10 minutes")
    world.reply(root, "we rolled back", user=LEAD)
    world.run(5)
    wait(world, 10)
    first, second = world.agent.runs
    assert second.task.context_id == first.task.context_id
    assert "we rolled back" in second.request.text


def test_a_time_with_two_readings_is_asked_about_in_the_persons_zone(world):
    world.slack.users[ENGINEER].time_zone = "America/Los_Angeles"  # where it is midnight
    root = mention(world, f"at 9: {QUESTION}")
    assert labels(world, root) == ["Fri 15 Jan 09:00 PST", "Fri 15 Jan 21:00 PST", "Ask now", "Cancel"]
    world.press(root, "Fri 15 Jan 21:00 PST")
    world.run(5)
    wait(world, 20 * 60)
    assert (asked(world), labels(world, root)) == ([], ["Ask now", "Cancel"])
    wait(world, 60)
    assert asked(world) == [QUESTION]


def test_if_no_time_is_chosen_the_person_is_told(world):
    root = mention(world, f"at 11: {QUESTION}")
    wait(world, 15 * 60)
    assert (asked(world), ends(world), world.answers(root)[-1].mentions) == ([], ["no_time_chosen"], {ENGINEER})


def test_ask_now_sends_the_whole_message_once(world):
    root = mention(world, "at 08:45: the errors began, why?")
    offer = world.offered(root, "Ask now")
    for user in (ENGINEER, LEAD):
        world.slack.press(*offer, user=user)
    world.run(5)
    wait(world, 24 * 60)
    assert asked(world) == ["at 08:45: the errors began, why?"]
    assert world.whispers(ENGINEER) + world.whispers(LEAD) == [sentences.STALE_BUTTON]


@pytest.mark.parametrize(
    ("end", "outcome"),
    [
        (lambda world, root, later: world.press(root, "Cancel", user=LEAD), "cancelled"),
        (lambda world, root, later: world.reply(root, "stop", user=LEAD), "stopped"),
        (lambda world, root, later: mention(world, "hang", root) and world.press(root, "Stop"), "stopped"),
        (lambda world, root, later: world.slack.delete(CHANNEL, later.ts), "withdrawn"),
        (lambda world, root, later: world.slack.delete(CHANNEL, root.ts), "withdrawn"),
        (lambda world, root, later: world.slack.edit(CHANNEL, later.ts, "never mind"), "withdrawn"),
        (lambda world, root, later: (pause(world, True), pause(world, False)), "binding_paused"),
        (lambda world, root, later: world.slack.channels[CHANNEL].members.remove(ENGINEER), "not_allowed"),
        (lambda world, root, later: world.deploy(binding={"chat": {"channel": "C0OTHER"}}), "no_binding"),
    ],
)
def test_what_ends_it_leaves_no_turn_no_button_and_no_text(world, end, outcome):
    root = mention(world, "why is it slow?")
    later = mention(world, f"in 20m: {QUESTION}", root)
    end(world, root, later)
    world.run(10)
    wait(world, 20)
    assert (QUESTION in asked(world), ends(world), labels(world, root)) == (False, [outcome], [])
    assert [stored.waiting for stored in world.store.scan([FollowUps], "state")] == [[]]
    assert sentences.NOTHING_TO_STOP not in world.whispers(LEAD)


def test_a_pause_is_shown_within_a_minute_and_spares_what_is_set_after_the_resume(world):
    root = mention(world, "in 5h: too late")
    pause(world, True)
    world.run(70)
    assert (labels(world, root), world.answers(root)[-1].mentions) == ([], {ENGINEER})
    pause(world, False)
    world.run(10)
    mention(world, f"in 5m: {QUESTION}", root)
    wait(world, 5)
    assert asked(world) == [QUESTION]


def test_it_works_in_a_direct_message(world):
    world.slack.post(f"in 5m: {QUESTION}", channel=DM)
    world.run(5)
    assert asked(world) == []
    wait(world, 5)
    assert asked(world) == [QUESTION]


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_listed_channel_that_has_been_shared_since_gets_no_turn(is_shared):
    with World(extra=[listing(ALERTS)]) as world:
        mention(world, f"in 5m: {QUESTION}", channel=ALERTS)
        if is_shared:
            world.slack.share_channel(ALERTS)
        wait(world, 5)
        assert ends(world) == ["no_binding" if is_shared else "started"]


def test_forget_finds_it_by_its_person_and_ends_it(world):
    root = mention(world, f"in 20m: {QUESTION}")
    assert set(threads_naming(world.store, ENGINEER)) == {f"{CHANNEL}/{root.ts}"}
    forget(world, root)
    wait(world, 20)
    world.press(root, "Cancel")
    world.run(5)
    assert (asked(world), world.whispers(ENGINEER)) == ([], [sentences.STALE_BUTTON])


def test_someone_outside_the_channel_cannot_cancel_it_and_a_stop_spares_a_later_one(world):
    root = mention(world, "why is it slow?")
    stop = world.reply(root, "stop")
    mention(world, f"in 5m: {QUESTION}", root)
    world.deliver(stop.envelopes[0])
    world.press(root, "Cancel", user=OUTSIDER)
    world.run(5)
    wait(world, 5)
    assert ends(world) == ["started"]


@pytest.mark.parametrize(("edited", "minutes"), [("in 5m: is it back?", 5), ("is it back?", 0)])
def test_an_edit_changes_what_is_asked_and_when(world, edited, minutes):
    root = mention(world, f"in 5h: {QUESTION}")
    world.slack.edit(CHANNEL, root.ts, f"<@{BOT_USER}> {edited}")
    world.run(5)
    wait(world, minutes)
    assert asked(world) == ["is it back?"]


def test_it_is_no_answer_to_a_question_that_is_open_then(world):
    root = mention(world, f"in 2m: {QUESTION}")
    mention(world, "ask", root)
    wait(world, 2)
    assert (asked(world), world.agent.runs[0].answers) == (["ask"], [])
    world.reply(root, "prod")
    world.run(10)
    assert (asked(world), [answer.text for answer in world.agent.runs[0].answers]) == (["ask", QUESTION], ["prod"])


def test_it_outlasts_the_threads_own_time_to_live():
    with World(binding={"session": {"threadTTL": "1h"}}) as world:
        mention(world, f"in 7d: {QUESTION}")
        world.skip(7 * limits.DAY - 300)
        world.sweep("retention")
        world.run(5)
        wait(world, 5)
        assert asked(world) == [QUESTION]


def test_past_a_limit_the_thread_is_told_and_nothing_is_set(world):
    root = mention(world, "in 8d: too far")
    mention(world, f"in 5m: {'long ' * 1000}", root)
    for number in range(limits.FOLLOW_UPS + 1):
        mention(world, f"in 5m: question {number}", root)
    assert sum(text.startswith("No follow-up was set") for text in world.texts(root)) == 3
    wait(world, 5)
    assert asked(world) == [f"question {number}" for number in range(limits.FOLLOW_UPS)]


def test_its_question_pings_nobody_when_it_is_shown_again(world):
    root = mention(world, "in 1m: is &lt;!channel&gt; *it* back?")
    wait(world, 1)
    assert "is <!channel> *it* back?" in world.texts(root)[1]
    assert set(world.answers(root)[1].mentions) == set()


@pytest.mark.parametrize("seed", range(6))
def test_through_faults_and_crashes_each_is_one_turn_and_a_cancelled_one_none(seed):
    with World(seed) as world:
        world.chaos.rate = 0.04
        roots = [mention(world, f"in 10m: question {number}") for number in range(4)]
        world.reply(roots[0], "stop")
        for _ in range(30):
            world.run(world.random.uniform(10, 40))
            world.sweep("due")
            world.run(world.random.uniform(0, 0.4))
            world.kill(world.random.choice(["sweeps", "outbox", "intake"]))
        world.chaos.rate = 0
        world.run(120)
        world.settle()
        assert sorted(entry.thread for entry in world.audit("turn_ended")) == [f"{CHANNEL}/{r.ts}" for r in roots[1:]]
        assert len(set(asked(world))) == len(asked(world))
        assert [sum("Following up" in text for text in world.texts(root)) for root in roots] == [0, 1, 1, 1]


class Restless(hosted.Models):
    """A model that sets a follow-up in each turn."""

    def stream(self, model, namespace, prompt, reply, silence):
        self._world.chaos.call(self._process, "model.request", 0.5, lambda: None, {})
        if prompt.messages[-1].role == "user":
            reply.call(
                0, "follow-up", json.dumps({"minutes": 5, "note": "See if <!here> recovered. password=hunter2222"})
            )
        else:
            yield reply.write(prompt.messages[-1].text)
        reply.usage, reply.finished = Usage(100, 10), True


@pytest.fixture
def restless(monkeypatch):
    monkeypatch.setattr(hosted, "Models", Restless)
    with HostedWorld() as world:
        world.config = loaded(agent(guidance="Use @follow-up."))
        yield world


def test_an_agent_cannot_keep_itself_running_and_a_person_can_start_it_again(restless):
    root = mention(restless, "watch it")
    assert "See if <!here> recovered." in "".join(restless.texts(root))
    assert "hunter" not in "".join(restless.texts(root))
    for _ in range(limits.FOLLOW_UPS_UNATTENDED + 1):
        wait(restless, 5)
    assert ends(restless) == ["started"] * limits.FOLLOW_UPS_UNATTENDED
    assert ("a person must ask" in restless.texts(root)[-1], labels(restless, root)) == (True, [])
    assert not any("here" in message.mentions for message in restless.answers(root))
    mention(restless, "go on", root)
    assert labels(restless, root) == ["Ask now", "Cancel"]


@pytest.mark.parametrize("after", [0.5, 0.6, 0.7, 0.8, 5])
def test_a_stop_at_any_moment_of_the_call_leaves_no_follow_up(restless, after):
    root = restless.slack.mention("watch it")
    restless.run(after)
    restless.reply(root, "stop")
    restless.run(10)
    wait(restless, 5)
    assert "started" not in ends(restless)


@pytest.mark.parametrize("calls_later", range(1, 9))
def test_a_crash_around_the_call_sets_one_follow_up(restless, calls_later):
    restless.slack.mention("watch it")
    restless.run_until(lambda: "model.request" in restless.chaos.calls)
    restless.chaos.plan = {len(restless.chaos.calls) + calls_later: "die after"}
    restless.run(30)
    assert len(restless.audit("follow_up_set")) == 1


def test_it_goes_to_the_agent_that_it_named_whoever_spoke_last():
    dba = {"agent": {"backendRef": {"name": "agent"}}, "chat": {"channel": CHANNEL, "handle": "dba"}}
    with World(extra=[resource("Binding", "dba", dba)], binding={"chat": {"handle": "sre"}}) as world:
        root = mention(world, f"dba in 5m: {QUESTION}")
        mention(world, "sre in 5m: cancel me", root)
        world.press(root, "Cancel")
        mention(world, "sre why is it slow?", root)
        wait(world, 5)
        assert [entry.binding for entry in world.audit("turn_ended")] == ["default/payments", "default/dba"]
        assert asked(world)[-1] == QUESTION
