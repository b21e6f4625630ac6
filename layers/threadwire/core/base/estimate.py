"""Sizes in tokens, estimated from the length of the text. No tokenizer runs."""

import re

# Latin letters with their accents, and the punctuation that goes with them.
_LATIN = re.compile("[\0-\u036f\u1e00-\u1eff\u2000-\u206f]+")


def tokens(text: str) -> int:
    """Four characters a token, and two in scripts other than Latin, rounded up."""
    other = 0 if text.isascii() else len(_LATIN.sub("", text))
    return (len(text) + other + 3) // 4


def runtime_tokens(utf8_bytes: int) -> int:
    """As the runtime limit counts them."""
    return (utf8_bytes + 3) // 4
