"""A thread's head.

Every transaction that touches a thread rewrites its head, so the head's revision orders them all.
"""

import math
from enum import StrEnum, auto
from typing import ClassVar, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.base.records import Key, Record, thread_partition
from threadwire.core.chat.ids import ThreadId, ts_order

LIVE = "live/"
ANYONE = "*"
_PEOPLE_KEPT = 9  # as many as a turn looks up by name, beside `ANYONE`
_HANDLES_KEPT, _TURN_CHARS = 20, 8

Origin = Literal["person", "bot", "alert"]


class Told(StrEnum):
    """Notices that a thread is given once."""

    MENTIONS_ONLY = auto()
    NO_CAPACITY = auto()
    REFUSED = auto()  # that messages start nothing at present


def live_key(thread: str, name: str = "") -> Key:
    return Key("state", thread_partition(thread), LIVE + name)


class Head(Record):
    """The lease and the session. It is rewritten on every heartbeat, so it stays small."""

    kind: ClassVar[str] = "head"

    thread: ThreadId
    binding: str = ""  # of the agent that was last addressed
    handles: dict[str, str] = Field(default_factory=dict)  # of the latest turns whose Binding has one
    # What opened the session. None while the thread is not ours, and only gets posts or has replies we passed over.
    opened_by: Origin | None = None
    opened_at: str = ""  # a ts: only a mention starts a turn up to here
    alert_name: str = ""
    held_alert: bool = False  # its first message is an alert that a limit or a pause left uninvestigated
    is_gone: bool = False  # the chat has reported that the thread was deleted
    people: list[str] = Field(default_factory=list)  # the first who wrote in it; `ANYONE` for an unknown reader
    active_at: float = 0
    keep_until: float = 0
    passed_over: str = ""  # the newest message that started nothing
    early_replies_after: str = ""  # the opener's ts, while replies that overtook it have not been picked up
    stopped_at: str = ""  # the ts of the latest `stop`, which holds for earlier messages that arrive after it
    edits: dict[str, int] = Field(default_factory=dict)  # the latest edited messages, each with its edit's number
    told: list[Told] = Field(default_factory=list)
    asking: str = ""  # whose plain reply answers the open question
    question: str = ""  # names that question
    only_by: str = ""  # the open prompt concerns this person's own account
    asks_approver: bool = False  # only someone who may approve tools can answer it

    epoch: int = 0
    lease_until: float = 0  # 0 once released
    holder_deadline: float = 0  # when Lambda ends the holder, even a frozen one
    doubt_epoch: int = 0  # the latest take-over: what was recorded before it may have reached Slack unrecorded
    doubt_until: float = 0

    rows: int = 0  # how many there are, so that a read which saw half a transaction is noticed
    arrivals: int = 0  # rows ever added by others than the lease's holder
    signals: int = 0  # how many of those were presses, stops, edits or deletions, which a runner reads at once
    urgent_since: float | None = None  # of a Stop or a decision that is yet to be carried out
    due: float | None = None
    needs_agent: bool = False
    waiting_since: float | None = None  # of a person's message that has had no runner yet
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

    def open(self, binding: str, by: Origin, ts: str) -> None:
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
            self.people = [*self.people, user][:_PEOPLE_KEPT]

    @property
    def last_edit(self) -> int:
        return max(self.edits.values(), default=0)

    def note_edit(self, ts: str) -> None:
        """Edits are numbered as they arrive, which may not be the order in which they were made."""
        edits = {other: number for other, number in self.edits.items() if other != ts} | {ts: self.last_edit + 1}
        self.edits = dict(list(edits.items())[-limits.CORRECTIONS :])

    def note_handle(self, turn: str, handle: str) -> None:
        self.handles = dict(list((self.handles | {turn[:_TURN_CHARS]: handle}).items())[-_HANDLES_KEPT:])

    def handle_of(self, ref: str) -> str:
        """The ref of a prompt or a button starts with its turn's id."""
        return self.handles.get(ref[:_TURN_CHARS], "")

    def is_crowd(self, writer: str) -> bool:
        """Whether a second person has written, counting `writer`."""
        return len({*self.people, writer} - {ANYONE, ""}) > 1

    def first_time(self, notice: Told) -> bool:
        is_new = notice not in self.told
        self.told = [*self.told, notice] if is_new else self.told
        return is_new

    def may_tell_again(self, notice: Told) -> None:
        self.told = [told for told in self.told if told is not notice]

    @property
    def group(self) -> str:
        return f"{self.thread}/{self.generation}"
