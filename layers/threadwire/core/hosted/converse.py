"""Bedrock's ConverseStream: a prompt as its request, and its events as a reply."""

import base64
import json

from threadwire.core.agents.measurement import Usage
from threadwire.core.base.ports import Json
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.messages import Message
from threadwire.core.hosted.reply import ModelError, Reply, Trouble
from threadwire.core.hosted.turns import sendable

_CACHE_POINT = {"cachePoint": {"type": "default"}}
_BAD_STOPS = {
    "guardrail_intervened": Trouble.DECLINED,
    "content_filtered": Trouble.DECLINED,
    "refusal": Trouble.DECLINED,
    "malformed_model_output": Trouble.PASSING,
    "malformed_tool_use": Trouble.PASSING,
    "model_context_window_exceeded": Trouble.TOO_LONG,
}


def request(model: LanguageModel, prompt: Prompt) -> Json:
    caches = model.takes_cache_points
    system: list[Json] = []
    for index, (_, text) in enumerate(prompt.system):
        system += [{"text": text}, _CACHE_POINT] if caches and index in prompt.cache_after else [{"text": text}]
    messages: list[Json] = []
    for message in sendable(prompt):
        role = "assistant" if message.role == "assistant" else "user"
        if not messages or messages[-1]["role"] != role:  # roles must alternate
            messages.append({"role": role, "content": []})
        messages[-1]["content"] += _blocks(message)
    if caches and prompt.cache_messages:
        messages[-1]["content"].append(_CACHE_POINT)
    settings: Json = {"maxTokens": model.max_output_tokens}
    if model.temperature is not None:
        settings["temperature"] = model.temperature
    body = {"modelId": model.name, "system": system, "messages": messages, "inferenceConfig": settings}
    tools = [
        {"name": name, "description": description or name, "inputSchema": {"json": json.loads(schema)}}
        for name, description, schema in prompt.tools
    ]
    return body | {"toolConfig": {"tools": [{"toolSpec": tool} for tool in tools]}} if tools else body


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":  # only some models take a `status`, and a failure is marked in its text
        return [{"toolResult": {"toolUseId": message.call_id, "content": [{"text": message.text}]}}]
    if not message.calls:
        return [{"text": message.text}]
    return [
        *({"reasoningContent": _thought(each)} for each in json.loads(message.reasoning or "[]")),
        *([{"text": message.text}] if message.text.strip() else []),
        *(
            {"toolUse": {"toolUseId": call.id, "name": call.name, "input": json.loads(call.arguments)}}
            for call in message.calls
        ),
    ]


def _thought(stored: Json) -> Json:
    if "redacted" in stored:
        return {"redactedContent": base64.b64decode(stored["redacted"])}
    return {"reasoningText": {"text": stored.get("text", ""), "signature": stored["signature"]}}


class Reader:
    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._thoughts: dict[int, dict[str, list[str]]] = {}

    def read(self, event: Json) -> str:
        """The answer text that `event` adds."""
        match event:
            case {"contentBlockDelta": {"delta": {"text": text}}}:
                return self._reply.write(text)
            case {"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": {"name": name}}}}:
                self._reply.call(index, name)
            case {"contentBlockDelta": {"contentBlockIndex": index, "delta": {"toolUse": {"input": piece}}}}:
                self._reply.call(index, arguments=piece)
            case {"contentBlockDelta": {"contentBlockIndex": index, "delta": {"reasoningContent": delta}}}:
                self._think(index, delta)
            case {"messageStop": {"stopReason": reason}}:
                self._stop(reason)
            case {"metadata": {"usage": usage}}:
                cached = usage.get("cacheReadInputTokens", 0)
                read = usage["inputTokens"] + cached + usage.get("cacheWriteInputTokens", 0)
                self._reply.usage = Usage(read, usage["outputTokens"], cached)
        return ""

    def _think(self, index: int, delta: Json) -> None:
        for name, piece in delta.items():
            if name == "redactedContent":
                name, piece = "redacted", base64.b64encode(piece).decode()
            if isinstance(piece, str):
                self._thoughts.setdefault(index, {}).setdefault(name, []).append(self._reply.grow(piece))

    def _stop(self, reason: str) -> None:
        if reason in _BAD_STOPS:
            raise ModelError(_BAD_STOPS[reason], reason)
        # Only a model that signs its reasoning wants it back.
        signed = [each for each in self._thoughts.values() if each.keys() & {"signature", "redacted"}]
        thoughts = [{name: "".join(pieces) for name, pieces in each.items()} for each in signed]
        self._reply.reasoning = json.dumps(thoughts) if thoughts else ""
        self._reply.finished, self._reply.cut_off = True, reason == "max_tokens"
