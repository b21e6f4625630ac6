"""Small things done to text. It is measured and cut the way Slack and the limits count it."""

import unicodedata

CUT_MARK = "… (truncated)"
_JOINER = "\u200d"
_LONGEST_SYMBOL = 32  # in code points; the longest emoji has ten


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def size(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def head_bytes(text: str, limit: int) -> str:
    """The start of `text` that fits `limit` UTF-8 bytes, with no character split."""
    return text[:limit].encode("utf-8", "replace")[:limit].decode("utf-8", "ignore")


def cut_bytes(text: str, limit: int) -> str:
    """`text` within `limit` UTF-8 bytes, marked if it had to be shortened."""
    return text if size(text) <= limit else head_bytes(text, limit - size(CUT_MARK)) + CUT_MARK


def cut(text: str, limit: int, mark: str = CUT_MARK) -> str:
    """`text` within `limit` UTF-16 units, ending in `mark` if it had to be shortened."""
    if units(text[: limit + 1]) <= limit:
        return text
    room = max(limit - units(mark), 0)
    head = text[:room].encode("utf-16-le", "replace")[: room * 2].decode("utf-16-le", "ignore")
    return head[: symbol_start(text, len(head))] + mark


def symbol_start(text: str, position: int) -> int:
    """The nearest place at or before `position` where a cut splits no emoji, flag or accented letter."""
    if position >= len(text):
        return position
    places = range(position, max(position - _LONGEST_SYMBOL, 0), -1)
    return next((place for place in places if not _continues_symbol(text, place)), position)


def _continues_symbol(text: str, place: int) -> bool:
    character = text[place]
    if _is_half_a_flag(character):
        start = place
        while start and _is_half_a_flag(text[start - 1]):
            start -= 1
        return (place - start) % 2 == 1
    is_modifier = "\U0001f3fb" <= character <= "\U0001f3ff" or "\U000e0020" <= character <= "\U000e007f"
    return is_modifier or _JOINER in (character, text[place - 1]) or unicodedata.category(character)[0] == "M"


def _is_half_a_flag(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"


def one_line(text: str) -> str:
    return " ".join(text.split())


def printable(text: str) -> str:
    """For a terminal, to which no agent or config file may write escape sequences."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count} {plural(noun, count)}"


def well_formed(text: str) -> str:
    """`text` without lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
