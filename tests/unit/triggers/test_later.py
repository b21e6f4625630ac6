from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwire.core.base import limits
from threadwire.core.triggers.later import Refused, read_later

BERLIN = "Europe/Berlin"
FRIDAY = "2027-01-15 10:00"


def moment(written):
    return datetime.fromisoformat(written).replace(tzinfo=ZoneInfo(BERLIN)).timestamp()


def read(text, now=FRIDAY, zone=BERLIN):
    return read_later(text, moment(now), lambda: zone)


def clock_times(later):
    return [f"{datetime.fromtimestamp(at, ZoneInfo(BERLIN)):%a %H:%M}" for at in later.times]


@pytest.mark.parametrize(
    ("opening", "minutes"),
    [
        ("in 20m:", 20),
        ("In 20 minutes :", 20),
        ("in\N{NO-BREAK SPACE}1h30m:", 90),
        ("in 1h30:", 90),
        ("in 1.5 hrs:", 90),
        ("in 1 hour and 5 mins:", 65),
        ("in half an hour:", 30),
        ("in an hour:\n", 60),
        ("in 90s:", 1.5),
        ("in 1 week:", 7 * 24 * 60),
        ("please check again in 5 min,", 5),
        ("follow up in 2d:", 2 * 24 * 60),
    ],
)
def test_a_wait_needs_no_time_zone(opening, minutes):
    later = read_later(f"{opening} is it back?", 1000, own_zone=None)
    assert (later.question, later.times) == ("is it back?", [1000 + 60 * minutes])


@pytest.mark.parametrize(
    ("opening", "times"),
    [
        ("at 14:30:", ["Fri 14:30"]),
        ("at 2:30 PM:", ["Fri 14:30"]),
        ("at 09:00:", ["Sat 09:00"]),
        ("at 12am:", ["Sat 00:00"]),
        ("at noon:", ["Fri 12:00"]),
        ("at 14:30 UTC:", ["Fri 15:30"]),
        ("at 14:30 CET:", ["Fri 14:30"]),
        ("at 9am america/new_york:", ["Fri 15:00"]),
        ("tomorrow at 9am:", ["Sat 09:00"]),
        ("at 9am tomorrow:", ["Sat 09:00"]),
        ("on Monday at 08:15:", ["Mon 08:15"]),
        ("friday 09:00:", ["Fri 09:00"]),
        ("today at 9:", ["Fri 21:00"]),
        ("at 9:", ["Fri 21:00", "Sat 09:00"]),
        ("at 11:30:", ["Fri 11:30", "Fri 23:30"]),
        ("in 2:", ["Fri 10:02", "Fri 12:00"]),
        ("tomorrow at midnight:", ["Sat 00:00", "Sun 00:00"]),
    ],
)
def test_a_time_of_day_is_in_the_authors_zone_and_gives_each_way_to_read_it(opening, times):
    assert clock_times(read(f"{opening} is it back?")) == times


@pytest.mark.parametrize(
    ("text", "now", "hours_apart"),
    [
        ("tomorrow at 09:00: q", "2027-01-15 01:00", 24),
        ("at 02:30: q", "2027-10-30 23:00", 1),
        ("at 02:30: q", "2027-03-27 23:00", 1),
    ],
    ids=["tomorrow, at night", "the repeated hour", "the skipped hour"],
)
def test_the_night_and_a_change_of_the_clocks_give_two_readings(text, now, hours_apart):
    first, second = read(text, now).times
    assert second - first == hours_apart * limits.HOUR


def test_check_again_needs_no_question():
    assert read("check again in 20 minutes.").question == "Check again."


@pytest.mark.parametrize(
    "text",
    [
        "in 5 minutes we lost 300 orders, why?",
        "at 14:30 the errors began",
        "at 14:30:05: the first error",
        "in 2024: what changed?",
        "in production: is it up?",
        "at 9 servers: the disk is full",
        "in 3 months: will we run out?",
        "what broke in 20m: everything",
        "tomorrow: what is planned?",
        "check again in 20m logs whether it is back",
    ],
)
def test_a_sentence_that_only_has_a_time_in_it_is_for_now(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("text", "zone", "said"),
    [
        ("in 0m: q", BERLIN, "can be from"),
        ("in 8 days: q", BERLIN, "to 7 days"),
        ("in 20m:", BERLIN, "what to ask"),
        ("at 25:00: q", BERLIN, "no time of day"),
        ("at 13pm: q", BERLIN, "no time of day"),
        ("today at 08:00: q", BERLIN, "has passed in Europe/Berlin"),
        ("at 9am CST: q", BERLIN, "zone is not clear"),
        ("at 9am UTC+2: q", BERLIN, "zone is not clear"),
        ("at 9am Mars/Olympus: q", BERLIN, "zone is not clear"),
        ("at 14:30: q", "", "zone is not known"),
        ("at 14:30: q", "../etc/passwd", "zone is not known"),
    ],
)
def test_a_time_that_cannot_be_used_is_refused_with_the_reason(text, zone, said):
    with pytest.raises(Refused, match=said):
        read(text, zone=zone)


WORDS = ["in ", "at ", "tomorrow ", "on fri ", "check again ", "1", "9", "0", ":", ".", "30", "m", "H", "d", "pm", " "]


@given(st.lists(st.sampled_from([*WORDS, "An ", "UTC", "noon", "\N{KELVIN SIGN}", "\N{ARABIC-INDIC DIGIT ONE}"])))
def test_whatever_is_taken_is_ahead_and_within_the_limit(words):
    try:
        later = read("".join(words) + ": q")
    except Refused:
        return
    assert not later or all(0 < at - moment(FRIDAY) <= limits.FOLLOW_UP_WAIT_MAX for at in later.times)
    assert not later or later.times
