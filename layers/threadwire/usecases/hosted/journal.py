"""One conversation's transcript in the table."""

from collections.abc import Sequence
from dataclasses import replace

from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base.records import Save, Write
from threadwire.core.hosted import results
from threadwire.core.hosted.lookups import Lookup
from threadwire.core.hosted.messages import Call, History, Message
from threadwire.core.hosted.privacy import seen_by
from threadwire.core.hosted.results import Result
from threadwire.core.hosted.transcript import Entry, HostedSession, Run, RunOutcome, unanswered
from threadwire.usecases.hosted import charging
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.files import Files


class Journal:
    """After a write has failed it is ahead of the table, and must be dropped."""

    def __init__(self, assignment: Assignment, session: HostedSession) -> None:
        self._assignment = assignment
        self.session = session
        self.files = Files(assignment)
        self.messages: list[Message] = []  # as they are stored
        self.history = History()  # those that were said, as the model may read them on this person's turn
        self.lookups: list[Lookup] = []  # the others
        self._person = assignment.conversation.principal
        self._has_read_private = False
        self._take_in(self._read())

    @property
    def run(self) -> Run:
        return self.session.run

    @property
    def next_call(self) -> Call | None:
        return next(iter(unanswered(self.messages)), None)

    def write(self, *messages: Message, also: Sequence[Write] = ()) -> None:
        """Store the session as it stands and these messages, all or none."""
        session = self.session
        messages = tuple(map(self._marked, messages))
        entries = [
            Save(Entry(thread=session.thread, conversation=session.id, index=index, message=message))
            for index, message in enumerate(messages, session.length)
        ]
        session.length += len(messages)
        if any(message.role != "context" for message in messages):
            session.run.resumes = 0
        is_measured = session.measurement.mode != "off" and (
            session.measurement.requests or session.measurement.refused
        )
        rests = session.run.outcome or (session.run.pause and not session.run.answer)
        published = session.measurement.writes() if is_measured and rests else []
        self._assignment.conversation.commit(Save(session), *entries, *published, *also)
        self._take_in(messages)
        self._assignment.host.hold_transcript(session.birth, tuple(self.messages))

    def write_result(self, call: Call, result: Result) -> None:
        files = (*self.run.answer_files, *self.files.enclose(result.files))
        attached = tuple(map(self.files.kept, result.attached))
        message = Message("tool", result.text, call_id=call.id, failed=result.failed, files=files, attached=attached)
        self._leave_call(replace(message, private_to=self._person) if result.is_private else message)

    def end_early(self, outcome: RunOutcome, sentence: str = "", also: Sequence[Write] = ()) -> None:
        """End the turn without an answer, leaving no call without a result and no message without a reply."""
        closing = []
        for position, call in enumerate(unanswered(self.messages)):
            tell = results.unknown if self.run.started and position == 0 else results.not_run
            closing.append(Message("tool", tell("the turn ended first").text, call_id=call.id, failed=True))
        closing.append(Message("assistant", f"[This turn ended without an answer: {outcome}.]", failed=True))
        self.run.outcome, self.run.sentence = outcome, sentence
        self._leave_call(*closing, also=also)

    def _leave_call(self, *messages: Message, also: Sequence[Write] = ()) -> None:
        """A child's task is charged in the write that ends it."""
        run = self.run
        charges = charging.for_child(self._assignment, run.child, run.child_usage)
        run.leave_call()
        self.write(*messages, also=[*also, *(charge.write for charge in charges)])
        charging.count(self._assignment, charges)

    def _marked(self, message: Message) -> Message:
        """A model's reasoning can repeat any result that it has read."""
        return replace(message, private_to=self._person) if message.reasoning and self._has_read_private else message

    def _take_in(self, messages: Sequence[Message]) -> None:
        self.messages += messages
        for message in messages:
            if message.role == "context":
                self.lookups.append(Lookup.model_validate_json(message.text))
            else:
                self.history.add(seen_by(message, self._person))
                self._has_read_private |= bool(self._person) and message.private_to == self._person

    def _read(self) -> list[Message]:
        session = self.session
        messages = list(self._assignment.host.transcripts.get(session.birth, ())[: session.length])
        if missing := session.length - len(messages):
            prefix = Entry.prefix(session.thread, session.id)
            entries = list(self._assignment.services.store.query([Entry], prefix, newest_first=True, limit=missing))
            if [entry.index for entry in reversed(entries)] != list(range(len(messages), session.length)):
                raise AgentError(Fault.LOST, "the transcript changed while it was read")
            messages += [entry.message for entry in reversed(entries)]
        return messages
