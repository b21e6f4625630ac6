"""Sharing the runners."""

import pytest

from threadwire.core.thread.slots import SLOT_LIFE, Claimant, Runners, RunnerSlots


def fill(slots, binding, runners, wanted=100, *, is_investigation=False):
    return sum(slots.take(f"{binding}{n}", Claimant(binding, is_investigation), runners, 0) for n in range(wanted))


@pytest.mark.parametrize(("capacity", "shares"), [(2, [1, 1, 0]), (3, [2, 1, 0]), (50, [45, 4, 1])])
def test_each_binding_leaves_room_for_the_next(capacity, shares):
    slots = RunnerSlots()
    assert [fill(slots, binding, Runners(capacity, is_shared=True), 50) for binding in "abc"] == shares


def test_investigations_take_half():
    assert fill(RunnerSlots(), "a", Runners(50, is_shared=False), is_investigation=True) == 25


def test_a_slot_that_is_given_back_goes_to_the_binding_that_has_fewest():
    slots, runners = RunnerSlots(), Runners(3, is_shared=True)
    for binding in "abc":
        fill(slots, binding, runners, 3)
    assert slots.give_back("a0", runners, 0) == ["c0"]


def test_a_dead_runners_slot_lapses():
    slots, runners = RunnerSlots(), Runners(2, is_shared=True)
    fill(slots, "a", runners, 1)
    assert [slots.take("a1", Claimant("a", False), runners, at) for at in (SLOT_LIFE - 1, SLOT_LIFE)] == [False, True]
