"""A Slack message, and the Block Kit pieces that messages are made of."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from threadwire.core.base.model import Model
from threadwire.core.base.text import cut, head_bytes, units, well_formed
from threadwire.core.slack.markup import escaped, plain
from threadwire.core.slack.render.markdown import readable

Block = dict[str, Any]

# Of all the text in a message's blocks. Slack documents 12,000, and has been seen to refuse 11,341.
MESSAGE_UNITS = 11_000
_SECTION_UNITS = 3000
_PREVIEW_BYTES = 3000
_CONTROLS = ("actions", "input", "context_actions")


class Message(Model):
    """What one Slack message should be. `text` is for notifications."""

    text: str
    blocks: list[Block]

    def simplified(self) -> Message:
        """The whole content as plain text, with the controls, for when Slack refuses the blocks."""
        blocks: list[Block] = []
        lines: list[str] = []
        for block in self.blocks:
            if block["type"] in _CONTROLS:
                blocks += [*sections("\n".join(lines)), block]
                lines = []
            else:
                lines.append(_words(block))
        # Slack lets nothing replace a message of rich text unless that has some rich text too.
        return Message(text=self.text, blocks=[*blocks, *sections("\n".join(lines)), aside("Shown as plain text.")])


class Rendered(NamedTuple):
    """All that a post comes to. The `preface` goes before the messages, and so does the file if `file_first`."""

    messages: list[Message]
    file: str | None = None
    file_first: bool = False
    preface: tuple[Message, ...] = ()


def _words(node: Block) -> str:
    match node["type"]:
        case "markdown":
            return readable(node["text"])
        case "mrkdwn":
            return plain(node["text"])
        case "section" | "header":
            return _words(node["text"])
        case "rich_text_preformatted":
            return "".join(map(_words, node["elements"]))
        case "link":
            return f"{node['text']} ({node['url']})"
        case "image":
            return str(node["alt_text"])
        case "plan":
            return "\n".join(map(_words, node["tasks"]))
        case "task_card":
            fields = [_words(node[field]) for field in ("details", "output") if field in node]
            return "\n".join([f"{node['title']} ({node['status'].replace('_', ' ')})", *fields])
    return "\n".join(map(_words, node["elements"])) if "elements" in node else str(node["text"])


def text_units(node: object) -> int:
    """How much text some blocks hold."""
    if isinstance(node, list):
        return sum(map(text_units, node))
    if not isinstance(node, dict):
        return 0
    return sum(
        units(value) if key in ("text", "title") and isinstance(value, str) else text_units(value)
        for key, value in node.items()
    )


def preview(text: str) -> str:
    """Untrusted text as a message's top-level text."""
    return re.sub(r"&[a-z]*$", "", head_bytes(escaped(well_formed(text[:_PREVIEW_BYTES])), _PREVIEW_BYTES))


def plain_text(text: str) -> Block:
    return {"type": "plain_text", "text": well_formed(text), "emoji": False}


def mrkdwn(text: str) -> Block:
    return {"type": "mrkdwn", "text": cut(text, _SECTION_UNITS), "verbatim": True}


def markdown(text: str) -> Block:
    return {"type": "markdown", "text": text}


def context(element: Block) -> Block:
    return {"type": "context", "elements": [element]}


def actions(*buttons: Block) -> Block:
    return {"type": "actions", "elements": list(buttons)}


def run(text: str, kind: str = "section", style: str = "") -> Block:
    """A part of a rich text block. Slack parses nothing in it."""
    element: Block = {"type": "text", "text": well_formed(text)}
    return {"type": f"rich_text_{kind}", "elements": [element | {"style": {style: True}} if style else element]}


def rich_text(*runs: Block) -> Block:
    return {"type": "rich_text", "elements": list(runs)}


def aside(text: str) -> Block:
    return rich_text(run(text, style="italic"))


def preformatted(text: str) -> Block:
    """A part of a rich text block that shows `text` as code, exactly."""
    elements = [{"type": "text", "text": piece} for piece in pieces_of(well_formed(text), _SECTION_UNITS)]
    return {"type": "rich_text_preformatted", "elements": elements}


def sections(text: str) -> list[Block]:
    """All of `text` as plain sections."""
    pieces = pieces_of(well_formed(text), _SECTION_UNITS)
    return [{"type": "section", "text": plain_text(piece)} for piece in pieces if piece.strip()]


def pieces_of(text: str, limit: int) -> Iterator[str]:
    """`text` in pieces of at most `limit` units, cut at line ends where there are any."""
    start = 0
    while start < len(text):
        piece = cut(text[start : start + limit + 1], limit, "")
        if start + len(piece) < len(text):
            piece = piece[: piece.rfind("\n", len(piece) // 2) + 1 or None]
        yield piece
        start += len(piece)
