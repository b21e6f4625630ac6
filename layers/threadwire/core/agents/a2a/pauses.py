"""The four ways in which a task asks for something, and the answer that each one takes."""

from itertools import islice

from threadwire.core.agents.a2a.parts import CONFIRMATION, parts_of, type_key, words
from threadwire.core.agents.a2a.values import as_list, as_object, as_text, written
from threadwire.core.agents.a2a.wire import HITL, Content
from threadwire.core.agents.messages import AgentError, Answer, Fault, Pause, Question, ToolRequest
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.text import size

# These are stored with the pause.
TEXT, KAGENT, ADK, STRANDS = "text", "kagent", "adk", "strands"
_HANDOFF = "strands:handoff-to-user"  # the one interrupt that Strands defines as a question
_PARTS = 10 * limits.APPROVAL_TOOLS


class _Unusable(Exception):
    """Its message is our own wording, fit for the audit log."""


def read_pause(status: Json) -> Pause:
    """What an `input-required` status asks for."""
    try:
        pause = _read(status)
        _require(size(pause.model_dump_json()) <= limits.PAUSE_BYTES, "the request is too large")
        _require(len({tool.id for tool in pause.tools}) == len(pause.tools), "two tools have one id")
    except _Unusable as reason:
        return Pause(dialect=TEXT, unusable=str(reason))
    return pause


def _read(status: Json) -> Pause:
    message = as_object(status.get("message"))
    others = list(islice((part for part in parts_of(message) if not isinstance(part.get("text"), str)), _PARTS + 1))
    _require(len(others) <= _PARTS, "it has too many parts")
    metadata = as_object(message.get("metadata"))
    if HITL in metadata:
        # kagent builds on ADK, so ADK's own request may ride along. Any other would go unanswered.
        _require(all(type_key(part) for part in others), "it mixes two kinds of request")
        return _kagent(as_object(metadata[HITL]), words(message))
    if not others:
        _require(words(message).strip(), "it asks nothing")
        asked = as_text(message.get("messageId")) or as_text(status.get("timestamp"))
        return Pause(dialect=TEXT, request_id=asked, text=words(message))
    payloads = [as_object(part.get("data")) for part in others]
    if all(payload.get("name") == CONFIRMATION for payload in payloads):
        tools = tuple(map(_adk_tool, _several(payloads, limits.APPROVAL_TOOLS, "tools")))
        return Pause(dialect=ADK, request_id=tools[0].id, text=words(message), tools=tools)
    _require(len(payloads) == 1 and "interrupts" in payloads[0], "it holds data of an unknown kind")
    interrupts = _several(payloads[0]["interrupts"], limits.APPROVAL_TOOLS, "interrupts")
    return _strands(interrupts, as_text(message.get("messageId")))


def _strands(interrupts: list[Json], message_id: str) -> Pause:
    if handoff := next((each for each in interrupts if each.get("name") == _HANDOFF), None):
        # Strands raises again whichever interrupts were left unanswered.
        text = as_text(handoff.get("reason"))
        _require(text.strip(), "it asks nothing")
        return Pause(dialect=STRANDS, request_id=_id(handoff.get("interruptId")), text=text)
    tools = tuple(_tool(each.get("interruptId"), each.get("name"), each.get("reason")) for each in interrupts)
    # One hook raises the same interrupt id each time, so the message is what tells two requests apart.
    return Pause(dialect=STRANDS, request_id=message_id or tools[0].id, tools=tools)


def _kagent(payload: Json, text: str) -> Pause:
    nested = payload.get("nested")  # a sub-agent's request, which is the one to answer
    inner = as_object(nested).get("tools")
    if payload.get("type") == "tool_approval_request":
        _require(not payload.get("questions"), "it mixes two kinds of request")
        listed = _several(payload.get("tools"), 1 if nested else limits.APPROVAL_TOOLS, "tools")
        if nested:
            listed = _several(inner, limits.APPROVAL_TOOLS, "tools")
        tools = tuple(_tool(each.get("id"), each.get("name"), each.get("args")) for each in listed)
        return Pause(dialect=KAGENT, request_id=tools[0].id, tools=tools)
    _require(payload.get("type") == "ask_user_request", "its type is unknown")
    _require(not payload.get("tools"), "it mixes two kinds of request")
    asker = _several(inner, 1, "tools")[0] if nested else payload
    _require(not nested or asker.get("name") == "ask_user", "it mixes two kinds of request")
    questions = tuple(map(_question, _several(payload.get("questions"), limits.QUESTIONS, "questions")))
    return Pause(dialect=KAGENT, request_id=_id(asker.get("id")), text=text, questions=questions)


