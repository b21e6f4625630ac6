"""A2A's tasks and updates, read as agent events."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from threadwire.core.agents.a2a.card import Framework
from threadwire.core.agents.a2a.dialects import adk, langgraph, mastra
from threadwire.core.agents.a2a.inline_files import AgentFiles
from threadwire.core.agents.a2a.parts import answer_text, tool_events, words
from threadwire.core.agents.a2a.pauses import read_pause, read_sign_in
from threadwire.core.agents.a2a.usage import usage_in
from threadwire.core.agents.a2a.values import as_list, as_object, as_text
from threadwire.core.agents.a2a.wire import from_user, state_of
from threadwire.core.agents.messages import (
    AgentEvent,
    Attached,
    Ended,
    Paused,
    Snapshot,
    Status,
    Text,
    ToolCall,
    ToolResult,
)
from threadwire.core.base.ports import Json

_ENDS: dict[str, Literal["failed", "canceled", "rejected", "auth_required"]] = {
    "failed": "failed",
    "canceled": "canceled",
    "rejected": "rejected",
    "auth_required": "auth_required",
}
# A model's tokens carry the spaces between their words. A line written for a reader does not.
_OPENS_MID_SENTENCE = re.compile(r" \w")
_ENDS_MID_SENTENCE = re.compile(r"[^\s.…:!?] ")
_UNDECIDED_STATUSES = 8
_AT_WORK = ("submitted", "working")
_TIMESTAMP_CHARS = 64

# It shows nothing, and tells the runner that the task still moves.
ALIVE = Status("")


def ending(task: Json) -> Paused | Ended | None:
    """How a task has stopped. None while it runs."""
    state = state_of(task)
    if state == "input_required":
        return Paused(read_pause(task))
    if state == "auth_required" and (pause := read_sign_in(task)):
        return Paused(pause)
    if state == "completed":
        return Ended("completed", answer_text(_status_message(task)) or _last_message(task))
    return Ended(_ENDS[state]) if state in _ENDS else None


def answers_in_history(task: Json) -> bool:
    """Whether a task has completed with no answer in an artifact or in its status."""
    holders = [_status_message(task), *map(as_object, as_list(task.get("artifacts")))]
    return state_of(task) == "completed" and not any(map(answer_text, holders))


def _last_message(task: Json) -> str:
    """The agent's last message, put together again if its history holds it as tokens."""
    texts = [text for message in _replies(task) if not _raised(message) and (text := answer_text(message))]
    in_tokens = any(map(_cut_like_a_token, texts)) and not _signed_by_adk(task)  # ADK ends on the whole passage
    return "".join(texts if in_tokens else texts[-1:])


def _replies(task: Json) -> list[Json]:
    """The agent's messages since the person last wrote."""
    history = as_list(task.get("history"))
    asked = max((index for index, message in enumerate(history) if from_user(as_object(message))), default=-1)
    return [as_object(message) for message in history[asked + 1 :] if message]


def _stored_parts(task: Json) -> tuple[Text | ToolCall | ToolResult, ...]:
    parts: list[Text | ToolCall | ToolResult] = []
    for artifact in as_list(task.get("artifacts")):
        if artifact:
            parts += _artifact_events(as_object(artifact), append=False)
    for holder in [*_replies(task), _status_message(task), task]:
        parts += tool_events(holder)
    return tuple(parts)


def _artifact_events(artifact: Json, *, append: bool) -> Iterator[Text | ToolCall | ToolResult]:
    if (text := answer_text(artifact)) is not None:
        yield Text(as_text(artifact.get("artifactId")), text, append)
    yield from tool_events(artifact)


def _status_message(body: Json) -> Json:
    message = as_object(as_object(body.get("status")).get("message"))
    return {} if from_user(message) else message


