"""A scripted Chat Completions server for the frameworks' own agents. The last word of a message picks the reply."""

import json
import re
import time
import uuid

from tests.support.agent_scenarios import ANSWER
from tests.support.http_stub import as_json, event_stream, stub

SLOW_ANSWER = " ".join(f"w{number}" for number in range(30))
_CHOICES = {"choices": ["db1", "db2"], "options": [{"label": "db1"}, {"label": "db2"}]}  # for kagent, and for Agno
_QUESTIONS = {"questions": [{"question": "Which host?", "header": "Host", **_CHOICES}]}


def scripted_model():
    return stub(_respond)


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)


def _decide(asked):
    """The reply's text, and the tool call that follows it."""
    last = asked["messages"][-1]
    if last["role"] == "tool":
        said = re.sub(r'^\{"result": "(.*)"\}$', r"\1", _text(last))  # as ADK wraps it
        return f"The tool said: {said}", None
    if "[Attached: " in (sent := json.dumps(asked["messages"])) or "<untrusted-data" in sent:
        marks = {"words": "[Attached: ", "log": "<untrusted-data", "image": '"data:image/png;base64,iVBOR'}
        return " ".join(name for name, mark in marks.items() if mark in sent), None
    word = _text(last).split()[-1]
    tools = {tool["function"]["name"]: tool["function"] for tool in asked.get("tools") or []}
    if word == "ask":
        return "", ("ask_user", _QUESTIONS if "questions" in json.dumps(tools["ask_user"]) else {})
    if word in tools:
        return "Let me check.", (word, {"host": "db1"})
    if word == "count":
        return f"{sum(message['role'] == 'user' for message in asked['messages'])} so far.", None
    return SLOW_ANSWER if word == "slowly" else ANSWER, None


def _respond(request):
    asked = json.loads(request.body)
    text, call = _decide(asked)
    calls = {}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        calls = {
            "tool_calls": [{"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}]
        }
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    head = {"id": uuid.uuid4().hex, "created": int(time.time()), "model": asked["model"]}
    finish = "tool_calls" if call else "stop"
    pause = 0.1 if text == SLOW_ANSWER else 0
    if not asked.get("stream"):
        time.sleep(30 * pause)
        choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **calls}}
        return as_json({**head, "object": "chat.completion", "usage": usage, "choices": [choice]})

    def chunk(delta, finish_reason=None, **more):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return (
            f"data: {json.dumps({**head, 'object': 'chat.completion.chunk', 'choices': [choice], **more})}\n\n".encode()
        )

    def chunks():
        yield chunk({"role": "assistant", "content": ""})
        for word in re.findall(r"\s*\S+", text):
            yield chunk({"content": word})
            time.sleep(pause)
        if calls:
            yield chunk(calls)
        yield chunk({}, finish, usage=usage)
        yield b"data: [DONE]\n\n"

    return event_stream(chunks())
