"""Google's Agent Development Kit: tool calls are marked data parts, and a pause is a call of a built-in tool."""

from collections.abc import Iterator

from threadwire.core.agents.a2a.dialects.base import (
    NO_PROMPT,
    Dialect,
    Prompt,
    ToolEvent,
    objects,
    parts_of,
    require,
    tool_call,
    tool_request,
    tool_result,
    typed_value,
    usable_id,
    whole,
)
from threadwire.core.agents.a2a.values import as_object, as_text
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause
from threadwire.core.base import limits
from threadwire.core.base.ports import Json

CONFIRMATION = "adk_request_confirmation"
_QUESTION = "adk_request_input"
CREDENTIAL = "adk_request_credential"  # its arguments hold a private link and a client's secret

_TYPE_KEYS = ("adk_type", "kagent_type", "kagent.dev/a2a/part-type")
_PREFIXES = ("adk_", "kagent_")


class Adk(Dialect):
    name = "adk"

    def read_pause(self, prompt: Prompt) -> Pause | None:
        if not any(map(type_key, prompt.parts)) and all(each.get("name") != CONFIRMATION for each in prompt.payloads):
            return None
        if [each.get("name") for each in prompt.payloads] == [_QUESTION]:
            return self._question(prompt.payloads[0])
        tools = tuple(
            tool_request(each.get("id"), original_call(each).get("name"), original_call(each).get("args"))
            for each in confirmations(prompt)
        )
        return Pause(dialect=self.name, request_id=tools[0].id, text=prompt.text, tools=tools)

    def _question(self, call: Json) -> Pause:
        arguments = as_object(call.get("args"))
        text = as_text(arguments.get("message")).strip()
        data = {key: arguments[key] for key in ("payload", "response_schema") if arguments.get(key)}
        require(text or data, "it asks nothing")
        request_id = usable_id(call.get("id"))
        return Pause(dialect=self.name, request_id=request_id, text=text or NO_PROMPT, data=whole(data) if data else "")

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content:
        if pause.tools:
            return Content(
                [function_response(tool.id, CONFIRMATION, {"confirmed": answer.approved}) for tool in pause.tools]
            )
        value = typed_value(answer.text) if pause.data else answer.text
        return Content(
            [function_response(pause.request_id, _QUESTION, value if isinstance(value, dict) else {"result": value})]
        )

    def tool_events(self, holder: Json) -> Iterator[ToolEvent]:
        for part in parts_of(holder):
            data = as_object(part.get("data"))
            name = as_text(data.get("name"))
            if not name or name in (CONFIRMATION, _QUESTION, CREDENTIAL) or not (key := type_key(part)):
                continue
            kind, response = as_object(part["metadata"])[key], as_object(data.get("response"))
            if kind == "function_call":
                yield tool_call(data.get("id"), name, data.get("args"))
            elif kind == "function_response" and not _awaits_a_person(name, response):
                failed = bool(response.get("error")) or response.get("isError") is True
                yield tool_result(data.get("id"), name, data.get("response"), failed=failed)

    def data_text(self, part: Json) -> str | None:
        return "" if type_key(part) else None


def type_key(part: Json) -> str:
    """The metadata key by which ADK or kagent marked the part as its own, if it did."""
    metadata = as_object(part.get("metadata"))
    return next((key for key in _TYPE_KEYS if key in metadata), "")


def mark(metadata: Json, name: str) -> object:
    """ADK's metadata under a name, to which kagent gives another prefix."""
    return next((metadata[prefix + name] for prefix in _PREFIXES if prefix + name in metadata), None)


def confirmations(prompt: Prompt) -> list[Json]:
    # Its other requests, such as for a credential, can hold secrets and take no typed answer.
    require(all(each.get("name") == CONFIRMATION for each in prompt.payloads), "it holds data of an unknown kind")
    return objects(prompt.payloads, limits.APPROVAL_TOOLS, "tools")


def original_call(confirmation: Json) -> Json:
    return as_object(as_object(confirmation.get("args")).get("originalFunctionCall"))


def function_response(call_id: str, name: str, response: Json) -> Json:
    return {"data": {"id": call_id, "name": name, "response": response}, "metadata": {"adk_type": "function_response"}}


def _awaits_a_person(name: str, response: Json) -> bool:
    """Whether a result only holds the place of the real one, which comes later under the same id."""
    return (
        "requires confirmation, please approve or reject" in as_text(response.get("error"))
        or response.get("status") == "confirmation_requested"
        or (name == "ask_user" and response.get("status") == "pending")
    )
