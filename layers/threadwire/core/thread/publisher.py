"""The port through which a runner writes to a chat platform.

The runner decides which post is next, and when to try again. The publisher knows which calls make the platform show a
post, and keeps its own account of them in the post's `parts`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from threadwire.core.chat.content import ReplyView
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId
from threadwire.core.thread.posts import Post


class LiveMode(Enum):
    """How a reply shows while it is written, from best to cheapest."""

    STREAM = auto()
    EDIT = auto()
    REPLACE = auto()  # its opening is posted, and deleted once the whole of it has been
    FINAL = auto()  # not at all


@dataclass(frozen=True)
class Need:
    mode: LiveMode = LiveMode.FINAL  # the best that the reply could use
    is_live: bool = False  # it shows already, so its closing calls are owed whatever the budget says
    reactions: int = 0  # to add
    reactions_held: int = 0  # added earlier, and still to be removed
    channel: str = ""


@dataclass
class Permit:
    """A runner's share of the platform's rate limits."""

    mode: LiveMode = LiveMode.FINAL
    writes: int = 0
    reactions: int = 0
    until: float = 0


class Recipient(NamedTuple):
    """The one person who sees a stream grow."""

    user: str
    home: str


class SessionStatus(Enum):
    WORKING = auto()
    WAITING = auto()  # for a person's answer or approval
    IDLE = auto()


class StepKind(Enum):
    CREATE = auto()  # a new message
    CHANGE = auto()  # of what a message shows
    PREPARE = auto()  # it shows nothing, but its result must be on record before the next step
    OTHER = auto()


@dataclass(frozen=True)
class Step:
    """One call that brings a post closer to being shown."""

    name: str  # for the log
    kind: StepKind
    take: Callable[[], None]  # raises `ChatError` or `ThreadGone`
    # After an error that trying again will not cure, changes the post so that the next step is another one.
    work_around: Callable[[ChatError], None]  # raises `Undeliverable`


class Undeliverable(Exception):
    """The platform will never take this post. The message is its error code."""


class ThreadGone(Exception):
    """The thread was deleted. Whatever landed outside it is among the post's `surplus`."""


class Publisher(Protocol):
    """Each runner has one of its own."""

    @property
    def permit(self) -> Permit: ...

    def renew_permit(self, need: Need) -> None:
        """It never raises: without a permit a reply only loses its live text."""

    def is_short_of_reactions(self) -> bool:
        """Whether so many are in use that a new message may get none."""

    def close(self) -> None:
        """Give back what is left of the permit."""

    def next_step(
        self, post: Post, view: ReplyView | None, *, stream_to: Recipient | None = None, may_post: bool = True
    ) -> Step | None:
        """None if the platform shows all of the post. Without `may_post`, no step adds a message. It does no I/O."""

    def look(self, post: Post, others: set[str]) -> None:
        """Set the post's `parts` to what the thread really holds. `others` are the messages of other posts."""

    @property
    def session_status(self) -> SessionStatus | None:
        """What this publisher last set."""

    def set_session_status(self, thread: ThreadId, status: SessionStatus) -> None: ...

    def add_reaction(self, channel: str, ts: str, emoji: str) -> None: ...

    def remove_reaction(self, channel: str, ts: str, emoji: str) -> None: ...
