"""Gemini through Google's Gemini API."""

from google.genai import Client
from google.genai.types import HttpOptions, HttpRetryOptions
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from threadwire.adapters.http.client import trust
from threadwire.adapters.models.endpoint import Credentials, Endpoint, common_settings
from threadwire.adapters.models.http import PLACEHOLDER_KEY, http_client
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt

_VERSION = "v1beta"


def open_endpoint(model: LanguageModel, credentials: Credentials, prompt: Prompt, silence: float) -> Endpoint:
    key = {"x-goog-api-key": credentials.key} if credentials.key else {}
    # The SDK also makes clients that we never use. Given no TLS context, it would load the authorities for each.
    unused = {"verify": trust(""), "trust_env": False}
    options = HttpOptions(
        base_url=model.base_url.removesuffix(f"/{_VERSION}"),
        api_version=_VERSION,
        retry_options=HttpRetryOptions(attempts=1),
        httpx_async_client=http_client(credentials.headers | key),
        client_args=unused,
        async_client_args=unused | {"ssl": trust("")},
    )
    provider = GoogleProvider(client=Client(vertexai=False, api_key=PLACEHOLDER_KEY, http_options=options))
    return Endpoint(GoogleModel(model.name.removeprefix("models/"), provider=provider), common_settings(model))
