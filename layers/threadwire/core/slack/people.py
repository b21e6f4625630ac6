"""Slack's descriptions of people, and of our own app."""

from typing import NamedTuple

from threadwire.core.agents.messages import Actor
from threadwire.core.base.ports import Json
from threadwire.core.chat.people import Person, cleaned

SLACK_ITSELF = ("USLACKBOT", "USLACK")  # the users that Slack's reminders and notices come from


class Installation(NamedTuple):
    """Our app in the workspace."""

    user: str
    homes: frozenset[str]  # the workspace's id and, on Enterprise Grid, its organisation's
    app: str = ""  # an event names this one of our ids,
    bot: str = ""  # and `auth.test` this one

    @classmethod
    def of(cls, described: Json) -> Installation:
        """From an event's `authorizations` entry, or from `auth.test`."""
        homes = _present(described.get("team_id"), described.get("enterprise_id"))
        return cls(described["user_id"], homes, described.get("app_id") or "", described.get("bot_id") or "")

    def wrote(self, message: Json) -> bool:
        """A message under an agent's own name or icon has no `user`."""
        if user := message.get("user"):
            return bool(user == self.user)
        return bool(_present(self.app, self.bot) & _present(message.get("app_id"), message.get("bot_id")))


def actor_of(user: Json) -> Actor:
    """From `users.info`."""
    profile = user.get("profile") or {}
    name = profile.get("real_name") or user.get("real_name") or profile.get("display_name") or user.get("name")
    return Actor(id=user["id"], name=cleaned(name or ""), email=cleaned(profile.get("email") or ""))


def person_of(user: Json, us: Installation) -> Person:
    """From `users.info`."""
    homes = _present(user.get("team_id"), (user.get("enterprise_user") or {}).get("enterprise_id"))
    return Person(
        is_human=not (user.get("is_bot") or user.get("deleted") or user["id"] in SLACK_ITSELF),
        is_guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
        is_external=bool(user.get("is_stranger")) or not homes & us.homes,
        time_zone=str(user.get("tz") or ""),
    )


def _present(*ids: str | None) -> frozenset[str]:
    return frozenset(filter(None, ids))
