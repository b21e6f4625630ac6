"""A configured model as the library calls it."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic_ai.models import Model

from threadwire.core.config.language_model import LanguageModel, ReasoningEffort


@dataclass(frozen=True, repr=False)
class Credentials:
    key: str
    headers: dict[str, str]  # from the config, with lower-case names
    secrets: tuple[str, ...]  # every secret value among them


@dataclass(frozen=True)
class Endpoint:
    model: Model[Any]
    settings: dict[str, Any]
    cache_ttl: Any = None  # of each cache point, as the library takes it; None sends no points
    binds_reasoning: bool = False  # it refuses signed reasoning once anything before that has changed


def common_settings(model: LanguageModel) -> dict[str, Any]:
    # The library would otherwise add to the system prompt in mid-conversation, which voids caches and signatures.
    settings: dict[str, Any] = {"max_tokens": model.max_output_tokens, "framing_announcement": "never"}
    if model.temperature is not None:
        settings["temperature"] = model.temperature
    if model.reasoning_effort:
        settings["thinking"] = _thinking(model.reasoning_effort)
    return settings


def _thinking(effort: ReasoningEffort) -> ReasoningEffort | Literal[False]:
    return False if effort == "none" else effort
