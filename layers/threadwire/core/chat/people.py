"""Who someone is in Slack, and what that lets them do."""

import unicodedata
from typing import NamedTuple

from threadwire.core.agents.messages import Actor
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.text import one_line

_BRACKETS = "[]()<>{}"


class Installation(NamedTuple):
    """Our app in the workspace."""

    user: str
    homes: frozenset[str]  # the workspace's id and, on Enterprise Grid, its organisation's

    @classmethod
    def of(cls, described: Json) -> "Installation":
        """From an event's `authorizations` entry, or from `auth.test`."""
        return cls(described["user_id"], _present(described.get("team_id"), described.get("enterprise_id")))


class Person(NamedTuple):
    is_human: bool
    is_guest: bool
    is_external: bool

    @classmethod
    def of(cls, user: Json, us: Installation) -> "Person":
        """From `users.info`."""
        homes = _present(user.get("team_id"), (user.get("enterprise_user") or {}).get("enterprise_id"))
        return cls(
            is_human=not (user.get("is_bot") or user.get("deleted") or user["id"] == "USLACKBOT"),
            is_guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
            is_external=bool(user.get("is_stranger")) or not homes & us.homes,
        )

    @property
    def is_full_member(self) -> bool:
        return self.is_human and not self.is_guest and not self.is_external


def actor_of(user: Json) -> Actor:
    """From `users.info`."""
    profile = user.get("profile") or {}
    name = profile.get("real_name") or user.get("real_name") or profile.get("display_name") or user.get("name")
    return Actor(id=user["id"], name=cleaned(name or ""), email=cleaned(profile.get("email") or ""))


def home_of(message: Json) -> str:
    """The workspace or organisation that a message names as its author's, if it names one."""
    return str(message.get("user_team") or message.get("team") or "")


def cleaned(text: str) -> str:
    """A name that cannot break out of the line that introduces its owner."""
    kept = (char for char in one_line(text) if char not in _BRACKETS and unicodedata.category(char)[0] != "C")
    return "".join(kept)[: limits.ACTOR_CHARS].strip()


def _present(*ids: str | None) -> frozenset[str]:
    return frozenset(filter(None, ids))
