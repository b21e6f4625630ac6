"""A call to the agent, on a thread of its own, whose events go to the runner's mailbox."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from threadwire.core.agents.messages import AgentError, Ended, Fault, Paused
from threadwire.core.agents.port import Agent, AgentStream
from threadwire.core.base.ports import Mailbox
from threadwire.core.turn.events import CallKind, Cancelled, Checked, Event, Failed, Found, Start
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.prepare import Preparation

_BACKLOG_CHARS = 500_000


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
            services, asks = self._services, [ask.model_copy() for ask in state.turn_asks]
            known = (state.binding, state.head, state.session.model_copy(deep=True), asks)
            preparation = Preparation(services.chat, services.runtime, services.telemetry, agent, *known)
            return lambda: [preparation.run()]
        if start.call is CallKind.FIND:
            context = state.session.context_id or ""
            return lambda: [Found(agent.find(context, turn.id))]
        if start.request:
            stream = agent.send(start.request)
        else:
            assert task
            if start.call is CallKind.CHECK:
                return lambda: [Checked(agent.waiting_on(task))]
            if start.call is CallKind.CANCEL:
                return lambda: [Cancelled(agent.cancel(task))]
            is_answer = start.call is CallKind.ANSWER
            stream = (
                agent.answer(task, turn.pause, turn.answer)
                if is_answer and turn.pause and turn.answer
                else agent.follow(task)
            )
        self._stream = stream
        return lambda: stream

    def _listen(self, events: Callable[[], Iterable[Event]]) -> None:
        backlog = 0
        try:
            for event in events():
                backlog += len(repr(event))
                self._pass_on(event, wait=backlog > _BACKLOG_CHARS)
                backlog = 0 if backlog > _BACKLOG_CHARS else backlog
                if self._is_closed or self._stream is None or isinstance(event, Paused | Ended):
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
