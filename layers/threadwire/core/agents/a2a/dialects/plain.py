"""Any framework that we do not know. Its pause is a question, and data that comes with it is shown whole."""

from threadwire.core.agents.a2a.dialects.base import NO_PROMPT, Dialect, Prompt, require, typed_value, whole
from threadwire.core.agents.a2a.values import as_list, as_object
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause


class Plain(Dialect):
    name = "text"

    def read_pause(self, prompt: Prompt) -> Pause:
        unknown = [part.get("data", part) for part in prompt.parts]
        # An extension puts its request in the metadata. A lone value there is a label, such as a trace id.
        if structured := {key: value for key, value in prompt.metadata.items() if as_object(value) or as_list(value)}:
            unknown.append(structured)
        require(prompt.text.strip() or unknown, "it asks nothing")
        data = whole(unknown[0] if len(unknown) == 1 else unknown) if unknown else ""
        text = prompt.text if prompt.text.strip() else NO_PROMPT
        return Pause(dialect=self.name, request_id=prompt.message_id, text=text, data=data)

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content:
        value = typed_value(answer.text) if pause.data else None
        return Content([{"data": value} if isinstance(value, dict) else {"text": answer.text}])
