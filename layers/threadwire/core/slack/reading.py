"""A Slack message as the six fields that triggers read. Alert senders put most of it in attachments and blocks."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args

from threadwire.core.slack.markup import escaped, plain

FieldName = Literal["text", "title", "link", "body", "footer", "fallback"]
FIELDS: tuple[FieldName, ...] = get_args(FieldName)
Fields = Mapping[FieldName, str]

_Node = Mapping[str, Any]
_LINK = re.compile(r"<(https?://[^<>|]*)(?:\|([^<>]*))?>")
_NO_FALLBACK = "[no preview available]"
_TOKENS = {"emoji": (":{}:", "name"), "user": ("<@{}>", "user_id"), "channel": ("<#{}>", "channel_id")}
_DEPTH = 8  # Slack's own blocks nest five deep


def message_fields(message: _Node) -> dict[FieldName, str]:
    """Every field, empty where the message has none, with Slack's tokens unwrapped and its entities decoded.

    The title is the first attachment's; without one it is the first line of the blocks, and the link is that line's.
    """
    attachments = _nodes(message, "attachments")
    first = attachments[0] if attachments else {}
    title, link = _string(first, "title"), _string(first, "title_link")
    blocks = _own_blocks(message) + [block for attachment in attachments for block in _nodes(attachment, "blocks")]
    shown = _lines(_markup(block) for block in blocks if block.get("type") != "context")
    if not title:
        title, _, shown = shown.partition("\n")
        found = _LINK.search(title)
        link = link or (found[1] if found else "")
        title = _LINK.sub(lambda token: token[2] or token[1], title)
    if not link and (found := _LINK.search(_string(message, "text"))):
        link = found[1]
    body = [part for attachment in attachments for part in _body(attachment, titled=attachment is not first)]
    footer = [_string(attachment, "footer") for attachment in attachments]
    footer += [_markup(block) for block in blocks if block.get("type") == "context"]
    fallback = _lines(_string(attachment, "fallback") for attachment in attachments).replace(_NO_FALLBACK, "")
    return {
        "text": plain(_string(message, "text")),
        "title": plain(title),
        "link": plain(link),
        "body": plain(_lines([*body, shown])),
        "footer": plain(_lines(footer)),
        "fallback": plain(fallback),
    }


def shown_fields(fields: Fields) -> list[tuple[str, str]]:
    """The fields that add something, in reading order. A fallback mostly repeats the title and the link."""
    said = {word for name in FIELDS if name != "fallback" for word in fields[name].split()} | {"|"}
    repeats = {
        "link": fields["link"] in fields["text"],
        "fallback": set(fields["fallback"].split()) <= said,
    }
    return [(name, fields[name]) for name in FIELDS if fields[name].strip() and not repeats.get(name)]


def readable(message: _Node) -> str:
    """The whole message as a person reads it."""
    return "\n".join(text for _, text in shown_fields(message_fields(message)))


def _own_blocks(message: _Node) -> list[_Node]:
    """Slack adds rich text that mirrors `text` to a message sent without blocks."""
    blocks, text = _nodes(message, "blocks"), _string(message, "text")
    if not text or any(block.get("type") != "rich_text" for block in blocks):
        return blocks
    mirrored = "bot_id" not in message or _letters(text) == _letters(_lines(map(_markup, blocks)))
    return [] if mirrored else blocks


def _body(attachment: _Node, *, titled: bool) -> Iterator[str]:
    yield _string(attachment, "pretext")
    yield _string(attachment, "author_name")
    if titled:
        yield _string(attachment, "title")
        yield _string(attachment, "title_link")
    yield _string(attachment, "text")
    for field in _nodes(attachment, "fields"):
        yield ": ".join(filter(None, (_string(field, "title"), _string(field, "value"))))


def _markup(node: _Node, depth: int = 0) -> str:
    """A block or an element in Slack's own markup, so that one function decodes everything."""
    if depth > _DEPTH:
        return ""

    def inner(nodes: list[_Node]) -> list[str]:
        return [_markup(child, depth + 1) for child in nodes]

    text = _string(node, "text")
    match node.get("type"):
        case "mrkdwn" | "plain_text" | "markdown":
            return text
        case "text" | "raw_text":
            return escaped(text)
        case "link":
            return f"<{escaped(_string(node, 'url'))}|{escaped(text)}>"
        case "emoji" | "user" | "channel" as kind:
            form, key = _TOKENS[kind]
            return form.format(_string(node, key))
        case "button":
            url = escaped(_string(node, "url"))
            return f"<{url}|{''.join(inner(_nodes(node, 'text')))}>" if url else ""
        case "image":
            return escaped(_string(node, "alt_text")) if depth == 0 else ""
        case "rich_text_section" | "rich_text_preformatted" | "rich_text_quote":
            return "".join(inner(_nodes(node, "elements")))
        case "table":
            return _lines(" | ".join(inner(_as_nodes(row))) for row in _as_list(node.get("rows")))
        case _:
            return _lines(inner([child for key in ("text", "fields", "elements") for child in _nodes(node, key)]))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_nodes(value: object) -> list[_Node]:
    return [node for node in _as_list(value) if isinstance(node, dict)]


def _nodes(node: _Node, key: str) -> list[_Node]:
    return _as_nodes(node.get(key))


def _string(node: _Node, key: str) -> str:
    value = node.get(key)
    return str(value) if isinstance(value, str | int | float) else ""


def _lines(parts: Iterator[str] | list[str]) -> str:
    return "\n".join(part for part in parts if part.strip())


def _letters(markup: str) -> str:
    return "".join(filter(str.isalpha, plain(markup)))
