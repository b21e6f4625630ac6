"""What a dialect may define, and the checks that all of them share."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from threadwire.core.agents.a2a.values import as_list, as_object, as_text, estimated_tokens, written
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import (
    AgentError,
    Answer,
    Fault,
    Pause,
    Question,
    ToolCall,
    ToolRequest,
    ToolResult,
)
from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.base.ports import Json

ToolEvent = ToolCall | ToolResult
MIXED = "it mixes two kinds of request"
NO_PROMPT = "The agent needs an answer to go on."

_THOUGHT_KEYS = ("adk_thought", "kagent_thought", "kagent.dev/a2a/thought")
# Far more than a card shows, so that a secret which starts in it is still recognised.
CARD_SOURCE_CHARS = 4096


class Unusable(Exception):
    """A pause cannot be shown or answered exactly. The message is our own wording, fit for the audit log."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """What an `input-required` task has sent."""

    message_id: str
    text: str
    parts: Sequence[Json]  # of its status message, other than text
    metadata: Json
    interrupts: Json  # LangGraph's artifact, which it sends in place of a status message

    @property
    def payloads(self) -> list[Json]:
        return [as_object(part.get("data")) for part in self.parts]

    def only_payload(self, *keys: str) -> Json | None:
        """The data that has one of a dialect's keys. Anything beside it would go unseen and unanswered."""
        if not any(key in payload for payload in self.payloads for key in keys):
            return None
        require(len(self.parts) == 1, MIXED)
        return self.payloads[0]


class Dialect:
    """One framework's habits. Each overrides only what it has."""

    name = ""  # stored with a pause, so it must never change
    answers_from_stored_task = False  # its answer repeats more of the request than a `Pause` keeps

    def read_pause(self, prompt: Prompt) -> Pause | None:
        """None if the prompt is not in this dialect. Raises `Unusable` if it is, with missing or odd fields."""
        return None

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content | None:
        """The message that carries an answer, or None if cancelling the task is the only safe way to give it."""
        raise NotImplementedError

    def tool_events(self, holder: Json) -> Iterable[ToolEvent]:
        """The calls and results in a message, an artifact, a status update or a task."""
        return ()

    def hides(self, artifact: Json) -> bool:
        """Whether an artifact is something other than the answer."""
        return False

    def data_text(self, part: Json) -> str | None:
        """What a reader sees of one of this dialect's data parts, which may be nothing. None for any other part."""
        return None


def parts_of(holder: Json) -> Iterator[Json]:
    """The parts of a message or an artifact, less the model's reasoning."""
    for part in map(as_object, filter(None, as_list(holder.get("parts")))):
        metadata = as_object(part.get("metadata"))
        if part and not (metadata and any(metadata.get(key) for key in _THOUGHT_KEYS)):
            yield part


def json_block(value: object) -> str:
    """If it has to be cut, it is also too large for a reply."""
    return f"\n\n```json\n{written(value, limits.REPLY_BYTES + 1, indented=True)}\n```\n\n"


def tool_call(call_id: object, name: str, arguments: object) -> ToolCall:
    text, size = _for_card(arguments or None)
    return ToolCall(as_text(call_id) or name, name, text, size)


def tool_result(call_id: object, name: str, result: object, *, failed: bool = False) -> ToolResult:
    text, size = _for_card(result)
    return ToolResult(as_text(call_id) or name, name, text, failed, size)


def _for_card(value: object) -> tuple[str, int]:
    """The start of a value as text, and the tokens of all of it."""
    text = "" if value is None else written(value, CARD_SOURCE_CHARS)
    return text, tokens(text) if len(text) < CARD_SOURCE_CHARS else estimated_tokens(value)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unusable(otherwise)


def usable_id(value: object) -> str:
    require(as_text(value) == value and 0 < len(as_text(value)) <= limits.AGENT_ID_CHARS, "a request has no usable id")
    return as_text(value)


def objects(value: object, most: int, what: str) -> list[Json]:
    """A list of one to `most` objects."""
    require(as_list(value), f"it lists no {what}")
    require(len(as_list(value)) <= most, f"it lists too many {what}")
    return [as_object(each) for each in as_list(value)]


def whole(value: object) -> str:
    """JSON text for an approver. If it has to be cut, the pause is also too large to be used."""
    return written(value, limits.PAUSE_BYTES)


def tool_request(request_id: object, name: object, arguments: object) -> ToolRequest:
    require(as_text(name).strip() and as_text(name) == name, "a tool has no readable name")
    return ToolRequest(
        id=usable_id(request_id), name=as_text(name), arguments=whole({} if arguments is None else arguments)
    )


def question(text: object, choices: object = None, *, multiple: object = False) -> Question:
    require(as_text(text).strip(), "a question has no text")
    require(not choices or 0 < len(as_list(choices)) <= limits.CHOICES, "a question has too many choices")
    require(all(as_text(choice).strip() for choice in as_list(choices)), "a choice has no text")
    unique = tuple(dict.fromkeys(map(as_text, as_list(choices))))
    return Question(text=as_text(text), choices=unique, multiple=multiple is True)


def checked_choices(pause: Pause, answer: Answer) -> tuple[tuple[str, ...], ...]:
    """One answer for each question. kagent takes an off-list one as given, and an empty one wedges its task."""
    given = answer.choices or ((answer.text,),)
    if len(given) != len(pause.questions) or not all(map(_fits, pause.questions, given, strict=False)):
        raise AgentError(Fault.REJECTED, "the answer does not fit the questions")
    return given


def _fits(asked: Question, chosen: tuple[str, ...]) -> bool:
    as_many_as_asked = len(chosen) == 1 or (asked.multiple and len(chosen) > 1)
    return as_many_as_asked and all(chosen) and (not asked.choices or set(chosen) <= set(asked.choices))


def typed_value(text: str) -> object:
    """A reply to data that we do not know: its value if the person wrote JSON, perhaps as code, and else its text."""
    try:
        value = json.loads(text.strip().strip("`"))
        json.dumps(value, allow_nan=False)  # Python also reads NaN and Infinity, which no agent would
    except ValueError, RecursionError:
        return text
    return value
