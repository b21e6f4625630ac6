"""An answer cut into messages. The raw text is cut and each page is made inert alone, so no cut can arm anything."""

import re
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.redact import mask
from threadwire.core.base.text import size, symbol_start, well_formed
from threadwire.core.slack.render.markdown import LINE_END, State, convert
from threadwire.core.thread.posts import Reduction

PAGE_BLOCKS = limits.MESSAGE_BLOCKS - 6  # leaves room for the steps, a card, the closing lines and the buttons
_WORD = re.compile(r"[^ \t]")
_BLANK_LINES = re.compile(r"\s*[\r\n]")


class Page(NamedTuple):
    markdown: str
    blocks: int


class _Cut(NamedTuple):
    """A place where a page could end."""

    parts: int
    used: int
    position: int
    state: State
    in_line: bool = False


def page_bytes(reduction: Reduction) -> int:
    return limits.MESSAGE_BYTES if reduction < Reduction.SMALL_PAGES else limits.MESSAGE_BYTES // 3


def pages(
    text: str, most: int = limits.MESSAGES_PER_ANSWER, *, room: int = limits.MESSAGE_BYTES, growing: bool = False
) -> tuple[list[Page], str]:
    """The pages that are shown, and the raw Markdown that is left for a file. Both have their secrets masked."""
    text = mask(text, growing=growing)
    shown: list[Page] = []
    end = len(text.rstrip())
    position, state = 0, State()
    while position < end and len(shown) < most:
        if blank := _BLANK_LINES.match(text, position):
            position = blank.end()
        parts, cut = _fill(text, position, end, state, room)
        markdown = ("".join(parts[: cut.parts]) + cut.state.closer).strip("\n").rstrip()
        if markdown:
            shown.append(Page(markdown, cut.state.blocks))
        position, state = cut.position, cut.state
        if cut.in_line and not state.fence and (word := _WORD.search(text, position)):
            position = word.start()  # or the spaces before it would make it code
    if position >= end:
        return shown, ""
    return shown, well_formed(("" if state.fence and state.fence.implied else _reopened(state)) + text[position:])


def _reopened(state: State) -> str:
    if state.fence:
        return f"{state.fence.marker}{state.fence.language}\n"
    return state.table


def _fill(text: str, start: int, end: int, state: State, room: int) -> tuple[list[str], _Cut]:
    if size(state.table) > room * 2 // 3:  # its header would leave no room for rows
        state = state._replace(table="")
    parts, state = [_reopened(state)], state.on_new_page()
    cuts = [_Cut(1, size(parts[0]), start, state)]
    while (last := cuts[-1]).position < end:
        reach = min(last.position + room + 1, end)
        line_end = LINE_END.search(text, last.position, reach + 1)
        line = text[last.position : line_end.start() if line_end else reach]
        written, state = convert(line, last.state)
        if state.rows > limits.TABLE_ROWS:
            return parts, last
        if state.blocks > PAGE_BLOCKS or last.position - start > 2 * room:
            return parts, _best(cuts, state, 0) or last
        if len(line) > room or not _fits(last, written, state, room):
            # A better place to cut is not worth a page that is mostly empty, unless it keeps a table's row whole.
            whole_rows = last if last.state.rows > 1 and state.table else None
            return parts, _best(cuts, state, room // 3) or whole_rows or _split(line, parts, last, room)
        parts.append(written)
        cuts.append(_Cut(len(parts), last.used + size(written), line_end.end() if line_end else reach, state))
    return parts, last


def _fits(after: _Cut, written: str, state: State, room: int) -> bool:
    return after.used + size(written) + len(state.closer) <= room + 1  # the last line break is dropped


def _best(cuts: list[_Cut], following: State, least: int) -> _Cut | None:
    """The last end of a paragraph, or else of a line, that leaves the page at least this full."""
    starts_table = following.table and not cuts[-1].state.table
    full = [cut for cut in cuts[1 : -1 if starts_table else None] if cut.used >= least]
    paragraphs = [cut for cut in full if cut.state.blank and not cut.state.fence]
    return (paragraphs or full)[-1] if full else None


def _split(line: str, parts: list[str], after: _Cut, room: int) -> _Cut:
    """End the page inside `line`: between words if there are any, and outside a code span."""
    length = min(len(line), room)
    while True:
        head = line[: symbol_start(line, length)]
        if length < len(line):
            opened = head.rfind("`") if head.count("`") % 2 and not after.state.fence else 0
            head = head[: next((at for at in (opened, head.rfind(" ") + 1) if at > length // 2), None)]
        written, state = convert(head, after.state)
        if _fits(after, written, state, room):
            parts.append(written)
            return _Cut(len(parts), after.used + size(written), after.position + len(head), state, in_line=True)
        left = room - after.used - len(state.closer)
        length = min(len(head) * left // size(written), len(head) * 49 // 50)
