"""Finding a person's own words, and their text files, in what Threadwire sends an agent."""

import re
from typing import NamedTuple

from threadwire.core.base.untrusted import TAG

_AUTHOR_LINE = re.compile(r"^\[Slack: .*\n", re.MULTILINE)
# Only Threadwire's own lines start at the margin: what others wrote is indented inside its block.
_CONTEXT = re.compile(rf"^<{TAG} .*?^</{TAG}>$|^\[(?!Slack: )[^\n]*\]$", re.MULTILINE | re.DOTALL)


_TEXT_FILE = re.compile(r"^- file: (.*) \(\w+\), [\d,]+ bytes, (.*)$", re.MULTILINE)
_ERROR_LINE = re.compile(r"^(?:- [a-z ]+: | +)(.*\b(?:ERROR|FATAL)\b.*)$", re.MULTILINE)


class TextFile(NamedTuple):
    name: str
    length: str  # such as "3 lines"
    errors: list[str]  # in the part of it that was sent


class Said(NamedTuple):
    by_person: bool  # or else by a trigger
    words: str


def said(sent: str) -> Said:
    *before, words = _AUTHOR_LINE.split(_CONTEXT.sub("", sent))
    return Said(bool(before), words.strip())


def text_file(part: str) -> TextFile | None:
    found = _TEXT_FILE.search(part)
    return TextFile(found[1], found[2], _ERROR_LINE.findall(part)) if found else None
