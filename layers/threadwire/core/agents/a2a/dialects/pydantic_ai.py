"""Pydantic AI through FastA2A: a typed output is wrapped in a data part. It never pauses a task."""

from threadwire.core.agents.a2a.dialects.base import Dialect, json_block
from threadwire.core.agents.a2a.values import as_list, as_object
from threadwire.core.base.ports import Json

_NOT_RUN = (
    "The agent asked for these tool calls. Its server has no way to take a decision on them, so they did not run."
)


class PydanticAi(Dialect):
    def data_text(self, part: Json) -> str | None:
        data, schema = as_object(part.get("data")), as_object(as_object(part.get("metadata")).get("json_schema"))
        if not schema or data.keys() != {"result"}:
            return None
        if schema.get("title") != "DeferredToolRequests":
            return json_block(data["result"])
        deferred = as_object(data["result"])
        calls = map(as_object, [*as_list(deferred.get("approvals")), *as_list(deferred.get("calls"))])
        return _NOT_RUN + json_block([{"tool": call.get("tool_name"), "arguments": call.get("args")} for call in calls])
