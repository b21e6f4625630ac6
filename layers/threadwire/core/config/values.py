"""The single values that a config is made of. Each error says what to write instead, and never repeats the value."""

import re
from typing import Annotated, Any
lazy from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from threadwire.core.base import limits
from threadwire.core.base.text import size

EMOJI_NAME = r"[+-]?[a-z0-9][a-z0-9+_'-]*"
_UNITS = {"d": limits.DAY, "h": limits.HOUR, "m": limits.MINUTE, "s": 1, "ms": 0.001}
_DURATION_PART = r"([0-9]+(?:\.[0-9]+)?)(ms|[dhms])"


def at_most(limit: int) -> AfterValidator:
    """A cap on text, in UTF-8 bytes."""

    def check(value: str) -> str:
        if size(value) > limit:
            raise ValueError(f"is {size(value)} bytes long. Shorten it to {limit}.")
        return value

    return AfterValidator(check)


def shaped(pattern: str, limit: int, expected: str) -> AfterValidator:
    def check(value: str) -> str:
        if size(value) > limit:
            raise ValueError(f"is longer than {limit} bytes. Write {expected}.")
        if not re.fullmatch(pattern, value):
            raise ValueError(f"must be {expected}.")
        return value

    return AfterValidator(check)


def line_of(most: int) -> AfterValidator:
    """One line that people read, capped in characters."""

    def check(value: str) -> str:
        if len(value) > most:
            raise ValueError(f"is longer than {most} characters. Shorten it.")
        if not value.strip() or not value.isprintable():
            raise ValueError("must be one line of text.")
        return value.strip()

    return AfterValidator(check)


def between(least: float, most: float) -> AfterValidator:
    """The range of a `Duration`."""

    def check(seconds: float) -> float:
        if not least <= seconds <= most:
            raise ValueError(f"must be from {duration_text(least)} to {duration_text(most)}.")
        return seconds

    return AfterValidator(check)


def duration_text(seconds: float) -> str:
    """`seconds` in the largest unit that holds it whole, as a config would say it."""
    unit = next((unit for unit in "dhm" if seconds >= _UNITS[unit] and seconds % _UNITS[unit] == 0), "s")
    return f"{seconds / _UNITS[unit]:.10g}{unit}"


def _seconds(text: Any) -> float:
    if isinstance(text, str) and len(text) > limits.DURATION_CHARS:
        raise ValueError(f"is longer than {limits.DURATION_CHARS} characters. Write a duration such as 1h30m.")
    if not isinstance(text, str) or not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise ValueError("must be a duration with its unit, such as 90s, 30m, 1h30m or 7d.")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_DURATION_PART, text))


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a whole number, not true or false.")
    return value


def _dollars(amount: Any) -> Any:
    if type(amount) not in (int, float) or not 0 < amount <= limits.COST_PER_DAY_MAX:
        raise ValueError(f"must be a number of dollars above 0 and up to {limits.COST_PER_DAY_MAX}, such as 25 or 2.5.")
    return amount


def checked_url(url: str) -> str:
    if "?" in url or "#" in url:
        raise ValueError("must have no query and no fragment. Remove the ? or # and what follows it.")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("must be an http or https URL with no spaces, such as https://agents.example.com/sre.")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or password. Put credentials in a secret, and refer to that.")
    return url


Duration = Annotated[
    float, BeforeValidator(_seconds), WithJsonSchema({"type": "string", "pattern": f"^({_DURATION_PART})+$"})
]
Count = Annotated[int, Field(ge=0), BeforeValidator(_not_a_switch)]
PositiveCount = Annotated[int, Field(ge=1), BeforeValidator(_not_a_switch)]
Dollars = Annotated[float, BeforeValidator(_dollars)]
Url = Annotated[str, at_most(limits.URL_BYTES), AfterValidator(checked_url)]

Region = Annotated[str, shaped(r"[a-z]+(-[a-z]+)+-[0-9]+", 64, "an AWS region, such as us-east-1")]
Name = Annotated[
    str,
    shaped(
        r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?",
        limits.NAME_CHARS,
        "lower-case letters, digits, - and ., with a letter or digit at each end, such as payments-alerts",
    ),
]
Namespace = Annotated[
    str,
    shaped(
        r"[a-z0-9]([a-z0-9-]*[a-z0-9])?",
        limits.NAMESPACE_CHARS,
        "lower-case letters, digits and -, with a letter or digit at each end, such as payments",
    ),
]
Namespaces = Annotated[list[Namespace], Field(max_length=limits.ALLOWED_NAMESPACES)]

ChannelId = Annotated[
    str,
    shaped(
        r"[CG][A-Z0-9]+",
        limits.SLACK_ID_BYTES,
        "the channel's id, such as C0123456789, not its name. Slack shows it at the foot of the channel's details",
    ),
]
UserId = Annotated[
    str,
    shaped(
        r"[UW][A-Z0-9]+",
        limits.MENTION_USER_CHARS,
        "a member id, such as U0123456789, not a name. Choose Copy member ID in the person's Slack profile",
    ),
]
GroupId = Annotated[
    str,
    shaped(
        r"S[A-Z0-9]+",
        limits.SLACK_ID_BYTES,
        "a user group's id, such as S0123456789, not its handle. Choose Copy group ID in the group's Slack profile",
    ),
]
Groups = Annotated[list[GroupId], Field(max_length=limits.APPROVER_GROUPS)]
BotId = Annotated[
    str,
    shaped(
        r"B[A-Z0-9]+",
        limits.SLACK_ID_BYTES,
        "the sender's bot id, such as B0123456789, not its name. threadwire dry-run prints each sender's id",
    ),
]
