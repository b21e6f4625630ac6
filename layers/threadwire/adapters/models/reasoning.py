"""What a model wants back from its own reply: its reasoning, the signatures, and the order of the parts.

It is stored as JSON in `Message.reasoning`. The text and the calls are stored once, in the message itself.
"""

import json
from typing import Any, Literal

from pydantic import ValidationError
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart

from threadwire.core.base.model import Model
from threadwire.core.base.text import well_formed

GATEWAY_BLOCKS = "gateway_blocks"  # in a response's details: fields that a gateway wants back on the message
_REASONING_FIELDS = ("reasoning", "reasoning_content")  # of Chat Completions, where it is wanted back unsigned


class StoredPart(Model):
    kind: Literal["thinking", "text", "call"]
    content: str = ""  # of thinking
    signature: str | None = None
    length: int = 0  # of text
    call_id: str = ""  # the provider's own
    id: str | None = None
    details: dict[str, Any] | None = None


class Reasoning(Model):
    model: str  # only the model that wrote it can read it
    prefix: str  # a digest of the request that it answered
    parts: list[StoredPart]
    gateway_blocks: dict[str, Any] = {}  # noqa: RUF012
    voids_earlier: bool = False  # the provider refused the reasoning before this one, so that is never sent again


def read(stored: str) -> Reasoning | None:
    """None also for the list that format 1 stored: that was signed against a request which cannot be rebuilt."""
    try:
        return Reasoning.model_validate_json(stored) if stored else None
    except ValidationError:
        return None


def to_store(response: ModelResponse, model: str, prefix: str, *, voids_earlier: bool) -> str:
    parts: list[StoredPart] = []
    for part in response.parts:
        if not isinstance(part, TextPart | ToolCallPart | ThinkingPart):
            continue
        common: dict[str, Any] = {"id": part.id, "details": part.provider_details}
        if isinstance(part, TextPart):
            parts.append(StoredPart(kind="text", length=len(part.content), **common))
        elif isinstance(part, ToolCallPart):
            parts.append(StoredPart(kind="call", call_id=part.tool_call_id, **common))
        elif _is_wanted_back(part, response):
            parts.append(StoredPart(kind="thinking", content=part.content, signature=part.signature, **common))
    blocks = (response.provider_details or {}).get(GATEWAY_BLOCKS, {})
    if not (blocks or voids_earlier or any(part.kind == "thinking" or part.details for part in parts)):
        return ""
    reasoning = Reasoning(model=model, prefix=prefix, parts=parts, gateway_blocks=blocks, voids_earlier=voids_earlier)
    text = json.dumps(reasoning.model_dump(exclude_defaults=True), ensure_ascii=False, separators=(",", ":"))
    return well_formed(text)


def _is_wanted_back(part: ThinkingPart, response: ModelResponse) -> bool:
    if part.signature or (part.provider_details or {}).get("thought_signature"):
        return True
    if part.id in _REASONING_FIELDS:
        return bool(response.tool_calls)
    # A summary in Responses comes in several parts with one id, of which only the first is signed.
    return bool(part.id) and any(
        isinstance(other, ThinkingPart) and other.id == part.id and other.signature for other in response.parts
    )
