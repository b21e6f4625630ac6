"""Which channels a pattern of names admits. Anybody can name a channel, so it also matters who brought the app in."""

from enum import StrEnum, auto
from typing import ClassVar

from pydantic import Field

from threadwire.core.base.records import Key, Record
from threadwire.core.config import Binding, Config

GRANTS = Key("state", "channels", "")


class ChannelChange(StrEnum):
    CREATED = auto()
    JOINED = auto()  # by the app
    CHANGED = auto()  # renamed, shared, or no longer shared
    LEFT = auto()


class ChannelGrant(Record):
    """What is known of a channel that the app is in. The config is applied to it anew each time."""

    kind: ClassVar[str] = "channel_grant"

    channel: str
    name: str = ""
    is_shared: bool = False  # with another organisation
    added_by: str = ""  # who invited the app, or made the channel that it joined
    joined_itself: bool = False
    # As they were when first asked, so that a channel does not lose its agent when that person changes teams.
    by_full_member: bool = False
    groups: dict[str, bool] = Field(default_factory=dict)  # whether they were in each
    added_at: float = 0  # by the chat's clock, to tell a late event from a new one

    def key(self) -> Key:
        return GRANTS._replace(sk=self.channel)

    def is_vouched_for(self, binding: Binding) -> bool:
        allowed = binding.spec.chat.channels.added_by
        in_a_group = any(self.groups.get(group) for group in allowed.groups)
        return self.added_by in allowed.users or in_a_group or (allowed.any_member and self.by_full_member)

    def vouched_for(self, config: Config) -> list[Binding]:
        """The Bindings that its name and its adder admit. A Binding that names the id wins over all of them."""
        if config.bindings_by_id(self.channel):
            return []
        return [binding for binding in config.bindings_by_name(self.name) if self.is_vouched_for(binding)]

    def served_by(self, config: Config) -> list[Binding]:
        return [binding for binding in self.vouched_for(config) if not (self.is_shared and refuses_sharing(binding))]

    def unasked_groups(self, config: Config) -> list[str]:
        named = (binding.spec.chat.channels.added_by.groups for binding in config.bindings_by_name(self.name))
        return sorted({group for groups in named for group in groups} - self.groups.keys()) if self.added_by else []


def refuses_sharing(binding: Binding) -> bool:
    """A Binding with the single `channel` serves its own people there, whoever else can read it."""
    chat = binding.spec.chat
    return chat.external_users == "deny" and not chat.only_channel
