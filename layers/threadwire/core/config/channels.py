"""The channels that a Binding serves, by id or by a pattern of names, and how it is told apart from others there."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from threadwire.core.base import limits
from threadwire.core.config.resource import Section
from threadwire.core.config.values import EMOJI_NAME, ChannelId, Groups, UserId, at_most, checked_url, line_of, shaped

# After a mention these words are commands, so no agent can answer to one.
RESERVED_HANDLES = ("help", "stop", "disconnect")


def name_matches(pattern: str, name: str) -> bool:
    """`*` stands for any run of characters. No regex is compiled, since a cold start may try a thousand patterns."""
    if "*" not in pattern:
        return name == pattern
    first, *middle, last = pattern.split("*")
    if not name.startswith(first):
        return False
    at = len(first)
    for part in middle:
        if (found := name.find(part, at)) < 0:
            return False
        at = found + len(part)
    return name.endswith(last, at)


def fixed_start(pattern: str) -> str:
    return pattern.partition("*")[0]


def starts_of(text: str) -> Iterator[str]:
    """With patterns kept under their `fixed_start`, only those under one of these need to be tried."""
    return (text[:end] for end in range(len(text) + 1))


def patterns_overlap(one: str, other: str) -> bool:
    """Whether some name matches both."""
    if "*" not in one or "*" not in other:
        return name_matches(other, one) if "*" not in one else name_matches(one, other)
    # Between its first and last star a pattern takes whatever the other needs, so only the ends can disagree.
    (start, *_, end), (other_start, *_, other_end) = one.split("*"), other.split("*")
    starts_agree = start.startswith(other_start) or other_start.startswith(start)
    return starts_agree and (end.endswith(other_end) or other_end.endswith(end))


def _name_pattern(pattern: str) -> str:
    if len(pattern) > limits.CHANNEL_NAME_CHARS:
        raise ValueError(f"is longer than {limits.CHANNEL_NAME_CHARS} characters, which no channel's name is.")
    # Slack takes names in any script, so only ASCII punctuation is ruled out.
    if not re.fullmatch(r"([a-z0-9_*-]|[^\x00-\x7f\s])+", pattern) or pattern != pattern.lower():
        raise ValueError('must be a name in lower case, with no # or spaces, and * for any text, such as "incident-*".')
    if not pattern.isprintable():
        raise ValueError("has a character that cannot be seen. Type it again.")
    return pattern


def _not_a_command(handle: str) -> str:
    if handle in RESERVED_HANDLES:
        raise ValueError(f"is a command. Choose a word other than {', '.join(RESERVED_HANDLES)}.")
    return handle


def _icon(icon: str) -> str:
    if icon.startswith("https://"):
        return checked_url(icon)
    name = icon.removeprefix(":").removesuffix(":")
    if len(name) > limits.EMOJI_BYTES or not re.fullmatch(EMOJI_NAME, name):
        raise ValueError("must be an emoji's name, such as robot_face, or the https URL of an image.")
    return f":{name}:"


Handle = Annotated[
    str,
    shaped(r"[a-z]([a-z0-9_-]*[a-z0-9])?", limits.HANDLE_CHARS, "one lower-case word, without the @, such as dba"),
    AfterValidator(_not_a_command),
]
DisplayName = Annotated[str, line_of(limits.DISPLAY_NAME_CHARS)]
# Once read it is an https URL, or an emoji's name between colons.
Icon = Annotated[str, at_most(limits.URL_BYTES), AfterValidator(_icon)]


class AddedBy(Section):
    """Who may bring the agent into a channel whose name matches, by inviting the app or by making the channel."""

    users: list[UserId] = Field(default_factory=list, max_length=limits.ADDED_BY_USERS)
    groups: Groups = Field(default_factory=list)
    any_member: bool = False

    @property
    def is_nobody(self) -> bool:
        return not (self.users or self.groups or self.any_member)


class Channels(Section):
    ids: list[ChannelId] = Field(default_factory=list, max_length=limits.BINDING_CHANNELS)
    names: list[Annotated[str, AfterValidator(_name_pattern)]] = Field(
        default_factory=list, max_length=limits.CHANNEL_PATTERNS
    )
    added_by: AddedBy = Field(default_factory=AddedBy)
    join: bool = False
