"""The rules for a hosted Agent's model, most of which depend on its provider."""

import re
from collections.abc import Iterator

from threadwire.core.checks.backends import header_problems
from threadwire.core.checks.scope import Scope
from threadwire.core.config.faults import Problem
from threadwire.core.config.language_model import LanguageModel

_BEDROCK_ID = r"[a-z0-9-]+(\.[a-z0-9:-]+)+|arn:aws[a-z-]*:bedrock:[a-z0-9-]+:[0-9]*:[a-z-]+/[A-Za-z0-9.:/-]+"
_GOOGLE_ID = r"(models/|tunedModels/)?[A-Za-z0-9][A-Za-z0-9._-]*"  # it becomes part of a URL's path
# The fields that only some providers take, by their names in a config.
_PROVIDERS_OF = {
    "region": ("bedrock",),
    "url": ("openai", "anthropic", "google", "azure"),
    "apiKeySecretRef": ("openai", "anthropic", "google", "azure"),
    "api": ("openai", "azure"),
    "promptCache": ("bedrock", "anthropic"),
}


def problems(model: LanguageModel, field: str, scope: Scope) -> Iterator[Problem]:
    given = model.model_dump(by_alias=True, exclude_none=True)
    misplaced = [name for name, takers in _PROVIDERS_OF.items() if name in given and model.provider not in takers]
    for name in misplaced:
        takers = " or ".join(_PROVIDERS_OF[name])
        yield f"{field}.{name}", f"goes with provider: {takers}. Change the provider, or remove it."
    if not misplaced:  # the provider may be what is wrong, and then these would mislead
        yield from _name_problems(model, f"{field}.name")
        yield from _url_problems(model, f"{field}.url", scope)
    if (model.temperature or 0) > 1 and model.provider in ("bedrock", "anthropic"):
        yield f"{field}.temperature", f"must be at most 1 on {model.provider.title()}."
    yield from header_problems(f"{field}.headers", model.headers)


def _name_problems(model: LanguageModel, field: str) -> Iterator[Problem]:
    if model.provider == "bedrock" and not re.fullmatch(_BEDROCK_ID, model.name):
        yield field, "must be a Bedrock model's or inference profile's id, or its ARN."
    if model.provider == "google" and not re.fullmatch(_GOOGLE_ID, model.name):
        yield field, "must be a Gemini model's id, such as gemini-2.5-flash."


def _url_problems(model: LanguageModel, field: str, scope: Scope) -> Iterator[Problem]:
    if model.url:
        if model.secret_refs:
            yield from scope.cleartext(field, model.url)
    elif model.provider == "azure":
        yield field, "is required. Write the resource's endpoint, such as https://NAME.openai.azure.com."
    elif model.provider != "bedrock" and not model.secret_refs:
        own_server = "Write your server's address, such as https://host/v1"
        yield field, f"is required without a key. {own_server}, or add apiKeySecretRef to use {model.base_url}."
