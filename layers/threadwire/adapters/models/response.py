"""Sends a request and reads the library's events into a reply.

The library is asynchronous and its caller is not. All requests run on one event loop, on a thread of its own, because
the connections that they share belong to a loop.
"""

import asyncio
import functools
import json
import queue
import threading
import time
from collections.abc import Iterator
from typing import cast

from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import (
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPart,
    ToolCallPartDelta,
)
from pydantic_ai.settings import ModelSettings

from threadwire.adapters.models import reasoning
from threadwire.adapters.models.errors import check_ending
from threadwire.adapters.models.request import LibraryRequest
from threadwire.adapters.models.think_tags import ThinkTags
from threadwire.core.agents.measurement import Usage
from threadwire.core.base import limits
from threadwire.core.base.text import size
from threadwire.core.hosted.reply import RETRACT, ModelError, Reply, Trouble

_TICK = 0.5  # how often a silent stream gives its caller the chance to leave
_loop_lock = threading.Lock()

_Item = ModelResponseStreamEvent | ModelResponse | Exception


def read_reply(request: LibraryRequest, reply: Reply, silence: float) -> Iterator[str]:
    """Only the model's own output resets `silence`. Keep-alives and empty chunks do not."""
    items: queue.SimpleQueue[_Item] = queue.SimpleQueue()
    with _loop_lock:
        sending = asyncio.run_coroutine_threadsafe(_send(request, items), _event_loop())
    tags, deadline = ThinkTags(), time.monotonic() + silence
    try:
        while not isinstance(item := _next(items, deadline), ModelResponse):
            text, hidden = _content(item)
            if text or hidden:
                deadline = time.monotonic() + silence
            reply.grow(text + hidden)
            shown = tags.feed(text)
            if tags.retracts:
                reply.pieces.clear()
                yield RETRACT
            yield _show(shown, reply)
    finally:
        sending.cancel()
    _finish(request, item, reply)
    yield _show(tags.finish(), reply)


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-requests", daemon=True).start()
    return loop


async def _send(request: LibraryRequest, items: queue.SimpleQueue[_Item]) -> None:
    try:
        async with model_request_stream(
            request.endpoint.model,
            request.messages,
            model_settings=cast(ModelSettings, request.endpoint.settings),
            model_request_parameters=request.parameters,
            instrument=False,
        ) as events:
            async for event in events:
                items.put(event)
        items.put(events.get())
    except Exception as error:
        items.put(error)


def _next(items: queue.SimpleQueue[_Item], deadline: float) -> ModelResponseStreamEvent | ModelResponse | None:
    if (left := deadline - time.monotonic()) <= 0:
        raise ModelError(Trouble.PASSING, "the model fell silent")
    try:
        item = items.get(timeout=min(left, _TICK))
    except queue.Empty:
        return None
    if isinstance(item, Exception):
        raise item
    return item


def _content(event: ModelResponseStreamEvent | None) -> tuple[str, str]:
    """What an event adds to the answer's text, and to the reasoning or the calls."""
    match event:
        case PartStartEvent(part=TextPart(content=text)) | PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
            return text, ""
        case PartStartEvent(part=ThinkingPart() as part):
            return "", part.content + (part.signature or "")
        case PartDeltaEvent(delta=ThinkingPartDelta() as delta):
            return "", (delta.content_delta or "") + (delta.signature_delta or "")
        case PartStartEvent(part=ToolCallPart() as call):
            return "", call.tool_name + _as_json(call.args)
        case PartDeltaEvent(delta=ToolCallPartDelta(args_delta=arguments)):
            return "", _as_json(arguments)
    return "", ""


def _show(text: str, reply: Reply) -> str:
    text = text.replace(RETRACT, "")
    if text:
        reply.pieces.append(text)
    return text


def _finish(request: LibraryRequest, response: ModelResponse, reply: Reply) -> None:
    if (usage := response.usage).input_tokens > 0:
        counts = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
        reply.usage = Usage(*(max(count, 0) for count in counts))
    reply.cut_off = check_ending(response) == "length"
    for place, call in enumerate(response.tool_calls):
        reply.call(place, request.tools.our_name(call.tool_name), _as_json(call.args))
    stored = reasoning.to_store(response, request.model_id, request.prefix, voids_earlier=request.voids_earlier)
    # Signatures that no event carried were not counted. Without its reasoning the conversation still goes on.
    written = size(reply.text) + sum(size(_as_json(call.args)) for call in response.tool_calls)
    reply.reasoning = stored if size(stored) + written <= limits.MODEL_REPLY_BYTES else ""
    reply.finished = True


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False) if arguments else ""