def _question(asked: Json) -> Question:
    text, choices = as_text(asked.get("question")), asked.get("choices") or []
    _require(text.strip(), "a question has no text")
    _require(isinstance(choices, list) and len(choices) <= limits.CHOICES, "a question has too many choices")
    _require(all(as_text(choice).strip() for choice in choices), "a choice has no text")
    unique = tuple(dict.fromkeys(map(as_text, choices)))
    return Question(text=text, choices=unique, multiple=asked.get("multiple") is True)


def _adk_tool(confirmation: Json) -> ToolRequest:
    call = as_object(as_object(confirmation.get("args")).get("originalFunctionCall"))
    return _tool(confirmation.get("id"), call.get("name"), call.get("args"))


def _tool(request_id: object, name: object, arguments: object) -> ToolRequest:
    _require(as_text(name).strip() and as_text(name) == name, "a tool has no readable name")
    shown = written({} if arguments is None else arguments, limits.PAUSE_BYTES)  # if cut, it makes the pause too large
    return ToolRequest(id=_id(request_id), name=as_text(name), arguments=shown)


def _id(value: object) -> str:
    _require(as_text(value) == value and 0 < len(as_text(value)) <= limits.AGENT_ID_CHARS, "a request has no usable id")
    return as_text(value)


def _several(value: object, most: int, what: str) -> list[Json]:
    _require(as_list(value), f"it lists no {what}")
    _require(len(as_list(value)) <= most, f"it lists too many {what}")
    return [as_object(each) for each in as_list(value)]


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise _Unusable(otherwise)


def phrase(pause: Pause, answer: Answer) -> Content | None:
    """The message that carries an answer, or None if cancelling the task is the only safe way to give it."""
    if pause.unusable:
        raise AgentError(Fault.REJECTED, "the pause cannot be answered")
    if pause.dialect == STRANDS and not pause.tools:
        return Content([_interrupt_response(pause.request_id, answer.text)])
    if pause.dialect == STRANDS:
        # Any response resumes the tool or hook that asked, and only that code knows which ones mean no:
        # to Strands' own steering hook, "no" is a truthy value.
        return Content([_interrupt_response(tool.id, "yes") for tool in pause.tools]) if answer.approved else None
    if pause.dialect == ADK:
        decision = {"name": CONFIRMATION, "response": {"confirmed": answer.approved}}
        marks = {"adk_type": "function_response"}
        return Content([{"data": {"id": tool.id, **decision}, "metadata": marks} for tool in pause.tools])
    if pause.tools:
        reason = {} if answer.approved else {"rejection_reason": answer.reason or "denied"}
        approvals = [{"id": tool.id, "approved": answer.approved, **reason} for tool in pause.tools]
        text = "approved" if answer.approved else "rejected"
        return Content([{"text": text}], {"type": "tool_approval_response", "approvals": approvals})
    if pause.questions:
        return _answers(pause, answer)
    return Content([{"text": answer.text}])


def _interrupt_response(interrupt_id: str, response: str) -> Json:
    return {"data": {"interruptResponse": {"interruptId": interrupt_id, "response": response}}}


def _answers(pause: Pause, answer: Answer) -> Content:
    """kagent takes an off-list answer as given, and an empty one wedges its task, so neither is ever sent."""
    given = answer.choices or ((answer.text,),)
    if len(given) != len(pause.questions) or not all(map(_fits, pause.questions, given)):
        raise AgentError(Fault.REJECTED, "the answer does not fit the questions")
    payload = {"type": "ask_user_response", "id": pause.request_id, "answers": [{"answer": each} for each in given]}
    return Content([{"text": "; ".join(", ".join(each) for each in given)}], payload)


def _fits(question: Question, chosen: tuple[str, ...]) -> bool:
    as_many_as_asked = len(chosen) == 1 or (question.multiple and len(chosen) > 1)
    return as_many_as_asked and all(chosen) and (not question.choices or set(chosen) <= set(question.choices))
