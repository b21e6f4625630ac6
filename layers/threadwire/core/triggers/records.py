"""What is stored about alerts. An alert's text is kept only until its investigation starts and its graph is drawn."""

from typing import ClassVar

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.base.records import Key, Record, thread_partition
from threadwire.core.chat.content import AlertCard, CardImage, ThreadLink
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers.allowance import Limit, Starts
from threadwire.core.triggers.episodes import Episode
from threadwire.core.triggers.groups import FiringReport


class AlertState(Record):
    """The latest episode of one key of one trigger."""

    kind: ClassVar[str] = "alert"

    id: str
    episode: Episode = Field(default_factory=Episode)
    thread: str = ""  # where its investigation and its notes go
    investigated: bool = False
    history: str = ""  # the id of its `AlertHistory`
    firing_count: int = 0  # as its latest post gave it, for a sender that counts instances
    refire_told_at: float = 0  # when the channel was last told, or will be, that it fired again
    keep_until: float = 0

    # Only for an alert that Threadwire posts itself. `thread` is empty until Slack has the card.
    card: str = ""  # the outbox thread of that post
    digest: str = ""  # of the notification that it shows
    digest_at: float = 0  # when that came
    shown_at: float = 0  # when its latest post or edit went to Slack, or will
    new_card: AlertCard | None = None  # until Slack has it
    ungraphed_card: AlertCard | None = None  # as it shows, while its graph is being drawn
    image: CardImage | None = None  # that graph
    reports: list[FiringReport] = Field(default_factory=list)
    ended: list[str] = Field(default_factory=list)  # the members of the latest resolve
    ended_at: float = 0

    @staticmethod
    def key_of(id: str) -> Key:
        return Key("state", f"alert#{id}", "alert")

    def key(self) -> Key:
        return self.key_of(self.id)

    def expires_at(self) -> float:
        return self.keep_until


class AlertPost(Record):
    """Which alert a top-level message is about, since a reply under it seldom says."""

    kind: ClassVar[str] = "alert_post"

    thread: str
    subject: str  # the `subject_id` of the trigger that took it
    alert: str  # the id of its `AlertState`
    fires: bool  # as the message now reads
    at: float  # of that version

    @staticmethod
    def key_of(thread: str) -> Key:
        return Key("state", thread_partition(thread), "alert")

    def key(self) -> Key:
        return self.key_of(self.thread)

    def expires_at(self) -> float:
        return self.at + limits.ALERT_KEPT


class HeldAlert(Record):
    """A card whose investigation a limit or a pause held back, with what its Investigate button would start."""

    kind: ClassVar[str] = "held_alert"

    ask: Ask
    outbox: str  # the outbox thread of the card
    card: AlertCard

    @staticmethod
    def key_of(thread: str) -> Key:
        return Key("state", thread_partition(thread), "held")

    def key(self) -> Key:
        return self.key_of(self.ask.thread)

    def expires_at(self) -> float:
        return self.ask.at + limits.HELD_ALERT_KEPT


class TriggerUsage(Record):
    """What a trigger has started. One item, so that a start and its count are one transaction."""

    kind: ClassVar[str] = "trigger_usage"

    id: str
    starts: Starts = Field(default_factory=list)
    holders: list[tuple[str, str]] = Field(default_factory=list)  # the thread and ts of each Ask that may be unfinished
    keep_until: float = 0

    @staticmethod
    def key_of(id: str) -> Key:
        return Key("rates", f"trigger#{id}", "usage")

    def key(self) -> Key:
        return self.key_of(self.id)

    def expires_at(self) -> float:
        return self.keep_until


class CardPace(Record):
    """When the latest cards of a channel, or the latest edits of any card, went to Slack or will."""

    kind: ClassVar[str] = "card_pace"

    line: str  # a channel, or "edits"
    turns: list[float] = Field(default_factory=list)

    @staticmethod
    def key_of(line: str) -> Key:
        return Key("rates", f"cards#{line}", "pace")

    def key(self) -> Key:
        return self.key_of(self.line)

    def expires_at(self) -> float:
        return max(self.turns, default=0) + limits.HOUR


class Digest(Record):
    """The starts that a trigger's limits stopped, in the window that the first of them opened."""

    kind: ClassVar[str] = "digest"

    id: str
    channel: str
    noun: str
    opened_at: float
    window: float
    counts: dict[Limit, int] = Field(default_factory=dict)
    limits: dict[Limit, str] = Field(default_factory=dict)  # each in words
    alerts: dict[str, ThreadLink] = Field(default_factory=dict)  # the first few, by the id of their `AlertState`
    has_more: bool = False

    @staticmethod
    def key_of(id: str) -> Key:
        return Key("state", f"digest#{id}", "digest")

    def key(self) -> Key:
        return self.key_of(self.id)

    @property
    def due(self) -> float:
        return self.opened_at + self.window

    def indexes(self) -> dict[str, tuple[str, str]]:
        return self.timed("due", self.due)


class Vote(Record):
    """One person's verdict on one answer. It outlasts the thread."""

    kind: ClassVar[str] = "vote"

    person: str
    thread: str
    answer: str
    binding: str
    alert_name: str
    useful: bool
    pressed_ts: str

    @staticmethod
    def partition(person: str) -> str:
        return f"votes#{person}"

    def key(self) -> Key:
        return Key("state", self.partition(self.person), f"{self.thread}/{self.answer}")
