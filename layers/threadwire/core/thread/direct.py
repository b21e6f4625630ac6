"""People write direct messages one under another, and expect them to be one conversation."""

from typing import ClassVar

from threadwire.core.base import limits
from threadwire.core.base.records import Key, Record
from threadwire.core.chat.ids import ThreadId
from threadwire.core.thread.head import Head


class DirectConversation(Record):
    """The thread in which a person last wrote to us."""

    kind: ClassVar[str] = "direct_conversation"

    thread: ThreadId
    at: float

    @staticmethod
    def key_of(channel: str) -> Key:
        return Key("state", f"direct#{channel}", "latest")

    def key(self) -> Key:
        return self.key_of(self.thread.channel)

    def expires_at(self) -> float:
        return self.at + limits.PAUSE_TIMEOUT_MAX


def goes_on(head: Head, thread_ttl: float, now: float) -> bool:
    """Whether a message outside any thread belongs to this conversation."""
    is_recent = now - head.active_at < min(limits.DIRECT_CONVERSATION_IDLE, thread_ttl)
    return head.opened_by is not None and not head.is_gone and (head.needs_agent or is_recent)
