"""Permits never add up to more than Slack guarantees, and an answer's closing calls always fit."""

from collections import Counter
from dataclasses import replace

from threadwire.core.slack import pacing
from threadwire.core.slack.methods import APPEND, POST, START, UNREACT, UPDATE
from threadwire.core.slack.pacing import BLOCK_LIFE, TIERS, WINDOW, Budget
from threadwire.core.thread.publisher import LiveMode, Need

STREAM = Need(LiveMode.STREAM, reactions=1)


def granted(budget):
    return sum((Counter(grant.calls) for grant in budget.grants.values()), Counter())


def crowded():
    budget = Budget()
    return budget, [pacing.grant(budget, str(n), replace(STREAM, channel=f"C{n % 10}"), 0) for n in range(100)]


def test_a_crowd_gets_streams_then_edits_then_replacements_then_final_posts_within_slacks_tiers():
    budget, permits = crowded()
    modes = [permit.mode for permit in permits]
    assert list(dict.fromkeys(modes)) == list(LiveMode) and modes == sorted(modes, key=lambda mode: mode.value)
    assert granted(budget) <= Counter(TIERS)
    assert sum(permit.reactions for permit in permits) == TIERS[UNREACT]


def test_the_budget_goes_to_more_replies_before_smoother_ones():
    assert sum(permit.mode is not LiveMode.FINAL for permit in crowded()[1]) >= 60
    assert pacing.grant(Budget(), "alone", Need(LiveMode.EDIT), 0).writes == 20


def test_replacements_leave_most_of_a_channels_posts_to_whole_answers():
    budget = Budget()
    modes = [pacing.grant(budget, str(number), Need(LiveMode.EDIT, channel="C1"), 0).mode for number in range(100)]
    assert modes.count(LiveMode.REPLACE) == 10


def test_a_reply_that_shows_already_is_owed_its_closing_edit_whatever_is_left():
    budget, _ = crowded()
    permit = pacing.grant(budget, "live", Need(LiveMode.EDIT, is_live=True), 0)
    assert (permit.mode, budget.grants["live"].calls[UPDATE]) == (LiveMode.EDIT, 1 + permit.writes)


def test_settling_gives_back_what_was_not_used():
    budget = Budget()
    pacing.grant(budget, "a", STREAM, 0)
    pacing.settle(budget, "a", Counter({START: 1, APPEND: 3, POST: 1}), 10)
    assert (granted(budget), budget.grants["a"].until) == ({START: 1, APPEND: 3}, 10 + WINDOW)


def test_the_permit_of_a_runner_that_died_counts_until_its_last_call_has_left_the_window():
    budget, _ = crowded()
    assert pacing.grant(budget, "early", STREAM, BLOCK_LIFE + WINDOW - 1).mode is LiveMode.FINAL
    assert pacing.grant(budget, "late", STREAM, BLOCK_LIFE + WINDOW).mode is LiveMode.STREAM


def test_a_reply_that_is_not_shown_live_takes_nothing():
    budget = Budget()
    assert (pacing.grant(budget, "a", Need(), 0).writes, budget.grants) == (0, {})
