"""OpenAI, Azure and every server that speaks their API, through Responses or Chat Completions."""

from collections.abc import Mapping
from typing import Any, cast

from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.openai import OpenAIProvider

from threadwire.adapters.models.chat_completions import ChatModel
from threadwire.adapters.models.endpoint import Credentials, Endpoint, common_settings
from threadwire.adapters.models.http import PLACEHOLDER_KEY, http_client
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt

_Provider = OpenAIProvider | AzureProvider


def open_endpoint(model: LanguageModel, credentials: Credentials, prompt: Prompt, silence: float) -> Endpoint:
    provider = _provider(model, credentials)
    profile: Mapping[str, Any] = provider.model_profile(model.name) or {}
    settings = common_settings(model)
    if model.reasoning_effort and not profile.get("supports_thinking"):
        # The library does not know this name, as with most deployments and local models, and would drop the effort.
        settings["openai_reasoning_effort"] = model.reasoning_effort
    elif settings.get("thinking") and profile.get("openai_supports_reasoning"):
        settings.pop("temperature", None)  # GPT takes none while it reasons
    # Current GPT models refuse tools on Chat Completions while they reason, which they do by default.
    chat_cannot_reason = bool(
        prompt.tools
        and (OpenAIProvider.model_profile(model.name) or {}).get("openai_chat_function_tools_require_reasoning_off")
    )
    if _api(model, chat_cannot_reason) == "responses":
        return _responses(model, provider, settings)
    if chat_cannot_reason and not model.reasoning_effort and profile.get("openai_supports_reasoning_effort_none"):
        settings["openai_reasoning_effort"] = "none"
    return Endpoint(ChatModel(model, provider), settings)


def _api(model: LanguageModel, chat_cannot_reason: bool) -> str:
    if model.api:
        return model.api
    if model.provider == "azure" or not model.url or (model.is_at_public_url and chat_cannot_reason):
        return "responses"
    return "chat"  # which is all that most other servers have


def _responses(model: LanguageModel, provider: _Provider, settings: dict[str, Any]) -> Endpoint:
    overrides = OpenAIModelProfile(json_schema_transformer=None)  # `tools` has fitted them
    if model.reasoning_effort not in (None, "none"):
        overrides["openai_supports_encrypted_reasoning_content"] = True
    # The transcript is ours, so the provider keeps nothing and hands its reasoning back encrypted.
    settings["openai_store"] = False
    return Endpoint(OpenAIResponsesModel(model.name, provider=provider, profile=overrides), settings)


def _provider(model: LanguageModel, credentials: Credentials) -> _Provider:
    url, key = model.base_url, {"authorization": f"Bearer {credentials.key}"}
    if model.provider == "azure":
        key = {"api-key": credentials.key}
        url = url if url.endswith("/v1") else f"{url.removesuffix('/openai')}/openai/v1"
    http = http_client(credentials.headers | (key if credentials.key else {}))
    client = AsyncOpenAI(base_url=url, api_key=PLACEHOLDER_KEY, max_retries=0, http_client=http)
    if model.provider == "azure":
        return AzureProvider(openai_client=cast(Any, client))  # Azure's v1 API takes the plain client
    return OpenAIProvider(openai_client=client)
