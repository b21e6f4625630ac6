"""What a provider's refusal, or the way that its reply ended, means for a turn."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

from threadwire.core.base import limits
from threadwire.core.base.text import well_formed
from threadwire.core.hosted.reply import ModelError, Trouble

# There is no common code for a request that is too long, and each server words it in its own way.
_TOO_LONG = re.compile(
    r"context[ _-]?(length|window|size|limit)|maximum (context|prompt|model|input|sequence) (length|size|tokens)"
    r"|(input|prompt|request|messages?|conversation)( is| was| are)? too (long|large)|too many (input |prompt )?tokens"
    r"|(input|prompt)\b.{0,60}\b(exceed|longer than|greater than|must have less than)"
    r"|exceed\w* (the )?(model'?s? )?(max(imum)? )?token limit|reduce the length|max_model_len|range of input length"
    r"|inputs. tokens \+|too large for model|request_too_large|max(imum)? (message|prompt) tokens|token limit exceeded",
    re.I,
)
_REFUSED_REASONING = re.compile(
    r"signature|thinking.{0,3} block|encrypted[ _]content|reasoning(_content|_details|')", re.I
)
# Some servers answer a file that their model cannot read with a 404 or a 500.
_REFUSED_FILE = re.compile(r"image input|mmproj|not (a )?multi-?modal|(failed|unable) to \w+ (the )?image", re.I)
_FILTERED = re.compile(r"content_?(filter|policy)|ResponsibleAIPolicyViolation", re.I)
_CODE = re.compile(r"[\w.-]{1,64}", re.ASCII)

# Other servers' words for how a reply ended. The library knows each provider's own.
_WHOLE = {"stop", "eos", "eos_token", "end", "end_turn", "stop_sequence", "complete", "completed", "tool_use"}
_WHOLE |= {"tool_call", "tool_calls"}
_AT_OUTPUT_LIMIT = {"length", "max_tokens", "max_output_tokens", "model_length"}
_DECLINED = {"content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety", "sensitive"}


def check_ending(response: ModelResponse) -> Literal["whole", "length"]:
    """Raises unless the reply is known to be whole or cut at the output limit. `abort` and `error` are neither."""
    raw = str((response.provider_details or {}).get("finish_reason") or "").lower()
    reasons = {raw, response.finish_reason}
    detail = _code(raw) or "the stream ended early"
    if raw == "model_context_window_exceeded":
        raise ModelError(Trouble.TOO_LONG, detail)
    if reasons & _DECLINED:
        raise ModelError(Trouble.DECLINED, _code(raw) or "a refusal")
    if reasons & _AT_OUTPUT_LIMIT:
        return "length"
    if reasons & _WHOLE:
        return "whole"
    raise ModelError(Trouble.PASSING, detail)


def model_error(error: Exception, secrets: Iterable[str]) -> ModelError:
    """For anything that the library or an SDK raised."""
    if not isinstance(error, exceptions.ModelAPIError):
        trouble = Trouble.INVALID if isinstance(error, exceptions.UserError) else Trouble.GARBAGE
        if isinstance(error, exceptions.ContentFilterError):
            trouble = Trouble.DECLINED
        return ModelError(trouble, type(error).__name__, _quotable(str(error), secrets))
    status = _status(error)
    said = _reason(error.body) or (error.message if error.body is None else str(error.body))
    words = f"{error.provider_error_code} {error.provider_error_type} {said}"
    detail = " ".join(filter(None, [f"HTTP {status}" if status else "", _code(error.provider_error_code)]))
    return ModelError(_trouble(error, status, words), detail or type(error).__name__, _quotable(said, secrets))


def refuses_reasoning(error: ModelError) -> bool:
    return error.trouble is Trouble.INVALID and bool(_REFUSED_REASONING.search(f"{error.detail} {error.said}"))


def _status(error: exceptions.ModelAPIError) -> int | None:
    """The library gives none for a redirect, so that is read from the SDK's own error."""
    response = getattr(error.__cause__, "response", None)
    return getattr(error, "status_code", None) or getattr(response, "status_code", None)


def _trouble(error: exceptions.ModelAPIError, status: int | None, words: str) -> Trouble:
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return Trouble.INVALID  # waiting does not help
    if status == 429 or isinstance(error, exceptions.ModelConnectionError):
        return Trouble.PASSING  # before the next rule, since a rate limit also speaks of too many tokens
    if status == 413 or isinstance(error, exceptions.ModelContextWindowExceededError) or _TOO_LONG.search(words):
        return Trouble.TOO_LONG
    if _FILTERED.search(words):
        return Trouble.DECLINED
    if _REFUSED_FILE.search(words):
        return Trouble.INVALID
    if status in (401, 403) or isinstance(error, exceptions.ModelAuthenticationError):
        return Trouble.UNAUTHORIZED
    if status == 404 or isinstance(error, exceptions.ModelNotFoundError):
        return Trouble.NOT_FOUND
    if status == 408 or isinstance(error, exceptions.ModelServerError | exceptions.ModelUnavailableError):
        return Trouble.PASSING
    if isinstance(error, exceptions.ModelRequestRejectedError) or 300 <= (status or 0) < 500:
        return Trouble.INVALID
    return Trouble.GARBAGE if isinstance(error.__cause__, ValueError) else Trouble.PASSING


def _reason(body: object, depth: int = 0) -> str:
    """The messages in an error's body. OpenRouter has its upstream provider's under `metadata.raw`."""
    if isinstance(body, str) or depth > 4:
        return body if isinstance(body, str) else ""
    keys = ("error", "Error", "message", "Message", "detail", "msg", "metadata", "raw")
    inner = [body.get(key) for key in keys] if isinstance(body, dict) else body if isinstance(body, list) else []
    return " ".join(dict.fromkeys(filter(None, (_reason(each, depth + 1) for each in inner))))


def _quotable(said: str, secrets: Iterable[str]) -> str:
    for secret in filter(None, secrets):
        said = said.replace(secret, "[redacted]")
    return well_formed(" ".join(said.split())[: limits.MODEL_REASON_CHARS])


def _code(value: str | None) -> str:
    """A log gets the provider's code only if it looks like one."""
    return value if value and _CODE.fullmatch(value) else ""
