"""What is remembered of an event once it has been handled."""

from typing import ClassVar

from threadwire.core.base import limits
from threadwire.core.base.records import Conflict, Key, Record, thread_partition


class Claim(Record):
    """Proof that an event was handled. Slack, SQS and webhook senders all deliver more than once."""

    kind: ClassVar[str] = "claim"

    name: str
    at: float

    # Of a person's message.
    thread: str = ""  # that it was taken into
    revision_ts: str = ""  # of the latest edit that was handled
    is_open: bool = False  # it has had no response, so an edit can still start a turn
    is_deleted: bool = False

    def key(self) -> Key:
        return Key("state", f"claim#{self.name}", "claim")

    def expires_at(self) -> float:
        return self.at + limits.CLAIM_KEPT

    @staticmethod
    def caused(conflict: Conflict) -> bool:
        """Whether the write failed because its event had been handled."""
        return any(isinstance(current, Claim) for current in conflict.current.values())


class Ignored(Record):
    """Why a message started nothing, for `threadwire thread`."""

    kind: ClassVar[str] = "ignored"

    thread: str
    ts: str
    at: float
    reason: str

    def key(self) -> Key:
        return Key("state", thread_partition(self.thread), f"ignored/{self.ts}")

    def expires_at(self) -> float:
        return self.at + limits.IGNORED_KEPT
