"""Slack's two kinds of markup as HTML. A mention or a link is drawn only where Slack would draw one."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from threadwire_sandbox.slack.directory import Directory
from threadwire_sandbox.slack.markup import decoded

# A table that is wider than its message scrolls, and keeps its words whole.
TABLE_OPEN, TABLE_CLOSE = '<div class="wide"><table>', "</table></div>"

_TOKEN = re.compile(r"<([@#!][^<>|]+|https?://[^<>|\s]+)(?:\|([^<>]*))?>")
_PERMALINK = re.compile(r"https://(?:[\w-]+\.)?slack\.(?:com|invalid)/archives/(\w+)/p(\d+)(\d{6})(?:\?.*)?")
_DATE = re.compile(r"!date\^(\d+)\^([^^]*)")
_URL = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)'\"])")
_MRKDWN = re.compile(
    rf"(?P<token>{_TOKEN.pattern})|```\n?(?P<pre>.+?)```|`(?P<code>[^`\n]+)`"
    r"|(?<!\w)(?:\*(?P<b>[^*\n]+)\*|_(?P<i>[^_\n]+)_|~(?P<s>[^~\n]+)~)(?!\w)",
    re.DOTALL,
)
_GROUP_HANDLES = {"S0APPROVERS": "approvers"}  # of the demo; any other group shows its id
_EMOJI = {
    "hourglass_flowing_sand": "⏳",
    "eyes": "👀",
    "white_check_mark": "✅",
    "rotating_light": "🚨",
    "warning": "⚠️",
    "+1": "👍",
    "-1": "👎",
}


def emoji(name: str) -> str:
    """Many of Slack's names are Unicode's own, such as package."""
    with suppress(KeyError):
        symbol = _EMOJI.get(name) or unicodedata.lookup(name.replace("_", " "))
        if unicodedata.category(symbol[0]) == "So":
            return symbol
    return f":{name}:"


def link(url: str, html: str) -> str:
    if not url.startswith(("http://", "https://")):
        return html
    if thread := _PERMALINK.fullmatch(url):  # it is on this page, and not at slack.com
        return f'<a href="#{thread[1]}/{thread[2]}.{thread[3]}">{html}</a>'
    return f'<a href="{escape(url)}" target="_blank" rel="noreferrer">{html}</a>'


def plain(text: str) -> str:
    return escape(decoded(text)).replace("\n", "<br>")


def mrkdwn(text: str, directory: Directory) -> str:
    html, done = [], 0
    for found in _MRKDWN.finditer(text):
        html.append(plain(text[done : found.start()]))
        tag, done = str(found.lastgroup), found.end()
        if tag == "token":
            html.append(_token(found[2], found[3], directory))
        else:
            inner = plain(found[tag]) if tag in ("pre", "code") else mrkdwn(found[tag], directory)
            html.append(f"<{tag}>{inner}</{tag}>")
    return "".join(html) + plain(text[done:])


def as_typed(text: str, directory: Directory) -> str:
    """A person's message as they wrote it, to be edited."""

    def name(found: re.Match[str]) -> str:
        return f"@{directory.users[found[1]].name}" if found[1] in directory.users else found[0]

    return decoded(re.sub(r"<@(\w+)>", name, text))


def markdown(text: str, directory: Directory) -> str:
    return str(_MARKDOWN.render(text, {"directory": directory}))


def _token(target: str, label: str | None, directory: Directory) -> str:
    if target[0] not in "@#!":
        return link(decoded(target), plain(label or target))
    if date := _DATE.match(target):  # the page's script writes it in the reader's time zone
        return f'<time data-at="{date[1]}" data-format="{escape(date[2])}">{plain(label or "")}</time>'
    named = directory.users.get(target[1:]) or directory.channels.get(target[1:])
    id = target[1:].removeprefix("subteam^")
    name = named.name if named else (label or _GROUP_HANDLES.get(id, id)).lstrip("@")
    return f'<span class="mention">{"#" if target[0] == "#" else "@"}{plain(name)}</span>'


def _read_token(state: StateInline, silent: bool) -> bool:
    if not (found := _TOKEN.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("html_inline", "", 0).content = _token(found[1], found[2], state.env["directory"])
    state.pos = found.end()
    return True


def _draw_text(_: object, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Slack links a bare URL."""
    if index and tokens[index - 1].type == "link_open":
        return escape(tokens[index].content)
    pieces = enumerate(_URL.split(tokens[index].content))
    return "".join(link(piece, escape(piece)) if number % 2 else escape(piece) for number, piece in pieces)


_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")
_MARKDOWN.inline.ruler.before("autolink", "slack_token", _read_token)
_MARKDOWN.add_render_rule("text", _draw_text)
_MARKDOWN.add_render_rule("table_open", lambda *_: TABLE_OPEN)
_MARKDOWN.add_render_rule("table_close", lambda *_: TABLE_CLOSE)
