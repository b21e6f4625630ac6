"""Putting an agent's files in the bucket as they arrive, so that a reply holds only references to them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from threadwire.core.agents import file_sentences
from threadwire.core.agents.files import File, clean_name
from threadwire.core.agents.messages import AgentEvent, Attached, Noticed, Snapshot
from threadwire.core.base import limits
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.base.services import Services

_NOTICES = 5


class OutgoingFiles:
    def __init__(self, services: Services, state: ThreadState) -> None:
        """It copies what it needs of the state, since it then runs beside the runner."""
        self._services, self._thread = services, state.head.thread
        self._may_send = state.binding.spec.chat.files.send
        self._met = {*state.output.files, *state.output.shown_files}
        self._room = limits.FILES_A_REPLY - len(state.output.files)
        self._notices = 0

    def kept(self, events: Iterable[AgentEvent]) -> Iterator[AgentEvent]:
        """The same events, with each file once, and a notice in place of one that cannot be uploaded."""
        for event in events:
            if isinstance(event, Attached):
                yield from self._keep(event.file)
            elif isinstance(event, Snapshot) and event.files:
                yield replace(event, files=())
                for file in event.files:
                    yield from self._keep(file)
            else:
                yield event

    def _keep(self, file: File) -> Iterator[AgentEvent]:
        if file.id in self._met:
            return
        self._met.add(file.id)
        file = file.model_copy(update={"name": clean_name(file.name)})
        if self._room <= 0:
            yield Noticed(file_sentences.TOO_MANY)
            return
        if not (why := self._why_not(file)):
            try:
                file = file.kept(self._services.bucket, self._thread)
            except Exception as error:  # the answer's text must not be lost with it
                self._services.telemetry.log("file_failed", error=error, thread=self._thread)
                why = file_sentences.NOT_KEPT
        if not why:
            self._room -= 1
            yield Attached(file)
        elif self._notices < _NOTICES:
            self._notices += 1
            yield Noticed(file_sentences.not_uploaded(file.name, why))

    def _why_not(self, file: File) -> str:
        if not self._may_send:
            return file_sentences.SENDING_OFF
        if file.size > limits.ATTACHED_FILE_BYTES:
            return file_sentences.TOO_LARGE
        return "" if file.size else file_sentences.EMPTY
