"""`@read-file` on a text: the lines that match a search, or those from some line on.

The text streams by, so memory follows its longest line and not its size. RE2 keeps any search linear in time.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

lazy import re2

from threadwire.core.base import limits
from threadwire.core.base.redact import REDACTED, redact
from threadwire.core.base.text import counted, cut_bytes, size
from threadwire.core.base.untrusted import untrusted_block
from threadwire.core.hosted.arguments import BadArguments

_MARGIN = 512  # bytes on each side of a piece, in which a secret that reaches into it can begin or end
_FRAME_BYTES = 512  # the untrusted block's own lines, and ours after it
_PROGRAM_SIZE = 2000  # of a search, in RE2's instructions
# A line of a private key, whose BEGIN can be further back than the margin.
_KEY_LINE = re.compile(r"(?<!\S)(?=\S*[a-z])(?=\S*[A-Z])[A-Za-z0-9+/]{64,76}={0,2} *$", re.MULTILINE)


class Position(NamedTuple):
    line: int = 1
    column: int = 1  # in bytes

    @property
    def as_arguments(self) -> str:
        return f"line={self.line}" + (f" and column={self.column}" if self.column > 1 else "")


class _Piece(NamedTuple):
    """A line, or part of a long one."""

    at: Position
    text: str
    is_cut: bool

    @property
    def numbered(self) -> str:
        column = f":{self.at.column}" if self.at.column > 1 else ""
        return f"{self.at.line}{column}: {self.text}{'…' if self.is_cut else ''}"


class _OutOfTime(Exception):
    def __init__(self, at: Position) -> None:
        self.at = at


def read_text(
    chunks: Iterable[bytes], *, search: str, start: Position, count: int, most_bytes: int, has_time: Callable[[], bool]
) -> str:
    """At most `count` numbered lines, redacted, and where to go on. Raises `BadArguments` for a wrong search."""
    pieces = _pieces(chunks, _compiled(search) if search else None, start, has_time)
    lines: list[str] = []
    room = most_bytes - _FRAME_BYTES
    ending = "No more lines match." if search else "That is the end of the file."
    try:
        for piece in pieces:
            room -= size(piece.numbered) + len("\n    ")
            if len(lines) == count or (lines and room < 0):
                ending = f"There is more. To go on, call again with {piece.at.as_arguments}."
                break
            lines.append(piece.numbered)
    except _OutOfTime as late:
        ending = f"It ran out of time before the file's end. To go on, call again with {late.at.as_arguments}."
    else:
        if not lines:
            return "[No line matches.]" if search else "[The file ends before that line.]"
    entry = (counted(len(lines), "line"), "\n".join(lines))
    block = untrusted_block(
        "file", [entry], entry_units=most_bytes, block_units=2 * most_bytes + _FRAME_BYTES, keep="first"
    )
    return f"{block}\n[{ending}]"


def _compiled(search: str) -> Any:
    options = re2.Options()
    options.log_errors, options.case_sensitive, options.never_nl, options.never_capture = False, False, True, True
    try:
        pattern = re2.compile(f"(?m){search}".encode(), options)
    except re2.error as error:
        reason = cut_bytes(error.args[0].decode(errors="replace"), 100)
        raise BadArguments(f"search is no RE2 expression ({reason}). Put a \\ before a sign such as ( or [") from None
    if pattern.programsize > _PROGRAM_SIZE:
        raise BadArguments("search is too complex. Use * or + in place of a counted repeat")
    return pattern


def _pieces(chunks: Iterable[bytes], pattern: Any, start: Position, has_time: Callable[[], bool]) -> Iterator[_Piece]:
    line = 1  # of `place`
    for block, place, end in _blocks(chunks):
        if line < start.line and line + (lines := block.count(b"\n", place, end)) <= start.line:
            line += lines
            continue
        while line < start.line:
            place, line = block.index(b"\n", place) + 1, line + 1
        if line == start.line:
            place = _character_start(block, min(place + start.column - 1, _line_end(block, place, end)))
        while place < end:
            if not has_time():
                raise _OutOfTime(Position(line, place - block.rfind(b"\n", 0, place)))
            first = place if pattern is None else _next_match(pattern, block, place, end)
            line += block.count(b"\n", place, first)
            if first == end:
                break
            last = _character_start(block, _line_end(block, first, min(first + limits.READ_FILE_LINE_BYTES, end)))
            is_cut = last < end and block[last] != ord("\n")
            text = _redacted(block, first, last, end)
            # A match inside a secret is none, or a model could spell the secret out by searching for it.
            if pattern is None or REDACTED not in text or pattern.search(text.encode()):
                yield _Piece(Position(line, first - block.rfind(b"\n", 0, first)), text, is_cut)
            place, line = (last, line) if is_cut else (last + 1, line + 1)


def _blocks(chunks: Iterable[bytes]) -> Iterator[tuple[bytearray, int, int]]:
    """Whole lines, as a buffer and their bounds in it. What comes before them there is the margin."""
    block, start = bytearray(), 0
    for chunk in chunks:
        block += chunk
        if b"\n" in chunk:
            end = block.rindex(b"\n") + 1
            yield block, start, end
            start = min(end, _MARGIN)
            del block[: end - start]
    if len(block) > start:
        block += b"\n"
        yield block, start, len(block)


def _next_match(pattern: Any, block: bytearray, place: int, end: int) -> int:
    """Where to begin showing it: at the start of its line, if that is near enough. `end` if there is none."""
    if not (found := pattern.search(block, place, end - 1)):
        return end
    nearest = max(place, found.start() - limits.READ_FILE_LINE_BYTES // 2)
    return _character_start(block, max(nearest, block.rfind(b"\n", nearest, found.start()) + 1))


def _line_end(block: bytearray, place: int, limit: int) -> int:
    found = block.find(b"\n", place, limit)
    return limit if found < 0 else found


def _character_start(block: bytearray, place: int) -> int:
    while place < len(block) and block[place] & 0xC0 == 0x80:  # the rest of a character in UTF-8
        place += 1
    return place


def _redacted(block: bytearray, first: int, last: int, end: int) -> str:
    """A secret is known by what surrounds it, so the piece is redacted with its margins, which are then taken off."""

    def text(start: int, stop: int) -> str:
        return block[start:stop].decode(errors="ignore")

    before, piece = text(max(first - _MARGIN, 0), first), text(first, last)
    after = text(last, _line_end(block, last, min(last + _MARGIN, end)))
    whole = _without_secrets(before + piece + after)
    if whole == before + piece + after:
        return piece
    pairs = zip(whole, _without_secrets(before), strict=False)
    rest = whole[sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)) :]
    return (rest[: len(piece)] if after else rest) or (piece and REDACTED)


def _without_secrets(text: str) -> str:
    return redact(_KEY_LINE.sub(REDACTED, text))
