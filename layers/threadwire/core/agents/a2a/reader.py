"""A2A's tasks and updates, read as agent events."""

import re
from collections.abc import Iterator
from typing import Literal

from threadwire.core.agents.a2a.parts import answer_text, tool_events, words
from threadwire.core.agents.a2a.pauses import read_pause
from threadwire.core.agents.a2a.values import as_list, as_object, as_text
from threadwire.core.agents.a2a.wire import from_user, state_of
from threadwire.core.agents.messages import AgentEvent, Ended, Paused, Snapshot, Status, Text, ToolCall, ToolResult
from threadwire.core.base.ports import Json

_ENDS: dict[str, Literal["failed", "canceled", "rejected", "auth_required"]] = {
    "failed": "failed",
    "canceled": "canceled",
    "rejected": "rejected",
    "auth_required": "auth_required",
}
_ADK_PREFIXES = ("adk_", "kagent_")
# A model's tokens carry the spaces between their words. A line written for a reader does not.
_OPENS_MID_SENTENCE = re.compile(r" \w")
_ENDS_MID_SENTENCE = re.compile(r"[^\s.…:!?] ")
_UNDECIDED_STATUSES = 8

# It shows nothing, and keeps a task that moves from being taken for wedged.
ALIVE = Status("")


def ending(body: Json) -> Paused | Ended | None:
    """How a task, or a status update, leaves the task. None while it runs."""
    state, status = state_of(body), as_object(body.get("status"))
    if state == "input_required":
        return Paused(read_pause(status))
    if state == "completed":
        return Ended("completed", answer_text(_said(status)) or "")
    return Ended(_ENDS[state]) if state in _ENDS else None


def _stored_parts(task: Json) -> tuple[Text | ToolCall | ToolResult, ...]:
    parts: list[Text | ToolCall | ToolResult] = []
    for artifact in as_list(task.get("artifacts")):
        if artifact:
            parts += artifact_events(as_object(artifact), append=False)
    history = as_list(task.get("history"))
    asked = max((index for index, message in enumerate(history) if from_user(as_object(message))), default=-1)
    for message in [*history[asked + 1 :], _said(as_object(task.get("status")))]:
        if message:
            parts += tool_events(as_object(message))
    return tuple(parts)


def artifact_events(artifact: Json, *, append: bool) -> Iterator[Text | ToolCall | ToolResult]:
    if (text := answer_text(artifact)) is not None:
        yield Text(as_text(artifact.get("artifactId")), text, append)
    yield from tool_events(artifact)


def _said(status: Json) -> Json:
    message = as_object(status.get("message"))
    return {} if from_user(message) else message


class Reader:
    """One stream's reader. Its state tells tokens from progress lines, which A2A sends in the same place.

    ADK signs its updates in their metadata. Strands is known by its card, or else by how its texts are cut.
    """

    def __init__(self, *, strands: bool, midway: bool = False) -> None:
        self._tokens = strands
        self._midway = midway  # tokens were missed, so the rest of their passage would read wrongly
        self._passage: object = None
        self._undecided: list[str] = []

    def read(self, kind: str, body: Json) -> Iterator[AgentEvent]:
        """All that a reply says, short of its `ending`."""
        if kind == "task":
            yield self.snapshot(body)
        elif kind == "artifactUpdate":
            yield from artifact_events(as_object(body.get("artifact")), append=body.get("append") is True)
        elif kind == "statusUpdate":
            events = list(self._update(body))
            yield from events or ([ALIVE] if state_of(body) == "working" else [])

    def _update(self, body: Json) -> Iterator[AgentEvent]:
        if text := self._working_text(body):
            yield from self._status(text, as_object(body.get("metadata")))
        for event in tool_events(_said(as_object(body.get("status")))):
            self._midway = False
            yield event

    def snapshot(self, task: Json) -> Snapshot:
        """A stored task. Where tokens come as statuses it holds only the latest one, which is of no use alone."""
        text = self._working_text(task)
        self._tokens = self._tokens or _cut_like_a_token(text)
        is_token = self._tokens or _signed_by_adk(as_object(task.get("metadata")))
        return Snapshot(_stored_parts(task), "" if is_token else text)

    def _working_text(self, body: Json) -> str:
        message = _said(as_object(body.get("status")))
        marks = {**as_object(body.get("metadata")), **as_object(message.get("metadata"))}
        raised = any(f"{prefix}error_code" in marks for prefix in _ADK_PREFIXES)  # the text is the exception's
        return words(message) if state_of(body) in ("working", "submitted") and not raised else ""

    def _status(self, text: str, metadata: Json) -> Iterator[Status]:
        if _signed_by_adk(metadata):
            passage = metadata.get("adk_event_id") or metadata.get("kagent_event_id")
            if self._passage and passage != self._passage:
                self._midway = False
                yield Status("", token=True)
            self._passage = passage
        elif not self._tokens:
            if not _cut_like_a_token(text):
                self._undecided = [*self._undecided[-_UNDECIDED_STATUSES:], text]
                yield Status(text)
                return
            self._tokens = True
            text = "".join(self._undecided) + text
        if not self._midway:
            yield Status(text, token=True)


def _signed_by_adk(metadata: Json) -> bool:
    return any(f"{prefix}app_name" in metadata for prefix in _ADK_PREFIXES)


def _cut_like_a_token(text: str) -> bool:
    return bool(_OPENS_MID_SENTENCE.match(text) or _ENDS_MID_SENTENCE.fullmatch(text[-2:]))
