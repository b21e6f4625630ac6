"""One hosted Agent, in one thread. A task is a turn, and all that is known of it is in the table."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from threadwire.adapters.a2a import A2AAgent
from threadwire.adapters.hosted import checks
from threadwire.adapters.hosted.delegation import cancel_child
from threadwire.adapters.hosted.journal import Journal
from threadwire.adapters.hosted.loop import Loop
from threadwire.adapters.hosted.setting import Services, Setting
from threadwire.adapters.hosted.stream import Listener, Stream
from threadwire.core.agents import port
from threadwire.core.agents.measurement import Measurement, Note
from threadwire.core.agents.messages import AgentError, Answer, Fault, Named, Pause, Request, Task, Text
from threadwire.core.agents.port import AgentStream, Conversation
from threadwire.core.base import limits
from threadwire.core.base.records import Conflict
from threadwire.core.config import Binding, Config
from threadwire.core.config.agent import Agent
from threadwire.core.hosted.instructions import fit_for_instructions
from threadwire.core.hosted.messages import Message
from threadwire.core.hosted.transcript import HostedSession, Run, artifact_id, opening, snapshot

_WORDS_CHARS = 8000
_NO_PROGRESS = "The agent kept being interrupted before it could finish a step."


def open_hosted(config: Config, binding: Binding, conversation: Conversation, services: Services) -> "HostedAgent":
    return HostedAgent(
        Setting(config, binding, conversation, services, services.runtime.now(), (_of(config, binding),))
    )


def _of(config: Config, binding: Binding) -> Agent:
    agent = config.resource(Agent, binding.hosted_agent_id or "")
    assert agent
    return agent


class HostedAgent:
    picks_context = False

    def __init__(self, setting: Setting) -> None:
        self._setting = setting

    def send(self, request: Request) -> AgentStream:
        return self._stream(lambda listener: self._send(request, listener))

    def follow(self, task: Task) -> AgentStream:
        return self._stream(lambda listener: self._resume(self._journal(task), listener))

    def answer(self, task: Task, pause: Pause, answer: Answer) -> AgentStream:
        def work(listener: Listener) -> None:
            journal = self._journal(task)
            if _waiting_on(journal.run) == pause:
                journal.run.answer = answer
                journal.write()
            listener.tell(Named(task))
            self._loop(journal, listener)

        return self._stream(work)

    def waiting_on(self, task: Task) -> Pause | None:
        return _waiting_on(self._session_of(task).run)

    def cancel(self, task: Task) -> None:
        for _ in range(limits.CANCEL_ATTEMPTS):
            # The loop may be making its last write.
            with contextlib.suppress(Conflict):
                if (session := self._session(task.context_id)) and session.task == task:
                    self._abandon(Journal(self._setting, session))
                return
        raise AgentError(Fault.LOST, "the task is still running")

    def find(self, context_id: str, message_id: str) -> Task | None:
        """A thread's turns run one at a time, so only the latest can be in doubt."""
        session = self._session(context_id)
        return session.task if session and session.run.id == message_id else None

    def probe(self) -> None:
        checks.probe(self._setting.config, self._setting.binding, self._setting.services)

    def _stream(self, work: Callable[[Listener], None]) -> AgentStream:
        return Stream(work, self._setting.log)

    def _send(self, request: Request, listener: Listener) -> None:
        setting, id = self._setting, request.context_id or request.message_id
        session = self._session(id)
        if session and session.run.id == request.message_id:
            self._resume(Journal(setting, session), listener)
            return
        person = request.actor.id if request.actor and not setting.is_child else ""
        run = Run(id=request.message_id, first=0, at=setting.now(), person=person, words=request.words[:_WORDS_CHARS])
        if session:
            journal, messages = Journal(setting, session), [Message("user", request.text)]
            self._abandon(journal)
        else:
            session = self._new_session(id, run)
            journal, messages = Journal(setting, session), opening(request)
        run.first = session.length + len(messages) - 1
        session.run = run
        session.variables |= fit_for_instructions(request.variables)
        if person:
            session.language = session.language.after(request.words)
        journal.write(*messages)
        listener.tell(Named(session.task))
        self._loop(journal, listener)

    def _new_session(self, id: str, run: Run) -> HostedSession:
        agent, thread = self._setting.agent, self._setting.conversation.thread
        context = agent.spec.context
        measurement = Measurement(
            thread=thread,
            conversation=id,
            subject=f"Agent/{agent.id}",
            started=run.at,
            updated=run.at,
            mode=context.mode,
            budget=context.budget,
            notes=[Note.FLOW] if agent.spec.flow else [],
        )
        settings, birth = context.model_dump(by_alias=True), self._setting.services.runtime.new_id()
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
        Loop(self._setting, journal, listener, self._child).run()

    def _abandon(self, journal: Journal) -> None:
        run = journal.run
        if run.outcome:
            return
        if run.child_task and (child := self._child(run.child)):
            cancel_child(self._setting, child, run.child_task)
        journal.end_early("canceled")

    def _child(self, name: str) -> port.Agent | None:
        setting = self._setting
        child = next((child for child in setting.agent.spec.children if child.name == name), None)
        if child is None:
            return None
        binding = setting.agent.binding_for(child)
        if child.agent.agent_ref:
            return HostedAgent(replace(setting, chain=(*setting.chain, _of(setting.config, binding))))
        return A2AAgent(setting.config.backend(binding), binding, setting.conversation, setting.services.secrets)

    def _session(self, id: str) -> HostedSession | None:
        return self._setting.services.store.get(
            HostedSession, HostedSession.key_of(self._setting.conversation.thread, id)
        )

    def _session_of(self, task: Task) -> HostedSession:
        session = self._session(task.context_id)
        if not session or session.task != task:
            raise AgentError(Fault.TASK_GONE)
        return session

    def _journal(self, task: Task) -> Journal:
        return Journal(self._setting, self._session_of(task))


def _waiting_on(run: Run) -> Pause | None:
    return None if run.answer else run.pause
