"""Chat Completions as other servers speak it: vLLM, llama.cpp, Ollama, LiteLLM, OpenRouter, DeepSeek and more."""

import re
from collections.abc import AsyncIterator
from typing import Any, cast

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDelta, ChoiceDeltaToolCall, ChoiceDeltaToolCallFunction
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider

from threadwire.adapters.models.call_fragments import CallFragments
from threadwire.adapters.models.reasoning import GATEWAY_BLOCKS
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.reply import ModelError, Trouble

_GATEWAY_FIELDS = ("reasoning_details", "thinking_blocks")  # signed reasoning from OpenRouter and from LiteLLM
_BLOCK_TEXTS = ("text", "summary", "thinking")
# Gemini 3 refuses a call without a signature, and documents this one for calls that it did not write.
_UNSIGNED_GEMINI_CALL = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_SIGNS_CALLS = re.compile(r"gemini-(?![12]\b)", re.I)
_REQUIRES_REASONING_FIELD = re.compile(r"deepseek|kimi", re.I)
_MISTRAL = re.compile(r"(mis|mix|magis|minis|devs|codes)tral", re.I)


class ChatModel(OpenAIChatModel):
    def __init__(self, model: LanguageModel, provider: Provider[AsyncOpenAI]) -> None:
        self._family = f"{model.name} {model.base_url}"
        overrides = OpenAIModelProfile(
            json_schema_transformer=None,  # `tools` has fitted them
            thinking_tags=cast(Any, None),  # `think_tags` hides them, for every provider alike
            openai_chat_supports_multiple_system_messages=False,  # many chat templates take only one
            openai_chat_streaming_requires_finish_reason=True,
            openai_chat_streaming_repeats_usage_totals=True,  # a server that sends usage twice sends totals
            openai_chat_function_tools_require_reasoning_off=False,  # a gateway may allow both, so the server decides
            openai_chat_supports_max_completion_tokens=not (
                _MISTRAL.search(self._family) or _REQUIRES_REASONING_FIELD.search(self._family)
            ),
        )
        super().__init__(model.name, provider=provider, profile=overrides)

    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _RepairedStream

    def _map_model_response(self, message: ModelResponse) -> Any:
        sent: Any = super()._map_model_response(message)
        sent |= (message.provider_details or {}).get(GATEWAY_BLOCKS, {})
        if calls := sent.get("tool_calls"):
            if _SIGNS_CALLS.search(self.model_name) and "reasoning_details" not in sent:
                calls[0].setdefault("extra_content", _UNSIGNED_GEMINI_CALL)
            if _REQUIRES_REASONING_FIELD.search(self._family) and self._is_makers_api:
                sent.setdefault("reasoning_content", "")
        return sent

    @property
    def _is_makers_api(self) -> bool:
        """Other hosts name a model `maker/model`, and some of them refuse a field that they do not know."""
        return "/" not in self.model_name

    async def _map_messages(self, *arguments: Any, **options: Any) -> list[Any]:
        """Many chat templates refuse two user messages in a row, and Mistral's refuse one after a tool's."""
        messages: list[Any] = []
        mapped: list[Any] = await super()._map_messages(*arguments, **options)
        for message in mapped:
            follows = messages[-1]["role"] if messages and message["role"] == "user" else None
            if follows == "user":
                messages[-1]["content"] = _joined(messages[-1]["content"], message["content"])
            elif follows == "tool" and _MISTRAL.search(self._family):
                messages += [{"role": "assistant", "content": "Noted."}, message]
            else:
                messages.append(message)
        for message in messages:
            if message["role"] == "user":
                message["content"] = _plain_if_text(message["content"])
        return messages


class _RepairedStream(OpenAIStreamedResponse):
    """Hands the library each chunk as OpenAI would have sent it."""

    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        fragments = CallFragments()
        blocks: dict[str, list[Json]] = {}
        block_bytes, ended_badly = 0, False
        async for chunk in super().validate_chunks():
            if str(chunk.object) == "error":  # vLLM's error in mid-stream, which the SDK takes for a chunk
                raise ModelAPIError(self.model_name, "an error in the stream", body=chunk.model_extra, in_stream=True)
            chunk.created = 0  # unused, and not always in seconds
            for choice in (chunk.choices or [])[:1]:
                delta = choice.delta = choice.delta or ChoiceDelta()
                if not isinstance(delta.content, str | list | None):
                    raise TypeError("content that is not text")
                if ended_badly:  # a gateway may close a stream that failed with a `stop` of its own
                    choice.finish_reason = None
                ended_badly = ended_badly or choice.finish_reason not in (None, "", "stop", "tool_calls")
                delta.tool_calls = [_repaired(call, fragments) for call in delta.tool_calls or ()]
                for name in _GATEWAY_FIELDS:
                    for block in getattr(delta, name, None) or ():
                        block_bytes += sum(len(block.get(key) or "") for key in (*_BLOCK_TEXTS, "data", "signature"))
                        _add_block(blocks.setdefault(name, []), block)
                if block_bytes > limits.MODEL_REPLY_BYTES:  # no event carries them, so the reply does not count them
                    raise ModelError(Trouble.GARBAGE, "a reply past the size limit")
            yield chunk
        if blocks:
            self.provider_details = {**(self.provider_details or {}), GATEWAY_BLOCKS: blocks}


def _joined(*contents: str | list[Json]) -> list[Json]:
    lists = ([{"type": "text", "text": each}] if isinstance(each, str) else each for each in contents)
    return [*parts for parts in lists]


def _plain_if_text(content: str | list[Json]) -> str | list[Json]:
    """A server for models that read only text may refuse a list of parts."""
    if isinstance(content, str) or any(part["type"] != "text" for part in content):
        return content
    return "\n\n".join(part["text"] for part in content)


def _repaired(call: ChoiceDeltaToolCall, fragments: CallFragments) -> ChoiceDeltaToolCall:
    function = call.function or ChoiceDeltaToolCallFunction()
    fragment = fragments.read(call.index, call.id, function.name, function.arguments)
    return ChoiceDeltaToolCall.construct(
        index=fragment.place,
        id=fragment.id,
        function={"name": fragment.name, "arguments": fragment.arguments},
        **(call.model_extra or {}),
    )


def _add_block(blocks: list[Json], piece: Json) -> None:
    """A block's text comes in pieces and its signature last. It must go back as one."""
    last = blocks[-1] if blocks else {}
    continues = all(last.get(key) == piece.get(key) for key in ("type", "index")) and bool(last)
    if not continues or last.get("signature") or "data" in piece:
        blocks.append(dict(piece))
        return
    for key, value in piece.items():
        if value:
            last[key] = (last.get(key) or "") + value if key in _BLOCK_TEXTS else value
