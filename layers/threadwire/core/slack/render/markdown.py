"""An agent's Markdown, made inert line by line.

Prose is escaped and code is left raw, which is safe only where Slack agrees on what is code. It does for a fence at
the left margin, so every block of code is moved there, out of any list or quote, and closed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from threadwire.core.base.text import well_formed
from threadwire.core.slack.render.inline import Inline, unmasked

LINE_END = re.compile(r"\r\n?|\n")
_CONTAINERS = re.compile(r"(?:[ \t]*+(?:>|[-*+][ \t]|[0-9]{1,9}[.)][ \t]))*+[ \t]*+")
_OPENER = re.compile(r"(`{3,32}+(?=[^`]*+$)|~{3,32}+(?!~))(.*)")
_LANGUAGE = re.compile(r"[\w+#-]{0,32}")
# As in `bash title="deploy.sh"`, `js {1,3}` or `yaml:values.yaml`.
_LANGUAGE_AND_OPTIONS = re.compile(
    r"""[\w+#-]{0,32}+(?::[\w.-][\w./-]{0,128}+)?(?: *+(?:\{[\w ,.=-]{1,64}+\}|showLineNumbers"""
    r"""|[a-z_]{1,16}+=(?:"[\w ,./:-]{0,128}+"|'[\w ,./:-]{0,128}+')|(?:title|file|filename)=[\w./-]{1,128}+)){0,8}+"""
)
_MAY_BE_MARKER = re.compile(r"\s*+[0-9.)*+-]*+")
_CUT_OFF = 1_000_000  # as `State.list_margin`: no item has come since the list was interrupted
_NO_CONTENT = re.compile(r"[\s>]*+")
_MAY_BE_FENCE = re.compile(r"[\s>]*+[`~]*+\s*+")
_TABLE_RULE = re.compile(r"[\s>|:-]*+")
_OWN_BLOCK = re.compile(r"#{1,6}(?:\s|$)|(?:[-*_=][ \t]*+)++$")
_WRITTEN = re.compile(
    r"^(?P<marker>`{3,}+|~{3,}+).*+\n(?P<block>(?s:.*?))^(?P=marker)$"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~])|&(?P<entity>amp|lt|gt);|(?P<span>``.+?``|`[^`\n]++`)",
    re.MULTILINE,
)
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}


class Fence(NamedTuple):
    marker: str
    language: str = ""
    indent: int = 0
    quotes: int = 0
    implied: bool = False  # the agent indented the code instead


class State(NamedTuple):
    """What the lines so far mean for the next one."""

    fence: Fence | None = None
    blank: bool = True  # the last line was
    in_list: bool = False
    list_margin: int = 0  # the indentation at which a list went on after code or a new message interrupted it
    list_shift: int = 0  # how far to the left its items are moved since
    previous: str = ""  # the last line of prose, as written
    piped: bool = False  # it has a span that a table would cut in two
    table: str = ""  # the header of the open table, as written
    rows: int = 0  # of that table, with its header
    blocks: int = 1  # at most how many Slack makes of all this

    @property
    def closer(self) -> str:
        return f"{self.fence.marker}\n" if self.fence else ""

    def on_new_page(self) -> State:
        """An open table starts again with its header, and a list with whichever item comes next."""
        rows, blocks = (1, 3) if self.table else (0, 1)
        return self._replace(list_margin=_CUT_OFF, previous="", piped=False, rows=rows, blocks=blocks)


def convert(line: str, state: State, *, stream: bool = False, partial: bool = False) -> tuple[str, State]:
    """What to write for a line, with its line break. For a `partial` one, only what its end cannot change."""
    line = well_formed(line).replace("\0", "\ufffd")
    if partial and (_MAY_BE_FENCE if state.fence else _NO_CONTENT).fullmatch(line):
        return "", state
    closer = ""
    if state.fence:
        if inside := _code(line, state, state.fence):
            return inside
        closer, state = state.closer, _after_code(state)
    written, state = _outside_code(line, state, stream, partial)
    return closer + written, state


def _after_code(state: State) -> State:
    return State(in_list=state.in_list, list_margin=_CUT_OFF, blocks=state.blocks)


def _code(line: str, state: State, fence: Fence) -> tuple[str, State] | None:
    """None if the line is outside the quote or the indentation that holds the code."""
    if fence.implied:
        if not line.strip():
            return "", state._replace(blank=True)
        if not line.startswith(("    ", "\t")):
            return None
    for _ in range(fence.quotes):
        line = line.lstrip(" \t")
        if not line.startswith(">"):
            return None
        line = line[1:].removeprefix(" ")
    margin = len(line) - len(line.lstrip(" \t"))
    line = line[1:] if fence.implied and line[0] == "\t" else line[min(margin, fence.indent) :]
    bare = line.strip()
    if bare.startswith(fence.marker) and not bare.strip(fence.marker[0]) and not line.startswith(("    ", "\t")):
        if not fence.implied:
            return state.closer, _after_code(state)
        line = "    " + line
    return ("\n" if state.blank else "") + line + "\n", state._replace(blank=False)


def _outside_code(line: str, state: State, stream: bool, partial: bool) -> tuple[str, State]:
    if not line.strip():
        return "\n", State(
            in_list=state.in_list, list_margin=state.list_margin, list_shift=state.list_shift, blocks=state.blocks
        )
    containers = _CONTAINERS.match(line)
    prefix = containers[0] if containers else ""
    rest = line[len(prefix) :]
    opener = _OPENER.match(rest)
    indented = line.startswith(("    ", "\t"))
    listed = bool(prefix.strip(" \t>"))
    if partial and not listed and (opener or rest in ("`", "``", "~", "~~")):
        return "", state
    if state.blank and indented and not state.in_list and (listed or not opener):
        if partial and _MAY_BE_FENCE.fullmatch(line):
            return "", state
        fence = Fence("```", indent=4, implied=True)
        state = State(fence, blank=False, blocks=state.blocks)
        written, state = _code(line, state, fence) or ("", state)
        return f"{fence.marker}\n{written}", state
    if partial and state.list_margin and _MAY_BE_MARKER.fullmatch(line):
        return "", state
    in_list = listed or (state.in_list and (line[0] in " \t" or not state.blank))
    lead, state = _resumed(prefix, listed, state._replace(in_list=in_list))
    if not opener:
        return _prose(lead, rest, state, stream, partial)
    item = lead + "\n" if listed else ""
    if partial:
        return item, state
    written, fence = _open(prefix, opener[1], opener[2].strip())
    return item + written, State(fence, blank=False, in_list=in_list, blocks=state.blocks)


