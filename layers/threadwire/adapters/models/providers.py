"""The `Models` port."""

from collections.abc import Iterable, Iterator
from importlib import import_module

from threadwire.core.base.ports import Secrets
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.reply import ModelError, Reply, Trouble


def preload(models: Iterable[LanguageModel]) -> None:
    for model in models:
        import_module(f"threadwire.adapters.models.{'bedrock' if model.provider == 'bedrock' else 'openai_compatible'}")


class Providers:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def stream(
        self, model: LanguageModel, namespace: str, prompt: Prompt, reply: Reply, silence: float
    ) -> Iterator[str]:
        if model.provider == "bedrock":
            from threadwire.adapters.models import bedrock

            yield from bedrock.stream(model, prompt, reply, silence)
        else:
            from threadwire.adapters.models import openai_compatible

            yield from openai_compatible.stream(model, namespace, self._secrets, prompt, reply, silence)
        if not reply.finished:
            raise ModelError(Trouble.PASSING, "the stream ended early")

    def unfit(self, model: LanguageModel, tool: ToolSpec) -> str:
        return ""
