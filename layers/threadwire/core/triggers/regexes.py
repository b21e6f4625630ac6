"""Regular expressions that a config or a preset gives. RE2 runs them in time linear in the text."""

import math
from functools import lru_cache
from typing import Any

import re2

from threadwire.core.base import limits
from threadwire.core.base.text import head_bytes
from threadwire.core.slack.reading import FieldName, Fields

# The limits count Go's instructions, which step by characters. RE2's step by bytes: `.{0,900}` is 1,802 and 8,104.
_PER_INSTRUCTION = 4.5
_TOO_LARGE = "Use * or + in place of a counted repeat such as {0,1000}."


@lru_cache(maxsize=1024)
def _compiled(regex: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(regex.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
    if "too large" in reason or "repetition size" in reason:
        raise ValueError(f"repeats too much to compile. {_TOO_LARGE}")
    raise ValueError(f"is not valid RE2: {reason[:80]}. Correct it; RE2 has no lookaround and no backreferences.")


def instructions(regex: str) -> int:
    return math.ceil(int(_compiled(regex).programsize) / _PER_INSTRUCTION)


def check_regex(regex: str) -> None:
    """Raises `ValueError` with the fix."""
    if (count := instructions(regex)) > limits.REGEX_INSTRUCTIONS:
        raise ValueError(
            f"compiles to {count} instructions, over the {limits.REGEX_INSTRUCTIONS} allowed. {_TOO_LARGE}"
        )


def group_names(regex: str) -> list[str]:
    return [name.decode() for name in _compiled(regex).groupindex]


class SearchedFields:
    """A message's fields, ready to search. Triggers often have the same regex, so results are remembered."""

    def __init__(self, fields: Fields) -> None:
        self._heads = {name: head_bytes(text, limits.MATCHED_FIELD_BYTES).encode() for name, text in fields.items()}
        self._searched: dict[tuple[FieldName, str], Any] = {}

    def has(self, field: FieldName, regex: str) -> bool:
        return self._search(field, regex) is not None

    def value(self, field: FieldName, regex: str, group: str | None = None) -> str | None:
        """What the named group matched or, without a name, all of the groups."""
        if (found := self._search(field, regex)) is None:
            return None
        parts: tuple[bytes | None, ...] = (found.group(group.encode()),) if group else found.groups()
        return b" ".join(filter(None, parts)).decode(errors="replace")

    def _search(self, field: FieldName, regex: str) -> Any:
        if (field, regex) not in self._searched:
            self._searched[field, regex] = _compiled(regex).search(self._heads[field])
        return self._searched[field, regex]
