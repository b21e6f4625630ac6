"""What a thread is told of the files that an agent would not take, or sent in vain."""

import re
from collections.abc import Sequence

from threadwire.core.base import limits

_NAMES_SHOWN = 5
_MARKUP = re.compile(r"[`<>&*\\\[\]]")

FAILED_WITH_FILES = "The agent's model may be unable to read images or documents. Try again in a new thread, with text."


def listed(names: Sequence[str]) -> str:
    """Somebody else's names for files, as code, in which nothing is a link or a mention."""
    shown = ", ".join(f"`{_MARKUP.sub('_', name) or 'a file'}`" for name in names[:_NAMES_SHOWN])
    return shown + (f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else "")


def megabytes(size: int) -> str:
    return f"{size // limits.MIB if size % limits.MIB == 0 else size / 1e6:g} MB"


def not_given(names: Sequence[str], why: str) -> str:
    return f"The agent was not given {listed(names)}: {why}"


def refused(names: Sequence[str]) -> str:
    return not_given(names, "its server does not take that type or size of file, so paste what matters as text.")


def not_with_answer(names: Sequence[str]) -> str:
    return not_given(names, "it takes only text as an answer to this question, so share that again once it replies.")


def not_uploaded(name: str, why: str) -> str:
    return f"The agent's file {listed([name])} was not uploaded: {why}"


SENDING_OFF = "files from the agent are switched off here (`chat.files.send`), so ask for it as text."
TOO_LARGE = f"it is over {megabytes(limits.ATTACHED_FILE_BYTES)}, so ask for a smaller one."
EMPTY = "it was empty or damaged, so ask for it again."
NOT_KEPT = "it could not be stored, so ask for it again."
TOO_MANY = f"Only the first {limits.FILES_A_REPLY} of the agent's files were uploaded. Ask for the others."
