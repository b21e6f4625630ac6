"""kagent 1.0's extension for questions and approvals, which any agent may use. It rides in the message's metadata."""

from threadwire.core.agents.a2a.dialects.adk import type_key
from threadwire.core.agents.a2a.dialects.base import (
    MIXED,
    Dialect,
    Prompt,
    checked_choices,
    objects,
    question,
    require,
    tool_request,
    usable_id,
)
from threadwire.core.agents.a2a.values import as_object
from threadwire.core.agents.a2a.wire import HITL, Content
from threadwire.core.agents.messages import Answer, Pause, Question
from threadwire.core.base import limits


class Kagent(Dialect):
    name = "kagent"

    def read_pause(self, prompt: Prompt) -> Pause | None:
        if HITL not in prompt.metadata:
            return None
        # kagent builds on ADK, so ADK's own request may ride along. Any other would go unanswered.
        require(all(map(type_key, prompt.parts)), MIXED)
        payload = as_object(prompt.metadata[HITL])
        nested = payload.get("nested")  # a sub-agent's request, which is the one to answer
        inner = as_object(nested).get("tools")
        if payload.get("type") == "tool_approval_request":
            require(not payload.get("questions"), MIXED)
            listed = objects(payload.get("tools"), 1 if nested else limits.APPROVAL_TOOLS, "tools")
            if nested:
                listed = objects(inner, limits.APPROVAL_TOOLS, "tools")
            tools = tuple(tool_request(each.get("id"), each.get("name"), each.get("args")) for each in listed)
            return Pause(dialect=self.name, request_id=tools[0].id, tools=tools)
        require(payload.get("type") == "ask_user_request", "its type is unknown")
        require(not payload.get("tools"), MIXED)
        asker = objects(inner, 1, "tools")[0] if nested else payload
        require(not nested or asker.get("name") == "ask_user", MIXED)
        questions = read_questions(payload.get("questions"))
        return Pause(dialect=self.name, request_id=usable_id(asker.get("id")), text=prompt.text, questions=questions)

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content:
        if pause.tools:
            reason = {} if answer.approved else {"rejection_reason": answer.reason or "denied"}
            approvals = [{"id": tool.id, "approved": answer.approved, **reason} for tool in pause.tools]
            text = "approved" if answer.approved else "rejected"
            return Content([{"text": text}], {"type": "tool_approval_response", "approvals": approvals})
        given = checked_choices(pause, answer)
        payload = {"type": "ask_user_response", "id": pause.request_id, "answers": [{"answer": each} for each in given]}
        return Content([{"text": "; ".join(", ".join(each) for each in given)}], payload)


def read_questions(listed: object) -> tuple[Question, ...]:
    return tuple(
        question(each.get("question"), each.get("choices"), multiple=each.get("multiple"))
        for each in objects(listed, limits.QUESTIONS, "questions")
    )
