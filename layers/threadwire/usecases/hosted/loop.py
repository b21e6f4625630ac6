"""The model loop: ask the model, run what it calls, and go on until it answers. Each move is stored before the next."""

from dataclasses import replace
from functools import cached_property

from threadwire.core.agents.measurement import Note
from threadwire.core.agents.messages import Ended, Noticed, Paused, Text
from threadwire.core.config.context import AgentContext
from threadwire.core.hosted import builtin, enclosures, flow
from threadwire.core.hosted.assemble import Prompt, assemble
from threadwire.core.hosted.messages import Message
from threadwire.core.hosted.reply import CUT_OFF, ModelError, Reply, Trouble
from threadwire.core.hosted.transcript import RunOutcome, artifact_id
from threadwire.usecases.hosted import memories
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.delegation import OpenChild
from threadwire.usecases.hosted.journal import Journal
from threadwire.usecases.hosted.model_calls import ModelCalls, OverLimit
from threadwire.usecases.hosted.sources import Gathered, gather
from threadwire.usecases.hosted.stream import Listener
from threadwire.usecases.hosted.tool_calls import ToolCalls
from threadwire.usecases.hosted.toolbox import Offer

_OUTCOMES: dict[Trouble, RunOutcome] = {Trouble.DECLINED: "rejected", Trouble.TOO_LONG: "context_limit"}
_MAY_BE_A_FILE = (Trouble.INVALID, Trouble.TOO_LONG)


class Loop:
    def __init__(self, assignment: Assignment, journal: Journal, listener: Listener, open_child: OpenChild) -> None:
        self._assignment = assignment
        self._journal = journal
        self._listener = listener
        self._model_calls = ModelCalls(assignment, journal.session.measurement, listener)
        self._tool_calls = ToolCalls(assignment, journal, listener, open_child)

    def run(self) -> None:
        run = self._journal.run
        while not run.outcome:
            self._listener.check()
            if run.pause and not run.answer:
                self._listener.tell(Paused(run.pause))
                return
            try:
                self._move()
            except OverLimit as limit:
                self._journal.end_early(limit.outcome, limit.sentence, limit.writes)
            except ModelError as error:
                self._assignment.log("model_call_failed", error)
                self._write("")
                outcome = _OUTCOMES.get(error.trouble, "failed")
                self._journal.end_early(outcome, error.trouble.value if outcome == "failed" else "")
        if run.sentence:
            self._listener.tell(Text("why", run.sentence))
        self._listener.tell(Ended(run.outcome))

    def _move(self) -> None:
        journal, run = self._journal, self._journal.run
        if call := journal.next_call:
            self._tool_calls.make(call, self._offers)
        elif answer := memories.obey(self._assignment, run):
            self._reply(answer)
        elif run.steps >= self._assignment.agent.spec.limits.max_steps:
            journal.end_early("out_of_steps")
        else:
            self._choose_step()
            self._ask_model()

    @cached_property
    def _gathered(self) -> Gathered:
        return gather(self._assignment, self._journal.session)

    def _offers(self) -> dict[str, Offer]:
        """A model that has only the two ends of a text gets `read-file`, whether or not its Agent mentions that."""
        offers = self._gathered.offers
        if builtin.READ_FILE.name in offers or not enclosures.has_long_text(self._journal.messages):
            return offers
        return offers | {builtin.READ_FILE.name: Offer(builtin.READ_FILE)}

    def _ask_model(self) -> None:
        journal, session, run = self._journal, self._journal.session, self._journal.run
        agent, settings = self._assignment.agent, AgentContext.model_validate(session.settings)
        tools = [offer.spec for offer in self._offers().values()]
        sources = replace(self._gathered.sources, now=self._assignment.now(), tools=tools)
        prompt = assemble(agent, settings, sources, journal.history, session.trace, journal.lookups)
        session.trace = prompt.trace or session.trace
        if prompt.lookup:
            journal.write(prompt.lookup.stored())
        reply = self._ask_with_files(journal.files.loaded(prompt))
        message = reply.message(session.length)
        if reply.cut_off:
            self._write(CUT_OFF)
        run.steps += 1
        for call in message.calls:
            session.measurement.add_tool_call(call.name)
        run.outcome = None if message.calls else "completed"
        journal.write(message)
        remembers = run.outcome and run.person and agent.spec.memory.enabled
        if remembers and not memories.learn(self._assignment, self._model_calls, run):
            session.measurement.note(Note.MEMORY_UNWRITTEN)
            journal.write()

    def _ask_with_files(self, prompt: Prompt) -> Reply:
        """A file that the model refuses is left out for good, or it would fail every later turn too."""
        model, session = self._assignment.agent.spec.model, self._journal.session
        suspects, ids = iter(enclosures.suspects(prompt.messages)), dict[str, str]()
        while True:
            messages = enclosures.without(prompt.messages, ids, enclosures.REFUSED)
            try:
                reply = self._model_calls.ask(model, replace(prompt, messages=messages), self._write)
                break
            except ModelError as error:
                if error.trouble not in _MAY_BE_A_FILE or not (files := next(suspects, ())):
                    raise
                self._assignment.log("model_call_retried_without_files", error, files=len(files))
                self._write("")
                ids = {file.id: file.name for file in files}
        if ids:
            session.trace = session.trace.refusing(list(ids))
            self._listener.tell(Noticed(enclosures.refusal(list(ids.values()))))
        return reply

    def _choose_step(self) -> None:
        session, run, spec = self._journal.session, self._journal.run, self._assignment.agent.spec
        if not spec.flow or run.step_chosen:
            return
        step = spec.flow.step(session.step)
        chosen: str | None = step.name
        if session.step and step.next:
            variables = session.variables | self._assignment.binding.spec.variables
            request = flow.decision_request(step, variables, self._journal.history)
            chosen = flow.chosen_step(step, self._model_calls.ask(spec.flow.decision_model or spec.model, request).text)
        if not chosen:
            session.measurement.note(Note.STEP_UNDECIDED)
        session.step, run.step_chosen = chosen or step.name, True

    def _reply(self, text: str) -> None:
        """An answer of our own."""
        self._write(text)
        self._journal.run.outcome = "completed"
        self._journal.write(Message("assistant", text))

    def _write(self, text: str) -> None:
        """Add to the reply that is being written. No text takes it back."""
        self._listener.tell(Text(artifact_id(self._journal.session.length), text, append=bool(text)))
