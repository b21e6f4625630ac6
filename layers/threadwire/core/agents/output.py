"""What a reader should see of a task: its events, folded into a value that can be stored and picked up again."""

import hashlib
from typing import Literal

from pydantic import Field

from threadwire.core.agents.files import File
from threadwire.core.agents.messages import (
    AgentError,
    Attached,
    Ended,
    Fault,
    Snapshot,
    Status,
    Text,
    ToolCall,
    ToolResult,
)
from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.redact import redact
from threadwire.core.base.text import cut, one_line, size

_BREAK = "\n\n"
_ID_CHARS = 64
# What a further artifact or a step costs beside its text, so that a flood of tiny ones is bounded too.
_ENTRY_BYTES = 64
_CHUNK_CHARS = 1024
# Up to this length, a token that equals all before it is more likely a stutter ("1", "1") than a repeat.
_STUTTER_CHARS = 3


class Step(Model):
    id: str
    name: str
    arguments: str = ""
    result: str = ""
    state: Literal["running", "done", "failed"] = "running"


class _Rope(Model):
    """Text that grows without being copied."""

    chunks: list[str] = Field(default_factory=list)
    length: int = 0  # in bytes

    def add(self, text: str) -> None:
        if self.chunks and len(self.chunks[-1]) < _CHUNK_CHARS:
            self.chunks[-1] += text
        else:
            self.chunks.append(text)
        self.length += size(text)

    @property
    def text(self) -> str:
        return "".join(self.chunks)