def _resumed(prefix: str, listed: bool, state: State) -> tuple[str, State]:
    """A line's prefix as Slack must get it.

    After an interruption Slack sees a new list, in which four spaces would start code, and an outer item would fall
    under the inner one before it. Such an item moves to the margin, and the items below it move with it.
    """
    if not state.list_margin:
        return prefix, state
    markers = prefix.lstrip(" \t")
    indent = len(prefix.removesuffix(markers).expandtabs(4))
    if indent >= state.list_margin:
        return " " * (indent - state.list_shift) + markers, state
    if not listed:
        return markers, state._replace(list_margin=_CUT_OFF if indent else 0)
    is_first = state.list_margin == _CUT_OFF
    shift = 0 if is_first and indent < 4 else indent
    # Without a blank line, an item numbered above 1 would run on from the paragraph before it.
    gap = "\n" if is_first and state.previous else ""
    return gap + " " * (indent - shift) + markers, state._replace(list_margin=indent, list_shift=shift)


def _open(prefix: str, marker: str, info: str) -> tuple[str, Fence]:
    # Slack hides what follows the marker, so anything but a language and its options becomes the first line of code.
    hidden = info if _LANGUAGE_AND_OPTIONS.fullmatch(info) else ""
    first = f"{info}\n" if not hidden and info.strip("`~") else ""
    language = found[0] if (found := _LANGUAGE.match(hidden)) else ""
    indent = len(prefix.rpartition(">")[2].removeprefix(" ")) if ">" in prefix else len(prefix)
    return f"{marker}{hidden}\n{first}", Fence(marker, language, indent, prefix.count(">"))


def _prose(lead: str, rest: str, state: State, stream: bool, partial: bool) -> tuple[str, State]:
    ends_table = _OWN_BLOCK.match(rest) or lead.strip(" \t\n>")
    table, rows = ("", 0) if ends_table or not state.table else (state.table, state.rows + 1)
    blocks = state.blocks
    only_rule = _TABLE_RULE.fullmatch(lead + rest)
    if only_rule and state.piped and partial:
        return "", state
    inline = Inline(rest if stream else unmasked(rest), partial=partial, row=bool(table) or rest[:1] == "|")
    written = lead + inline.text
    if only_rule and state.piped and "|" in rest:
        written = written.replace("|", r"\|")  # no table, then
    elif only_rule and "-" in written and "|" in state.previous and not table:
        table, rows, blocks = f"{state.previous}\n{written}\n", 1, blocks + 2
    elif _OWN_BLOCK.match(rest) or (only_rule and "-" in rest):
        blocks += 2
    state = state._replace(blank=False, previous=written, piped=inline.piped, table=table, rows=rows, blocks=blocks)
    return written + "\n", state


def inert(text: str, *, stream: bool = False, growing: bool = False) -> tuple[str, State]:
    """All of `text`. While it is `growing`, its end may be held back and its last fence stays open.

    In a `stream`, a link shows as its Markdown, since its label was on its way before its URL came.
    """
    lines = LINE_END.split(text)
    if not lines[-1] and not growing:
        lines.pop()
    state, parts = State(), []
    for number, line in enumerate(lines, 1):
        written, state = convert(line, state, stream=stream, partial=growing and number == len(lines))
        parts.append(written)
    return ("".join(parts) + ("" if growing else state.closer)).lstrip("\n").rstrip(), state


def pieces(written: str) -> Iterator[tuple[str, bool]]:
    """Markdown that this module wrote, as it reads: each piece, and whether it is code."""
    position = 0
    for found in _WRITTEN.finditer(written):
        yield written[position : found.start()], False
        if found["marker"] or found["span"]:
            yield found[0], True
        else:
            yield found["escaped"] or _ENTITIES[found["entity"]], False
        position = found.end()
    yield written[position:], False


def readable(written: str) -> str:
    return "".join(piece for piece, _ in pieces(written))
