"""A call to the agent, on a thread of its own, whose events go to the runner's mailbox."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from threadwire.core.agents.messages import AgentError, Answer, Ended, Fault, Noticed, Paused
from threadwire.core.agents.port import Agent, AgentStream
from threadwire.core.base.ports import Mailbox
from threadwire.core.turn.events import CallKind, Cancelled, Checked, CostCapReached, Event, Failed, Found, Start
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner import cost_cap
from threadwire.usecases.runner.incoming_files import IncomingFiles, SharedFile
from threadwire.usecases.runner.outgoing_files import OutgoingFiles
from threadwire.usecases.runner.prepare import Preparation

_BACKLOG_CHARS = 500_000
_STREAMS = (CallKind.SEND, CallKind.FOLLOW, CallKind.ANSWER)


class CallEvent(NamedTuple):
    call: AgentCall
    event: Event
    receipt: Mailbox | None  # the caller waits until something is put here


class AgentCall:
    def __init__(self, services: Services, mailbox: Mailbox, agent: Agent, state: ThreadState, start: Start) -> None:
        self._services = services
        self._mailbox = mailbox
        self._stream: AgentStream | None = None
        self._is_closed = False
        self._call = start.call
        events = self._events(agent, state, start)
        self._job = services.runtime.spawn(lambda: self._listen(events))

    def close(self) -> None:
        self._is_closed = True
        if self._stream:
            self._stream.close()

    def join(self, timeout: float) -> None:
        self._job.join(timeout)

    def _events(self, agent: Agent, state: ThreadState, start: Start) -> Callable[[], Iterable[Event]]:
        """All that the call needs is read here, on the runner's thread."""
        turn, task = state.turn, state.turn.task
        if start.call is CallKind.PREPARE:
            services, binding = self._services, state.binding
            asks = [ask.model_copy() for ask in state.turn_asks]
            known = (binding, state.head, state.session.model_copy(deep=True), asks)
            preparation = Preparation(services, agent, *known)
            return lambda: [CostCapReached() if cost_cap.is_reached(services, binding) else preparation.run()]
        if start.call is CallKind.FIND:
            context = state.session.context_id or ""
            return lambda: [Found(agent.find(context, turn.id))]
        if start.request:
            return self._stream_events(state, agent.send(start.request))
        assert task
        if start.call is CallKind.CHECK:
            return lambda: [Checked(agent.waiting_on(task))]
        if start.call is CallKind.CANCEL:
            return lambda: [Cancelled(agent.cancel(task))]
        if not (start.call is CallKind.ANSWER and turn.pause and turn.answer):
            return self._stream_events(state, agent.follow(task))
        if turn.answer_files and not (turn.pause.tools or turn.pause.sign_in):
            return self._answer_with_files(state, partial(agent.answer, task, turn.pause), turn.answer)
        return self._stream_events(state, agent.answer(task, turn.pause, turn.answer))

    def _stream_events(self, state: ThreadState, stream: AgentStream) -> Callable[[], Iterable[Event]]:
        self._stream = stream
        return partial(OutgoingFiles(self._services, state).kept, stream)

    def _answer_with_files(
        self, state: ThreadState, open_stream: Callable[[Answer], AgentStream], answer: Answer
    ) -> Callable[[], Iterable[Event]]:
        shared = [SharedFile(file) for file in state.turn.answer_files]
        incoming = IncomingFiles(self._services, state.binding, state.head.thread)
        outgoing = OutgoingFiles(self._services, state)

        def events() -> Iterator[Event]:
            incoming.fetch(shared)
            fetched = incoming.gathered()
            yield from map(Noticed, fetched.notices)
            self._stream = open_stream(answer.with_files(fetched.files, fetched.blocks))
            if not self._is_closed:
                yield from outgoing.kept(self._stream)

        return events

    def _listen(self, events: Callable[[], Iterable[Event]]) -> None:
        backlog = 0
        try:
            for event in events():
                backlog += len(repr(event))
                self._pass_on(event, wait=backlog > _BACKLOG_CHARS or isinstance(event, Noticed))
                backlog = 0 if backlog > _BACKLOG_CHARS else backlog
                if self._is_closed or self._call not in _STREAMS or isinstance(event, Paused | Ended):
                    return
            raise AgentError(Fault.LOST, "the stream ended early")
        except AgentError as error:
            self._pass_on(Failed(error))
        except Exception as error:
            if not self._is_closed:
                self._services.telemetry.log("agent_call_broke", error=error, call=self._call.name.lower())
            fault = Fault.UNREACHABLE if self._call is CallKind.PREPARE else Fault.LOST
            self._pass_on(Failed(AgentError(fault, type(error).__name__)))

    def _pass_on(self, event: Event, *, wait: bool = False) -> None:
        """Waiting keeps an agent that writes faster than the runner reads from filling its memory."""
        receipt = self._services.runtime.mailbox() if wait else None
        self._mailbox.put(CallEvent(self, event, receipt))
        while receipt and not self._is_closed and receipt.get(1) is None:
            pass
