"""Strands Agents: a pause is a list of interrupts, each raised by a tool or a hook."""

from threadwire.core.agents.a2a.dialects.base import Dialect, Prompt, objects, require, tool_request, usable_id
from threadwire.core.agents.a2a.values import as_text
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause
from threadwire.core.base import limits
from threadwire.core.base.ports import Json

_HANDOFF = "strands:handoff-to-user"  # the one interrupt that Strands defines as a question


class Strands(Dialect):
    name = "strands"

    def read_pause(self, prompt: Prompt) -> Pause | None:
        if (payload := prompt.only_payload("interrupts")) is None:
            return None
        interrupts = objects(payload["interrupts"], limits.APPROVAL_TOOLS, "interrupts")
        if handoff := next((each for each in interrupts if each.get("name") == _HANDOFF), None):
            # Strands raises again whichever interrupts were left unanswered.
            text = as_text(handoff.get("reason"))
            require(text.strip(), "it asks nothing")
            return Pause(dialect=self.name, request_id=usable_id(handoff.get("interruptId")), text=text)
        tools = tuple(
            tool_request(each.get("interruptId"), each.get("name"), each.get("reason")) for each in interrupts
        )
        # One hook raises the same interrupt id each time, so the message is what tells two requests apart.
        return Pause(dialect=self.name, request_id=prompt.message_id or tools[0].id, tools=tools)

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content | None:
        if not pause.tools:
            return Content([_response(pause.request_id, answer.text)])
        # Any response resumes the tool or hook that asked, and only that code knows which ones mean no:
        # to Strands' own steering hook, "no" is a truthy value.
        return Content([_response(tool.id, "yes") for tool in pause.tools]) if answer.approved else None


def _response(interrupt_id: str, response: str) -> Json:
    return {"data": {"interruptResponse": {"interruptId": interrupt_id, "response": response}}}
