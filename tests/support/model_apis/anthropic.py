"""Anthropic's Messages API."""

import json
import re

from tests.support.model_apis import rules

PATH = r"/v1/messages(\?beta=true)?"
_STOPS = {"length": "max_tokens", "content_filter": "refusal", "tool_calls": "tool_use", "stop": "end_turn"}


def check(body, request):
    assert request.headers["anthropic-version"] and body["stream"] and body["max_tokens"]
    assert json.dumps(body).count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control may be provided"
    for name, schema in tools(body).items():
        rules.check_claude_tool(name, schema)
    for node in rules.walk(body["messages"]):
        assert node.get("type") != "document" or node["source"]["media_type"] == "application/pdf", rules.ONLY_PDF
    called, ids = [], []
    for place, message in enumerate(body["messages"]):
        blocks = message["content"]
        assert blocks and all(each["text"].strip() for each in blocks if "text" in each), "text must not be blank"
        assert [each.get("tool_use_id") for each in blocks[: len(called)]] == called, "`tool_use` without a result"
        called = [each["id"] for each in blocks if each["type"] == "tool_use"]
        ids += called
        for each in blocks:
            if each["type"] == "thinking":
                assert each["signature"] == _signature(body, each["thinking"], place), rules.STALE
    assert len(set(ids)) == len(ids) and all(re.fullmatch(r"[\w-]+", id) for id in ids), "`tool_use` ids must be unique"
    assert body["messages"][0]["role"] == body["messages"][-1]["role"] == "user"
    step = rules.first_step(body["messages"], lambda each: each["type"] == "tool_use")
    begins_well = not step or step[0]["type"] == "thinking"
    rules.check_claude_budget(body.get("thinking"), body["max_tokens"], body.get("temperature"), begins_well)


def tools(body):
    return {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())}


def system(body):
    return [body["system"]] if isinstance(body["system"], str) else [block["text"] for block in body["system"]]


def messages(body):
    return body["messages"]


def results(body):
    found = [node["content"] for node in rules.walk(body["messages"]) if node.get("type") == "tool_result"]
    return [each if isinstance(each, str) else each[0]["text"] for each in found]


def stream(reply, body, request):
    return rules.named_events(_events(reply, body))


def _signature(body, thinking, place):
    return rules.claude_signature(body["model"], thinking, body.get("system"), tools(body), body["messages"][:place])


def _block(index, start, deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}


def _events(reply, body):
    step, (read, written) = len(body["messages"]), reply.usage or (0, 0)
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": read, "output_tokens": 1}}}
    if reply.thinking:
        thought = {"type": "thinking_delta", "thinking": reply.thinking}
        signed = {"type": "signature_delta", "signature": _signature(body, reply.thinking, step)}
        yield from _block(0, {"type": "thinking", "thinking": "", "signature": ""}, [thought, signed])
    if reply.text:
        deltas = ({"type": "text_delta", "text": piece} for piece in rules.pieces(reply))
        yield from _block(1, {"type": "text", "text": ""}, deltas)
    for index, (name, arguments) in enumerate(reply.calls, 2):
        deltas = ({"type": "input_json_delta", "partial_json": piece} for piece in rules.halves(arguments))
        yield from _block(index, {"type": "tool_use", "id": f"toolu_{step}_{index}", "name": name, "input": {}}, deltas)
    ending = {"stop_reason": _STOPS.get(reply.stop, reply.stop)}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": written}}
    yield {"type": "message_stop"}
