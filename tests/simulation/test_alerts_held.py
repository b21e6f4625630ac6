"""Alerts whose investigation a limit or a pause held back, and the people who ask for it."""

import pytest

from tests.simulation.alerting import AlertWorld
from tests.support.alerts import alertmanager, hook, preset, rate, webhook
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.thread.switches import Switches
from threadwire.core.triggers import posts
from threadwire.core.triggers.records import HeldAlert
from threadwire.usecases.triggers.votes import Tally, tallies
from threadwire_sandbox.slack import LEAD, OUTSIDER

GROWN, RESOLVED = webhook(instances=("api-1", "api-2")), webhook(fires=False, instances=("api-1", "api-2"))
ONE_A_MINUTE = rate(runs=1, per="1m")


@pytest.fixture
def world():
    """Its second card was limited."""
    with AlertWorld(hook(limits=ONE_A_MINUTE)) as world:
        world.webhook(webhook("Earlier"))
        world.webhook(webhook())
        yield world


def labels(card):
    return [button.label for button in card.buttons]


def ask_by_press(world, card, **options):
    return world.slack.press(card, card.buttons[0], **options)


def ask_by_mention(world, root):
    world.slack.mention("look into this", channel=root.channel, thread_ts=root.ts)


def held(world):
    return list(world.store.scan([HeldAlert], "state"))


def test_in_a_burst_each_card_is_investigated_or_says_why_not_and_the_digest_names_them():
    with AlertWorld(hook()) as world:
        for number in range(18):
            world.webhook(webhook(f"Alert{number:02}"), wait=2.5)
        limited = [card for card in world.cards() if labels(card) == ["Investigate"]]
        world.run(700)
        assert limited == [card for card in world.cards() if not world.answers(card)]
        assert len(limited) == 13
        assert "Not investigated: the rate limit of 5 in 10m was reached." in limited[-1].visible_text
        [digest] = world.digests()
        assert "The rate limit is 5 in 10m." in digest
        names = [card.visible_text.split()[2] for card in limited]
        assert [name for name in names if name in digest] == names[: limits.DIGEST_ALERTS]


def test_cards_that_arrive_together_are_corrected_once_the_limit_has_decided():
    with AlertWorld(hook(limits=ONE_A_MINUTE)) as world:
        for name in "ABC":
            world.webhook(webhook(name), wait=0)
        world.webhook(webhook("C", False), wait=0)
        world.run(20)
        assert sorted((bool(world.answers(card)), labels(card)) for card in world.cards()) == [
            *[(False, ["Investigate"])] * 2,
            (True, []),
        ]
        assert sum(card.visible_text.startswith("✅") for card in world.cards()) == 1


def test_a_card_loses_its_button_when_a_later_fire_is_investigated(world):
    card = world.cards()[1]
    world.webhook(GROWN, wait=60)
    assert (labels(card), "api-2" in card.visible_text) == (["Investigate"], True)
    world.webhook(webhook(instances=("api-1", "api-2", "api-3")))
    assert (labels(card), "Not investigated" in card.visible_text, held(world)) == ([], False, [])
    assert len(world.prompts) == 2


def test_what_people_said_under_a_limited_card_is_only_context_once_it_is_investigated(world):
    card = world.cards()[1]
    said = world.reply(card, "I am on it.", user=LEAD)
    world.run(60)
    world.webhook(GROWN)
    world.deliver(said.envelopes[0], is_retry=True)
    world.settle()
    world.slack.mention("go on", channel=card.channel, thread_ts=card.ts)
    world.settle()
    requests = [run.request for run in world.agent.runs[1:]]
    assert [request.words if request.actor else None for request in requests] == [None, "go on"]
    assert "I am on it." in [remark.text for request in requests for remark in request.earlier]


@pytest.mark.parametrize("ask", [ask_by_press, ask_by_mention])
def test_an_investigation_that_a_person_asks_for_has_votes_and_notes_and_is_the_only_one(world, ask):
    card = world.cards()[1]
    ask(world, card)
    world.run(70)
    assert "instance: api-1" in world.prompts[1]
    assert (labels(card), "Investigation requested by" in card.visible_text, held(world)) == ([], True, [])
    world.press(card, "Useful")
    world.webhook(GROWN)
    world.webhook(RESOLVED)
    assert [note.split(" at ")[0] for note in world.notes(card)] == ["Fired again", "Resolved"]
    assert (len(world.prompts), tallies(world.store)) == (2, [Tally("default/payments", "HighErrorRate", 1, 0)])


def test_a_mention_under_a_bots_limited_post_is_its_investigation():
    with AlertWorld(preset(limits=ONE_A_MINUTE)) as world:
        _, root = (world.bot_posts(alertmanager(name)) for name in "AB")
        ask_by_mention(world, root)
        world.run(70)
        world.bot_posts(alertmanager("B"))
        world.bot_posts(alertmanager("B", fires=False))
        assert [note.split(" at ")[0] for note in world.notes(root)] == ["Fired again", "Resolved"]
        assert (len(world.prompts), bool(world.offered(root, "Useful"))) == (2, True)


def test_many_presses_start_one_investigation_and_an_outsiders_none(world):
    card = world.cards()[1]
    ask_by_press(world, card, user=OUTSIDER)
    world.run(5)
    assert len(world.prompts) == 1
    world.deliver(ask_by_press(world, card))
    world.run(0.01)
    ask_by_press(world, card, user=LEAD)
    world.settle()
    assert (len(world.prompts), world.whispers(LEAD)) == (2, [posts.NOTHING_HELD])


def test_a_card_can_be_investigated_after_its_resolve_but_not_for_ever(world):
    world.webhook(webhook("Forgotten"))
    world.webhook(webhook(fires=False))
    _, card, forgotten = world.cards()
    ask_by_press(world, card)
    world.settle()
    assert (card.visible_text[0], len(world.prompts), world.notes(card)[0][:8]) == ("✅", 2, "Resolved")
    world.skip(limits.HELD_ALERT_KEPT + 60)
    world.sweep("retention")
    world.run(10)
    ask_by_press(world, forgotten, user=LEAD)
    world.run(10)
    assert (held(world), len(world.prompts), world.whispers(LEAD)) == ([], 2, [posts.NOTHING_HELD])


def test_a_card_of_a_paused_binding_says_so_and_can_be_investigated_once_it_is_resumed():
    with AlertWorld(hook()) as world:
        world.store.commit(Save(Switches(paused=["default/payments"])))
        world.webhook(webhook())
        [card] = world.cards()
        ask_by_press(world, card)
        world.run(10)
        assert (posts.HELD_BY_PAUSE in card.visible_text, world.prompts) == (True, [])
        world.store.commit(Save(Switches(), overwrite=True))
        world.run(limits.SWITCH_CACHE)
        ask_by_press(world, card)
        world.run(10)
        assert len(world.prompts) == 1


@pytest.mark.parametrize("seed", range(6))
def test_a_press_that_races_a_repeat_through_faults_gives_one_investigation(seed):
    with AlertWorld(hook(limits=ONE_A_MINUTE), seed=seed) as world:
        world.webhook(webhook("Earlier"))
        world.webhook(webhook(), wait=70)
        card = world.cards()[1]
        world.chaos.rate = 0.1
        (ask_by_press, ask_by_mention)[seed % 2](world, card)
        world.run_until(lambda: any(head.opened_by and head.held_alert for head in world.heads()))
        world.webhook(GROWN, wait=world.random.uniform(0, 1))
        world.kill("intake")
        world.chaos.rate = 0
        world.settle()
        assert (len(world.outcomes()), labels(card)) == (2, [])
