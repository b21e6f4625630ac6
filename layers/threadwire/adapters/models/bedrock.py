"""Models on Bedrock, through ConverseStream and the function's own role."""

from collections.abc import Sequence
from typing import Any

from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockModelProfile, BedrockProvider

from threadwire.adapters.aws.regional import client
from threadwire.adapters.models.claude import binds_reasoning, claude_settings
from threadwire.adapters.models.endpoint import Credentials, Endpoint, common_settings
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt


class _Converse(BedrockConverseModel):
    """Puts the system prompt's cache points where the prompt asks. The library has room for only one."""

    cache_after: Sequence[int] = ()

    def _add_instruction_cache_points(self, system_prompt: list[Any], instruction_parts: Any, settings: Any) -> None:
        if ttl := settings.get("bedrock_cache_instructions"):
            for place in sorted({each for each in self.cache_after if each < len(system_prompt)}, reverse=True):
                system_prompt.insert(place + 1, self._get_cache_point(ttl))


def open_endpoint(model: LanguageModel, credentials: Credentials, prompt: Prompt, silence: float) -> Endpoint:
    overrides = BedrockModelProfile(
        json_schema_transformer=None,  # `tools` has fitted them
        bedrock_supported_on_converse=True,  # Bedrock knows best, and says so in its refusal
        bedrock_supports_prompt_caching=model.takes_cache_points,
        bedrock_supports_tool_result_status=False,  # only some models take it, and a failure is marked in its text
        bedrock_send_back_thinking_parts=True,
    )
    provider = BedrockProvider(bedrock_client=client("bedrock-runtime", model.region, silence))
    converse = _Converse(model.name, provider=provider, profile=overrides)
    converse.cache_after = prompt.cache_after
    profile = converse.profile
    is_claude = profile.get("bedrock_thinking_variant") == "anthropic"
    settings = claude_settings(model, profile, prompt) if is_claude else common_settings(model)
    if is_claude:
        settings["citations"] = True  # or Bedrock gives it only the text of a PDF, and none of its pictures
    # True leaves `ttl` out. That means five minutes, and a model without the choice refuses the field.
    lasts_an_hour = prompt.cache_lifetime == "1h" and "1h" in profile.get("supported_cache_retentions", ())
    ttl = ("1h" if lasts_an_hour else True) if model.takes_cache_points else None
    settings |= {"bedrock_cache_instructions": ttl or False, "extra_headers": credentials.headers}
    return Endpoint(converse, settings, ttl, binds_reasoning(profile) or model.is_opaque)
