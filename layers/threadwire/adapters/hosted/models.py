"""Calling a model, whichever its provider."""

from collections.abc import Iterator

from threadwire.core.base.ports import Secrets
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.reply import ModelError, Reply, Trouble


def stream(
    model: LanguageModel, namespace: str, secrets: Secrets, prompt: Prompt, reply: Reply, silence: float
) -> Iterator[str]:
    """Fills in `reply`, and yields the text of each event, which may be none. Raises `ModelError`."""
    if model.provider == "bedrock":
        from threadwire.adapters.models import bedrock

        yield from bedrock.stream(model, prompt, reply, silence)
    else:
        from threadwire.adapters.models import openai_compatible

        yield from openai_compatible.stream(model, namespace, secrets, prompt, reply, silence)
    if not reply.finished:
        raise ModelError(Trouble.PASSING, "the stream ended early")
