"""Reading what a paused task asks for, and phrasing the answer, each in the task's own dialect."""

from itertools import islice

from threadwire.core.agents.a2a.dialects import DIALECTS
from threadwire.core.agents.a2a.dialects.base import Dialect, Prompt, Unusable, parts_of, require
from threadwire.core.agents.a2a.dialects.langgraph import holds_interrupts
from threadwire.core.agents.a2a.dialects.plain import Plain
from threadwire.core.agents.a2a.dialects.sign_in import AgentsSignIn
from threadwire.core.agents.a2a.inline_files import encoded_content
from threadwire.core.agents.a2a.parts import words
from threadwire.core.agents.a2a.values import as_list, as_object, as_text
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import AgentError, Answer, Fault, Pause
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.text import size

_PARTS = 10 * limits.APPROVAL_TOOLS


def read_pause(task: Json) -> Pause:
    """What an `input-required` task asks for. Any doubt makes it unusable, which cancels the task."""
    try:
        prompt = _prompt(task)
        require(len(prompt.parts) <= _PARTS, "it has too many parts")
        pause = next(filter(None, (dialect.read_pause(prompt) for dialect in DIALECTS)))
        require(size(pause.model_dump_json()) <= limits.PAUSE_BYTES, "the request is too large")
        require(len({tool.id for tool in pause.tools}) == len(pause.tools), "two tools have one id")
    except Unusable as reason:
        return Pause(dialect=Plain.name, unusable=str(reason))
    return pause


def read_sign_in(task: Json) -> Pause | None:
    """The link of an `auth-required` task, if it has one."""
    return AgentsSignIn().read_link(_prompt(task))


def needs_stored_task(pause: Pause) -> bool:
    return _dialect(pause).answers_from_stored_task


def phrase(pause: Pause, answer: Answer, stored_task: Json | None = None) -> Content | None:
    """The message that carries an answer, or None if cancelling the task is the only safe way to give it."""
    read = read_sign_in if pause.sign_in else read_pause
    if stored_task is not None and read(stored_task) != pause:
        raise AgentError(Fault.REJECTED, "the task no longer asks what was answered")
    return _dialect(pause).phrase(pause, answer, None if stored_task is None else _prompt(stored_task))


def _dialect(pause: Pause) -> Dialect:
    dialect = next((each for each in DIALECTS if each.name == pause.dialect), None)
    if pause.unusable or dialect is None:
        raise AgentError(Fault.REJECTED, "the pause cannot be answered")
    return dialect


def _prompt(task: Json) -> Prompt:
    status = as_object(task.get("status"))
    message = as_object(status.get("message"))
    others = (
        part for part in parts_of(message) if not isinstance(part.get("text"), str) and encoded_content(part) is None
    )
    artifacts = map(as_object, reversed(as_list(task.get("artifacts"))))
    return Prompt(
        message_id=as_text(message.get("messageId")) or as_text(status.get("timestamp")),
        text=words(message),
        parts=list(islice(others, _PARTS + 1)),
        metadata=as_object(message.get("metadata")),
        interrupts=next(filter(holds_interrupts, artifacts), {}),
    )
