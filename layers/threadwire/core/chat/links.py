"""Links to messages, and why one may not be followed."""

from enum import StrEnum, auto
from typing import NamedTuple

from threadwire.core.chat.ids import ThreadId


class MessageLink(NamedTuple):
    channel: str
    ts: str
    root: str  # of its thread, if the link says; else its own `ts`

    @property
    def thread(self) -> ThreadId:
        return ThreadId.of(self.channel, self.root)


class LinkFault(StrEnum):
    NOT_A_LINK = auto()
    CLOSED = auto()  # private, direct, unknown or without the app: telling these apart would say what exists
    NOT_A_FULL_MEMBER = auto()
    OUTSIDERS_HERE = auto()
    GONE = auto()
    UNREACHABLE = auto()


class NotReadable(Exception):
    def __init__(self, fault: LinkFault) -> None:
        super().__init__(fault)
        self.fault = fault
