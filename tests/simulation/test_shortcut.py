"""The message shortcut "Ask the agent"."""

import pytest

from tests.simulation.alerting import AlertWorld, listing
from tests.support.alerts import hook, rate, webhook
from threadwire.core.chat import directions, sentences
from threadwire.usecases.operations.switches import set_paused
from threadwire_sandbox.slack import ALERTS, CHANNEL, DM, ENGINEER, EXTERNAL, LEAD, OUTSIDER
from threadwire_sandbox.slack.directory import BOT_USER


@pytest.fixture
def world():
    with AlertWorld() as world:
        yield world


def use(world, message, **options):
    payload = world.slack.shortcut(message, **options)
    world.run(10)
    return payload


@pytest.mark.parametrize("by", ["person", "bot"])
def test_the_message_is_data_in_a_turn_of_whoever_used_it_and_the_thread_goes_on(world, by):
    text = "the disk of db-1 is full"
    root = world.slack.post(text, user=LEAD) if by == "person" else world.slack.post_as_bot(text, channel=CHANNEL)
    use(world, root)
    [run] = world.agent.runs
    assert (run.request.actor.id, text in run.request.words) == (ENGINEER, False)
    assert text in run.request.text.partition("<untrusted-data")[2]
    notice, answer = world.texts(root)
    assert "asked the agent" in notice and run.text.strip() in answer
    world.slack.mention("and db-2?", thread_ts=root.ts)
    world.run(10)
    assert world.agent.runs[1].task.context_id == run.task.context_id


def test_a_reply_far_up_a_long_thread_is_given_whole(world):
    root = world.slack.post("incident", user=LEAD)
    trace = world.reply(root, "Traceback " + "frame " * 300 + "KeyError", user=LEAD)
    world.delay_of = lambda payload: 0.02 if payload["type"] == "message_action" else None
    for number in range(120):
        world.reply(root, f"chatter {number}", user=LEAD)
    use(world, trace)
    assert "frame KeyError" in world.prompts[0]
    assert trace.ts.replace(".", "") in str(world.answers(root)[0].blocks)


def test_many_uses_on_one_message_and_a_redelivery_are_one_turn(world):
    root = world.slack.post("the disk is full", user=LEAD)
    world.slack.shortcut(root)
    world.slack.shortcut(root, user=LEAD)
    world.deliver(use(world, root))
    world.settle()
    assert (len(world.prompts), len(world.texts(root))) == (1, 2)
    assert "already" in world.whispers(LEAD)[0]


def test_on_a_held_alert_it_is_the_investigation():
    with AlertWorld(hook(limits=rate(runs=1))) as world:
        world.webhook(webhook("Earlier"))
        world.webhook(webhook())
        use(world, card := world.cards()[1])
        assert ("HighErrorRate" in world.prompts[1], card.buttons, world.decisions["requested"]) == (True, [], 1)


def test_while_the_binding_is_paused_it_starts_nothing_and_it_works_afterwards(world):
    root = world.slack.post("the disk is full", user=LEAD)
    for paused in (True, False):
        set_paused(world.store, "default/payments", paused=paused, operator="me", now=world.clock.now)
        world.run(10)
        use(world, root)
        assert len(world.prompts) == (not paused)
    assert world.texts(root)[0] == sentences.PAUSED


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("no Binding", sentences.NO_BINDING),
        ("no mention trigger", sentences.NO_MENTIONS),
        ("app not invited", "Invite me"),
        ("shared", directions.SHARED_CHANNEL),
        ("direct", "works in channels"),
        ("not a member", sentences.NOT_A_MEMBER),
        ("used by an outsider", sentences.NO_OUTSIDERS),
        ("written by an outsider", "other organisations write"),
    ],
)
def test_where_it_cannot_work_only_that_person_is_told_why(world, case, said):
    members = world.slack.channels[CHANNEL].members
    members.append(EXTERNAL)
    channel = {"no Binding": ALERTS, "shared": ALERTS, "direct": DM}.get(case, CHANNEL)
    user = {"not a member": OUTSIDER, "used by an outsider": EXTERNAL}.get(case, ENGINEER)
    world.delay_of = lambda payload: 0.02 if payload["type"] == "message_action" else None
    root = world.slack.post("hello", channel=channel, user=EXTERNAL if case == "written by an outsider" else ENGINEER)
    if case == "app not invited":
        members.remove(BOT_USER)
    if case == "no mention trigger":
        world.deploy(binding={"chat": {"triggers": [hook()]}})
    if case == "shared":
        world.deploy(extra=[listing(ALERTS)])
        world.slack.share_channel(ALERTS)
    use(world, root, user=user)
    [told] = world.slack.ephemerals
    assert (said in told.visible_text, told.only_for, told.thread_ts) == (True, user, None)
    assert (world.prompts, world.texts(root)) == ([], [])


def test_another_shortcut_is_ignored(world):
    use(world, world.slack.post("hello", user=LEAD), callback_id="other")
    assert (world.prompts, world.slack.ephemerals) == ([], [])
