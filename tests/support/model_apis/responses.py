"""OpenAI's Responses API, also as Azure serves it. It stores nothing, so an item's id alone finds nothing."""

from tests.support.model_apis import rules

PATH = r"(/openai)?/v1/responses"
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


def check(body, request):
    assert body["stream"] and body.get("store") is False, "a request that would be stored"
    assert "authorization" not in request.headers or not request.path.startswith("/openai"), "Azure takes api-key"
    if body.get("reasoning", {}).get("effort", "none") != "none":
        assert "temperature" not in body, "Unsupported parameter: 'temperature'"
    for tool in body.get("tools", ()):
        assert tool.get("strict") is False, "tools are strict by default, and then every property must be required"
        rules.check_openai_tool(tool["name"], tool["parameters"])
    waiting, items = [], body["input"]
    for item, following in zip(items, [*items[1:], {}], strict=True):
        if item.get("type") == "reasoning":
            assert item.get("encrypted_content") == _encrypted(body, item["id"]), "invalid_encrypted_content"
            assert following.get("id"), "Item of type 'reasoning' was provided without its required following item"
        elif item.get("type") == "function_call":
            waiting.append(item["call_id"])
        elif item.get("type") == "function_call_output":
            assert item["call_id"] in waiting, "No tool call found for function call output"
            waiting.remove(item["call_id"])
    assert not waiting, "No tool output found for function call"


def tools(body):
    return {tool["name"]: tool["parameters"] for tool in body.get("tools", ())}


def system(body):
    return [body["instructions"]]


def messages(body):
    return body["input"]


def results(body):
    return [item["output"] for item in body["input"] if item.get("type") == "function_call_output"]


def stream(reply, body, request):
    return rules.named_events(each | {"sequence_number": number} for number, each in enumerate(_events(reply, body)))


def _encrypted(body, id):
    return rules.signature(body["model"], id)


def _events(reply, body):
    def item(step, value):
        return {"type": f"response.output_item.{step}", "output_index": 0, "item": value}

    def delta(kind, id, piece):
        return {"type": f"response.{kind}.delta", "item_id": id, "output_index": 0, "content_index": 0, "delta": piece}

    step = len(body["input"])
    response = {"id": f"resp_{step}", "object": "response", "created_at": 1, "model": body["model"], "output": []}
    yield {"type": "response.created", "response": response | {"status": "in_progress"}}
    if reply.thinking:
        thought = {"type": "reasoning", "id": f"rs_{step}", "summary": []}
        yield item("added", thought)
        wanted = "reasoning.encrypted_content" in body.get("include", ())
        yield item("done", thought | {"encrypted_content": _encrypted(body, thought["id"]) if wanted else None})
    if reply.text:
        yield item("added", {"type": "message", "id": f"msg_{step}", "role": "assistant", "content": []})
        yield from (delta("output_text", f"msg_{step}", piece) for piece in rules.pieces(reply))
    for index, (name, arguments) in enumerate(reply.calls):
        call = {"type": "function_call", "id": f"fc_{step}_{index}", "call_id": f"call_{step}_{index}", "name": name}
        yield item("added", call | {"arguments": ""})
        yield from (delta("function_call_arguments", call["id"], piece) for piece in rules.halves(arguments))
        yield item("done", call | {"arguments": arguments})
    if reply.usage:
        response["usage"] = {"input_tokens": reply.usage[0], "output_tokens": reply.usage[1]}
    if reply.stop in _INCOMPLETE:
        ending = {"status": "incomplete", "incomplete_details": {"reason": _INCOMPLETE[reply.stop]}}
    else:
        ending = {"status": "completed" if reply.stop in ("stop", "tool_calls") else "failed"}
    yield {"type": f"response.{ending['status']}", "response": response | ending}
