"""What waits in a thread for its runner."""

from typing import ClassVar, NamedTuple

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.records import Key, Record, thread_partition
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.messages import Attachment
from threadwire.core.config import Binding
from threadwire.core.thread.head import Origin, live_key


class Row(Record):
    """Unfinished work of a thread."""

    thread: ThreadId
    at: float
    correlation_id: str = ""


class Principal(NamedTuple):
    """On whose behalf a turn runs."""

    origin: Origin
    user: str  # empty unless a person stands behind it

    @property
    def person(self) -> str:
        """Whose accounts the turn may use. A person's post that starts an investigation lends it none."""
        return self.user if self.origin == "person" else ""


class Ask(Row):
    """A message that is owed a turn. The row stays until that turn ends."""

    kind: ClassVar[str] = "ask"

    ts: str
    source: Origin = "person"
    author: str = ""
    binding: str = ""  # whose agent it is for; format 1 left that to the channel
    handle: str = ""  # of that Binding
    team: str = ""  # the author's
    text: str
    files: tuple[Attachment, ...] = ()
    opens: bool = False
    names_agent: bool = False  # by its handle
    mentions_us: bool = False
    only_as_answer: bool = False  # it is no turn of its own: it answers the open question, or else is context
    may_approve: bool = False  # looked up only while a question is open that needs it
    variables: dict[str, str] = Field(default_factory=dict)
    is_follow_up: bool = False  # it was set earlier, so it answers no open question and shares no turn
    rerun: int = 0
    fresh: bool = False  # run it in a new context that knows nothing of the thread

    @staticmethod
    def key_of(thread: str, ts: str) -> Key:
        return live_key(thread, f"ask/{ts}")

    def key(self) -> Key:
        return self.key_of(self.thread, self.ts)

    def address_to(self, binding: Binding) -> None:
        self.binding, self.handle = binding.id, binding.spec.chat.handle or ""

    @property
    def principal(self) -> Principal:
        return Principal(self.source, self.author)

    @property
    def message_id(self) -> str:
        return derived_id(self.thread, self.ts, self.rerun)


class Signal(Row):
    """A press, or the word `stop`, from someone who was found to be allowed."""

    kind: ClassVar[str] = "signal"

    id: str
    action: Action
    user: str
    ref: str = ""  # of the button; a `SUBMIT` with none says that the user has signed in
    ts: str = ""  # of the word
    is_approver: bool = True  # False for someone who may only consent to the use of their own account
    inputs: str = ""  # the press as JSON, when it submits choices

    def key(self) -> Key:
        return live_key(self.thread, f"signal/{self.id}")


class Correction(Row):
    """An edit or a deletion, for the runner to apply to a message that waits or runs."""

    kind: ClassVar[str] = "correction"

    ts: str  # of the message
    edit_ts: str
    is_deleted: bool = False
    text: str = ""
    files: tuple[Attachment, ...] = ()
    mentions_us: bool = False
    binding: str = ""  # with `handle`, set if it now names an agent
    handle: str = ""

    def key(self) -> Key:
        return live_key(self.thread, f"correction/{self.ts}/{self.edit_ts}")

    def apply_to(self, ask: Ask) -> None:
        ask.text, ask.files, ask.mentions_us = self.text, self.files, self.mentions_us
        ask.only_as_answer &= not self.mentions_us


class Rerun(Record):
    """What a Run again or Start fresh button would send. The first press deletes it."""

    kind: ClassVar[str] = "rerun"

    ref: str
    ask: Ask
    earlier: list[Ask] = Field(default_factory=list)  # the other messages of its turn
    at: float

    @staticmethod
    def key_of(thread: str, ref: str) -> Key:
        return Key("state", thread_partition(thread), f"rerun/{ref}")

    def key(self) -> Key:
        return self.key_of(self.ask.thread, self.ref)

    def expires_at(self) -> float:
        return self.at + limits.POST_KEPT
