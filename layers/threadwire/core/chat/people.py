"""Who someone is, and what that lets them do."""

import unicodedata
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.text import one_line

_BRACKETS = "[]()<>{}"


class Person(NamedTuple):
    is_human: bool
    is_guest: bool
    is_external: bool  # of another organisation
    time_zone: str = ""  # such as `Europe/Berlin`, if the platform says

    @property
    def is_outsider(self) -> bool:
        return self.is_guest or self.is_external

    @property
    def is_full_member(self) -> bool:
        return self.is_human and not self.is_outsider


def cleaned(text: str) -> str:
    """A name that cannot break out of the line that introduces its owner."""
    kept = (char for char in one_line(text) if char not in _BRACKETS and unicodedata.category(char)[0] != "C")
    return "".join(kept)[: limits.ACTOR_CHARS].strip()
