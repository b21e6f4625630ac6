"""Models behind an OpenAI-compatible Chat Completions endpoint."""

import functools
from collections.abc import Iterator

import openai

from threadwire.adapters.http.client import trust
from threadwire.adapters.http.credentials import header_value, read_secret
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Secrets
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted import chat_completions
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.reply import ModelError, Reply, Trouble

_TOO_LONG = {"context_length_exceeded", "exceed_context_size_error"}  # OpenAI's code, and llama.cpp's type


def stream(
    model: LanguageModel, namespace: str, secrets: Secrets, prompt: Prompt, reply: Reply, silence: float
) -> Iterator[str]:
    body, ref = chat_completions.request(model, prompt), model.api_key_secret_ref
    for fresh in (False, True):  # a refused key may have been rotated
        try:
            key = header_value(read_secret(secrets, ref.path(namespace), fresh=fresh)) if ref else ""
            yield from _stream(_client(model.url or "", silence), key, body, reply)
            return
        except AgentError as error:
            trouble = Trouble.UNAUTHORIZED if error.fault is Fault.UNAUTHORIZED else Trouble.PASSING
            raise ModelError(trouble, error.detail) from None
        except ModelError as error:
            if fresh or not ref or error.trouble is not Trouble.UNAUTHORIZED:
                raise


def _stream(client: openai.OpenAI, key: str, body: Json, reply: Reply) -> Iterator[str]:
    try:
        # `chat.completions.create` would first walk every message against its type hints, which is slow.
        with client.post(
            "/chat/completions",
            body=body,
            options={"headers": {"Authorization": f"Bearer {key}" if key else openai.omit}},
            cast_to=object,
            stream=True,
            stream_cls=openai.Stream[object],
        ) as chunks:
            yield from map(chat_completions.Reader(reply).read, chunks)
    except openai.APIStatusError as error:
        raise ModelError(_trouble(error), f"HTTP {error.status_code}") from None
    except openai.APIError as error:
        raise ModelError(Trouble.PASSING, type(error).__name__) from None
    except (ValueError, RecursionError):
        raise ModelError(Trouble.GARBAGE, "a chunk that is not JSON") from None


def _trouble(error: openai.APIStatusError) -> Trouble:
    status, codes = error.status_code, {str(error.code), str(error.type)}
    if codes & _TOO_LONG:
        return Trouble.TOO_LONG
    if "content_filter" in codes:
        return Trouble.DECLINED
    if status in (401, 403):
        return Trouble.UNAUTHORIZED
    passes = status in (408, 429) or status >= 500
    return Trouble.PASSING if passes and "insufficient_quota" not in codes else Trouble.INVALID


@functools.cache
def _client(url: str, silence: float) -> openai.OpenAI:
    return openai.OpenAI(
        base_url=url,
        api_key="set on each request",
        max_retries=0,
        timeout=openai.Timeout(silence, connect=limits.AGENT_CONNECT_TIME),
        http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=False, verify=trust("")),
    )
