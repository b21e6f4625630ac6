"""Characters that look like a space or like nothing, which come with text copied from a web page or a chat.

YAML reads them as letters. That is right inside a sentence, and breaks a file anywhere else.
"""

import re
import unicodedata

from threadwire.core.config.faults import Fault

_SPACES = "\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_ZERO_WIDTH = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
CHARACTERS = _SPACES + _ZERO_WIDTH
ANY = re.compile(f"[{CHARACTERS}]")

_AS_SEEN = str.maketrans(dict.fromkeys(_SPACES, " ") | dict.fromkeys(_ZERO_WIDTH))


def as_seen(text: str) -> str:
    """The text that its writer believes it to be."""
    return text.translate(_AS_SEEN)


def fault(file: str, line: int, character: str) -> Fault:
    name = f"{unicodedata.name(character).lower()} (U+{ord(character):04X})"
    fix = "Type an ordinary space in its place." if character in _SPACES else "Delete it, or type the line again."
    return Fault(file, line, "", f"has an invisible {name}, as text copied from a web page can. {fix}")
