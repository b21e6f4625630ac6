"""Who and what is in the stand-in's workspace."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from threadwire_sandbox.slack.arguments import Json, Refusal

TEAM = "T0SANDBOX"
OTHER_TEAM = "T0PARTNER"
APP = "A0THREADWIRE"
BOT_ID = "B0THREADWIRE"
BOT_USER = "U0THREADWIRE"
ALERT_BOT = "B0ALERTS"
OTHER_APP_BOT = "B0OTHERAPP"  # of an app that posts in a person's name
SLACKBOT = "USLACKBOT"

ENGINEER = "U0ONCALL"
LEAD = "U0LEAD"
DEVELOPER = "U0DEVELOPER"
GUEST = "U0GUEST"
EXTERNAL = "U0EXTERNAL"
OUTSIDER = "U0OUTSIDER"  # a full member who is in no channel

APPROVERS = "S0APPROVERS"  # ENGINEER and LEAD
CHANNEL = "C0PAYMENTS"
ALERTS = "C0ALERTS"
DM = "D0ONCALL"  # between ENGINEER and the bot


@dataclass
class User:
    id: str
    name: str
    team: str = TEAM
    guest: bool = False
    bot: bool = False
    deleted: bool = False
    time_zone: str = "Europe/Berlin"

    def wire(self) -> Json:
        handle = self.name.lower().replace(" ", "-")
        profile = {"real_name": self.name, "display_name": self.name}
        if not self.bot and self.team == TEAM:
            profile["email"] = f"{handle}@example.com"
        return {
            "id": self.id,
            "team_id": self.team,
            "name": handle,
            "real_name": self.name,
            "profile": profile,
            "deleted": self.deleted,
            **({"tz": self.time_zone} if self.time_zone else {}),
            "is_bot": self.bot,
            "is_restricted": self.guest,
            "is_ultra_restricted": False,
        }


@dataclass
class Channel:
    id: str
    name: str
    members: list[str] = field(default_factory=list)
    private: bool = False
    shared: bool = False  # with another organisation
    pending_shared: bool = False  # which has yet to accept
    archived: bool = False
    creator: str = LEAD

    @property
    def kind(self) -> str:
        return "im" if self.id.startswith("D") else "group" if self.private else "channel"

    def wire(self) -> Json:
        common = {"id": self.id, "is_im": self.kind == "im", "is_archived": self.archived}
        if self.kind == "im":
            return common | {"user": self.members[-1]}
        return common | {
            "name": self.name,
            "is_channel": True,
            "is_private": self.private,
            "is_shared": self.shared,
            "is_ext_shared": self.shared,
            "is_pending_ext_shared": self.pending_shared,
            "creator": self.creator,
            "is_member": BOT_USER in self.members,
        }


class Directory:
    def __init__(self) -> None:
        self.users: dict[str, User] = {}
        self.channels: dict[str, Channel] = {}
        self.apps: dict[str, Json] = {}  # the manifests of those that were made through the API
        self.scopes: set[str] = set()  # of the bot token
        self.groups = {APPROVERS: [ENGINEER, LEAD]}
        self.group_handles = {APPROVERS: "approvers"}  # any other group's handle is its id in lower case
        self.add_user(BOT_USER, "Threadwire", bot=True)
        self.add_user(ENGINEER, "On-call engineer")
        self.add_user(LEAD, "Team lead")
        self.add_user(DEVELOPER, "Developer")
        self.add_user(GUEST, "Guest", guest=True)
        self.add_user(EXTERNAL, "Partner", team=OTHER_TEAM)
        self.add_user(OUTSIDER, "Colleague")
        self.add_channel(CHANNEL, "payments")
        self.add_channel(ALERTS, "alerts")
        self.open_dm(ENGINEER)

    def add_user(self, id: str, name: str, **traits: Any) -> User:
        self.users[id] = User(id, name, **traits)
        return self.users[id]

    def add_channel(
        self, id: str, name: str = "", members: Iterable[str] | None = None, *, crowd: int = 0, **traits: Any
    ) -> Channel:
        """`crowd` adds that many bare ids, listed first so that a search of the members pays for every page."""
        known = [BOT_USER, ENGINEER, LEAD, DEVELOPER, GUEST, EXTERNAL] if members is None else members
        self.channels[id] = Channel(id, name or id.lower(), [*(f"U9{n:08}" for n in range(crowd)), *known], **traits)
        return self.channels[id]

    def open_dm(self, user: str) -> str:
        return self.add_channel(f"D{user[1:]}", "Threadwire", [BOT_USER, user]).id

    @property
    def is_agent(self) -> bool:
        return "assistant:write" in self.scopes

    def need_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def visible_channel(self, id: str) -> Channel:
        channel = self.channels.get(id)
        if not channel or (channel.kind != "channel" and BOT_USER not in channel.members):
            raise Refusal("channel_not_found")
        return channel

    def joined_channel(self, id: str) -> Channel:
        channel = self.visible_channel(id)
        if BOT_USER not in channel.members:
            raise Refusal("not_in_channel")
        return channel

    def writable_channel(self, id: str) -> Channel:
        channel = self.joined_channel(id)
        if channel.archived:
            raise Refusal("is_archived")
        return channel
