"""Sending a message once, and reading what comes back."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace

from threadwire.adapters.a2a.following import poll
from threadwire.adapters.a2a.rpc import Rpc
from threadwire.adapters.a2a.stored import read_task
from threadwire.core.agents.a2a import refusals, wire
from threadwire.core.agents.a2a.card import Card
from threadwire.core.agents.a2a.parts import answer_text, tool_events
from threadwire.core.agents.a2a.reader import TaskReader, ending
from threadwire.core.agents.a2a.usage import usage_in
from threadwire.core.agents.a2a.values import as_text
from threadwire.core.agents.a2a.wire import Refusal, RpcError
from threadwire.core.agents.messages import (
    AgentError,
    AgentEvent,
    Ended,
    Fault,
    Named,
    Pause,
    Paused,
    Snapshot,
    Task,
    Text,
)
from threadwire.core.base.ports import Json


class FilesRefused(Exception):
    """The server turned the message away before it ran anything, perhaps for the sake of its files."""


def send(
    rpc: Rpc, message: Json, answered: Pause | None = None, *, may_drop_files: bool = False
) -> Iterator[AgentEvent]:
    sent = _Send(rpc, message, answered, TaskReader(rpc.card().framework))
    try:
        with closing(sent.replies()) as replies:
            for reply in replies:
                yield from sent.read(*wire.unwrap(reply))
                del reply
                if sent.over:
                    return
    except Refusal as error:
        if may_drop_files and not sent.heard and refusals.may_be_of_files(error):
            raise FilesRefused from None
        if isinstance(error, RpcError):
            raise sent.meaning(error) from None
        raise
    if sent.last_message:  # a2a-sdk 0.3 ends the stream at a message, and leaves its task working for ever
        yield from sent.whole_answer(sent.last_message)
        return
    if sent.task is None:
        raise AgentError(Fault.GARBAGE, "its reply names no task")
    if sent.streamed:
        raise AgentError(Fault.LOST, "the stream ended early")
    yield from poll(rpc, sent.task, sent.answered)


def _refuses_to_stream(error: RpcError, card: Card) -> bool:
    """Only a refusal tells that an agent does not stream, if its card is missing or wrong."""
    if error.code == wire.UNSUPPORTED:  # which is also how kagent says "busy"
        return not card.streaming or error.says("streaming")
    # a2a-sdk 0.3 gives these words the code of an internal error.
    return error.code in wire.WRONG_VERSION or error.says("streaming is not supported by the agent")


class _Send:
    """One message on its way, and what has come back for it so far."""

    def __init__(self, rpc: Rpc, message: Json, answered: Pause | None, reader: TaskReader) -> None:
        self._rpc, self._message, self._reader = rpc, message, reader
        self.answered = answered  # until the task has moved on from it
        self.task: Task | None = None
        self.last_message: Json | None = None  # the latest event, if it was a message
        self.streamed = self.over = self.heard = False

    def replies(self) -> Generator[Json]:
        rpc, card = self._rpc, self._rpc.card()
        if card.streaming is not False:
            self.streamed = True
            try:
                yield from rpc.replies("SendStreamingMessage", {"message": self._message, **self._without_echo(card)})
                return
            except RpcError as error:
                if self.heard or not _refuses_to_stream(error, card):
                    raise
        self.streamed = False
        configuration = {"returnImmediately": True, "historyLength": 1}
        yield rpc.call("SendMessage", {"message": self._message, "configuration": configuration})
        if card.streaming is not False:
            rpc.remember(replace(rpc.card(), streaming=False))

    def _without_echo(self, card: Card) -> Json:
        """A server's first event repeats the message, files and all, unless it is asked for no history."""
        has_files = any("raw" in part for part in self._message["parts"])
        return {"configuration": {"historyLength": 0}} if has_files and card.version == "1.0" else {}

    def read(self, kind: str, body: Json) -> Iterator[AgentEvent]:
        self.heard = True
        self.last_message = body if kind == "message" and not wire.from_user(body) else None
        if kind == "message":
            yield from self._reader.read(kind, body)
        if self.last_message and self.task is None:
            self.over = True
            yield from self.whole_answer(body)
        if kind in ("message", ""):  # the second is an event of a later version
            return
        if self.task is None:
            self.task = wire.task_of(kind, body, self._message.get("contextId", ""))
            yield Named(self.task)
        yield from (event for event in self._reader.read(kind, body) if event != Snapshot(()))
        end = self._reader.ending(body)
        if self.answered and end == Paused(self.answered):  # some servers open with the task as it stood
            return
        self.answered = None
        if isinstance(end, Ended) and end.state == "completed" and self._reader.stored_task_has_more:
            end = yield from self._rest_of_stored_task(self.task, end)
        if end:
            self.over = True
            yield from self._reader.attached()
            yield end

    def whole_answer(self, message: Json) -> Iterator[AgentEvent]:
        yield from tool_events(message)
        yield Text(as_text(message.get("messageId")), answer_text(message) or "")
        yield from self._reader.attached()
        yield Ended("completed")

    def _rest_of_stored_task(self, task: Task, end: Ended) -> Generator[AgentEvent, None, Ended]:
        try:
            stored = read_task(self._rpc, task)
        except AgentError:  # the task has completed, so what the stream carried must stand
            return end
        yield from usage_in(stored)
        if (snapshot := self._reader.snapshot(stored)).parts:
            yield replace(snapshot, files=())  # they follow, with the stream's own
        stored_end = ending(stored)
        return stored_end if isinstance(stored_end, Ended) and stored_end.text and not end.text else end

    def meaning(self, error: RpcError) -> AgentError:
        """What a JSON-RPC error says about the message: above all, whether it may have run."""
        answering = "taskId" in self._message
        in_context = "contextId" in self._message and not answering
        # Strands keeps a context parked on an interrupt even after its task is cancelled. It names a task first.
        if in_context and error.code == wire.INVALID_PARAMS and error.says("awaiting an interrupt response"):
            return error.meaning(Fault.CONTEXT_GONE)
        if self.heard or error.fault == Fault.LOST:
            return error.meaning(Fault.LOST)
        if in_context and error.code in (wire.TASK_NOT_FOUND, wire.INVALID_PARAMS, wire.NOT_THE_OWNER):
            # If the context was not the cause, the same error comes again without it, and is then taken at its word.
            return error.meaning(Fault.CONTEXT_GONE)
        if error.says("terminal state") or (error.code == wire.TASK_NOT_FOUND and not answering):
            return error.meaning(Fault.REJECTED)
        return error
