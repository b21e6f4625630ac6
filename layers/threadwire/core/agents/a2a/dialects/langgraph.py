"""LangGraph's own server: a pause is an artifact of `interrupt()` values, and only tools' results are sent."""

from collections.abc import Iterator

from threadwire.core.agents.a2a.dialects.base import (
    NO_PROMPT,
    Dialect,
    Prompt,
    ToolEvent,
    objects,
    parts_of,
    require,
    tool_request,
    tool_result,
    typed_value,
    usable_id,
    whole,
)
from threadwire.core.agents.a2a.values import as_list, as_object, as_text, is_object
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause, ToolRequest
from threadwire.core.base import limits
from threadwire.core.base.ports import Json

_INTERRUPT_ARTIFACT = {"name": "Interrupt", "description": "Agent requires input to continue"}


class LangGraph(Dialect):
    name = "langgraph"
    answers_from_stored_task = True

    def read_pause(self, prompt: Prompt) -> Pause | None:
        if not prompt.interrupts:
            return None
        interrupt = _first_interrupt(prompt)
        request_id, value = usable_id(interrupt.get("id")), interrupt.get("value")
        fields = as_object(value)
        if fields.keys() & {"action_requests", "review_configs"}:
            return Pause(dialect=self.name, request_id=request_id, tools=_tools(request_id, fields))
        schema = interrupt.get("response_schema")
        if as_text(value).strip() and not schema:
            return Pause(dialect=self.name, request_id=request_id, text=as_text(value))
        text = as_text(value) or as_text(fields.get("question")) or as_text(fields.get("message"))
        data = whole({"value": value, "response_schema": schema} if schema else value)
        return Pause(dialect=self.name, request_id=request_id, text=text.strip() or NO_PROMPT, data=data)

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content | None:
        assert stored
        value = typed_value(answer.text) if pause.data else answer.text
        if pause.tools:
            if not answer.approved and not _all_allow(as_object(_first_interrupt(stored).get("value")), "reject"):
                return None
            decision = {"type": "approve"} if answer.approved else {"type": "reject", "message": answer.reason}
            value = {"decisions": [decision] * len(pause.tools)}
        return Content([{"data": {"resume": {pause.request_id: value}}}])  # by id, so it answers no other interrupt

    def tool_events(self, holder: Json) -> Iterator[ToolEvent]:
        for part in parts_of(holder):
            for result in _tool_results(part):
                name, failed = as_text(result.get("name")) or "tool", result.get("status") == "error"
                yield tool_result(result["toolCallId"], name, result.get("content"), failed=failed)

    def hides(self, artifact: Json) -> bool:
        return holds_interrupts(artifact)

    def data_text(self, part: Json) -> str | None:
        return "" if _tool_results(part) else None


def holds_interrupts(artifact: Json) -> bool:
    return all(artifact.get(key) == value for key, value in _INTERRUPT_ARTIFACT.items())


def interrupts_artifact(interrupts: list[object]) -> Json:
    """A thread's interrupts, in the form in which a stream carries them."""
    return {**_INTERRUPT_ARTIFACT, "parts": [{"data": each} for each in interrupts]}


def _first_interrupt(prompt: Prompt) -> Json:
    """Parallel branches may each have one. They are asked in turn, since LangGraph raises the unanswered again."""
    parts = objects(prompt.interrupts.get("parts"), limits.APPROVAL_TOOLS, "interrupts")
    return min((as_object(part.get("data")) for part in parts), key=lambda each: as_text(each.get("id")))


def _tools(request_id: str, request: Json) -> tuple[ToolRequest, ...]:
    """Those of LangChain's `HumanInTheLoopMiddleware`."""
    actions = objects(request.get("action_requests"), limits.APPROVAL_TOOLS, "tools")
    require(all(is_object(action.get("args")) for action in actions), "a tool has no arguments")
    require(_all_allow(request, "approve"), "a tool cannot be approved as it is")
    return tuple(
        tool_request(f"{request_id}/{index}", action.get("name"), action["args"])
        for index, action in enumerate(actions)
    )


def _all_allow(request: Json, decision: str) -> bool:
    configs = objects(request.get("review_configs"), limits.APPROVAL_TOOLS, "allowed decisions")
    return all(decision in as_list(config.get("allowed_decisions")) for config in configs)


def _tool_results(part: Json) -> list[Json]:
    data = as_object(part.get("data"))
    listed = as_list(data.get("toolResults", data.get("tool_results")))  # the second on 0.3, and from older servers
    return [result for result in map(as_object, listed) if "toolCallId" in result]
