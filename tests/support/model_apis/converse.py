"""Bedrock's ConverseStream. Requests and events are checked against botocore's service model."""

import base64
import json
import re
import struct
import zlib
from functools import cache
from urllib.parse import unquote

import botocore.session
from botocore.validate import ParamValidator

from tests.support.http_stub import Response
from tests.support.model_apis import rules

PATH = r"/model/([^/]+)/converse-stream"
_STOPS = {"length": "max_tokens", "content_filter": "content_filtered", "tool_calls": "tool_use", "stop": "end_turn"}
_CACHES_FOR_AN_HOUR = re.compile(r"claude-[a-z]+-(4-[5-9]|5)")


def check(body, request):
    check_converse(body | {"modelId": _model(request)})


def check_converse(body):
    check_shape(body, _bedrock().operation_model("ConverseStream").input_shape)
    messages, called = body["messages"], []
    assert [each["role"] for each in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
    for message in messages:
        blocks = message["content"]
        assert blocks and all(block["text"].strip() for block in blocks if "text" in block), "blank text"
        assert [block["toolResult"]["toolUseId"] for block in blocks if "toolResult" in block] == called
        called = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
        assert not called or "toolConfig" in body, "a call in a request without tools"
    assert json.dumps(body).count('{"cachePoint"') <= 4
    for point in (node["cachePoint"] for node in rules.walk(body) if "cachePoint" in node):
        assert "ttl" not in point or _CACHES_FOR_AN_HOUR.search(body["modelId"]), "extraneous key [ttl]"
    _check_files(messages)
    if "claude" in body["modelId"]:
        _check_claude(body)
    elif "nova" in body["modelId"]:
        for name, schema in tools(body).items():
            assert "-" not in name, "Model produced invalid sequence as part of ToolUse"
            assert schema.keys() <= {"type", "properties", "required"}, "extraneous key is not permitted"


def _check_files(messages):
    images, documents = (
        [node[kind] for node in rules.walk(messages) if kind in node] for kind in ("image", "document")
    )
    assert len(images) <= 20 and len(documents) <= 5, "too many images or documents"
    assert len({each["name"] for each in documents}) == len(documents), (
        "Messages can't contain duplicate document names"
    )
    assert all(re.fullmatch(r"( ?[A-Za-z0-9()\[\]-])+", each["name"]) for each in documents), "a document's name"
    for message in messages:
        kinds = {kind for block in message["content"] for kind in block}
        assert "document" not in kinds or "text" in kinds, "A text block must be included when using documents"


def _check_claude(body):
    for name, schema in tools(body).items():
        rules.check_claude_tool(name, schema)
    for place, message in enumerate(body["messages"]):
        for block in message["content"]:
            if thought := block.get("reasoningContent", {}).get("reasoningText"):
                assert thought["signature"] == _signature(body["modelId"], body, thought["text"], place), rules.STALE
    settings, step = body.get("inferenceConfig", {}), rules.first_step(body["messages"], lambda each: "toolUse" in each)
    thinking = body.get("additionalModelRequestFields", {}).get("thinking")
    begins_well = not step or "reasoningContent" in step[0]
    rules.check_claude_budget(thinking, settings.get("maxTokens"), settings.get("temperature"), begins_well)


def tools(body):
    specs = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", ()) if "toolSpec" in tool]
    return {spec["name"]: spec["inputSchema"]["json"] for spec in specs}


def system(body):
    return [block["text"] for block in body["system"] if "text" in block]


def messages(body):
    return body["messages"]


def results(body):
    return [node["toolResult"]["content"][0]["text"] for node in rules.walk(body["messages"]) if "toolResult" in node]


def stream(reply, body, request):
    signed = reply.thinking and _signature(_model(request), body, reply.thinking, len(body["messages"]))
    return Response(200, map(_frame, _events(reply, signed)), {"Content-Type": "application/vnd.amazon.eventstream"})


def _model(request):
    return unquote(re.fullmatch(PATH, request.path)[1])


def _signature(model, body, thinking, place):
    return rules.claude_signature(model, thinking, body.get("system"), tools(body), body["messages"][:place])


def _frame(event):
    check_shape(event, _bedrock().shape_for("ConverseStreamOutput"))
    ((name, payload),) = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    named = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + b"\x07" + struct.pack(">H", len(value)) + value.encode()
        for key, value in named.items()
    )
    content = json.dumps(payload, default=lambda blob: base64.b64encode(blob).decode()).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(content), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + content
    return message + struct.pack(">I", zlib.crc32(message))


def _events(reply, signed):
    def delta(index, **change):
        return {"contentBlockDelta": {"contentBlockIndex": index, "delta": change}}

    yield {"messageStart": {"role": "assistant"}}
    if reply.thinking:
        yield delta(0, reasoningContent={"text": reply.thinking})
        yield delta(0, reasoningContent={"signature": signed})
        yield {"contentBlockStop": {"contentBlockIndex": 0}}
    for piece in rules.pieces(reply):
        yield delta(1, text=piece)
    if reply.throttled:
        yield {"throttlingException": {"message": "secret-detail"}}
        return
    if reply.text:
        yield {"contentBlockStop": {"contentBlockIndex": 1}}
    for index, (name, arguments) in enumerate(reply.calls, 2):
        start = {"toolUse": {"toolUseId": f"tooluse_{index}", "name": name}}
        yield {"contentBlockStart": {"contentBlockIndex": index, "start": start}}
        yield from (delta(index, toolUse={"input": piece}) for piece in rules.halves(arguments))
        yield {"contentBlockStop": {"contentBlockIndex": index}}
    yield {"messageStop": {"stopReason": _STOPS.get(reply.stop, reply.stop)}}
    if reply.usage:
        usage = {"inputTokens": reply.usage[0], "outputTokens": reply.usage[1], "totalTokens": sum(reply.usage)}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}


@cache
def _bedrock():
    return botocore.session.get_session().get_service_model("bedrock-runtime")


def check_shape(value, shape):
    report = ParamValidator().validate(value, shape)
    assert not report.has_errors(), report.generate_report()
    _check_constraints(value, shape)


def _check_constraints(value, shape):
    """The service model's patterns, enums and maxima, which botocore's validator leaves to the service."""
    rules = shape.metadata
    if shape.type_name == "structure" and not shape.is_document_type:
        for name, member in value.items():
            _check_constraints(member, shape.members[name])
    elif shape.type_name == "list":
        for member in value:
            _check_constraints(member, shape.member)
    elif shape.type_name == "string":
        assert re.fullmatch(rules.get("pattern", "(?s).*"), value), (shape.name, value)
        assert value in rules.get("enum", [value]), (shape.name, value)
    if "max" in rules:
        assert (len(value) if hasattr(value, "__len__") else value) <= rules["max"], shape.name