class TaskReader:
    """Reads one stream of a task. Above all it tells tokens from progress lines, which A2A sends in the same place.

    ADK signs its updates in their metadata. LangGraph is known by its card, and Strands by its card or else by how
    its texts are cut.
    """

    def __init__(self, framework: Framework = "", *, midway: bool = False) -> None:
        self._framework = framework
        self._sends_tokens = framework == "strands"
        self._midway = midway  # tokens were missed, so the rest of their passage would read wrongly
        self._passage: object = None  # ADK's id for it, or LangGraph's text so far
        self._undecided: list[str] = []
        self._interrupts: Json = {}
        self._last_message = ""
        self._files = AgentFiles()
        self._has_answer = self._stores_its_calls = False

    def read(self, kind: str, body: Json) -> Iterator[AgentEvent]:
        """All that a reply says, short of its `ending`."""
        yield from usage_in(body)
        if kind == "task":
            self._take_files(body)
            self._stores_its_calls = mastra.stores_its_calls(body)
            self._has_answer = self._has_answer or any(
                answer_text(as_object(each)) for each in as_list(body.get("artifacts"))
            )
            yield self._snapshot(body)
        elif kind == "artifactUpdate":
            artifact = as_object(body.get("artifact"))
            self._files.take(artifact, append=body.get("append") is True)
            if langgraph.holds_interrupts(artifact):
                self._interrupts = artifact
            for event in _artifact_events(artifact, append=body.get("append") is True):
                self._has_answer = self._has_answer or (isinstance(event, Text) and bool(event.text))
                yield event
        elif kind == "statusUpdate":
            self._files.take(_status_message(body))
            events = list(self._update(body))
            yield from events or ([ALIVE] if state_of(body) == "working" else [])
        elif kind == "message" and not from_user(body):
            self._files.take(body)
            self._last_message = answer_text(body) or self._last_message

    def attached(self) -> list[Attached]:
        """The files that it has read of. Ask once the task has stopped."""
        return list(map(Attached, self._files.whole()))

    def ending(self, body: Json) -> Paused | Ended | None:
        """How a reply leaves the task, given what the stream has carried before it."""
        end = ending({**body, "artifacts": [self._interrupts]} if self._interrupts else body)
        if end == Ended("completed"):
            return Ended("completed", self._last_message)
        self._has_answer = self._has_answer or isinstance(end, Ended)
        return end

    @property
    def stored_task_has_more(self) -> bool:
        """Whether a stream that has completed may have left out the answer, or the tool calls."""
        return self._stores_its_calls or not self._has_answer

    def snapshot(self, task: Json) -> Snapshot:
        """A stored task, with its files if it has stopped."""
        if state_of(task) in _AT_WORK:
            return self._snapshot(task)
        self._take_files(task)
        return replace(self._snapshot(task), files=self._files.whole())

    def _take_files(self, task: Json) -> None:
        for holder in [
            *map(as_object, filter(None, as_list(task.get("artifacts")))),
            *_replies(task),
            _status_message(task),
        ]:
            self._files.take(holder)

    def _snapshot(self, task: Json) -> Snapshot:
        """Where tokens come as statuses it holds only the latest one, which is of no use alone."""
        text = words(_working_message(task))
        self._sends_tokens = self._sends_tokens or _cut_like_a_token(text)
        return Snapshot(
            _stored_parts(task),
            progress="" if self._sends_tokens or _signed_by_adk(task) else text,
            is_at_work=state_of(task) in _AT_WORK,
            updated=as_text(as_object(task.get("status")).get("timestamp"))[:_TIMESTAMP_CHARS],
        )

    def _update(self, body: Json) -> Iterator[AgentEvent]:
        message = _working_message(body)
        self._last_message = answer_text(message) or self._last_message
        if text := words(message):
            for status in self._statuses(text, body):
                if status.token:  # the tokens stand as the answer, and the last one alone is none
                    self._last_message, self._has_answer = "", True
                yield status
        for holder in (_status_message(body), body):
            for event in tool_events(holder):
                self._midway = False
                yield event

    def _statuses(self, text: str, update: Json) -> Iterator[Status]:
        if self._framework == "langgraph":  # each status has the whole message so far
            before, self._passage = as_text(self._passage), text
            if not text.startswith(before):
                before = ""
                yield Status("", token=True)
            text = text[len(before) :]
        elif _signed_by_adk(update):
            passage = adk.mark(as_object(update.get("metadata")), "event_id")
            if self._passage and passage != self._passage:
                self._midway = False
                yield Status("", token=True)
            self._passage = passage
        elif not self._sends_tokens:
            if not _cut_like_a_token(text):
                self._undecided = [*self._undecided[-_UNDECIDED_STATUSES:], text]
                yield Status(text)
                return
            self._sends_tokens = True
            text = "".join(self._undecided) + text
        if text and not self._midway:
            yield Status(text, token=True)


def _working_message(body: Json) -> Json:
    message = _status_message(body)
    return message if state_of(body) in _AT_WORK and not _raised(body) and not _raised(message) else {}


def _raised(holder: Json) -> bool:
    """ADK sends the text of an exception as an ordinary message, with this mark."""
    return adk.mark(as_object(holder.get("metadata")), "error_code") is not None


def _signed_by_adk(body: Json) -> bool:
    return adk.mark(as_object(body.get("metadata")), "app_name") is not None


def _cut_like_a_token(text: str) -> bool:
    return bool(_OPENS_MID_SENTENCE.match(text) or _ENDS_MID_SENTENCE.fullmatch(text[-2:]))
