"""OpenAI's Chat Completions: a prompt as its request, and its chunks as a reply."""

import json
from typing import Any

from threadwire.core.agents.measurement import Usage
from threadwire.core.base.ports import Json
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.reply import ModelError, Reply, Trouble
from threadwire.core.hosted.turns import sendable


def request(model: LanguageModel, prompt: Prompt) -> Json:
    # Many chat templates take one system message only, and roles that alternate.
    messages: list[Json] = [{"role": "system", "content": "\n\n".join(text for _, text in prompt.system)}]
    for message in sendable(prompt):
        if message.role == "tool":
            messages.append({"role": "tool", "tool_call_id": message.call_id, "content": message.text})
        elif message.calls:
            calls = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in message.calls
            ]
            messages.append({"role": "assistant", "content": message.text or None, "tool_calls": calls})
        elif message.role != "assistant" and messages[-1]["role"] == "user":
            messages[-1]["content"] += f"\n\n{message.text}"
        else:
            messages.append({"role": "assistant" if message.role == "assistant" else "user", "content": message.text})
    body: Json = {"model": model.name, "messages": messages, "max_completion_tokens": model.max_output_tokens}
    body |= {"stream": True, "stream_options": {"include_usage": True}}
    if model.temperature is not None:
        body["temperature"] = model.temperature
    if prompt.tools:
        functions = ({"name": n, "description": d, "parameters": json.loads(s)} for n, d, s in prompt.tools)
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    return body


class Reader:
    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._ids: dict[object, object] = {}

    def read(self, chunk: Any) -> str:
        """The answer text that `chunk` adds."""
        try:
            return self._read(chunk)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            raise ModelError(Trouble.GARBAGE, "a chunk of an unknown shape") from None

    def _read(self, chunk: Json) -> str:
        reply = self._reply
        if (usage := chunk.get("usage")) and usage.get("prompt_tokens"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            counts = (usage["prompt_tokens"], usage.get("completion_tokens"), cached)
            reply.usage = Usage(*(max(int(count or 0), 0) for count in counts))
        if not chunk.get("choices"):
            return ""
        choice = chunk["choices"][0]
        delta, reason = choice.get("delta") or {}, choice.get("finish_reason")
        if delta.get("refusal") or reason == "content_filter":
            raise ModelError(Trouble.DECLINED, "a refusal")
        for call in delta.get("tool_calls") or ():
            index, function = call.get("index"), call.get("function") or {}
            if function.get("name"):  # some servers give every call one index, and tell them apart by id
                self._ids[index] = call.get("id")
            reply.call((index, self._ids.get(index)), function.get("name") or "", function.get("arguments") or "")
        reply.grow(delta.get("reasoning_content") or "")
        if reason:
            reply.finished, reply.cut_off = True, reason == "length"
        return reply.write(delta.get("content") or "")
