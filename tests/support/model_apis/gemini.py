"""Google's Gemini API, with the signatures that Gemini 3 requires on calls."""

import base64
import json
import re

from tests.support.http_stub import event_stream
from tests.support.model_apis import rules

PATH = r"/v1beta/models/[\w.-]+:streamGenerateContent\?alt=sse"
_STOPS = {"length": "MAX_TOKENS", "content_filter": "SAFETY", "tool_calls": "STOP", "stop": "STOP"}


def check(body, request):
    for name, schema in tools(body).items():
        assert re.match(r"[A-Za-z_]", name), "Invalid function name. Must start with a letter or an underscore"
        rules.check_tool(name, schema)
    for node in rules.walk(body["contents"]):
        media_type = node.get("mimeType") or node.get("mime_type") or "image/"
        assert media_type.startswith(("image/", "application/pdf")), rules.ONLY_PDF
    called = []
    for place, content in enumerate(body["contents"]):
        parts = content["parts"]
        answered = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
        assert parts and answered == called, "the function response parts must match the function call parts"
        calls = [part for part in parts if "functionCall" in part]
        called = [part["functionCall"]["name"] for part in calls]
        if calls:
            assert body["contents"][place - 1]["role"] == "user", "a function call turn must follow a user turn"
            signed = base64.urlsafe_b64decode(calls[0].get("thoughtSignature", ""))
            assert signed, "Function call is missing a thought_signature"
            genuine = base64.b64decode(rules.signature("gemini", called[0]))
            assert signed in (genuine, b"skip_thought_signature_validator"), "Corrupted thought signature"
    assert body["contents"][-1]["role"] == "user"


def tools(body):
    declared = [each for tool in body.get("tools", ()) for each in tool["functionDeclarations"]]
    return {each["name"]: each.get("parametersJsonSchema") or each["parameters_json_schema"] for each in declared}


def system(body):
    return [part["text"] for part in body["systemInstruction"]["parts"]]


def messages(body):
    return body["contents"]


def results(body):
    found = [node["functionResponse"]["response"] for node in rules.walk(body) if "functionResponse" in node]
    return [value for each in found for value in each.values()]


def stream(reply, body, request):
    return event_stream(f"data: {json.dumps(each)}\r\n\r\n".encode() for each in _chunks(reply))


def _chunks(reply):
    def chunk(*parts, **more):
        return {"candidates": [{"content": {"role": "model", "parts": parts}, **more}]}

    if reply.thinking:
        yield chunk({"text": reply.thinking, "thought": True})
    yield from (chunk({"text": piece}) for piece in rules.pieces(reply))
    for index, (name, arguments) in enumerate(reply.calls):
        signed = {} if index else {"thoughtSignature": rules.signature("gemini", name)}
        yield chunk({"functionCall": {"name": name, "args": json.loads(arguments)}, **signed})
    read, written = reply.usage or (0, 0)
    usage = {"usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written}}
    yield chunk({"text": ""}, finishReason=_STOPS.get(reply.stop, "OTHER")) | usage
