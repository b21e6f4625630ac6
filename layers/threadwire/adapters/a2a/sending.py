"""Sending a message once, and hearing what comes of it."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace

from threadwire.adapters.a2a.following import poll
from threadwire.adapters.a2a.rpc import Rpc
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.card import Card
from threadwire.core.agents.a2a.parts import answer_text, tool_events
from threadwire.core.agents.a2a.reader import Reader, ending
from threadwire.core.agents.a2a.values import as_text
from threadwire.core.agents.a2a.wire import RpcError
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


def send(rpc: Rpc, message: Json, answered: Pause | None = None) -> Iterator[AgentEvent]:
    hearing = _Hearing(message, answered, Reader(strands=rpc.card().framework == "strands"))
    try:
        with closing(hearing.replies(rpc)) as replies:
            for reply in replies:
                yield from hearing.hear(*wire.unwrap(reply))
                del reply
                if hearing.over:
                    return
    except RpcError as error:
        raise hearing.meaning(error) from None
    if hearing.last_word:  # a2a-sdk 0.3 ends the stream at a message, and leaves its task working for ever
        yield from _whole_answer(hearing.last_word)
        return
    if hearing.task is None:
        raise AgentError(Fault.GARBAGE, "its reply names no task")
    if hearing.streamed:
        raise AgentError(Fault.LOST, "the stream ended early")
    yield from poll(rpc, hearing.task, hearing.answered)


def _whole_answer(message: Json) -> Iterator[AgentEvent]:
    yield from tool_events(message)
    yield Text(as_text(message.get("messageId")), answer_text(message) or "")
    yield Ended("completed")


def _refuses_to_stream(error: RpcError, card: Card) -> bool:
    """Only a refusal tells that an agent does not stream, if its card is missing or wrong."""
    if error.code == wire.UNSUPPORTED:  # which is also how kagent says "busy"
        return not card.streaming or error.says("streaming")
    # a2a-sdk 0.3 gives these words the code of an internal error.
    return error.code in wire.WRONG_VERSION or error.says("streaming is not supported by the agent")


class _Hearing:
    def __init__(self, message: Json, answered: Pause | None, reader: Reader) -> None:
        self._message, self._reader = message, reader
        self.answered = answered  # until the task has moved on from it
        self.task: Task | None = None
        self.last_word: Json | None = None  # the latest event, if it was a message
        self.streamed = self.over = self._heard = False

    def replies(self, rpc: Rpc) -> Generator[Json, None, None]:
        card = rpc.card()
        if card.streaming is not False:
            self.streamed = True
            try:
                yield from rpc.replies("SendStreamingMessage", {"message": self._message})
                return
            except RpcError as error:
                if self._heard or not _refuses_to_stream(error, card):
                    raise
        self.streamed = False
        configuration = {"returnImmediately": True, "historyLength": 1}
        yield rpc.call("SendMessage", {"message": self._message, "configuration": configuration})
        if card.streaming is not False:
            rpc.remember(replace(rpc.card(), streaming=False))

    def hear(self, kind: str, body: Json) -> Iterator[AgentEvent]:
        self._heard = True
        self.last_word = body if kind == "message" and not wire.from_user(body) else None
        if self.last_word and self.task is None:
            self.over = True
            yield from _whole_answer(body)
        if kind in ("message", ""):  # the second is an event of a later version
            return
        if self.task is None:
            self.task = wire.task_of(kind, body, self._message.get("contextId", ""))
            yield Named(self.task)
        yield from (event for event in self._reader.read(kind, body) if event != Snapshot(()))
        end = ending(body)
        if self.answered and end == Paused(self.answered):  # some servers open with the task as it stood
            return
        self.answered = None
        if end:
            self.over = True
            yield end

    def meaning(self, error: RpcError) -> AgentError:
        """What a JSON-RPC error says about the message: above all, whether it may have run."""
        answering = "taskId" in self._message
        in_context = "contextId" in self._message and not answering
        # Strands keeps a context parked on an interrupt even after its task is cancelled. It names a task first.
        if in_context and error.code == wire.INVALID_PARAMS and error.says("awaiting an interrupt response"):
            return error.meaning(Fault.CONTEXT_GONE)
        if self._heard or error.fault == Fault.LOST:
            return error.meaning(Fault.LOST)
        if in_context and error.code in (wire.TASK_NOT_FOUND, wire.INVALID_PARAMS, wire.NOT_THE_OWNER):
            # If the context was not the cause, the same error comes again without it, and is then taken at its word.
            return error.meaning(Fault.CONTEXT_GONE)
        if error.says("terminal state") or (error.code == wire.TASK_NOT_FOUND and not answering):
            return error.meaning(Fault.REJECTED)
        return error