class Output(Model):
    progress: str = ""
    artifacts: dict[str, _Rope] = Field(default_factory=dict)
    calls: dict[str, Step] = Field(default_factory=dict)
    files: dict[str, File] = Field(default_factory=dict)  # each is in the bucket, and is uploaded once the reply closes
    # Tokens, which stand in for the answer until an artifact has text: finished passages, and the one being written.
    draft: _Rope = Field(default_factory=_Rope)
    passage: _Rope = Field(default_factory=_Rope)
    draft_is_cut: bool = False
    text_bytes: int = 0
    step_bytes: int = 0
    step_tokens: int = 0  # as the agent sent them, and not as their cards show them
    # What was shown before a pause: the length and digest of each stretch of an artifact, and the finished calls.
    shown: dict[str, list[tuple[int, str]]] = Field(default_factory=dict)
    shown_calls: set[str] = Field(default_factory=set)
    shown_files: set[str] = Field(default_factory=set)
    # The artifacts whose text here follows on from what was shown.
    continued: set[str] = Field(default_factory=set)

    @property
    def text(self) -> str:
        if not self.artifacts:
            return (self.draft.text + self.passage.text).strip()
        texts = (artifact.text.rstrip().lstrip("\r\n") for artifact in self.artifacts.values())
        return _BREAK.join(filter(None, texts)).strip()

    @property
    def steps(self) -> list[Step]:
        return list(self.calls.values())

    def apply(self, event: Text | Status | ToolCall | ToolResult | Attached | Snapshot | Ended) -> None:
        """Past the size of a reply this raises `AgentError`, and keeps what it had."""
        match event:
            case Text():
                self._write(event)
            case Status(token=True):
                self._draft(event.text)
            case Status():
                self._note(event.text)
            case ToolCall() | ToolResult():
                self._step(event)
            case Attached():
                self._attach(event.file)
            case Snapshot():
                self._replace(event)
                for file in event.files:
                    self._attach(file)
                self._note(event.progress)
            case Ended():
                self._end(event)

    def resumed(self) -> Output:
        """An empty output for the rest of the task after a pause. Later snapshots repeat what this one showed."""
        shown = dict(self.shown)
        for key, artifact in self.artifacts.items():
            text = artifact.text
            earlier = shown[key] if key in self.continued else []
            shown[key] = [*earlier, (len(text), _digest(text))]
        finished = {key for key, step in self.calls.items() if step.state != "running"}
        return Output(
            shown=shown, shown_calls=self.shown_calls | finished, shown_files=self.shown_files | set(self.files)
        )

    def _attach(self, file: File) -> None:
        if file.id not in self.shown_files and (file.id in self.files or len(self.files) < limits.FILES_A_REPLY):
            self.files[file.id] = file

    def _note(self, progress: str) -> None:
        if progress:
            self.progress = _for_card(progress, limits.CARD_UNITS) or self.progress

    def _write(self, event: Text) -> None:
        key = _key(event.artifact_id)
        old = self.artifacts.get(key)
        text = event.text if event.append else self._unseen(key, event.text)
        freed = old.length if old and not event.append else 0
        entry = _ENTRY_BYTES if text and not old and self.artifacts else 0
        grown = self.text_bytes + size(text) - freed + entry
        self._check(grown + self.step_bytes)
        self.text_bytes = grown
        if key in self.shown:
            builds_on_shown = len(text) < len(event.text) or (event.append and (not old or key in self.continued))
            (self.continued.add if builds_on_shown else self.continued.discard)(key)
        if not text:
            if old and not event.append:
                del self.artifacts[key]
                self.text_bytes -= _ENTRY_BYTES if self.artifacts else 0
            return
        if not old or not event.append:
            self.artifacts[key] = _Rope()
        self.artifacts[key].add(text)
        self._drop_draft()

    def _unseen(self, key: str, text: str) -> str:
        """An artifact's whole text, less the start of it that was shown before a pause."""
        start = 0
        for length, digest in self.shown.get(key, ()):
            if _digest(text[start : start + length]) != digest:
                return text
            start += length
        return text[start:]

    def _draft(self, token: str) -> None:
        """An empty token ends a passage. So does ADK's repeat of the whole passage, which adds nothing."""
        if self.artifacts or self.draft_is_cut:
            return
        self.progress = ""  # the first tokens may have been taken for progress lines
        length = size(token)
        if not token or (len(token) > _STUTTER_CHARS and length == self.passage.length and token == self.passage.text):
            self._end_passage()
            return
        room = limits.REPLY_BYTES - self.step_bytes - self.draft.length - self.passage.length
        if length <= room:
            self.passage.add(token)
        else:
            self.draft_is_cut = True  # no fault yet: the answer that replaces the tokens may well fit

    def _end_passage(self) -> None:
        if text := self.passage.text.strip():
            self.draft.add(text + _BREAK)
        self.passage = _Rope()

    def _drop_draft(self) -> None:
        if self.draft.length or self.passage.length or self.draft_is_cut:
            self.draft, self.passage, self.draft_is_cut = _Rope(), _Rope(), False

    def _step(self, event: ToolCall | ToolResult) -> None:
        key = _key(event.id)
        old = self.calls.get(key)
        if key in self.shown_calls:
            return
        step = old.model_copy() if old else Step(id=key, name="")
        step.name = step.name or _for_card(event.name, limits.STEP_NAME_UNITS)
        if isinstance(event, ToolCall):
            step.arguments = step.arguments or _for_card(event.arguments, limits.STEP_ARGUMENT_UNITS)
        elif step.state == "running":
            step.result = _for_card(event.result, limits.CARD_UNITS)
            step.state = "failed" if event.failed else "done"
        grown = self.step_bytes + _weight(step) - (_weight(old) if old else 0)
        self._check(self.text_bytes + grown)
        self.calls[key], self.step_bytes = step, grown
        self.step_tokens += event.tokens if step != old else 0
        if not old:
            self._end_passage()

    def _replace(self, snapshot: Snapshot) -> None:
        texts = Output(shown=self.shown, step_bytes=self.step_bytes)
        for part in snapshot.parts:
            if isinstance(part, Text):
                texts._write(part)
        if texts.artifacts:  # some servers store no text until the end
            self.artifacts, self.text_bytes, self.continued = texts.artifacts, texts.text_bytes, texts.continued
            self._drop_draft()
        for part in snapshot.parts:
            if not isinstance(part, Text):
                self._step(part)

    def _end(self, ended: Ended) -> None:
        if ended.state == "completed" and ended.text.strip() and not (self.artifacts and self.text):
            self._write(Text("status", ended.text))
        elif ended.state == "completed" and self.draft_is_cut:
            raise AgentError(Fault.TOO_LARGE, "the reply")
        elif ended.state in ("failed", "rejected"):
            self._drop_draft()  # it may hold the agent's exception text

    @staticmethod
    def _check(total: int) -> None:
        if total > limits.REPLY_BYTES:
            raise AgentError(Fault.TOO_LARGE, "the reply")


def _for_card(text: str, limit: int) -> str:
    return cut(one_line(redact(text)), limit, "…")


def _weight(step: Step) -> int:
    return _ENTRY_BYTES + size(step.id + step.name + step.arguments + step.result)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def _key(identifier: str) -> str:
    return identifier if len(identifier) <= _ID_CHARS else _digest(identifier)
