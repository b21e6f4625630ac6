"""Slack's rich text and tables as HTML. Slack parses nothing in their text, entities included."""

from html import escape

from threadwire_sandbox.pages import text
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.directory import Directory

_TAGS = {"rich_text_preformatted": "pre", "rich_text_quote": "blockquote"}
_STYLE_TAGS = {"bold": "b", "italic": "i", "strike": "s", "code": "code"}
_MENTIONS = {"user": "<@{user_id}>", "channel": "<#{channel_id}>", "usergroup": "<!subteam^{usergroup_id}>"}
_MENTIONS |= {"broadcast": "<!{range}>"}


def draw(node: Json, directory: Directory) -> str:
    if node["type"] == "table":
        return _table(node["rows"], directory)
    if "elements" not in node:
        return _run(node, directory)
    inner = [draw(each, directory) for each in node["elements"]]
    if node["type"] == "rich_text_list":
        tag = "ol" if node.get("style") == "ordered" else "ul"
        place = f'start="{int(node.get("offset", 0)) + 1}" style="margin-left:{22 * int(node.get("indent", 0))}px"'
        return f"<{tag} {place}>{''.join(f'<li>{item}</li>' for item in inner)}</{tag}>"
    tag = _TAGS.get(node["type"], "p")
    return "".join(inner) if node["type"] == "rich_text" else f"<{tag}>{''.join(inner)}</{tag}>"


def _table(rows: list[list[Json]], directory: Directory) -> str:
    def row(cells: list[Json], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{draw(cell, directory) if cell else ''}</{tag}>" for cell in cells) + "</tr>"

    drawn = "".join(row(cells, "td" if number else "th") for number, cells in enumerate(rows))
    return text.TABLE_OPEN + drawn + text.TABLE_CLOSE


def _run(node: Json, directory: Directory) -> str:
    if node["type"] in _MENTIONS:
        return text.mrkdwn(_MENTIONS[node["type"]].format_map(node), directory)
    if node["type"] == "emoji":
        return escape(text.emoji(node["name"]))
    shown = node.get("text") or node.get("url") or node.get("fallback") or str(node.get("value", ""))
    html = escape(shown).replace("\n", "<br>")
    for style, tag in _STYLE_TAGS.items():
        if node.get("style", {}).get(style):
            html = f"<{tag}>{html}</{tag}>"
    return text.link(node.get("url", ""), html)
