"""One hosted Agent, in one thread. A task is a turn, and all that is known of it is in the table."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from threadwire.core.agents import port
from threadwire.core.agents.measurement import Measurement, Note
from threadwire.core.agents.messages import AgentError, Answer, Fault, Named, Pause, Request, Snapshot, Task, Text
from threadwire.core.agents.port import AgentStream
from threadwire.core.base import limits
from threadwire.core.base.records import Conflict
from threadwire.core.hosted import memory
from threadwire.core.hosted.instructions import fit_for_instructions
from threadwire.core.hosted.messages import Message
from threadwire.core.hosted.transcript import HostedSession, Run, artifact_id, opening, snapshot
from threadwire.usecases.hosted import checks
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.delegation import cancel_child
from threadwire.usecases.hosted.journal import Journal
from threadwire.usecases.hosted.loop import Loop
from threadwire.usecases.hosted.stream import Listener, Stream

_WORDS_CHARS = 8000
_NO_PROGRESS = "The agent kept being interrupted before it could finish a step."


class HostedAgent:
    picks_context = False
    runs_unwatched = False

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment

    def send(self, request: Request) -> AgentStream:
        return self._stream(lambda listener: self._send(request, listener))

    def follow(self, task: Task) -> AgentStream:
        return self._stream(lambda listener: self._resume(self._journal(task), listener))

    def answer(self, task: Task, pause: Pause, answer: Answer) -> AgentStream:
        def work(listener: Listener) -> None:
            journal = self._journal(task)
            if _waiting_on(journal.run) == pause:
                journal.run.answer = answer
                journal.run.answer_files = () if journal.run.child else journal.files.enclose(answer.files)
                journal.write()
            listener.tell(Named(task))
            self._loop(journal, listener)

        return self._stream(work)

    def waiting_on(self, task: Task) -> Pause | None:
        return _waiting_on(self._session_of(task).run)

    def cancel(self, task: Task) -> Snapshot | None:
        """Returns all that the turn did, in which a call that was under way is marked as one that may have run."""
        for _ in range(limits.CANCEL_ATTEMPTS):
            with contextlib.suppress(Conflict):  # the loop may be making its last write
                session = self._session(task.context_id)
                if not session or session.task != task:
                    return None
                journal = Journal(self._assignment, session)
                self._abandon(journal)
                return snapshot(journal.messages, journal.run.first)
        raise AgentError(Fault.LOST, "the task is still running")

    def remembers(self, task: Task) -> bool:
        return True  # its transcript lasts as long as the thread's session

    def find(self, context_id: str, message_id: str) -> Task | None:
        """A thread's turns run one at a time, so only the latest can be in doubt."""
        session = self._session(context_id)
        return session.task if session and session.run.id == message_id else None

    def probe(self) -> None:
        checks.probe(self._assignment.host, self._assignment.binding)

    def _stream(self, work: Callable[[Listener], None]) -> AgentStream:
        return Stream(self._assignment.services.runtime, work, self._assignment.log)

    def _send(self, request: Request, listener: Listener) -> None:
        assignment, id = self._assignment, request.context_id or request.message_id
        session = self._session(id)
        if session and session.run.id == request.message_id:
            self._resume(Journal(assignment, session), listener)
            return
        run = self._new_run(request)
        if session:
            journal, messages = Journal(assignment, session), [Message("user", request.text)]
            self._abandon(journal)
        else:
            session = self._new_session(id, run)
            journal, messages = Journal(assignment, session), opening(request)
        messages[-1] = replace(messages[-1], files=journal.files.enclose(request.files))
        run.first = session.length + len(messages) - 1
        session.run = run
        session.measurement.start_turn(run.at)
        session.variables |= fit_for_instructions(request.variables)
        if run.person:
            session.language = session.language.after(request.words_by_person.get(run.person, request.words))
        journal.write(*messages)
        listener.tell(Named(session.task))
        self._loop(journal, listener)

    def _new_run(self, request: Request) -> Run:
        person = request.actor.id if request.actor and not self._assignment.is_child else ""
        now, words = self._assignment.now(), request.words[:_WORDS_CHARS]
        run = Run(id=request.message_id, first=0, at=now, person=person, words=words)
        if by_person := request.words_by_person:
            run.words_of_person = by_person.get(person, "")[:_WORDS_CHARS]
            run.asked_to_be_forgotten = tuple(id for id, own in by_person.items() if memory.command(own) == "forget")
        return run

    def _new_session(self, id: str, run: Run) -> HostedSession:
        agent, thread = self._assignment.agent, self._assignment.conversation.thread
        context = agent.spec.context
        measurement = Measurement(
            thread=thread,
            conversation=id,
            subject=f"Agent/{agent.id}",
            binding=self._assignment.binding.id,
            started=run.at,
            updated=run.at,
            mode=context.mode,
            budget=context.budget,
            notes=[Note.FLOW] if agent.spec.flow else [],
        )
        settings, birth = context.model_dump(by_alias=True), self._assignment.services.runtime.new_id()
        return HostedSession(thread=thread, id=id, birth=birth, settings=settings, measurement=measurement, run=run)

    def _resume(self, journal: Journal, listener: Listener) -> None:
        run = journal.run
        listener.tell(Named(journal.session.task))
        listener.tell(snapshot(journal.messages, run.first))
        if not run.outcome and not _waiting_on(run):
            listener.tell(Text(artifact_id(journal.session.length), ""))  # a reply that was half written starts again
            run.resumes += 1
            # A child can work for long without adding a message here. It counts its own resumes.
            if run.resumes > limits.FRUITLESS_RESUMES and not run.child_task:
                journal.end_early("failed", _NO_PROGRESS)
            else:
                journal.write()  # which also stops a loop that is still running elsewhere
        self._loop(journal, listener)

    def _loop(self, journal: Journal, listener: Listener) -> None:
        Loop(self._assignment, journal, listener, self._child).run()

    def _abandon(self, journal: Journal) -> None:
        run = journal.run
        if run.outcome:
            return
        if run.child_task and (child := self._child(run.child)):
            cancel_child(self._assignment, child, run.child_task)
        journal.end_early("canceled")

    def _child(self, name: str) -> port.Agent | None:
        assignment = self._assignment
        child = next((child for child in assignment.agent.spec.children if child.name == name), None)
        if child is None:
            return None
        binding = assignment.agent.binding_for(child)
        if child.agent.agent_ref:
            return HostedAgent(assignment.handed_to(binding))
        return assignment.host.open_backend(binding, assignment.conversation)

    def _session(self, id: str) -> HostedSession | None:
        return self._assignment.services.store.get(
            HostedSession, HostedSession.key_of(self._assignment.conversation.thread, id)
        )

    def _session_of(self, task: Task) -> HostedSession:
        session = self._session(task.context_id)
        if not session or session.task != task:
            raise AgentError(Fault.TASK_GONE)
        return session

    def _journal(self, task: Task) -> Journal:
        return Journal(self._assignment, self._session_of(task))


def _waiting_on(run: Run) -> Pause | None:
    return None if run.answer else run.pause
