"""The scripted model of the demo's hosted agent, served as a user's own would be: by Chat Completions."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from typing import Any, NamedTuple
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from threadwire.core.base.estimate import tokens
from threadwire_sandbox.demo.prompts import ORDER_PROMPTS
from threadwire_sandbox.demo.reading import said

Json = dict[str, Any]

_ORDER = re.compile(r"\b(refund )?order #?(\d+)", re.IGNORECASE)
_SECONDS_A_WORD = 0.03


class Call(NamedTuple):
    name: str
    arguments: Json


def next_move(messages: list[Json]) -> str | Call:
    """The answer to the conversation so far, or the tool to call first."""
    asked = max(index for index, message in enumerate(messages) if message["role"] == "user")
    results = [_text(message) for message in messages[asked:] if message["role"] == "tool"]
    if not (wanted := _ORDER.search(said(_text(messages[asked])).words)):
        examples = "\n".join(f"- `{prompt.example}`" for prompt in ORDER_PROMPTS)
        return f"Hello! Threadwire runs me itself, from YAML. My model is a script. Try:\n\n{examples}"
    wants_refund, order = wanted.groups()
    if not results:
        return Call("get-order", {"id": order})
    if "in transit" not in results[0]:
        return f"I could not look up order {order}."
    if not wants_refund:
        return f"Order **{order}** is in transit, six days late. The runbook offers a refund after five."
    if len(results) == 1:
        return Call("refund-order", {"id": order, "reason": "Six days late"})
    return f"I refunded order **{order}** in full." if '"refunded"' in results[1] else f"Order {order} is not refunded."


def _text(message: Json) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


async def _complete(request: Request) -> Response:
    body = await request.json()
    if not body.get("stream"):
        return JSONResponse({"error": {"message": "This model only streams."}}, 400)
    return StreamingResponse(_events(body), media_type="text/event-stream")


async def _events(body: Json) -> AsyncIterator[str]:
    head = {"id": uuid4().hex, "object": "chat.completion.chunk", "created": int(time.time()), "model": body["model"]}

    def event(delta: Json, reason: str | None = None, **fields: Json) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return f"data: {json.dumps({**head, 'choices': [choice], **fields})}\n\n"

    move = next_move(body["messages"])
    yield event({"role": "assistant"})
    if isinstance(move, Call):
        function = {"name": move.name, "arguments": json.dumps(move.arguments)}
        yield event({"tool_calls": [{"index": 0, "id": uuid4().hex, "type": "function", "function": function}]})
    else:
        for word in re.findall(r"\S+\s*", move):
            yield event({"content": word})
            await asyncio.sleep(_SECONDS_A_WORD)
    read, written = tokens(json.dumps([body["messages"], body.get("tools")])), tokens(json.dumps(move))
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    yield event({}, "tool_calls" if isinstance(move, Call) else "stop", usage=usage)
    yield "data: [DONE]\n\n"


ROUTES = [Route("/v1/chat/completions", _complete, methods=["POST"])]
