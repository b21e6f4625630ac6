"""One conversation's transcript in the table."""

import threading
from collections.abc import Sequence

from threadwire.adapters.hosted.setting import Setting
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base.records import Save, Write
from threadwire.core.hosted import results
from threadwire.core.hosted.messages import Call, History, Message
from threadwire.core.hosted.results import Result
from threadwire.core.hosted.transcript import Entry, HostedSession, Outcome, Run, unanswered

_TRANSCRIPTS_HELD = 4

# A stored message never changes, so a process that had the last turn reads only what was added since.
_held: dict[str, tuple[Message, ...]] = {}
_held_lock = threading.Lock()


class Journal:
    """After a write has failed it is ahead of the table, and must be dropped."""

    def __init__(self, setting: Setting, session: HostedSession) -> None:
        self._setting = setting
        self.session = session
        self.messages = self._read()
        self.history = History(self.messages)

    @property
    def run(self) -> Run:
        return self.session.run

    @property
    def next_call(self) -> Call | None:
        return next(iter(unanswered(self.messages)), None)

    def write(self, *messages: Message, also: Sequence[Write] = ()) -> None:
        """Store the session as it stands and these messages, all or none."""
        session = self.session
        entries = [
            Save(Entry(thread=session.thread, conversation=session.id, index=index, message=message))
            for index, message in enumerate(messages, session.length)
        ]
        if messages:
            session.length += len(messages)
            session.run.resumes = 0
        is_measured = session.measurement.mode != "off" and (
            session.measurement.requests or session.measurement.refused
        )
        rests = session.run.outcome or (session.run.pause and not session.run.answer)
        published = session.measurement.writes() if is_measured and rests else []
        self._setting.conversation.commit(Save(session), *entries, *published, *also)
        self.messages += messages
        for message in messages:
            self.history.add(message)
        with _held_lock:
            _held.pop(session.birth, None)
            _held[session.birth] = tuple(self.messages)
            if len(_held) > _TRANSCRIPTS_HELD:
                del _held[next(iter(_held))]

    def write_result(self, call: Call, result: Result) -> None:
        self.run.leave_call()
        self.write(Message("tool", result.text, call_id=call.id, failed=result.failed))

    def end_early(self, outcome: Outcome, sentence: str = "", also: Sequence[Write] = ()) -> None:
        """End the turn without an answer, leaving no call without a result and no message without a reply."""
        closing = []
        for place, call in enumerate(unanswered(self.messages)):
            tell = results.unknown if self.run.started and place == 0 else results.not_run
            closing.append(Message("tool", tell("the turn ended first").text, call_id=call.id, failed=True))
        closing.append(Message("assistant", f"[This turn ended without an answer: {outcome}.]", failed=True))
        self.run.leave_call()
        self.run.outcome, self.run.sentence = outcome, sentence
        self.write(*closing, also=also)

    def _read(self) -> list[Message]:
        session = self.session
        messages = list(_held.get(session.birth, ())[: session.length])
        if missing := session.length - len(messages):
            prefix = Entry.prefix(session.thread, session.id)
            entries = list(self._setting.services.store.query([Entry], prefix, newest_first=True, limit=missing))
            if [entry.index for entry in reversed(entries)] != list(range(len(messages), session.length)):
                raise AgentError(Fault.LOST, "the transcript changed while it was read")
            messages += [entry.message for entry in reversed(entries)]
        return messages
