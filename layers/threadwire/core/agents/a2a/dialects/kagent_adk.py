"""kagent 0.x, the `kagent-adk` package. It asks as ADK does, and takes one decision for all that is pending."""

from threadwire.core.agents.a2a.dialects.adk import confirmations, original_call, type_key
from threadwire.core.agents.a2a.dialects.base import (
    MIXED,
    Dialect,
    Prompt,
    checked_choices,
    objects,
    require,
    tool_request,
    usable_id,
)
from threadwire.core.agents.a2a.dialects.kagent import read_questions
from threadwire.core.agents.a2a.values import as_object
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause
from threadwire.core.base import limits
from threadwire.core.base.ports import Json


class KagentAdk(Dialect):
    name = "kagent-adk"

    def read_pause(self, prompt: Prompt) -> Pause | None:
        if "kagent_type" not in map(type_key, prompt.parts):
            return None
        calls = [pair for confirmation in confirmations(prompt) for pair in _calls(confirmation)]
        require(len(calls) <= limits.APPROVAL_TOOLS, "it lists too many tools")
        if any(call.get("name") == "ask_user" for _, call in calls):
            require(len(calls) == 1, MIXED)  # an answer to a question also approves everything beside it
            request_id, call = calls[0]
            questions = read_questions(as_object(call.get("args")).get("questions"))
            return Pause(dialect=self.name, request_id=usable_id(request_id), questions=questions)
        tools = tuple(tool_request(request_id, call.get("name"), call.get("args")) for request_id, call in calls)
        return Pause(dialect=self.name, request_id=tools[0].id, tools=tools)

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content:
        if pause.questions:
            answers = [{"answer": each} for each in checked_choices(pause, answer)]
            return Content([{"data": {"decision_type": "approve", "ask_user_answers": answers}}])
        denial = {"decision_type": "reject", "rejection_reason": answer.reason}
        return Content([{"data": {"decision_type": "approve"} if answer.approved else denial}])


def _calls(confirmation: Json) -> list[tuple[object, Json]]:
    """What a decision would let run, by id. If the call is to another agent, that is the other agent's tools."""
    payload = as_object(as_object(as_object(confirmation.get("args")).get("toolConfirmation")).get("payload"))
    if "hitl_parts" not in payload:
        return [(confirmation.get("id"), original_call(confirmation))]
    inner = objects(payload["hitl_parts"], limits.APPROVAL_TOOLS, "tools")
    return [(each.get("id"), as_object(each.get("originalFunctionCall"))) for each in inner]
