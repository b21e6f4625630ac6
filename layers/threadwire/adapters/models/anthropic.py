"""Claude through Anthropic's Messages API."""

from anthropic import AsyncAnthropic
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.profiles.anthropic import AnthropicModelProfile
from pydantic_ai.providers.anthropic import AnthropicProvider

from threadwire.adapters.models.claude import binds_reasoning, claude_settings
from threadwire.adapters.models.endpoint import Credentials, Endpoint
from threadwire.adapters.models.http import PLACEHOLDER_KEY, http_client
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt


def open_endpoint(model: LanguageModel, credentials: Credentials, prompt: Prompt, silence: float) -> Endpoint:
    key = {"x-api-key": credentials.key} if credentials.key else {}
    client = AsyncAnthropic(
        base_url=model.base_url.removesuffix("/v1"),  # the SDK adds it
        api_key=PLACEHOLDER_KEY,
        max_retries=0,
        http_client=http_client(credentials.headers | key),
    )
    profile = AnthropicProvider.model_profile(model.name) or {}
    overrides = AnthropicModelProfile(
        json_schema_transformer=None,  # `tools` has fitted them
        anthropic_binds_thinking_blocks=False,  # or the library would repeat a refused request by itself
    )
    ttl = prompt.cache_lifetime if model.takes_cache_points else None
    settings = claude_settings(model, profile, prompt)
    if ttl and prompt.cache_after:
        settings["anthropic_cache_instructions"] = ttl
    messages = AnthropicModel(model.name, provider=AnthropicProvider(anthropic_client=client), profile=overrides)
    return Endpoint(messages, settings, ttl, binds_reasoning(profile))
