"""Agno's AgentOS: a pause is a list of requirements, which the answer must send back filled in."""

import json
from collections.abc import Iterator

from threadwire.core.agents.a2a.dialects.base import (
    CARD_SOURCE_CHARS,
    Dialect,
    Prompt,
    ToolEvent,
    checked_choices,
    objects,
    question,
    require,
    tool_request,
    tool_result,
    usable_id,
    whole,
)
from threadwire.core.agents.a2a.values import as_list, as_object, as_text, is_object, written
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause, Question, ToolCall
from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.base.ports import Json


class Agno(Dialect):
    name = "agno"
    answers_from_stored_task = True

    def read_pause(self, prompt: Prompt) -> Pause | None:
        listed = [each for payload in prompt.payloads for each in as_list(payload.get("requirements"))]
        is_ours = prompt.text.startswith("Run is paused") or any("tool_execution" in as_object(each) for each in listed)
        if not is_ours and all("step_requirements" not in payload for payload in prompt.payloads):
            return None
        pending = _pending(prompt)
        request_id, calls = usable_id(pending[0].get("id")), [as_object(each.get("tool_execution")) for each in pending]
        if all(_needs(call) == ["requires_confirmation"] for call in calls):
            require(all(map(_has_arguments, calls)), "a tool has no arguments")
            tools = (
                tool_request(call.get("tool_call_id"), call.get("tool_name"), call.get("tool_args")) for call in calls
            )
            return Pause(dialect=self.name, request_id=request_id, tools=tuple(tools))
        require(
            all(_needs(call) == ["requires_user_input"] for call in calls), "it needs more than a decision or an answer"
        )
        questions = tuple(_question(field) for call in calls for field in _open_fields(call))
        require(0 < len(questions) <= limits.QUESTIONS, "it has no questions, or too many")
        # Answering runs the tool. That is harmless only for Agno's own two, which do nothing but ask.
        guarded = [
            {"tool": call.get("tool_name"), "arguments": call.get("tool_args")}
            for call in calls
            if call.get("tool_name") not in ("get_user_input", "ask_user")
        ]
        return Pause(
            dialect=self.name, request_id=request_id, questions=questions, data=whole(guarded) if guarded else ""
        )

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content:
        assert stored
        requirements = json.loads(written(_requirements(stored), 6 * limits.TASK_BYTES))  # a copy, as plain JSON
        given = iter(checked_choices(pause, answer) if pause.questions else ())
        for requirement in filter(_is_pending, requirements):
            call = requirement["tool_execution"]
            if pause.tools:
                requirement["confirmation"] = call["confirmed"] = answer.approved
                requirement["confirmation_note"] = call["confirmation_note"] = answer.reason or None
                continue
            for field in _open_fields(call):
                field.update({"selected_options": next(given)} if "question" in field else {"value": next(given)[0]})
            requirement.update({key: call.get(key) for key in ("user_input_schema", "user_feedback_schema")})
            call["answered"] = True
        return Content([{"data": {"requirements": requirements}}])

    def tool_events(self, holder: Json) -> Iterator[ToolEvent]:
        """A status update's metadata names a call and how it ended, and never has its result."""
        marks = as_object(holder.get("metadata"))
        kind, name = as_text(marks.get("agno_event_type")), as_text(marks.get("tool_name"))
        if name and kind.startswith("tool_call_"):
            call_id = as_text(marks.get("tool_call_id")) or name
            arguments = as_text(marks.get("tool_args"))[:CARD_SOURCE_CHARS]  # JSON text already
            yield ToolCall(call_id, name, arguments, tokens(arguments))
            if kind != "tool_call_started":
                yield tool_result(call_id, name, None, failed=kind == "tool_call_error")

    def hides(self, artifact: Json) -> bool:
        return as_object(artifact.get("metadata")).get("agno_content_category") == "reasoning"


def _requirements(prompt: Prompt) -> list[object]:
    return as_list((prompt.only_payload("requirements") or {}).get("requirements"))


def _pending(prompt: Prompt) -> list[Json]:
    pending = [each for each in _requirements(prompt) if _is_pending(as_object(each))]
    return objects(pending, limits.APPROVAL_TOOLS, "requirements of tools")


def _is_pending(requirement: Json) -> bool:
    """A run that pauses again may list the requirements that were met before."""
    call = as_object(requirement.get("tool_execution"))
    return call.get("confirmed") is None and call.get("answered") is not True


def _has_arguments(call: Json) -> bool:
    return "tool_args" in call and (call["tool_args"] is None or is_object(call["tool_args"]))


def _needs(call: Json) -> list[str]:
    kinds = ("requires_confirmation", "requires_user_input", "external_execution_required", "requires_url_action")
    return [kind for kind in kinds if call.get(kind)]


def _open_fields(call: Json) -> list[Json]:
    """Its multiple-choice questions or, if it has none, the inputs that the model has not filled."""
    inputs = [field for field in map(as_object, as_list(call.get("user_input_schema"))) if field.get("value") is None]
    return list(map(as_object, as_list(call.get("user_feedback_schema")))) or inputs


def _question(field: Json) -> Question:
    if "question" in field:
        labels = [as_object(option).get("label") for option in as_list(field.get("options"))]
        return question(field["question"], labels, multiple=field.get("multi_select"))
    return question(": ".join(filter(None, (as_text(field.get("name")), as_text(field.get("description"))))))
