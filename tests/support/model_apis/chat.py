"""Chat Completions, with the rules of the strictest chat templates, and those of GPT, Gemini and DeepSeek by name."""

import json

from tests.support.http_stub import event_stream
from tests.support.model_apis import rules

PATH = r"(/openai)?/v1/chat/completions"
_NO_SIGNATURE = "skip_thought_signature_validator"


def check(body, request):
    check_chat(body)


def check_chat(body):
    assert body["stream"] and body["messages"][0]["role"] == "system"
    called, last = [], "system"
    for message in body["messages"][1:]:
        if message["role"] == "tool":
            assert called and message["tool_call_id"] == called.pop(0), "a result without its call"
        else:
            assert not called, "a call without its result"
            assert message["role"] in ("user", "assistant") and message["role"] != last, "roles must alternate"
            called = [each["id"] for each in message.get("tool_calls", ())]
        last = message["role"]
    assert not called and last != "assistant"
    for message in body["messages"]:
        for part in message["content"] if isinstance(message.get("content"), list) else ():
            assert part["type"] == "text" or message["role"] == "user", "only a user's message can hold a file"
            assert part["type"] != "file" or part["file"]["file_data"].startswith("data:application/pdf;"), (
                rules.ONLY_PDF
            )
    for name, schema in tools(body).items():
        rules.check_openai_tool(name, schema)
    if body["model"].startswith(("gpt-5.6", "gpt-6")) and body.get("tools"):
        assert body.get("reasoning_effort") == "none", "Function tools with reasoning_effort need /v1/responses"
    for message in body["messages"]:
        if calls := message.get("tool_calls"):
            assert all(isinstance(json.loads(each["function"]["arguments"]), dict) for each in calls)
            if body["model"].startswith("gemini-3"):
                signed = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
                assert signed in (_NO_SIGNATURE, _signature(calls[0]["function"]["name"])), "no thought_signature"
            if body["model"].startswith("deepseek"):
                assert "reasoning_content" in message, "The `reasoning_content` must be passed back to the API"


def tools(body):
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", ())}


def system(body):
    return [body["messages"][0]["content"]]


def messages(body):
    return body["messages"][1:]


def results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def chunk(delta, reason=None, **more):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}], **more}


def as_stream(chunks):
    return event_stream(f"data: {each if each == '[DONE]' else json.dumps(each)}\n\n".encode() for each in chunks)


def stream(reply, body, request):
    return as_stream(_chunks(reply, body.get("model", "")))


def _signature(name):
    return rules.signature("gemini", name)


def _chunks(reply, model):
    is_gemini = model.startswith("gemini-3")
    yield chunk({"role": "assistant", "content": None})
    if reply.thinking and not is_gemini:
        yield chunk({"reasoning_content": reply.thinking})
    for piece in rules.pieces(reply):
        yield chunk({"content": piece})
    for index, (name, arguments) in enumerate(reply.calls):
        head = {"index": index, "id": "call_0", "function": {"name": name, "arguments": ""}}
        if is_gemini and index == 0:
            head["extra_content"] = {"google": {"thought_signature": _signature(name)}}
        yield chunk({"tool_calls": [head]})
        for piece in rules.halves(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, reply.stop)
    if reply.usage:
        yield {"choices": [], "usage": {"prompt_tokens": reply.usage[0], "completion_tokens": reply.usage[1]}}
    yield "[DONE]"
