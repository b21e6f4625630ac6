"""What a model is told of a call. Whatever is not the tool's whole answer is marked as such."""

from typing import NamedTuple

from threadwire.core.agents.files import File
from threadwire.core.base.text import head_bytes, size, well_formed

_UNKNOWN = "[The outcome is unknown"


class Result(NamedTuple):
    text: str
    failed: bool = False
    is_part: bool = False  # more was left unread
    files: tuple[File, ...] = ()  # for the model
    attached: tuple[File, ...] = ()  # for the thread
    is_private: bool = False  # it was read with the token of the person whose turn it is

    def noting(self, *notes: str) -> Result:
        """With lines of our own at its end."""
        return self._replace(text="\n".join([self.text, *(f"[{note}]" for note in notes)]))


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
    if not text.strip():
        text = "[The result has no text.]" if result.files else "[The result is empty.]"
    return result._replace(text=text, is_part=False)
