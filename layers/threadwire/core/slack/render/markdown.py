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
    flat: bool = False  # the list was interrupted, so Slack would take its indented lines for code
    previous: str = ""  # the last line of prose, as written
    piped: bool = False  # it has a span that a table would cut in two
    table: str = ""  # the header of the open table, as written
    blocks: int = 1  # at most how many Slack makes of all this

    @property
    def closer(self) -> str:
        return f"{self.fence.marker}\n" if self.fence else ""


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
    return State(in_list=state.in_list, flat=True, blocks=state.blocks)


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
        return "\n", State(in_list=state.in_list, flat=state.flat, blocks=state.blocks)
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
    in_list = listed or (state.in_list and (line[0] in " \t" or not state.blank))
    state = state._replace(in_list=in_list, flat=state.flat and line[0] in " \t")
    lead = prefix.lstrip(" \t") if state.flat and indented else prefix
    if not opener:
        return _prose(lead, rest, state, stream, partial)
    item = lead + "\n" if listed else ""
    if partial:
        return item, state
    written, fence = _open(prefix, opener[1], opener[2].strip())
    return item + written, State(fence, blank=False, in_list=in_list, blocks=state.blocks)


def _open(prefix: str, marker: str, info: str) -> tuple[str, Fence]:
    language = info if _LANGUAGE.fullmatch(info) else ""
    # Slack hides what follows the marker, so anything but a language becomes the first line of code.
    first = f"{info}\n" if not language and info.strip("`~") else ""
    indent = len(prefix.rpartition(">")[2].removeprefix(" ")) if ">" in prefix else len(prefix)
    return f"{marker}{language}\n{first}", Fence(marker, language, indent, prefix.count(">"))


def _prose(lead: str, rest: str, state: State, stream: bool, partial: bool) -> tuple[str, State]:
    table, blocks = state.table, state.blocks
    only_rule = _TABLE_RULE.fullmatch(lead + rest)
    if only_rule and state.piped and partial:
        return "", state
    inline = Inline(
        rest if stream else unmasked(rest), stream=stream, partial=partial, row=bool(table) or rest[:1] == "|"
    )
    written = lead + inline.text
    if only_rule and state.piped and "|" in rest:
        written = written.replace("|", r"\|")  # no table, then
    elif only_rule and "-" in written and "|" in state.previous and not table:
        table, blocks = f"{state.previous}\n{written}\n", blocks + 2
    elif _OWN_BLOCK.match(rest) or (only_rule and "-" in rest):
        blocks += 2
    return written + "\n", state._replace(blank=False, previous=written, piped=inline.piped, table=table, blocks=blocks)


def inert(text: str, *, stream: bool = False, growing: bool = False) -> tuple[str, State]:
    """All of `text`. While it is `growing`, its end may be held back and its last fence stays open."""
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
