"""What others write in a chat."""

from dataclasses import dataclass
from enum import Enum, auto

from threadwire.core.base.model import Model
from threadwire.core.base.ports import Json
from threadwire.core.chat.ids import ThreadId


class Attachment(Model):
    """A file on a message. Its name and type are the uploader's claims."""

    id: str = ""
    name: str
    media_type: str = ""


@dataclass(frozen=True, kw_only=True)
class ChatMessage:
    channel: str
    ts: str
    root: str  # the `ts` of its thread's first message, which may be its own
    is_direct: bool  # in a direct message with us

    user: str  # empty for a bot that has no user, and for the platform's own notices
    bot_id: str  # of the app that posted it, if one did
    bot_name: str
    is_ours: bool
    binding: str  # whose agent wrote it, if it is ours and says so
    home: str  # the author's workspace
    may_be_external: bool  # only a look-up of the author can tell for sure
    root_user: str  # who wrote the thread's first message, if the platform says

    replies: int  # how many are under it, if the platform says
    revision_ts: str  # when its author last edited it; empty if never
    said: str  # what they typed, without their mention of us
    mentions_us: bool
    first_word: str  # after that mention, or else of all that they typed
    addressee: str  # the user whose mention opens it
    files: tuple[Attachment, ...]
    claims: tuple[str, ...]  # each name under which a second copy of it could arrive
    raw: Json  # as the platform sent it, for its adapter and for triggers that read its cards

    @property
    def thread(self) -> ThreadId:
        return ThreadId.of(self.channel, self.root)

    @property
    def is_root(self) -> bool:
        return self.ts == self.root

    @property
    def is_for_us(self) -> bool:
        return self.mentions_us or self.is_direct


class Happening(Enum):
    WRITTEN = auto()
    EDITED = auto()
    DELETED = auto()


@dataclass(frozen=True, kw_only=True)
class Incoming(ChatMessage):
    """A message on its way through intake. After an edit it is as it is now, and after a deletion as it was."""

    at: float  # when the edge took it
    correlation_id: str
    happening: Happening = Happening.WRITTEN
    edit_ts: str = ""  # when it was changed in any way, or deleted
    is_in_shared_channel: bool = False  # the event says that another organisation is in it
    gains_mention: bool = False  # the edit has added a mention of us
    ends_thread: bool = False  # the deletion has left no thread to post in

    @property
    def is_edit(self) -> bool:
        return self.happening is Happening.EDITED
