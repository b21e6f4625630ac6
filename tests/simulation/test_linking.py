"""A person's credentials act only on that person's turns: case by case, under faults, and with each guard removed."""

import pytest

from tests.simulation import linking_scenario
from tests.simulation.linking_scenario import ACTED_AS_ANOTHER, LEAKED, MERGED, PEOPLE, LinkedWorld
from tests.simulation.promises import UNAPPROVED
from threadwire.core.chat import accounts
from threadwire.core.config.tool import Tool
from threadwire.core.linking.ports import SignedIn
from threadwire.core.turn import pauses
from threadwire.usecases.hosted import journal
from threadwire.usecases.runner import loading
from threadwire_sandbox.slack import DEVELOPER, ENGINEER, LEAD, TEAM

both_kinds = pytest.mark.parametrize("is_hosted", [True, False], ids=["hosted", "a2a"])


def sign_in_when_asked(world, user, links_before=0):
    world.run_until(lambda: world.links(user)[links_before:])
    world.sign_in(world.links(user)[-1], user)


def tokens_used(world):
    return [token for _, token, _ in world.uses]


@both_kinds
def test_a_turn_waits_with_no_runner_and_goes_on_by_itself(is_hosted):
    with LinkedWorld(is_hosted=is_hosted) as world:
        root = world.ask(ENGINEER)
        world.run(200)
        assert (len(world.links(ENGINEER)), world.busy["turns"], world.uses) == (1, [], [])
        assert any("to sign in" in text for text in world.texts(root))
        sign_in_when_asked(world, ENGINEER)
        world.run(15)
        assert (world.outcomes(), tokens_used(world)) == (["completed"], [ENGINEER])
        assert not world.offered(root, "Continue")


@both_kinds
def test_a_turn_whose_person_never_signs_in_ends_and_the_next_person_is_served(is_hosted):
    with LinkedWorld(is_hosted=is_hosted) as world:
        root = world.ask(ENGINEER)
        world.run(10)
        world.ask(LEAD, thread_ts=root.ts)
        world.run_until(lambda: world.links(LEAD), patience=3600)
        sign_in_when_asked(world, LEAD)
        world.settle()
        assert any(accounts.NOT_IN_TIME in text for text in world.texts(root))
        assert (world.outcomes()[1:], tokens_used(world)) == (["completed"], [LEAD])


@both_kinds
def test_continue_gives_its_person_a_new_link_and_stop_ends_the_wait(is_hosted):
    with LinkedWorld(is_hosted=is_hosted) as world:
        root = world.ask(ENGINEER)
        for user in (LEAD, ENGINEER):
            world.press(root, "Continue", user=user)
            world.run(10)
        assert (len(set(world.links(ENGINEER))), world.links(LEAD)) == (2, [])
        world.reply(root, "stop", user=LEAD)
        world.run(10)
        sign_in_when_asked(world, ENGINEER)
        world.settle()
        assert (world.outcomes(), world.uses) == (["stopped"], [])


@both_kinds
def test_one_sign_in_serves_every_thread_until_the_person_disconnects(is_hosted):
    with LinkedWorld(is_hosted=is_hosted) as world:
        root, _ = world.ask(ENGINEER), world.ask(ENGINEER)
        sign_in_when_asked(world, ENGINEER, links_before=1)
        world.run(15)
        assert world.outcomes() == ["completed"] * 2
        world.slack.mention("disconnect", thread_ts=root.ts)
        world.run(70)
        assert [entry.outcome for entry in world.audit("tokens_erased")] == ["revoked"]
        world.ask(ENGINEER, thread_ts=root.ts)
        world.run(15)
        assert (len(world.links(ENGINEER)), len(world.uses)) == (3, 2)


@both_kinds
def test_a_bot_has_no_person_even_in_a_thread_of_one_who_has_linked(is_hosted):
    with LinkedWorld(is_hosted=is_hosted) as world:
        root = world.ask(ENGINEER)
        sign_in_when_asked(world, ENGINEER)
        world.run(15)
        world.slack.post_as_bot("<@U0THREADWIRE> m9-BOT-read", channel=root.channel, thread_ts=root.ts)
        world.settle()
        assert (len(world.outcomes()), tokens_used(world)) == (2, [ENGINEER])
        assert is_hosted or "unavailable to alerts, schedules and bots" in world.texts(root)[-1]


def test_a_write_needs_its_persons_approval_as_well_as_an_approvers():
    binding = {"interactions": {"toolApprovals": True, "approverGroups": ["S0APPROVERS"]}}
    with LinkedWorld(binding=binding) as world:
        root = world.ask(DEVELOPER, "write")
        sign_in_when_asked(world, DEVELOPER)
        world.press(root, "Approve", user=LEAD)
        world.run(20)
        assert not world.uses
        world.press(root, "Approve", user=DEVELOPER)
        world.settle()
        assert tokens_used(world) == [DEVELOPER]
        [called] = world.audit("tool_called")
        assert (called.details["ran_as"], called.details["approver"]) == (DEVELOPER, LEAD)


@pytest.mark.parametrize("seed", range(6))
def test_the_promise_holds_under_faults(seed):
    assert linking_scenario.run(seed).broken == []


def broken_in_a_busy_thread():
    """A link is passed on, two people reply at once, and one approves what would run as another."""
    with LinkedWorld(binding={"chat": {"threadReplies": "all"}}) as world:
        root = world.ask(ENGINEER)
        world.run_until(lambda: world.links(ENGINEER))
        for user in (LEAD, DEVELOPER):
            world.ask(user, is_mention=False, thread_ts=root.ts)
        world.sign_in(world.links(ENGINEER)[0], LEAD)
        world.run(5)
        for user in PEOPLE:
            if links := world.links(user):
                world.sign_in(links[-1], user)
            world.run(10)
        world.ask(ENGINEER, "write", thread_ts=root.ts)
        world.press(root, "Approve", user=LEAD)
        world.run(10)
        world.reply(root, "stop")
        world.run(10)
        return {promise for promise, _ in linking_scenario.broken_promises(world)}


def breaks(promise):
    return promise in broken_in_a_busy_thread()


def test_with_every_guard_a_busy_thread_breaks_nothing():
    assert not broken_in_a_busy_thread()


def test_without_withholding_the_model_reads_another_persons_result(monkeypatch):
    monkeypatch.setattr(journal, "seen_by", lambda message, person: message)
    assert breaks(LEAKED)


def test_without_the_mark_on_a_personal_tool_its_results_get_out(monkeypatch):
    monkeypatch.setattr(Tool, "acts_as_person", False)
    assert breaks(LEAKED)


def test_without_the_check_of_the_browser_a_forwarded_link_acts_as_another(monkeypatch):
    class Anybody(str):
        def __ne__(self, other):
            return False

    monkeypatch.setattr(linking_scenario, "SignedIn", lambda user, homes: SignedIn(Anybody(user), frozenset([TEAM])))
    assert breaks(ACTED_AS_ANOTHER)


def test_without_turns_of_their_own_people_are_merged(monkeypatch):
    monkeypatch.setattr(loading, "acts_as_person", lambda config, binding: False)
    assert breaks(MERGED)


def test_without_the_persons_own_approval_somebody_else_writes_as_them(monkeypatch):
    monkeypatch.setattr(pauses, "_only_by", lambda state, pause: "")
    assert breaks(UNAPPROVED)
