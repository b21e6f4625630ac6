"""A prompt as the library's messages. The same start of a prompt always gives the same start of a request."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    InstructionPart,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters

from threadwire.adapters.models import reasoning
from threadwire.adapters.models.endpoint import Endpoint
from threadwire.adapters.models.reasoning import Reasoning, StoredPart
from threadwire.adapters.models.tools import FittedTools
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.messages import Message
from threadwire.core.hosted.turns import sendable

_CALL_ID = re.compile(r"[A-Za-z0-9_.:-]{1,40}")


class LibraryRequest:
    def __init__(self, endpoint: Endpoint, tools: FittedTools, prompt: Prompt, *, voids_earlier: bool) -> None:
        self.endpoint, self.tools, self.voids_earlier = endpoint, tools, voids_earlier
        self.model_id = f"{endpoint.model.system}:{endpoint.model.model_name}"
        self.carries_reasoning = False
        self.messages: list[ModelMessage] = []
        self._digest = hashlib.sha256(ascii(([text for _, text in prompt.system], list(prompt.tools))).encode())
        self._sent_calls: dict[str, ToolCallPart] = {}  # by our id
        self._sent_ids: set[str] = set()

        # The library puts a cache point after the last part that is not `dynamic`.
        cached = min(prompt.cache_after, default=len(prompt.system))
        system = [InstructionPart(text, dynamic=place > cached) for place, (_, text) in enumerate(prompt.system)]
        self.parameters = ModelRequestParameters(function_tools=tools.definitions, instruction_parts=system)
        self._add_messages(prompt)

    @property
    def prefix(self) -> str:
        """A digest of all that has been added so far, cache points aside."""
        return self._digest.hexdigest()[:16]

    def _add_messages(self, prompt: Prompt) -> None:
        messages = list(sendable(prompt))
        stored = [reasoning.read(message.reasoning) for message in messages]
        first_valid = max((place for place, each in enumerate(stored) if each and each.voids_earlier), default=0)
        cache_after = set(_cache_places(prompt, messages)) if self.endpoint.cache_ttl else set()
        for place, (message, kept) in enumerate(zip(messages, stored, strict=True)):
            if place < first_valid or not self._is_accepted(kept):
                kept = None
            files = list(_file_parts(message, prompt))
            if message.role == "assistant":
                self.messages.append(self._response(message, kept))
            elif message.role == "tool":
                call = self._sent_calls[message.call_id]
                self._add_part(ToolReturnPart(call.tool_name, _result(message.text, files), call.tool_call_id))
            else:
                self._add_part(UserPromptPart([*files, message.text] if files else message.text))
            if place in cache_after:
                self._add_part(UserPromptPart([CachePoint(ttl=self.endpoint.cache_ttl)]))
            if self.endpoint.binds_reasoning:
                sent = (message.role == "assistant", message.text, message.calls, kept and message.reasoning)
                self._digest.update(ascii(sent).encode())
                self._digest.update("".join(ascii(each.text) for each in message.files).encode())

    def _is_accepted(self, kept: Reasoning | None) -> bool:
        if kept is None or kept.model != self.model_id:
            return False
        return kept.prefix == self.prefix or not self.endpoint.binds_reasoning

    def _add_part(self, part: ModelRequestPart) -> None:
        if self.messages and isinstance(last := self.messages[-1], ModelRequest):
            last.parts = [*last.parts, part]
        else:
            self.messages.append(ModelRequest([part]))

    def _response(self, message: Message, kept: Reasoning | None) -> ModelResponse:
        self.carries_reasoning = self.carries_reasoning or kept is not None
        provider = self.endpoint.model.system
        text, calls = message.text, iter(message.calls)
        parts: list[ModelResponsePart] = []
        for each in _layout(message, kept):
            common: dict[str, Any] = {"id": each.id, "provider_name": provider, "provider_details": each.details}
            if each.kind == "thinking":
                parts.append(ThinkingPart(each.content, signature=each.signature, **common))
            elif each.kind == "text":
                piece, text = text[: each.length], text[each.length :]
                if piece.strip():  # providers refuse blank text
                    parts.append(TextPart(piece, **common))
            elif call := next(calls, None):
                # A signature can name the provider's id. Ours stands in for one that is odd or repeats.
                id = (
                    each.call_id if _CALL_ID.fullmatch(each.call_id) and each.call_id not in self._sent_ids else call.id
                )
                part = ToolCallPart(self.tools.their_name(call.name), call.arguments, id, **common)
                self._sent_calls[call.id] = part
                self._sent_ids.add(id)
                parts.append(part)
        details = {reasoning.GATEWAY_BLOCKS: kept.gateway_blocks} if kept else None
        return ModelResponse(
            parts, model_name=self.endpoint.model.model_name, provider_name=provider, provider_details=details
        )


def _file_parts(message: Message, prompt: Prompt) -> Iterator[str | BinaryContent]:
    for each in message.files:
        yield each.text
        if each.sends_bytes:
            yield BinaryContent(
                prompt.contents[each.file.key], media_type=each.file.media_type, identifier=each.file.id
            )


def _result(text: str, files: list[str | BinaryContent]) -> str | list[str | BinaryContent]:
    """With its texts as one, since some providers would be sent a list of them as JSON."""
    text = "\n".join([text, *(part for part in files if isinstance(part, str))])
    binary = [part for part in files if isinstance(part, BinaryContent)]
    return [text, *binary] if binary else text


def _layout(message: Message, kept: Reasoning | None) -> list[StoredPart]:
    """The parts in the order that the model wrote them, corrected for text that has been changed since."""
    parts = list(kept.parts) if kept else []
    if sum(part.length for part in parts) != len(message.text):
        first_text = next((part for part in parts if part.kind == "text"), StoredPart(kind="text"))
        place = next((place for place, part in enumerate(parts) if part.kind != "thinking"), len(parts))
        parts = [part for part in parts if part.kind != "text"]
        parts.insert(place, first_text.model_copy(update={"length": len(message.text)}))
    missing = len(message.calls) - sum(part.kind == "call" for part in parts)
    return parts + [StoredPart(kind="call")] * missing


def _cache_places(prompt: Prompt, messages: list[Message]) -> Iterator[int]:
    """A point cannot follow the model's own message, nor split the results of one step."""
    for place in prompt.cache_after_messages:
        while place >= 0 and messages[place].role == "assistant":
            place -= 1
        while place >= 0 and place + 1 < len(messages) and messages[place + 1].role == "tool":
            place += 1
        yield place
