from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from threadwire.core.base import limits
from threadwire.core.triggers.allowance import Allowance


def admitted(allowance, times):
    starts = []
    for now in times:
        if is_admitted := not allowance.reached(starts, now):
            starts = allowance.with_start(starts, now)
        yield now, is_admitted, starts


@given(st.integers(1, 4), st.integers(0, 6), st.lists(st.sampled_from([0, 1, 59, 60, 3600, 86399]), max_size=60))
def test_a_start_is_refused_exactly_when_a_window_is_full(runs, per_day, gaps):
    past = []
    for now, is_admitted, _ in admitted(Allowance(runs, 60, 1, per_day), accumulate(gaps)):
        in_minute, in_day = (sum(now - at < window for at in past) for window in (60, limits.DAY))
        assert is_admitted == (in_minute < runs and not 0 < per_day <= in_day)
        past += [now] * is_admitted


def test_the_daily_cap_is_named_before_the_rate():
    assert Allowance(1, 60, 1, 1).reached([(0, 1)], 1) == "daily cap"


def test_more_starts_than_one_item_holds_are_merged_and_none_is_forgotten(monkeypatch):
    monkeypatch.setattr(limits, "EXACT_STARTS", 10)
    results = list(admitted(Allowance(50, 1000, 1, 0), range(100)))
    assert sum(is_admitted for _, is_admitted, _ in results) == 50
    assert len(results[-1][2]) == 10


@given(st.lists(st.booleans(), max_size=8), st.integers(1, 5))
def test_the_places_are_full_only_if_that_many_really_run(runs, at_once):
    kept = Allowance(1, 60, at_once, 0).still_running(range(len(runs)), runs.__getitem__)
    assert {holder for holder, running in enumerate(runs) if running} <= set(kept)
    assert (len(kept) >= at_once) == (sum(runs) >= at_once)
