"""A turn with an agent, shown in a terminal in place of a thread. The answer alone goes to standard output."""

import contextlib
import sys
import uuid
from dataclasses import dataclass, field

from threadwire.core.agents.messages import (
    AgentError,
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
from threadwire.core.agents.output import Output, Step
from threadwire.core.agents.port import Agent, AgentStream
from threadwire.core.agents.reported_usage import Used
from threadwire.core.base import limits
from threadwire.core.base.redact import mask
from threadwire.core.base.text import printable
from threadwire.core.chat import accounts, sentences
from threadwire.core.chat.answers import InvalidAnswer, typed_choices
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import ask


@dataclass
class TerminalTurn:
    agent: Agent
    message_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    task: Task | None = None
    seen: set[str] = field(default_factory=set)  # which of "Tool cards", "Questions" and "Approvals" the agent used
    text_updates: int = 0
    _output: Output = field(default_factory=Output)
    _has_answered: bool = False

    def run(self, text: str) -> bool:
        """Whether the agent answered. A task that this leaves unfinished, as on Ctrl-C, is cancelled."""
        request = Request(message_id=self.message_id, context_id=str(uuid.uuid4()), text=text, words=text)
        try:
            end = self._show(self.agent.send(request))
            while isinstance(end, Paused):
                end = self._show(self._answer(end.pause))
        except BaseException:
            if self.task:
                with contextlib.suppress(AgentError):
                    self.agent.cancel(self.task)
            raise
        if end.state == "completed" and self._has_answered:
            return True
        _note(
            f"The task ended as {end.state.replace('_', '-')}"
            + (", with no answer." if end.state == "completed" else ".")
        )
        return False

    def _show(self, stream: AgentStream) -> Paused | Ended:
        """Text is printed once it is final, since an agent may take back what it has streamed."""
        try:
            for _ in range(limits.FRUITLESS_RECONNECTS):
                try:
                    return self._read(stream)
                except AgentError as error:
                    if error.fault != Fault.LOST or not self.task:
                        raise
                    _note(f"Reconnecting ({error.detail}).")
                    stream = self.agent.follow(self.task)
            return self._read(stream)
        finally:
            if text := self._output.text:
                self._has_answered = True
                print(_lines(mask(text)), flush=True)
            for file in self._output.files.values():
                self._has_answered = True
                _note(f"[file] {file.name}, {file.media_type}, {file.size:,} bytes")
            self._output = self._output.resumed()

    def _read(self, stream: AgentStream) -> Paused | Ended:
        output = self._output
        for event in stream:
            if isinstance(event, Named):
                self.task = event.task
                continue
            if isinstance(event, Used):
                continue
            if isinstance(event, Paused):
                return event
            if isinstance(event, Noticed):
                _note(event.sentence)
                continue
            steps, progress, length = dict(output.calls), output.progress, _length(output)
            output.apply(event)
            self.text_updates += _length(output) > length
            if output.progress not in ("", progress):
                _note(f"… {output.progress}")
            for key, step in output.calls.items():
                if step != steps.get(key):
                    self.seen.add("Tool cards")
                    _note(_card(step))
            if isinstance(event, Ended):
                return event
        raise AgentError(Fault.LOST, "the stream ended early")

    def _answer(self, pause: Pause) -> AgentStream:
        assert self.task
        if pause.unusable:
            raise CommandError(f"The agent asked for something that cannot be answered: {pause.unusable}.")
        if pause.sign_in:
            _note(f"The agent asks you to sign in at {pause.sign_in.host}:\n  {pause.sign_in.url}")
            _ask("Press Enter once you have.")
            answer = Answer(message_id=str(uuid.uuid4()), text=accounts.SIGNED_IN)
        else:
            self.seen.add("Approvals" if pause.tools else "Questions")
            answer = _decision(pause) if pause.tools else _reply(pause)
        if self.agent.waiting_on(self.task) != pause:
            _note(sentences.REQUEST_CHANGED)
            return self.agent.follow(self.task)
        return self.agent.answer(self.task, pause, answer)


def _length(output: Output) -> int:
    return output.text_bytes + output.draft.length + output.passage.length


def _decision(pause: Pause) -> Answer:
    _note("The agent asks to run:")
    for tool in pause.tools:
        _note(f"  {printable(tool.name)} {tool.arguments}")
    approved = _ask("Approve? [y/N]").lower() in ("y", "yes")
    return Answer(
        message_id=str(uuid.uuid4()), approved=approved, reason="" if approved else sentences.DENIED_BY_PERSON
    )


def _reply(pause: Pause) -> Answer:
    if pause.text:
        _note(pause.text)
    if pause.data:
        _note(f"This came with it, so in Slack only an approver could answer:\n  {pause.data}")
    if not pause.questions:
        return Answer(message_id=str(uuid.uuid4()), text=_typed(pause)[0])
    choices = []
    for question in pause.questions:
        _note(
            "\n".join([question.text, *(f"  {number}. {choice}" for number, choice in enumerate(question.choices, 1))])
        )
        choices.append(_typed(pause.model_copy(update={"questions": (question,)})))
    return Answer(message_id=str(uuid.uuid4()), choices=tuple(choices))


def _typed(pause: Pause) -> tuple[str, ...]:
    while True:
        try:
            return typed_choices(pause, _ask("Your answer:"))[0]
        except InvalidAnswer as problem:
            _note(str(problem))


def _ask(question: str) -> str:
    try:
        return ask(question)
    except CommandError:
        raise CommandError("\nNo answer was given, so none was sent to the agent.") from None


def _card(step: Step) -> str:
    return f"[{step.state}] {step.name} {step.arguments}".rstrip() + (f" -> {step.result}" if step.result else "")


def _note(text: str) -> None:
    print(_lines(text), file=sys.stderr, flush=True)


def _lines(text: str) -> str:
    """An agent's text, with nothing left in it that a terminal would act on."""
    return "\n".join(printable(line.expandtabs(4)) for line in text.split("\n"))
