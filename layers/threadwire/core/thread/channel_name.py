"""What a channel was called when it was last looked up."""

from typing import ClassVar

from threadwire.core.base import limits
from threadwire.core.base.records import Key, Record


class ChannelName(Record):
    kind: ClassVar[str] = "channel_name"

    channel: str
    name: str = ""
    checked_at: float = 0

    def key(self) -> Key:
        return Key("state", f"channel_name#{self.channel}", "name")

    def expires_at(self) -> float:
        return self.checked_at + limits.CHANNEL_NAME_KEPT
