"""The outbox's rows: what a thread should show, and how far Slack has got with it."""

from typing import Any, ClassVar

from pydantic import Field

from threadwire.core.agents.output import Output
from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key
from threadwire.core.chat.content import Content, ReplyView
from threadwire.core.slack.render import Message, Streamed
from threadwire.core.thread.head import live_key
from threadwire.core.thread.rows import Row


class Part(Model):
    """One Slack message of a post."""

    ts: str
    digest: str = ""  # of the message that it is known to show
    streaming_since: float | None = None
    streamed: Streamed | None = None  # None once we cannot be sure what the stream holds
    remains: Message | None = None  # of a kept part, as Slack has it less its buttons, until it is rewritten so


class Post(Row):
    """Either fixed `content` or an agent's `reply`. The row, and the text with it, is deleted once delivered."""

    kind: ClassVar[str] = "post"

    id: str
    content: Content | None = None
    message: Message | None = None  # format 1 stored content as Slack's blocks
    reply: ReplyView | None = None
    note: str = ""  # a later post with the same note rewrites this one's message
    announce: dict[str, Any] | None = None  # queued for intake, with the message's ts, once it is posted

    is_open: bool = False  # its turn is still writing it
    output: Output | None = None  # an open reply's place, saved for the next runner
    after_ts: str = ""  # the message that it answers
    had_text: bool = False

    epoch: int = 0  # of the lease under which `parts` was last known to be complete
    unsure: bool = False  # a call's outcome is unknown
    parts: list[Part] = Field(default_factory=list)
    kept: int = 0  # leading parts whose text is lost to us, and so must stay as they are
    surplus: list[str] = Field(default_factory=list)  # messages to delete
    plainness: int = 0  # how many times Slack has refused its blocks
    file_sent: bool = False
    file_refused: bool = False
    replaced: int = 0  # how many times a message that could not be edited was posted anew

    failures: int = 0
    retry_at: float = 0
    delivered: bool = False
    # A call that was given up on, or a frozen runner's, can land late. Until then the post is checked again.
    doubt_until: float = 0

    def key(self) -> Key:
        return live_key(self.thread, f"post/{self.id}")

    @property
    def tag(self) -> str:
        return self.note or self.id

    @property
    def is_pending(self) -> bool:
        return not self.is_open and not self.delivered

    @property
    def is_given_up(self) -> bool:
        return self.plainness > 1

    def give_up(self) -> None:
        """Show a sentence in its place."""
        self.plainness = 2
        for part in self.parts:
            part.streamed = None

    def is_too_old(self, now: float) -> bool:
        return now - self.at > (limits.REPLY_KEPT if self.reply else limits.POST_KEPT)
