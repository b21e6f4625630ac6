"""The `Models` port."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import import_module

from pydantic_ai.usage import RequestUsage

from threadwire.adapters.http.credentials import (
    configured_headers,
    header_value,
    read_secret,
    require_private_if_cleartext,
)
from threadwire.adapters.models import tools
from threadwire.adapters.models.endpoint import Credentials, Endpoint
from threadwire.adapters.models.errors import model_error, refuses_reasoning
from threadwire.adapters.models.lazy_anthropic import lazy_anthropic
from threadwire.adapters.models.request import LibraryRequest
from threadwire.adapters.models.response import read_reply
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base.ports import Secrets
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.resource import SecretRef
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.reply import ModelError, Reply, Trouble

# The library warns of each event and setting that it skips. Some warnings quote the reply, which no log may get.
warnings.filterwarnings("ignore", category=UserWarning, module="pydantic_ai")

_TROUBLE_OF = {Fault.UNAUTHORIZED: Trouble.UNAUTHORIZED, Fault.REJECTED: Trouble.INVALID}


def preload(models: Iterable[LanguageModel]) -> None:
    """Loads these models' SDKs and no others, so that the first turn does not wait for them."""
    with lazy_anthropic():
        for model in models:
            _opener(model)
    # The library reads every provider's token counts through a table that it loads on first use.
    nothing = {"model": "", "usage": {"prompt_tokens": 0, "completion_tokens": 0}}
    RequestUsage.extract(nothing, provider="openai", provider_url="", provider_fallback="openai", api_flavor="chat")


class Providers:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def stream(
        self, model: LanguageModel, namespace: str, prompt: Prompt, reply: Reply, silence: float
    ) -> Iterator[str]:
        """A request is repeated only after a refusal that we can mend: of an old key, or of old reasoning."""
        fitted = tools.FittedTools(model, prompt.tools)
        fresh = reasoning_refused = False
        while True:
            credentials = self._credentials(model, namespace, fresh=fresh)
            endpoint = _opener(model)(model, credentials, prompt, silence)
            request = LibraryRequest(endpoint, fitted, prompt, voids_earlier=reasoning_refused)
            try:
                yield from read_reply(request, reply, silence)
                return
            except ModelError:
                raise
            except Exception as raised:  # an SDK meets a reply of the wrong shape with any kind of error
                error = model_error(raised, credentials.secrets)
            if reply.length:
                raise error
            if error.trouble is Trouble.UNAUTHORIZED and credentials.secrets and not fresh:
                fresh = True
            elif refuses_reasoning(error) and request.carries_reasoning:
                prompt, reasoning_refused = _without_reasoning(prompt), True
            else:
                raise error

    def unfit(self, model: LanguageModel, tool: ToolSpec) -> str:
        return tools.unfit(model, tool)

    def _credentials(self, model: LanguageModel, namespace: str, *, fresh: bool) -> Credentials:
        values: list[str] = []

        def secret(ref: SecretRef) -> str:
            values.append(read_secret(self._secrets, ref.path(namespace), fresh=fresh))
            return values[-1]

        try:
            if model.url and model.secret_refs:
                require_private_if_cleartext(model.url)
            key = header_value(secret(model.api_key_secret_ref)) if model.api_key_secret_ref else ""
            headers = configured_headers(model.headers, secret)
        except AgentError as error:
            raise ModelError(_TROUBLE_OF.get(error.fault, Trouble.PASSING), error.detail) from None
        return Credentials(key, headers, tuple(values))


def _without_reasoning(prompt: Prompt) -> Prompt:
    return replace(prompt, messages=[replace(message, reasoning="") for message in prompt.messages])


def _opener(model: LanguageModel) -> Callable[[LanguageModel, Credentials, Prompt, float], Endpoint]:
    """A layer holds only the SDKs that its config names, so each provider's file is imported by name."""
    module = import_module(f"threadwire.adapters.models.{'openai' if model.provider == 'azure' else model.provider}")
    return module.open_endpoint  # type: ignore[no-any-return]
