"""Reading a request for later, such as `in 20m: has the error rate dropped?` or `check again at 14:30`.

The colon, or words such as "check again", tell it from a sentence that only happens to open with a time.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from threadwire.core.base import limits
from threadwire.core.config.values import duration_text
from threadwire.core.triggers.timetable import zone_names

_SECONDS = {"s": 1, "m": limits.MINUTE, "h": limits.HOUR, "d": limits.DAY, "w": 7 * limits.DAY}
_AMOUNTS = {"a": 1, "an": 1, "half an": 0.5, "half a": 0.5}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NIGHT_ENDS = 5  # before this hour, people also say "tomorrow" for the morning that is about to come
_LONGEST_OPENING = 100

_SPAN = (
    r"(\d{1,6}(?:\.\d{1,2})?|half an?(?= )|an?(?= )) ?"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z])"
)
_DAY = r"today|tomorrow|(?:on )?(?:(?:mon|fri|sun)(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|sat(?:urday)?)"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))?(?: ?(?P<half>[ap])\.?m\.?)?|(?P<word>noon|midnight)"
_ZONE = r"(?:utc|gmt)(?:[+-]\d{1,4})?|(?-i:[A-Z]{1,5})|[ecmp][sd]?t|ces?t|[bij]st|[a-z]+/[\w/+-]+"
_OPENING = re.compile(
    r"(?P<again>(?:please )?(?:(?:check|look|ask|try) (?:again|back)|follow[ -]up) )?"
    rf"(?:in (?:(?P<spans>{_SPAN}(?:,? ?(?:and )?{_SPAN})*)(?:(?<=h)(?P<minutes>\d\d))?|(?P<number>\d\d?))"
    rf"|(?:(?P<day>{_DAY}) (?:at )?|at )(?:{_CLOCK})(?: ?(?P<zone>{_ZONE}))?(?: (?P<day_after>{_DAY}))?)"
    r"(?: ?:(?!\d)|(?(again)(?:,? please)?(?:[.!?]*$|,)|(?!)))",
    re.IGNORECASE | re.ASCII,
)
_HOW = "Write it again, as in `in 20m: has it recovered?` or `at 14:30: has it recovered?`"


class Refused(Exception):
    """No follow-up was set. The message is a sentence that says why."""


class Later(NamedTuple):
    question: str
    times: list[float]  # each way to read it, earliest first
    zone: str = "UTC"  # in which to name them


def read_later(text: str, now: float, own_zone: Callable[[], str]) -> Later | None:
    """None for a message that is meant for now. `own_zone` is its author's, if known. Raises `Refused`."""
    text = text.strip()
    # Slack puts a no-break space where text was pasted.
    if not (found := _OPENING.match(re.sub(r"\s", " ", text[:_LONGEST_OPENING]))):
        return None
    if not (question := text[found.end() :].strip() or ("Check again." if found["again"] else "")):
        raise Refused(f"It does not say what to ask. {_HOW}")
    if found["spans"]:
        spans = re.findall(_SPAN, found["spans"].lower())
        wait = sum(float(_AMOUNTS.get(amount, amount)) * _SECONDS[unit[0]] for amount, unit in spans)
        return Later(question, [now + checked_wait(wait + int(found["minutes"] or 0) * limits.MINUTE)])
    zone = _zone(found["zone"], own_zone(), now)
    if found["number"]:
        units = (limits.MINUTE, limits.HOUR)
        return Later(question, [now + checked_wait(int(found["number"]) * unit) for unit in units], zone)
    times = _clock_times(found, datetime.fromtimestamp(now, ZoneInfo(zone)))
    if not times:
        raise Refused(f"That time has passed in {zone}. {_HOW}")
    checked_wait(max(times[0] - now, limits.FOLLOW_UP_WAIT_MIN))
    return Later(question, [at for at in times if at - now <= limits.FOLLOW_UP_WAIT_MAX], zone)


def checked_wait(seconds: float) -> float:
    if not limits.FOLLOW_UP_WAIT_MIN <= seconds <= limits.FOLLOW_UP_WAIT_MAX:
        most = limits.FOLLOW_UP_WAIT_MAX // limits.DAY
        raise Refused(f"A follow-up can be from {duration_text(limits.FOLLOW_UP_WAIT_MIN)} to {most} days away.")
    return seconds


def _zone(written: str | None, own: str, now: float) -> str:
    """An abbreviation such as CST names several zones, so it is taken only from someone who lives in one of them."""
    own = own if own in zone_names() else ""
    if not written:
        if not own:
            raise Refused("Your time zone is not known. Write it again as in `at 14:30 UTC:` or `in 20m:`")
        return own
    if written.upper() in ("UTC", "GMT", "Z"):
        return "UTC"
    if own and written.upper() == datetime.fromtimestamp(now, ZoneInfo(own)).tzname():
        return own
    if "/" in written and (named := next((name for name in zone_names() if name.lower() == written.lower()), None)):
        return named
    raise Refused("That time zone is not clear. Leave it out for your own, or write UTC or one such as Europe/Berlin.")


def _clock_times(found: re.Match[str], now: datetime) -> list[float]:
    named_day = (found["day"] or found["day_after"] or "").lower().removeprefix("on ")
    times: set[float] = set()
    for clock in _clocks(found):
        for day in _days(named_day, now):
            # The two folds differ for a time that comes twice, or not at all, when the clocks change.
            folds = (datetime.combine(day, clock.replace(fold=fold), now.tzinfo).timestamp() for fold in (0, 1))
            coming = {at for at in folds if at > now.timestamp()}
            times |= coming
            if coming and not named_day:
                break
    if named_day and (found["word"] or "").lower() == "midnight":  # it both starts and ends that day
        ends = (datetime.combine(day + timedelta(days=1), time(), now.tzinfo) for day in _days(named_day, now))
        times |= {end.timestamp() for end in ends}
    return sorted(times)


def _clocks(found: re.Match[str]) -> list[time]:
    if found["word"]:
        return [time(12 if found["word"].lower() == "noon" else 0)]
    hour, minute, half = int(found["hour"]), int(found["minute"] or 0), (found["half"] or "").lower()
    if minute > 59 or hour > 23 or (half and not 1 <= hour <= 12):
        raise Refused(f"That is no time of day. {_HOW}")
    if half:
        return [time(hour % 12 + (12 if half == "p" else 0), minute)]
    if hour > 12 or found["hour"].startswith("0"):
        return [time(hour, minute)]
    return [time(hour % 12, minute), time(hour % 12 + 12, minute)]


def _days(named: str, now: datetime) -> Iterator[date]:
    if named == "tomorrow":
        ahead = [0, 1] if now.hour < _NIGHT_ENDS else [1]
    elif named == "today":
        ahead = [0]
    elif named:
        ahead = [days for days in range(8) if (now.weekday() + days) % 7 == _WEEKDAYS.index(named[:3])]
    else:
        ahead = [0, 1]
    return (now.date() + timedelta(days=days) for days in ahead)
