"""What Threadwire and an agent say to each other, whatever the protocol."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from pydantic import Field

from threadwire.core.agents.files import File
from threadwire.core.agents.reported_usage import Used
from threadwire.core.base.model import Model


class Actor(Model):
    """The person behind a message. Name and email are already cleaned and cut."""

    id: str
    name: str = ""
    email: str = ""


class Remark(Model):
    """A message of the Slack thread that the agent has not seen. Untrusted."""

    author: str
    text: str
    from_agent: bool = False


class Place(Model):
    """Where the conversation is. A direct message has no channel name, nor has a channel that could not be read."""

    channel: str
    channel_name: str = ""
    thread: str = ""  # the ts of its first message
    permalink: str = ""


class Request(Model):
    """One turn, on its way to the agent."""

    message_id: str
    context_id: str | None  # None: the agent picks one
    text: str  # all that an A2A agent is sent: the author line, `earlier` as a block, and `words`
    words: str = ""  # the person's own words, or a trigger's prompt
    words_by_person: dict[str, str] = {}  # noqa: RUF012 - only if `words` holds several people's
    earlier: tuple[Remark, ...] = ()
    is_thread_unread: bool = False  # what it has missed could not be read
    context_tokens: int = 0  # how much of `text` is that block
    left_out: int = 0  # replies that a budget took from it
    actor: Actor | None = None
    variables: dict[str, str] = {}  # noqa: RUF012 - what the trigger extracted
    files: tuple[File, ...] = ()  # `words` or `earlier` names each where it was shared
    # Blocks of linked threads and of the channel, and lines on what could not be passed on. `text` holds them too.
    background: str = ""
    place: Place | None = None


class Task(Model):
    id: str
    context_id: str


class Question(Model):
    text: str
    choices: tuple[str, ...] = ()
    multiple: bool = False


class ToolRequest(Model):
    id: str  # what the agent wants the decision addressed to
    name: str
    arguments: str  # exactly as the approver sees them


class SignIn(Model):
    """Where the asker signs in. Only they are shown it."""

    url: str
    host: str  # whose account it is; for an agent's own link, the real host of `url`
    is_agents_own: bool = False  # A2A's `auth-required`, so no callback of ours says when it is done


class Pause(Model):
    """What a waiting task asks for: approval of `tools`, answers to `questions`, or else a typed reply to `text`."""

    dialect: str  # how the adapter must phrase the answer
    request_id: str = ""
    text: str = ""
    questions: tuple[Question, ...] = ()
    tools: tuple[ToolRequest, ...] = ()
    data: str = ""  # JSON that came with the text and that we do not know; only an approver may answer then
    unusable: str = ""  # why the adapter could not make sense of it
    sign_in: SignIn | None = None
    only_by: str = ""  # the one person who may answer or approve, besides the Binding's rules

    @property
    def arguments_sha256(self) -> str:
        shown = [[tool.name, tool.arguments] for tool in self.tools]
        return hashlib.sha256(json.dumps(shown, separators=(",", ":")).encode()).hexdigest()


class Answer(Model):
    """The reply to a pause: `approved` for tools, `choices` (one list a question) for questions, else `text`."""

    message_id: str
    actor: Actor | None = None
    text: str = ""
    choices: tuple[tuple[str, ...], ...] = ()
    approved: bool = False
    reason: str = ""  # of a denial
    # Of a typed reply, as in a `Request`. They are fetched each time that the answer is sent, and never stored with it.
    files: tuple[File, ...] = Field(default=(), exclude=True)

    def with_files(self, files: tuple[File, ...], remarks: Sequence[str] = ()) -> Answer:
        """`remarks` go after the typed words, which are `text` or else the last of `choices`."""
        update: dict[str, object] = {"files": files}
        if self.choices and self.choices[-1]:
            *others, typed = self.choices[-1]
            update["choices"] = (*self.choices[:-1], (*others, "\n".join([typed, *remarks])))
        else:
            update["text"] = "\n".join([self.text, *remarks])
        return self.model_copy(update=update)


@dataclass(frozen=True, slots=True)
class Named:
    """The agent has the message, as this task. It comes before any other event of the task."""

    task: Task


@dataclass(frozen=True, slots=True)
class Text:
    """Answer text, which extends or replaces its artifact."""

    artifact_id: str
    text: str
    append: bool = False


@dataclass(frozen=True, slots=True)
class Status:
    """Text in a working status: a progress line or, from some frameworks, tokens of the answer to come."""

    text: str
    token: bool = False


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    tokens: int = field(default=0, compare=False)  # of the arguments, before they were cut


@dataclass(frozen=True, slots=True)
class ToolResult:
    id: str
    name: str
    result: str
    failed: bool = False
    tokens: int = field(default=0, compare=False)  # of the result, before it was cut
    unknown: bool = False  # the call was cut off, and may have taken effect


@dataclass(frozen=True, slots=True)
class Attached:
    """A file for the thread. It replaces an earlier one with the same id."""

    file: File


@dataclass(frozen=True, slots=True)
class Noticed:
    """Something about the call in flight that the thread is told once, in our own words. The call goes on."""

    sentence: str


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The whole task so far. Its texts replace what was heard before."""

    parts: tuple[Text | ToolCall | ToolResult, ...]
    progress: str = ""  # the stored progress line, which may be old: unlike a `Status`, it is no sign of life
    is_at_work: bool = field(default=False, compare=False)  # the task is known to be neither paused nor over
    updated: str = field(default="", compare=False)  # the agent's own mark of the task's last change, if it has one
    files: tuple[File, ...] = ()  # each as if it were `Attached`


@dataclass(frozen=True, slots=True)
class Paused:
    pause: Pause


@dataclass(frozen=True, slots=True)
class Ended:
    """The task is over. `text` is a completed task's status message; an agent's error text never gets this far.

    `out_of_steps`, `out_of_tokens` and `context_limit` are a hosted agent's own bounds.
    """

    state: Literal[
        "completed", "failed", "canceled", "rejected", "auth_required", "out_of_steps", "out_of_tokens", "context_limit"
    ]
    text: str = ""


AgentEvent = Named | Text | Status | ToolCall | ToolResult | Attached | Noticed | Snapshot | Used | Paused | Ended


class Fault(StrEnum):
    """Why a call to an agent failed. What matters most is whether the agent may have acted on it."""

    # The agent did not act.
    UNREACHABLE = "unreachable"  # the request never left, or a gateway turned it away
    CARD_TOO_LARGE = "card_too_large"
    BUSY = "busy"
    UNAUTHORIZED = "unauthorized"
    REJECTED = "rejected"  # as invalid: trying again cannot help
    CONTEXT_GONE = "context_gone"  # it does not know, or does not accept, the context id
    TASK_GONE = "task_gone"
    SIGN_IN_NEEDED = "sign_in_needed"
    # It may have.
    LOST = "lost"  # cut, timed out, silent for too long, or an internal error
    GARBAGE = "garbage"
    TOO_LARGE = "response_too_large"
    LOOKUP_INCOMPLETE = "lookup_incomplete"


class AgentError(Exception):
    """`detail` is our own short wording, such as `HTTP 401`: never the agent's text, a URL or a secret."""

    def __init__(self, fault: Fault, detail: str = "", sign_in: SignIn | None = None) -> None:
        super().__init__(f"{fault}: {detail}" if detail else str(fault))
        self.fault = fault
        self.detail = detail
        self.sign_in = sign_in
