"""Mastra: a pause is a suspended tool call, and the calls that ran are only in the stored task."""

from collections.abc import Iterator

from threadwire.core.agents.a2a.dialects.base import (
    NO_PROMPT,
    Dialect,
    Prompt,
    ToolEvent,
    require,
    tool_call,
    tool_request,
    tool_result,
    typed_value,
    usable_id,
    whole,
)
from threadwire.core.agents.a2a.values import as_list, as_object, as_text, is_object
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause
from threadwire.core.base.ports import Json


class Mastra(Dialect):
    name = "mastra"

    def read_pause(self, prompt: Prompt) -> Pause | None:
        if (payload := prompt.only_payload("suspendPayload", "resumeSchema")) is None:
            return None
        call = as_object(payload.get("suspendPayload"))
        request_id = usable_id(call.get("toolCallId"))
        if "suspendPayload" not in call:  # Mastra's own test for `requireApproval`
            require(is_object(call.get("args")), "a tool has no arguments")
            tool = tool_request(request_id, call.get("toolName"), call["args"])
            return Pause(dialect=self.name, request_id=request_id, tools=(tool,))
        # The tool has called `suspend()`, and only its code knows what an answer sets off.
        shown = {key: call[key] for key in ("toolName", "args", "suspendPayload", "resumeSchema") if key in call}
        return Pause(dialect=self.name, request_id=request_id, text=prompt.text.strip() or NO_PROMPT, data=whole(shown))

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content:
        if pause.tools:
            reason = {"reason": answer.reason} if answer.reason else {}
            return Content([{"data": {"approved": answer.approved, **reason}}])
        value = typed_value(answer.text)
        return Content([{"data": value} if isinstance(value, dict) else {"text": answer.text}])

    def tool_events(self, holder: Json) -> Iterator[ToolEvent]:
        execution = as_object(as_object(holder.get("metadata")).get("execution"))
        for entry in as_list(execution.get("toolResults")):
            call = as_object(as_object(entry).get("payload"))
            if name := as_text(call.get("toolName")):
                yield tool_call(call.get("toolCallId"), name, call.get("args"))
                yield tool_result(call.get("toolCallId"), name, call.get("result"), failed=call.get("isError") is True)


def stores_its_calls(task: Json) -> bool:
    """Whether a task is Mastra's, which gives each one the id under which it keeps the agent's memory."""
    return "resourceId" in as_object(task.get("metadata"))
