"""Handing a task to a child agent. Hosted or A2A, it is behind the same port, and its pauses become the parent's."""

from collections.abc import Callable
from dataclasses import replace

from threadwire.core.agents.files import File
from threadwire.core.agents.messages import (
    AgentError,
    AgentEvent,
    Attached,
    Ended,
    Fault,
    Named,
    Noticed,
    Pause,
    Paused,
    Request,
    Snapshot,
    Status,
    Task,
    Text,
    ToolCall,
    ToolResult,
)
from threadwire.core.agents.output import Output
from threadwire.core.agents.port import Agent, AgentStream
from threadwire.core.agents.reported_usage import Used
from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.waits import backoff
from threadwire.core.hosted import attachments, results
from threadwire.core.hosted.messages import Call
from threadwire.core.hosted.results import Result
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.journal import Journal
from threadwire.usecases.hosted.stream import Listener

OpenChild = Callable[[str], Agent | None]

_PASSING = (Fault.LOST, Fault.UNREACHABLE, Fault.BUSY)
_NOT_TAKEN = (Fault.UNREACHABLE, Fault.BUSY, Fault.UNAUTHORIZED, Fault.REJECTED, Fault.CARD_TOO_LARGE)


class Delegation:
    def __init__(self, assignment: Assignment, journal: Journal, listener: Listener, open_child: OpenChild) -> None:
        self._assignment = assignment
        self._journal = journal
        self._listener = listener
        self._open_child = open_child

    def start(self, call: Call, name: str, task: str) -> Result | Pause:
        child, session, run = self._open_child(name), self._journal.session, self._journal.run
        assert child
        self._listener.tell(ToolCall(call.id, call.name, call.arguments))
        run.started, run.child = True, name
        self._journal.write()
        id = derived_id(session.id, session.birth, call.id)
        request = Request(
            message_id=id,
            context_id=None if child.picks_context else id,
            text=task,
            words=task,
            variables=session.variables,
        )
        return self._see_through(call, child, child.send(request))

    def resume(self, call: Call, task: Task) -> Result | Pause:
        run = self._journal.run
        if (child := self._open_child(run.child)) is None:
            return results.unknown("the agent was taken out of the config")
        self._listener.tell(ToolCall(call.id, call.name, call.arguments))
        pause, answer = run.pause, run.answer
        if not (pause and answer):
            return self._see_through(call, child, child.follow(task))
        try:
            still_asks = child.waiting_on(task) == pause
        except AgentError:
            still_asks = False
        run.pause = run.answer = None
        self._journal.write()  # so that the answer goes at most once
        return self._see_through(call, child, child.answer(task, pause, answer) if still_asks else child.follow(task))

    def _see_through(self, call: Call, child: Agent, stream: AgentStream) -> Result | Pause:
        run, output, failures = self._journal.run, Output(), 0
        while True:
            heard = output.text_bytes + output.step_bytes
            try:
                end = self._listen(call, stream, output)
            except AgentError as error:
                self._listener.check()
                self._assignment.log("child_call_failed", error, child=run.child)
                failures = failures + 1 if output.text_bytes + output.step_bytes == heard else 1
                if not run.child_task:
                    return (results.not_run if error.fault in _NOT_TAKEN else results.unknown)(f"the agent is {error}")
                if error.fault not in _PASSING or failures > limits.FRUITLESS_RECONNECTS:
                    self._cancel(child)
                    return results.unknown(f"the agent failed part of the way ({error})")
                self._listener.wait(backoff(failures, limits.AGENT_POLL_FIRST, limits.AGENT_BACKOFF_MAX))
                stream = child.follow(run.child_task)
            else:
                if isinstance(end, Paused):
                    return end.pause
                if end.state == "auth_required":  # it would wait for ever
                    self._cancel(child)
                if end.state == "completed":
                    return Result(output.text, attached=tuple(output.files.values()))
                return results.failure(f"the agent ended as {end.state}", output.text)

    def _listen(self, call: Call, stream: AgentStream, output: Output) -> Paused | Ended:
        self._listener.child = stream
        try:
            self._listener.check()
            for event in stream:
                self._take_in(call, event, output)
                if isinstance(event, Paused | Ended):
                    return event
            raise AgentError(Fault.LOST, "the stream ended early")
        finally:
            stream.close()

    def _take_in(self, call: Call, event: AgentEvent | Used, output: Output) -> None:
        run = self._journal.run
        match event:
            case Named(task) if task != run.child_task:
                run.child_task = task
                self._journal.write()
            case Used():
                run.child_usage.add(event)
            case Noticed():
                self._listener.tell(event)
            case Attached(file):
                self._pass_on(call, file, output)
            case Snapshot():
                output.apply(replace(event, files=()))
                for file in event.files:
                    self._pass_on(call, file, output)
            case ToolCall() | ToolResult():
                output.apply(event)
                self._listener.tell(replace(event, id=f"{call.id}/{event.id}", name=f"{run.child}: {event.name}"))
            case Text() | Status() | Ended():
                output.apply(event)

    def _pass_on(self, call: Call, file: File, output: Output) -> None:
        """At once, since the child may pause before it ends. The runner tells the thread of one that it refuses."""
        file = file.model_copy(update={"id": f"{call.id}/{file.id}"})
        if not attachments.obstacle(file, output.files, may_send=self._assignment.binding.spec.chat.files.send):
            file = self._journal.files.kept(file)
            output.apply(Attached(file))
        self._listener.tell(Attached(file))

    def _cancel(self, child: Agent) -> None:
        if task := self._journal.run.child_task:
            cancel_child(self._assignment, child, task)


def cancel_child(assignment: Assignment, child: Agent, task: Task) -> None:
    try:
        child.cancel(task)
    except AgentError as error:
        assignment.log("child_not_cancelled", error)
