"""What the use cases need from a chat platform. Every method that calls it raises `ChatError`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from threadwire.core.agents.messages import Actor, Pause
from threadwire.core.base import limits
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.chat.buttons import Press
from threadwire.core.chat.files import Download
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.links import MessageLink
from threadwire.core.chat.messages import Attachment, ChatMessage, Incoming
from threadwire.core.chat.people import Person


class Channel(NamedTuple):
    name: str  # empty for direct messages
    topic: str
    is_private: bool = False  # as direct messages are
    is_shared: bool = False  # with another organisation, even if that has yet to accept
    is_member: bool = True  # the app is in it
    creator: str = ""


class Layout(Protocol):
    """What a turn must know of how the platform shows things. Neither method does any I/O."""

    def cannot_show(self, pause: Pause) -> str:
        """Why the pause cannot be shown whole, in our own words; empty if it can."""

    def names_addressed(self, markdown: str, names: Iterable[str]) -> list[str]:
        """Those of `names` that a reader sees addressed as `@name`, each once."""


class Chat(Layout, Protocol):
    def read_event(self, event: QueuedEvent) -> Incoming | Press | None:
        """What an event of the platform reports; None if it is nothing to us."""

    def is_direct(self, channel: str) -> bool:
        """Whether it is one person's direct messages with us. This does no I/O."""

    def channel(self, channel: str) -> Channel:
        """As it is now: the answer is never cached."""

    def join(self, channel: str) -> None:
        """Only a public channel can be joined. Joining it again changes nothing."""

    def has_outsiders(self, channel: str) -> bool:
        """Whether a guest or another organisation can read it, or it is too large to tell.

        Direct messages have none, since their one reader is whoever asks.
        """

    def homes(self) -> frozenset[str]:
        """The ids of the app's workspace and of its organisation, if it has one."""

    def links(self, text: str) -> list[MessageLink]:
        """The links to messages in plain text, each once. This does no I/O."""

    def permalink(self, channel: str, ts: str) -> str:
        """This does no I/O."""

    def download(self, file: Attachment) -> Download:
        """It raises only `FileUnusable`."""

    def actor(self, user: str) -> Actor: ...

    def person(self, user: str, *, max_age: float = limits.PROFILE_CACHE) -> Person: ...

    def is_in_any(self, user: str, groups: Sequence[str]) -> bool: ...

    def is_member(self, user: str, channel: str) -> bool: ...

    def messages(self, thread: ThreadId, *, oldest: str = "", latest: str = "") -> Iterator[ChatMessage]:
        """The thread's first message, then its replies in the range with both ends included, oldest first.

        If `thread` names a reply, they are those of the thread that it is in.
        For a channel itself they are its top-level messages, newest first.
        """

    def texts(self, messages: Sequence[ChatMessage], *, as_request: bool = False) -> list[str]:
        """All that each message shows, with people and channels by name. A name that cannot be had stays an id.

        As a request, a message loses its mention of us.
        """

    def names_in(self, message: ChatMessage) -> Mapping[str, str]:
        """By id, the names of the people, groups and channels that it mentions. One that cannot be had is left out."""

    def queue_again(self, message: ChatMessage) -> None:
        """Put a message that was read from its thread on the intake queue, as if it had just been delivered."""

    def keep_image(self, name: str, png: bytes) -> str:
        """The id by which a card can show it. Nobody sees it until one does. It may take a few seconds."""

    def show_status(self, thread: ThreadId, words: str) -> bool:
        """A line under the thread, until the app next posts there or two minutes pass. False if it was refused."""

    def whisper(self, thread: ThreadId, user: str, sentence: str, *, in_thread: bool = True, link: str = "") -> None:
        """Tell one person. The platform keeps no record of it, so it is tried once, and never raises.

        `link` is anybody's URL. It is shown by its host, with no preview.
        """

    def respond(self, response_url: str, sentence: str) -> None:
        """As `whisper`, to whoever used a shortcut. It works also in a channel that the app is not in."""
