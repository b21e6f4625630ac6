"""A conversation as a model reads it, whatever the provider."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from threadwire.core.agents.files import File
from threadwire.core.base.estimate import tokens

CLEARED = "[This result was cleared to save room. Call the tool again if you need it.]"
_CLEARED_TOKENS = tokens(CLEARED)
_OPENERS = {"earlier", "user"}


class ToolSpec(NamedTuple):
    name: str
    description: str
    schema: str  # JSON

    @classmethod
    def of(cls, name: str, description: str, schema: dict[str, Any]) -> Self:
        return cls(name, description, json.dumps(schema, ensure_ascii=False, separators=(",", ":")))

    @property
    def text(self) -> str:
        """All that counts toward its size."""
        return self.name + self.description + self.schema


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: str  # as the model wrote them


@dataclass(frozen=True, slots=True)
class Enclosure:
    """A file as a model is given it."""

    file: File  # in the bucket
    text: str  # a text's excerpt, the label of an image or a document, or why it is left out
    tokens: int = 0  # an estimate for its bytes, if those are sent too

    @property
    def sends_bytes(self) -> bool:
        return self.tokens > 0


@dataclass(frozen=True, slots=True)
class Message:
    """One entry of a conversation.

    An `earlier` message holds one exchange of the thread from before the agent joined it. A `context` message holds
    what was looked up for a turn. A model reads both as the user's text.
    """

    role: Literal["earlier", "user", "context", "assistant", "tool"]
    text: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""  # of the call that a tool's message answers
    failed: bool = False  # a tool that did, or our own note in place of an answer
    reasoning: str = ""  # of an assistant: JSON that only the model's adapter reads, to send it back
    section: str = ""  # of a `context` message: what was looked up, as a `Section`'s value
    files: tuple[Enclosure, ...] = ()  # that a person shared, or a tool returned
    attached: tuple[File, ...] = ()  # of a tool: what it gave to the thread
    private_to: str = ""  # the one person on whose turns a model reads this result, or this reasoning

    @property
    def content(self) -> str:
        """All that counts toward its size, files aside."""
        if not (self.calls or self.reasoning):
            return self.text
        return "".join([self.text, self.reasoning, *(call.name + call.arguments for call in self.calls)])


class Exchange:
    """A person's message and everything that answered it."""

    __slots__ = ("clearable", "messages", "saving", "tokens")

    def __init__(self, messages: list[Message]) -> None:
        self.messages = messages
        self.tokens = 0
        self.clearable: list[int] = []  # the places of results that are longer than the line that would replace them
        self.saving = 0  # what clearing them saves
        for place, message in enumerate(messages):
            size = tokens(message.content)
            if message.files:
                size += sum(tokens(each.text) + each.tokens for each in message.files)
            self.tokens += size
            if message.role == "tool" and size > _CLEARED_TOKENS:
                self.clearable.append(place)
                self.saving += size - _CLEARED_TOKENS

    def cleared(self) -> list[Message]:
        messages = list(self.messages)
        for place in self.clearable:
            messages[place] = Message("tool", CLEARED, (), messages[place].call_id, messages[place].failed)
        return messages


class History:
    """A transcript, by exchange. Each is measured when it is first asked for, and a trim asks only for the newest."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.messages = list(messages)
        self._starts = [index for index, message in enumerate(self.messages) if message.role in _OPENERS]
        self._measured: dict[int, Exchange] = {}

    @property
    def current(self) -> int:
        """The number of the last exchange."""
        return len(self._starts) - 1

    def start_of(self, number: int) -> int:
        return self._starts[number] if number < len(self._starts) else len(self.messages)

    def exchange(self, number: int) -> Exchange:
        if number not in self._measured:
            self._measured[number] = Exchange(self.messages[self._starts[number] : self.start_of(number + 1)])
        return self._measured[number]

    def add(self, message: Message) -> None:
        if message.role in _OPENERS:
            self._starts.append(len(self.messages))
        self.messages.append(message)
        self._measured.pop(self.current, None)
