"""The model that a hosted Agent runs on."""

import re
from typing import Annotated, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.backend import Header
from threadwire.core.config.price import Price
from threadwire.core.config.resource import SecretRef, Section
from threadwire.core.config.values import PositiveCount, Region, Url, shaped

Provider = Literal["bedrock", "openai", "anthropic", "google", "azure"]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

_TAKES_CACHE_POINTS = r"anthropic\.claude-(?!3|v|instant)"
_PUBLIC_URLS = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
}


class LanguageModel(Section):
    provider: Provider = "bedrock"
    name: Annotated[str, shaped(r"[!-~]+", limits.URL_BYTES, "the model's id, with no spaces")]
    region: Region | None = None
    url: Url | None = None
    api: Literal["chat", "responses"] | None = None
    api_key_secret_ref: SecretRef | None = None
    headers: list[Header] = Field(default_factory=list, max_length=limits.HEADERS)
    max_output_tokens: PositiveCount = 4096
    temperature: float | None = Field(default=None, ge=0, le=2)
    reasoning_effort: ReasoningEffort | None = None
    prompt_cache: bool | None = None
    price: Price | None = None

    @property
    def base_url(self) -> str:
        """Where requests go. Bedrock has none, since its address follows from the Region."""
        return (self.url or _PUBLIC_URLS.get(self.provider, "")).rstrip("/")

    @property
    def is_at_public_url(self) -> bool:
        return self.base_url == _PUBLIC_URLS.get(self.provider)

    @property
    def is_opaque(self) -> bool:
        """Whether its name is an ARN that does not say which model is behind it."""
        return self.name.startswith("arn:") and not re.search(r":(foundation-model|inference-profile)/", self.name)

    @property
    def secret_refs(self) -> list[SecretRef]:
        return [ref for ref in (self.api_key_secret_ref, *(header.value_secret_ref for header in self.headers)) if ref]

    @property
    def takes_cache_points(self) -> bool:
        """Bedrock refuses cache points for a model that has no prompt cache. OpenAI and Google cache unasked."""
        if self.prompt_cache is not None:
            return self.prompt_cache
        if self.provider == "bedrock":
            return bool(re.search(_TAKES_CACHE_POINTS, self.name))
        return self.provider == "anthropic"
