"""A hosted agent's conversation as it is stored: one item a message, and one for where the loop stands."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field

from threadwire.core.agents.measurement import Measurement
from threadwire.core.agents.messages import Answer, Pause, Remark, Request, Snapshot, Task, Text, ToolCall, ToolResult
from threadwire.core.agents.reported_usage import ReportedUsage
from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record, thread_partition
from threadwire.core.base.untrusted import untrusted_block
from threadwire.core.chat import sentences
from threadwire.core.hosted.assemble import Trace
from threadwire.core.hosted.attachments import attached
from threadwire.core.hosted.language import Language
from threadwire.core.hosted.messages import Call, Enclosure, Message
from threadwire.core.hosted.privacy import NOT_SHOWN
from threadwire.core.hosted.results import Result, is_unknown

RunOutcome = Literal["completed", "failed", "canceled", "rejected", "out_of_steps", "out_of_tokens", "context_limit"]


class Entry(Record):
    kind: ClassVar[str] = "hosted_message"

    thread: str
    conversation: str
    index: int
    message: Message

    @staticmethod
    def prefix(thread: str, conversation: str) -> Key:
        return Key("state", thread_partition(thread), f"hosted/{conversation}/message/")

    def key(self) -> Key:
        prefix = self.prefix(self.thread, self.conversation)
        return prefix._replace(sk=f"{prefix.sk}{self.index:08}")


class Run(Model):
    """One turn."""

    id: str  # of its message, and of its task
    first: int  # that message's index
    at: float
    person: str = ""
    words: str = ""  # the start of the message, to search and to remember by
    # Only where the message holds several people's replies.
    words_of_person: str | None = None
    asked_to_be_forgotten: tuple[str, ...] = ()
    steps: int = 0
    resumes: int = 0  # since the last message was added
    step_chosen: bool = False
    outcome: RunOutcome | None = None
    sentence: str = ""  # why it failed, for the thread

    # About the first call that has no result.
    started: bool = False  # stored before it runs, so that it never runs again
    child: str = ""  # the name of the agent that it went to
    child_task: Task | None = None
    child_usage: ReportedUsage = Field(default_factory=ReportedUsage)
    pause: Pause | None = None
    answer: Answer | None = None
    answer_files: tuple[Enclosure, ...] = ()

    @property
    def persons_words(self) -> str:
        return self.words if self.words_of_person is None else self.words_of_person

    def leave_call(self) -> None:
        self.started, self.child, self.child_task, self.pause, self.answer = False, "", None, None, None
        self.child_usage, self.answer_files = ReportedUsage(), ()


class HostedSession(Record):
    """It is rewritten with every message, so its revision orders all writers."""

    kind: ClassVar[str] = "hosted_session"

    thread: str
    id: str
    birth: str  # tells it from an erased session of the same id
    length: int = 0
    settings: dict[str, Any]  # the Agent's `context` when the conversation began
    variables: dict[str, str] = Field(default_factory=dict)  # of the trigger
    language: Language = Field(default_factory=Language)
    step: str = ""
    trace: Trace = Field(default_factory=Trace)
    measurement: Measurement
    run: Run

    @staticmethod
    def key_of(thread: str, id: str) -> Key:
        return Key("state", thread_partition(thread), f"hosted/{id}/session")

    def key(self) -> Key:
        return self.key_of(self.thread, self.id)

    @property
    def task(self) -> Task:
        return Task(id=self.run.id, context_id=self.id)


def opening(request: Request) -> list[Message]:
    """A conversation's first messages. What the thread held before is apart, so that a budget can leave it out."""
    if not request.earlier:
        return [Message("user", request.text)]
    exchanges: list[list[Remark]] = []
    for remark in request.earlier[-limits.EARLIER_MESSAGES :]:
        if not exchanges or not remark.from_agent:
            exchanges.append([])
        exchanges[-1].append(remark)
    lines = [request.text.partition("\n")[0]] if request.actor else []
    lines += [sentences.THREAD_UNREAD] if request.is_thread_unread else []
    lines += [request.background] if request.background else []
    return [*map(_earlier, exchanges), Message("user", "\n".join([*lines, request.words]))]


def _earlier(exchange: Sequence[Remark]) -> Message:
    block = untrusted_block(
        "earlier in this thread",
        [(remark.author, remark.text) for remark in exchange],
        entry_units=limits.UNTRUSTED_FIELD_UNITS,
        block_units=limits.UNTRUSTED_BLOCK_UNITS,
        keep="first",
    )
    return Message("earlier", block)


def call_id(index: int, position: int) -> str:
    """Ours, since a provider's can be empty or repeat. Nine letters and digits suit the strictest of them."""
    return f"c{index % 1_000_000:06}{position:02}"


def artifact_id(index: int) -> str:
    return f"message-{index}"


def unanswered(messages: Sequence[Message]) -> Sequence[Call]:
    """The calls that have no result yet. Results follow their calls, in order."""
    for answered, message in enumerate(reversed(messages)):
        if message.role != "tool":
            return message.calls[answered:]
    return ()


def result_event(call: Call, result: Message) -> ToolResult:
    unknown = is_unknown(Result(result.text, result.failed))
    text = NOT_SHOWN if result.private_to else result.text
    return ToolResult(call.id, call.name, text, result.failed, unknown=unknown)


def snapshot(messages: Sequence[Message], first: int) -> Snapshot:
    """What the turn that began at `first` has shown."""
    parts: list[Text | ToolCall | ToolResult] = []
    calls: dict[str, Call] = {}
    for index, message in enumerate(messages[first:], first):
        if message.role == "assistant" and not message.failed:
            parts.append(Text(artifact_id(index), message.text))
            calls = {call.id: call for call in message.calls}
        elif message.role == "tool":
            call = calls[message.call_id]
            parts.append(ToolCall(call.id, call.name, call.arguments))
            parts.append(result_event(call, message))
    return Snapshot(tuple(parts), files=tuple(attached(messages[first:]).values()))
