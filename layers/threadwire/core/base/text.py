"""Small things done to text. It is measured and cut the way Slack and the limits count it."""

CUT_MARK = "… (truncated)"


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
    return text[:room].encode("utf-16-le", "replace")[: room * 2].decode("utf-16-le", "ignore") + mark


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
