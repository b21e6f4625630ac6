"""A thread's head, and the rows that wait in its inbox.

Every transaction that touches a thread rewrites its head, so the head's revision orders them all.
"""

import math
import uuid
from typing import ClassVar, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.base.formats import FORMAT
from threadwire.core.base.records import Conflict, Key, Record, thread_partition
from threadwire.core.chat.buttons import Action

LIVE = "live/"
ANYONE = "*"
_ID_SPACE = uuid.UUID("6f1c5d0e-8a55-4b53-9d3c-7b1e2f4a9c10")


def thread_key(channel: str, ts: str) -> str:
    """A name in place of `ts` stands for the channel itself: posts to such a thread are top-level."""
    return f"{channel}/{ts}"


def place(thread: str) -> tuple[str, str | None]:
    """The channel, and the root's `ts` if there is one."""
    channel, _, ts = thread.partition("/")
    return channel, ts if ts[:1].isdigit() else None


def ts_order(ts: str) -> tuple[int, str]:
    """A sort key: a `ts` has more digits than a float keeps."""
    seconds, _, fraction = ts.partition(".")
    return int(seconds or 0), fraction.ljust(9, "0")


def derived_id(*names: object) -> str:
    """The same UUID for the same names, in every process."""
    return str(uuid.uuid5(_ID_SPACE, "/".join(map(str, names))))


def live_key(thread: str, name: str = "") -> Key:
    return Key("state", thread_partition(thread), LIVE + name)


class Head(Record):
    """The lease and the session. It is rewritten on every heartbeat, so it stays small."""

    kind: ClassVar[str] = "head"

    thread: str
    binding: str = ""
    # What opened the session. None while the thread is not ours, and only gets posts or has replies we passed over.
    opened_by: Literal["person", "bot", "alert"] | None = None
    opened_at: str = ""  # a ts: only a mention starts a turn up to here
    alert_name: str = ""
    people: list[str] = Field(default_factory=list)  # the first two who wrote in it
    active_at: float = 0
    keep_until: float = 0
    passed_over: str = ""  # the newest message that started nothing
    early_replies_after: str = ""  # the opener's ts, while replies that overtook it have not been picked up
    asking: str = ""  # whose plain reply answers the open question

    epoch: int = 0
    lease_until: float = 0  # 0 once released
    holder_deadline: float = 0  # when Lambda ends the holder, even a frozen one
    doubt_epoch: int = 0  # the latest take-over: what was recorded before it may have reached Slack unrecorded
    doubt_until: float = 0

    rows: int = 0  # how many there are, so that a read which saw half a transaction is noticed
    arrivals: int = 0  # rows ever added by others than the lease's holder
    due: float | None = None
    needs_agent: bool = False
    waiting_since: float | None = None  # a person's message or press, which no runner has seen yet
    generation: int = 0

    @staticmethod
    def key_of(thread: str) -> Key:
        return live_key(thread, "head")

    def key(self) -> Key:
        return self.key_of(self.thread)

    def expires_at(self) -> float | None:
        return self.keep_until

    def indexes(self) -> dict[str, tuple[str, str]]:
        return super().indexes() | self.timed("due", self.due)

    def is_leased(self, now: float) -> bool:
        return now < self.lease_until

    def keep_for(self, seconds: float, now: float) -> None:
        # Whole days, so that most writes leave the index alone.
        self.keep_until = max(self.keep_until, math.ceil((now + seconds) / limits.DAY) * limits.DAY)

    def touch(self, thread_ttl: float, now: float) -> None:
        self.active_at = now
        self.keep_for(thread_ttl + limits.EXPIRED_SESSION_KEPT, now)

    def open(self, binding: str, by: Literal["person", "bot", "alert"], ts: str) -> None:
        self.binding, self.opened_by, self.opened_at = binding, self.opened_by or by, ts
        if ts_order(self.passed_over) > ts_order(ts):
            self.early_replies_after = ts

    def pass_over(self, ts: str, now: float) -> None:
        self.passed_over = max(self.passed_over, ts, key=ts_order)
        self.keep_for(limits.IGNORED_KEPT, now)

    def has_expired(self, thread_ttl: float, now: float) -> bool:
        return self.opened_by is not None and not self.is_leased(now) and now - self.active_at > thread_ttl

    def expect_work(self, now: float) -> None:
        """Set the timer that recovers a lost wake-up or a lost runner."""
        self.due = min(self.due or math.inf, now + limits.OVERDUE_AFTER)

    def note_person(self, user: str) -> None:
        if user not in self.people:
            self.people = [*self.people, user][:2]

    def wake_message(self, *, repair: bool = False) -> dict[str, object]:
        return {"v": FORMAT, "thread": self.thread, "repair": repair}

    @property
    def group(self) -> str:
        return f"{self.thread}/{self.generation}"


class Row(Record):
    """Unfinished work of a thread."""

    thread: str
    at: float
    correlation_id: str = ""


class Ask(Row):
    """A message that is owed a turn. The row stays until that turn ends."""

    kind: ClassVar[str] = "ask"

    ts: str
    source: Literal["person", "bot", "alert"] = "person"
    author: str = ""
    team: str = ""  # the author's
    text: str
    opens: bool = False
    mentions_us: bool = False
    variables: dict[str, str] = Field(default_factory=dict)
    rerun: int = 0
    fresh: bool = False  # run it in a new context that knows nothing of the thread

    @staticmethod
    def key_of(thread: str, ts: str) -> Key:
        return live_key(thread, f"ask/{ts}")

    def key(self) -> Key:
        return self.key_of(self.thread, self.ts)

    @property
    def message_id(self) -> str:
        return derived_id(self.thread, self.ts, self.rerun)


class Signal(Row):
    """A press, or the word `stop`, from someone who was found to be allowed."""

    kind: ClassVar[str] = "signal"

    id: str
    action: Action
    user: str
    ref: str = ""  # of the button
    ts: str = ""  # of the word
    inputs: str = ""  # the press as JSON, when it submits choices

    def key(self) -> Key:
        return live_key(self.thread, f"signal/{self.id}")


class Rerun(Record):
    """What a Run again or Start fresh button would send. The first press deletes it."""

    kind: ClassVar[str] = "rerun"

    ref: str
    ask: Ask
    at: float

    @staticmethod
    def key_of(thread: str, ref: str) -> Key:
        return Key("state", thread_partition(thread), f"rerun/{ref}")

    def key(self) -> Key:
        return self.key_of(self.ask.thread, self.ref)

    def expires_at(self) -> float:
        return self.at + limits.POST_KEPT


class Claim(Record):
    """Proof that an event was handled. Slack, SQS and webhook senders all deliver more than once."""

    kind: ClassVar[str] = "claim"

    name: str
    at: float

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


class Switches(Record):
    """The Bindings that an operator has paused."""

    kind: ClassVar[str] = "switches"

    paused: list[str] = Field(default_factory=list)

    def key(self) -> Key:
        return Key("state", "switches", "switches")
