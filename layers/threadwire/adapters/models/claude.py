"""What holds for Claude both on Bedrock and at Anthropic."""

from collections.abc import Mapping
from typing import Any

from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP

from threadwire.adapters.models import reasoning
from threadwire.adapters.models.endpoint import common_settings
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt


def claude_settings(model: LanguageModel, profile: Mapping[str, Any], prompt: Prompt) -> dict[str, Any]:
    """Claude before 4.6 reasons within a budget of tokens, which brings two rules of its own."""
    settings = common_settings(model)
    effort = settings.get("thinking")
    if effort:
        settings.pop("temperature", None)  # Claude takes none while it reasons
    if effort and profile.get("supports_thinking") and not profile.get("anthropic_supports_adaptive_thinking"):
        if _turn_began_without_reasoning(prompt):  # reasoning cannot be turned on between a call and its answer
            del settings["thinking"]
        else:  # the limit includes the budget, and must exceed it
            settings["max_tokens"] += ANTHROPIC_THINKING_BUDGET_MAP[effort]
    return settings


def binds_reasoning(profile: Mapping[str, Any]) -> bool:
    return bool(profile.get("anthropic_binds_thinking_blocks"))


def _turn_began_without_reasoning(prompt: Prompt) -> bool:
    first_step = None
    for message in prompt.messages:
        if message.role == "assistant":
            first_step = (first_step or message) if message.calls else None
    return first_step is not None and reasoning.read(first_step.reasoning) is None
