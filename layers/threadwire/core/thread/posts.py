"""The outbox's rows: what a thread should show, and how far the chat has got with it."""

from enum import Enum, IntEnum, auto
from typing import ClassVar

from pydantic import Field

from threadwire.core.agents.output import Output
from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.ports import Json
from threadwire.core.base.records import Key
from threadwire.core.chat.content import Content, Persona, ReplyView
from threadwire.core.config import Binding
from threadwire.core.thread.head import live_key
from threadwire.core.thread.rows import Row


class Stage(Enum):
    """A post's life. It ends when the row is deleted, which can happen from `PENDING` or `WATCHED`."""

    OPEN = auto()  # its turn is still writing it
    PENDING = auto()  # it is complete, and the posts after it wait until it shows
    WATCHED = auto()  # it shows, but a call that was given up on may still land, so it will be looked at again


MOVES = {
    Stage.OPEN: {Stage.PENDING},
    Stage.PENDING: {Stage.PENDING, Stage.WATCHED},  # a later post with the same note makes either pending again
    Stage.WATCHED: {Stage.PENDING, Stage.WATCHED},
}


class Plainness(IntEnum):
    """What is tried next when the chat refuses a post's formatting."""

    FORMATTED = 0
    PLAIN_TEXT = 1
    APOLOGY = 2  # a sentence stands in its place


class Reduction(IntEnum):
    """What is tried next when the chat refuses a post's size."""

    NONE = 0
    NO_DETAILS = 1  # steps are only counted, and a prompt's arguments go in a file
    SMALL_PAGES = 2
    FILE = 3


class Part(Model):
    """One message of a post. Only the publisher reads more of it than its `ts` and whether it streams."""

    ts: str
    digest: str = ""  # of the message that it is known to show
    streaming_since: float | None = None
    streamed: Json | None = None  # what the stream holds; None once we cannot be sure
    remains: Json | None = None  # of a kept part, as the chat has it less its buttons, until it is rewritten so


class Post(Row):
    """Either fixed `content` or an agent's `reply`. The row, and the text with it, is deleted once delivered."""

    kind: ClassVar[str] = "post"

    id: str
    content: Content | None = None
    message: Json | None = None  # format 1 stored content as Slack's blocks
    reply: ReplyView | None = None
    note: str = ""  # a later post with the same note rewrites this one's message
    announce: Json | None = None  # queued for intake, with the message's ts, once it is posted
    binding: str = ""  # the id of the Binding that it speaks for, which its messages carry
    persona: Persona | None = None

    # These two store its `stage`.
    is_open: bool = False
    delivered: bool = False

    # Of a reply.
    output: Output | None = None  # an open reply's place, saved for the next runner
    after_ts: str = ""  # the message that it answers
    had_text: bool = False
    noticed_until: float = 0  # after this, the asker has probably looked away, and would not see an edit

    # What the chat holds of it.
    parts: list[Part] = Field(default_factory=list)
    kept: int = 0  # leading parts whose text is lost to us, and so must stay as they are
    surplus: list[str] = Field(default_factory=list)  # messages to delete
    file_ids: list[str] = Field(default_factory=list)  # of the files that it has been given, in order
    file_sent: bool = False
    preface_sent: int = 0  # messages that come before the parts, and are never edited

    # Whether that account can be trusted.
    epoch: int = 0  # of the lease under which `parts` was last known to be complete
    unsure: bool = False  # a call's outcome is unknown, so the next step is a look at the thread
    doubt_until: float = 0  # a call that was given up on, or a frozen runner's, can land until then

    # What the chat has refused.
    plainness: Plainness = Plainness.FORMATTED
    reduction: Reduction = Reduction.NONE
    file_refused: bool = False
    replaced: int = 0  # how many times a message that could not be edited was posted anew
    failures: int = 0
    retry_at: float = 0
    refused_since: float | None = None  # with errors that may never pass

    def key(self) -> Key:
        return live_key(self.thread, f"post/{self.id}")

    def speak_for(self, binding: Binding) -> None:
        chat = binding.spec.chat
        self.binding = binding.id
        if chat.display_name or chat.icon:
            self.persona = Persona(name=chat.display_name or "", icon=chat.icon or "")

    @property
    def stage(self) -> Stage:
        return Stage.OPEN if self.is_open else Stage.WATCHED if self.delivered else Stage.PENDING

    def move_to(self, stage: Stage) -> None:
        if stage not in MOVES[self.stage]:
            raise ValueError(f"a post cannot go from {self.stage.name} to {stage.name}")
        self.is_open, self.delivered = stage is Stage.OPEN, stage is Stage.WATCHED

    @property
    def tag(self) -> str:
        return self.note or self.id

    @property
    def is_pending(self) -> bool:
        return self.stage is Stage.PENDING

    @property
    def is_streaming(self) -> bool:
        return bool(self.parts) and self.parts[0].streaming_since is not None

    def show_anew(self, number: int) -> None:
        """That part and, to keep their order, those after it. The old messages are deleted once the new ones show."""
        self.surplus += [part.ts for part in self.parts[number:]]
        del self.parts[number:]

    def end_stream(self) -> None:
        """The next step stops its stream, if it has one, and from then on it is edited."""
        for part in self.parts:
            part.streamed = None

    @property
    def is_given_up(self) -> bool:
        return self.plainness is Plainness.APOLOGY

    def give_up(self) -> None:
        self.plainness = Plainness.APOLOGY
        self.end_stream()

    def is_too_old(self, now: float) -> bool:
        return now - self.at > (limits.REPLY_KEPT if self.reply else limits.POST_KEPT)
