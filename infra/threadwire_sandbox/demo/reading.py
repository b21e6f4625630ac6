"""Finding a person's own words in what Threadwire sends an agent."""

import re
from typing import NamedTuple

from threadwire.core.base.untrusted import TAG

_AUTHOR_LINE = re.compile(r"^\[Slack: .*\n", re.MULTILINE)
# Only Threadwire's own lines start at the margin: what others wrote is indented inside its block.
_CONTEXT = re.compile(rf"^<{TAG} .*?^</{TAG}>$|^\[Threadwire [^\n]*\]$", re.MULTILINE | re.DOTALL)


class Said(NamedTuple):
    by_person: bool  # or else by a trigger
    words: str


def said(sent: str) -> Said:
    *before, words = _AUTHOR_LINE.split(_CONTEXT.sub("", sent))
    return Said(bool(before), words.strip())
