"""Block Kit as text in Slack's own markup, so that `markup.plain` decodes every part of a message in the same way.

Slack keeps adding kinds of block. Only those whose layout carries meaning have a rule here. Any other is searched for
text, leaving out the keys that are known to hold none.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from threadwire.core.slack.markup import escaped

Node = Mapping[str, Any]

_DEPTH = 64  # of objects and lists; a table in a container in a layout comes to about 15
_SETTINGS = re.compile(  # keys under which a string or a number is not for reading
    r"(?:.*_)?(?:id|ts|type|url|icon|style|color|width|height|size|bytes|align|alignment|index|level|source)"
    r"|format|language|range|grid_lines|accessibility_label|agent_prompt.*|indent|offset|border|(?:min|max)_.*"
)
_UNSEEN = re.compile(  # keys under which nothing is
    r".*_ids|confirm|placeholder|filter|filetypes|slack_file|workflow|fallback|column_settings|dispatch_action_config"
)
_LINK_KEYS = ("url", "title_url", "video_url")
_TOKENS = {
    "emoji": (":{}:", "name"),
    "user": ("<@{}>", "user_id"),
    "canvas_user_mention": ("<@{}>", "user_id"),
    "usergroup": ("<!subteam^{}>", "usergroup_id"),
    "channel": ("<#{}>", "channel_id"),
    "broadcast": ("<!{}>", "range"),
}
_STYLE_MARKS = {"code": "`", "strike": "~"}  # the two styles that change what words mean


class BlockReader:
    """With `layout`, the text also has list markers, quote marks, fences and the labels of buttons.

    Triggers read without it, so that a pattern such as `^Resolved` sees only what the sender wrote.
    """

    def __init__(self, *, layout: bool) -> None:
        self._layout = layout

    def read(self, value: object, depth: int = 0) -> str:
        if depth > _DEPTH:
            return ""
        if isinstance(value, list):
            return lines(self._each(value, depth))
        return self._node(value, depth) if isinstance(value, dict) else _literal(value)

    def _each(self, values: object, depth: int) -> list[str]:
        return [self.read(value, depth + 1) for value in as_list(values)]

    def _node(self, node: Node, depth: int) -> str:
        kind = string(node, "type")
        if kind in _TOKENS:
            form, key = _TOKENS[kind]
            return form.format(escaped(string(node, key)))
        if kind.startswith("rich_text_") and "elements" in node:
            return self._list(node, depth) if kind == "rich_text_list" else self._paragraph(node, depth)
        if kind.startswith("raw_"):  # a table's cell, which may have a value and no text
            return escaped(string(node, "text") or string(node, "value"))
        match kind:
            case "mrkdwn" | "markdown":
                return string(node, "text")
            case "plain_text":
                return _literal(node.get("text"))
            case "text":
                return self._styled(escaped(string(node, "text")), node.get("style"))
            case "date":
                return escaped(string(node, "fallback") or string(node, "timestamp"))
            case "button" | "workflow_button":
                return self._button(node, depth)
            case "checkboxes" | "radio_buttons":
                return self._choices(node, depth)
            case "image" if depth and not self._layout:
                return ""
            case "feedback_buttons" | "icon_button" | "icon":
                return ""
            case _:
                return self._search(node, depth) or self.read(node.get("fallback"), depth + 1)

    def _search(self, node: Node, depth: int) -> str:
        keys = sorted((key for key in node if _is_shown(node, key)), key=_reading_order)
        read = {key: self._rows(node[key], depth) if key == "rows" else self.read(node[key], depth + 1) for key in keys}
        if read.get("label") and read.get("value"):  # a point of a chart, or a field
            read["label"] += ": " + read.pop("value")
        text = lines(read.values())
        url = next((escaped(string(node, key)) for key in _LINK_KEYS if string(node, key)), "")
        if url and text and "\n" not in text and "<" not in text:
            return f"<{url}|{text}>"
        return lines([text, url and f"<{url}>"])

    def _rows(self, rows: object, depth: int) -> str:
        cells = ([cell.replace("\n", " ") for cell in self._each(row, depth + 1)] for row in as_list(rows))
        return lines(map(" | ".join, cells))

    def _paragraph(self, node: Node, depth: int) -> str:
        text = "".join(self._each(node["elements"], depth)).removesuffix("\n")
        if self._layout and node["type"] == "rich_text_preformatted":
            return f"```\n{text}\n```"
        return quoted(text) if self._layout and node["type"] == "rich_text_quote" else text

    def _list(self, node: Node, depth: int) -> str:
        items = self._each(node["elements"], depth)
        if not self._layout:
            return lines(items)
        margin = "    " * min(_count(node, "indent"), _DEPTH)
        numbered = enumerate(items, _count(node, "offset") + 1)
        is_ordered = node.get("style") == "ordered"
        return lines(f"{margin}{f'{number}.' if is_ordered else '•'} {item}" for number, item in numbered)

    def _styled(self, text: str, style: object) -> str:
        for name, mark in _STYLE_MARKS.items():
            if self._layout and isinstance(style, dict) and style.get(name) and text.strip():
                text = mark + text + mark
        return text

    def _button(self, node: Node, depth: int) -> str:
        label = self.read(node.get("text"), depth + 1)
        if url := escaped(string(node, "url")):
            return f"<{url}|{label}>"
        return f"[{label}]" if self._layout and label else ""

    def _choices(self, node: Node, depth: int) -> str:
        if not self._layout:
            return ""
        chosen = {
            string(option, "value") for key in ("initial_options", "initial_option") for option in nodes(node, key)
        }
        return lines(
            f"[{'x' if string(option, 'value') in chosen else ' '}] {self.read(option, depth + 1)}"
            for option in nodes(node, "options")
        )


def _is_shown(node: Node, key: str) -> bool:
    if key in ("options", "option_groups"):  # a menu's choices are hidden until it is opened
        return not string(node, "type").endswith(("select", "overflow"))
    if key == "value":  # beside a text, it is what a control sends to its app
        return "text" not in node
    return not _UNSEEN.fullmatch(key) and (isinstance(node[key], dict | list) or not _SETTINGS.fullmatch(key))


def _reading_order(key: str) -> int:
    """The keys of a JSON object come in any order. Headings are read first, and what stands beside the text last."""
    order = ("title", "rich_text_title", "caption", "label", "name", "subtitle", "text", "body", "details", "fields")
    return order.index(key) if key in order else len(order) + (key in ("accessory", "actions"))


def _literal(value: object) -> str:
    """Text in which Slack finds no mention or link, but does decode entities."""
    return _scalar(value).replace("<", "&lt;").replace(">", "&gt;")


def _scalar(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def _count(node: Node, key: str) -> int:
    value = node.get(key)
    return value if isinstance(value, int) else 0


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def nodes(node: Node, key: str) -> list[Node]:
    return [child for child in as_list(node.get(key)) if isinstance(child, dict)]


def string(node: Node, key: str) -> str:
    return _scalar(node.get(key))


def lines(parts: Iterable[str]) -> str:
    return "\n".join(part for part in parts if part.strip())


def quoted(text: str) -> str:
    return "\n".join(f"&gt; {line}" for line in text.splitlines())
