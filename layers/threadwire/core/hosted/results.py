"""What a model is told of a call. Whatever is not the tool's whole answer is marked as such."""

from typing import NamedTuple

from threadwire.core.base.text import head_bytes, size, well_formed

_UNKNOWN = "[The outcome is unknown"


class Result(NamedTuple):
    text: str
    failed: bool = False
    is_part: bool = False  # more was left unread


def failure(why: str, body: str = "") -> Result:
    return Result(f"[The call failed: {why}.]\n{body}".strip(), failed=True)


def not_run(why: str) -> Result:
    return Result(f"[The call was not run: {why.rstrip('.')}.]", failed=True)


def unknown(why: str) -> Result:
    advice = "It may have run. Check that before you call it again, if it changes anything."
    return Result(f"{_UNKNOWN}: {why}. {advice}]", failed=True)


def is_unknown(result: Result) -> bool:
    return result.failed and result.text.startswith(_UNKNOWN)


def bounded(result: Result, limit: int) -> Result:
    text = well_formed(result.text)
    if result.is_part or size(text) > limit:
        text = f"{head_bytes(text, limit)}\n[The result was cut at {limit} bytes. Ask for less to see the rest.]"
    return Result(text if text.strip() else "[The result is empty.]", result.failed)
