"""The model that a hosted Agent runs on."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.faults import Problem
from threadwire.core.config.resource import Scope, SecretRef, Section
from threadwire.core.config.values import PositiveCount, Region, Url, shaped

_BEDROCK_ID = r"[a-z0-9-]+(\.[a-z0-9:-]+)+|arn:aws[a-z-]*:bedrock:[a-z0-9-]+:[0-9]*:[a-z-]+/[A-Za-z0-9.:/-]+"
_TAKES_CACHE_POINTS = r"anthropic\.claude-(?!3|v|instant)"


class LanguageModel(Section):
    provider: Literal["bedrock", "openai"] = "bedrock"
    name: Annotated[str, shaped(r"[!-~]+", limits.URL_BYTES, "the model's id, with no spaces")]
    region: Region | None = None
    url: Url | None = None
    api_key_secret_ref: SecretRef | None = None
    max_output_tokens: PositiveCount = 4096
    temperature: float | None = Field(default=None, ge=0, le=2)
    prompt_cache: bool | None = None

    @property
    def takes_cache_points(self) -> bool:
        """Bedrock refuses a request with cache points for a model that has no prompt cache."""
        return bool(re.search(_TAKES_CACHE_POINTS, self.name)) if self.prompt_cache is None else self.prompt_cache

    def problems(self, field: str, scope: Scope) -> Iterator[Problem]:
        if self.provider == "bedrock":
            if self.url or self.api_key_secret_ref:
                yield field, "url and apiKeySecretRef go with provider: openai. Add that, or remove them."
            elif not re.fullmatch(_BEDROCK_ID, self.name):
                yield f"{field}.name", "must be a Bedrock model's or inference profile's id, or its ARN."
            if (self.temperature or 0) > 1:
                yield f"{field}.temperature", "must be at most 1 on Bedrock."
            return
        if self.region or self.prompt_cache is not None:
            yield field, "region and promptCache go with provider: bedrock. Remove them."
        if not self.url:
            yield f"{field}.url", "is required. Write what comes before /chat/completions, such as https://host/v1."
        elif self.api_key_secret_ref:
            yield from scope.cleartext(f"{field}.url", self.url)
