"""One Binding's A2A agent, in one thread."""

import contextlib
from collections.abc import Callable, Iterator

from threadwire.adapters.a2a import following, lookup, uploads
from threadwire.adapters.a2a.endpoint import Endpoint
from threadwire.adapters.a2a.probe import probe
from threadwire.adapters.a2a.rpc import Rpc
from threadwire.adapters.a2a.stored import read_task
from threadwire.adapters.http.client import Hangup
from threadwire.core.agents import file_sentences
from threadwire.core.agents.a2a import pauses, wire
from threadwire.core.agents.a2a.card import Card
from threadwire.core.agents.a2a.dialects.kagent import Kagent
from threadwire.core.agents.a2a.dialects.plain import Plain
from threadwire.core.agents.a2a.reader import ending
from threadwire.core.agents.a2a.wire import RpcError
from threadwire.core.agents.files import FileKind, not_given_block
from threadwire.core.agents.messages import (
    AgentError,
    AgentEvent,
    Answer,
    Ended,
    Fault,
    Named,
    Noticed,
    Pause,
    Paused,
    Request,
    Task,
)
from threadwire.core.agents.port import AgentStream, Conversation
from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Secrets
from threadwire.core.config import AgentBackend, Binding
from threadwire.core.linking.ports import Credential, NotLinked


class _Stream:
    def __init__(self, endpoint: Endpoint, events: Callable[[Rpc], Iterator[AgentEvent]]) -> None:
        self._hangup = Hangup()
        self._events = events(Rpc(endpoint, self._hangup))  # a generator: iterating again cannot send again

    def __iter__(self) -> Iterator[AgentEvent]:
        return self._events

    def close(self) -> None:
        self._hangup()


class A2AAgent:
    def __init__(
        self,
        backend: AgentBackend,
        binding: Binding,
        conversation: Conversation,
        secrets: Secrets,
        credential: Credential | None = None,
    ) -> None:
        self._endpoint = Endpoint(backend, binding, conversation, secrets, credential)
        # A kagent context is a session that kagent creates, for its owner, on a message that names none.
        self.picks_context = backend.spec.dialect == "kagent-v1"

    def send(self, request: Request) -> AgentStream:
        def message(content: wire.Content) -> Json:
            return wire.message(request.message_id, content, request.actor, request.context_id, place=request.place)

        words = wire.Content([{"text": request.text}])
        return _Stream(self._endpoint, lambda rpc: self._or_sign_in(uploads.send(rpc, words, request.files, message)))

    def follow(self, task: Task) -> AgentStream:
        return _Stream(self._endpoint, lambda rpc: following.follow(rpc, task))

    def answer(self, task: Task, pause: Pause, answer: Answer) -> AgentStream:
        return _Stream(self._endpoint, lambda rpc: _answer(rpc, task, pause, answer))

    def waiting_on(self, task: Task) -> Pause | None:
        end = ending(read_task(self._rpc(), task))
        return end.pause if isinstance(end, Paused) else None

    def cancel(self, task: Task) -> None:
        _cancel(self._rpc(), task)

    def find(self, context_id: str, message_id: str) -> Task | None:
        return lookup.find(self._rpc(), context_id, message_id)

    def remembers(self, task: Task) -> bool:
        """False only when the agent says that it does not know the task."""
        try:
            Rpc(self._endpoint, Hangup(), limits.PROBE_TIME).get_task(task.id)
        except AgentError as error:
            return error.fault != Fault.TASK_GONE
        return True

    @property
    def runs_unwatched(self) -> bool:
        """Whether a task runs on, and stays readable, once its stream is hung up. False until the card is read."""
        card = self._rpc().known_card
        return card is not None and (self.picks_context or card.runs_unwatched)

    def card(self) -> Card:
        return self._rpc().card()

    def probe(self) -> None:
        probe(self._endpoint.for_probe())

    def _or_sign_in(self, events: Iterator[AgentEvent]) -> Iterator[AgentEvent]:
        """Until the first event, a token that is missing or refused means that the agent does not have the message."""
        try:
            first = next(events)
        except NotLinked as missing:
            assert self._endpoint.credential
            raise AgentError(Fault.SIGN_IN_NEEDED, sign_in=self._endpoint.credential.sign_in(missing)) from None
        yield first
        del first  # it can be large
        yield from events

    def _rpc(self) -> Rpc:
        return Rpc(self._endpoint, Hangup())


def _answer(rpc: Rpc, task: Task, pause: Pause, answer: Answer) -> Iterator[AgentEvent]:
    def message(content: wire.Content) -> Json:
        return wire.message(answer.message_id, content, answer.actor, task.context_id, task.id)

    if answer.files and pause.dialect != Plain.name:
        # A framework reads its own form of answer and no other part, so a text goes inside it, and the rest cannot go.
        texts = [file.excerpt for file in answer.files if file.kind is FileKind.TEXT]
        if others := [file for file in answer.files if file.kind is not FileKind.TEXT]:
            texts.append(
                not_given_block([(file.label, "an answer to your question can hold only text") for file in others])
            )
            yield Noticed(file_sentences.not_with_answer([file.name for file in others]))
        answer = answer.with_files((), texts)
    content = pauses.phrase(pause, answer, _before_answering(rpc, task) if pauses.needs_stored_task(pause) else None)
    if content is None:
        _cancel(rpc, task)
        yield Named(task)
        yield Ended("canceled")
        return
    try:
        yield from uploads.send(rpc, content, answer.files, message, pause)
    except RpcError as error:
        if pause.dialect == Kagent.name and error.code == wire.INTERNAL:
            # kagent leaves the task working for ever, and its context busy, until the task is cancelled.
            with contextlib.suppress(AgentError):
                _cancel(rpc, task)
        raise


def _before_answering(rpc: Rpc, task: Task) -> Json:
    try:
        return read_task(rpc, task)
    except AgentError as error:
        if error.fault == Fault.LOST:  # only a read was lost: the answer has not left
            raise AgentError(Fault.UNREACHABLE, error.detail) from None
        raise


def _cancel(rpc: Rpc, task: Task) -> None:
    try:
        try:
            if _is_over(wire.unwrap(rpc.call("CancelTask", {"id": task.id}))[1]):
                return
            failure = AgentError(Fault.LOST, "the task is still running")
        except RpcError as error:  # servers have many ways to say that a task is already over
            failure = AgentError(Fault.LOST if error.fault == Fault.TASK_GONE else error.fault, error.detail)
        if not _is_over(rpc.get_task(task.id)):
            raise failure
    except AgentError as error:
        # A reply too large to read is the whole task, which is how a server confirms a cancel.
        if error.fault not in (Fault.TASK_GONE, Fault.TOO_LARGE):
            raise


def _is_over(task: Json) -> bool:
    end = ending(task)
    return isinstance(end, Ended) and end.state != "auth_required"
