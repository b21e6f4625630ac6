"""Rich text, which is how Slack stores a Markdown block and gives it back."""

from collections.abc import Iterator
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from threadwire_sandbox.slack.arguments import Json

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "code_inline": "code"}
_LISTS = {"bullet_list": "bullet", "ordered_list": "ordered"}


def of_text(text: str) -> Json:
    return _block([_part("section", [{"type": "text", "text": text}])])


@lru_cache(maxsize=64)
def of_markdown(markdown: str) -> list[Json]:
    """Rich text blocks, with a table block wherever there is a table. The caller must not change them."""
    blocks: list[Json] = []
    for node in SyntaxTreeNode(_PARSER.parse(markdown)).children:
        if node.type == "table":
            rows = [[_cell(cell) for cell in row.children] for group in node.children for row in group.children]
            blocks.append({"type": "table", "rows": rows})
        elif node.type == "hr":
            blocks.append({"type": "divider"})
        elif parts := [part for part in _parts(node) if part["elements"]]:
            if not blocks or blocks[-1]["type"] != "rich_text":
                blocks.append(_block([]))
            blocks[-1]["elements"] += parts
    return blocks


def as_read(node: Json) -> str:
    if "rows" in node:
        return "\n".join(" | ".join(map(as_read, row)) for row in node["rows"])
    if "elements" in node:
        return ("\n" if node["type"] in ("rich_text", "rich_text_list") else "").join(map(as_read, node["elements"]))
    return f"<@{node['user_id']}>" if node["type"] == "user" else str(node.get("text") or node.get("url") or "")


def _block(parts: list[Json]) -> Json:
    return {"type": "rich_text", "elements": parts}


def _part(kind: str, elements: list[Json]) -> Json:
    return {"type": f"rich_text_{kind}", "elements": elements}


def _cell(cell: SyntaxTreeNode) -> Json:
    return _block([_part("section", list(_runs(cell, {})) or [{"type": "text", "text": " "}])])


def _parts(node: SyntaxTreeNode, indent: int = 0) -> Iterator[Json]:
    if node.type in ("fence", "code_block"):
        yield _part("preformatted", [{"type": "text", "text": node.content.removesuffix("\n") or " "}])
    elif node.type == "blockquote":
        for part in (part for child in node.children for part in _parts(child, indent)):
            yield _part("quote", part["elements"]) if part["type"] == "rich_text_section" else part
    elif node.type in _LISTS:
        for number, item in enumerate(node.children, max(int(node.attrs.get("start", 1)) - 1, 0)):
            place = {"style": _LISTS[node.type], "indent": indent, "offset": number}
            for index, part in enumerate(part for child in item.children for part in _parts(child, indent + 1)):
                yield _part("list", [part]) | place if not index and part["type"] == "rich_text_section" else part
    else:
        yield _part("section", list(_runs(node, {"bold": True} if node.type == "heading" else {})))


def _runs(node: SyntaxTreeNode, style: Json) -> Iterator[Json]:
    style = style | {_STYLES[node.type]: True} if node.type in _STYLES else style
    styled = {"style": style} if style else {}
    if node.type == "link":
        label = "".join(run["text"] for child in node.children for run in _runs(child, {}))
        yield {"type": "link", "url": node.attrs["href"], "text": label, **styled}
    elif node.children:
        for child in node.children:
            yield from _runs(child, style)
    elif text := "\n" if node.type.endswith("break") else node.content:
        yield {"type": "text", "text": text, **styled}
