"""The one reader of Slack messages, for asks, thread context and triggers.

A message's words can be in its text, its blocks or its attachments. A table that a person pastes, a message that they
forward and the preview of a link are all attachments.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, get_args

from threadwire.core.slack import markup
from threadwire.core.slack.markup import Names, plain
from threadwire.core.slack.reading_blocks import BlockReader, Node, lines, nodes, quoted, string
from threadwire.core.slack.requests import METADATA_TYPE

FieldName = Literal["text", "title", "link", "body", "footer", "fallback"]
FIELDS: tuple[FieldName, ...] = get_args(FieldName)
Fields = Mapping[FieldName, str]

_LAID_OUT, _BARE = BlockReader(layout=True), BlockReader(layout=False)
_LINK = re.compile(r"<(https?://[^<>|]*)(?:\|([^<>]*))?>")
_NO_FALLBACK = "[no preview available]"
_FORWARD_FLAGS = ("is_share", "is_msg_unfurl")
_PREVIEW_URLS = ("original_url", "from_url", "app_unfurl_url")
_OUR_PROGRESS_AND_CONTROLS = ("plan", "task_card", "actions")
_FORWARD_DEPTH = 4


class Named(NamedTuple):
    """The ids whose names a reader would see, each once, in reading order."""

    users: list[str]
    groups: list[str]
    channels: list[str]


def readable(message: Node, names: Names | None = None, *, without: str = "") -> str:
    """The whole message as a person reads it, less its mentions of the user `without`."""
    text = _whole(message)
    return plain(markup.without_mention(text, without) if without else text, names)


def named_ids(*messages: Node) -> Named:
    """What to look up for the `names` of `readable` and `message_fields`."""
    text = lines(map(_whole, messages))
    found = (markup.mentioned(text), markup.mentioned_groups(text), markup.mentioned_channels(text))
    return Named(*(list(dict.fromkeys(ids)) for ids in found))


def mentioned_users(message: Node) -> list[str]:
    """Whom the sender mentions, anywhere in the message. A mention inside a forward or a preview is not theirs."""
    own = [attachment for attachment in nodes(message, "attachments") if not _is_from_elsewhere(attachment)]
    text = lines([string(message, "text"), _whole({**message, "attachments": own})])
    return list(dict.fromkeys(markup.mentioned(text)))


def message_fields(message: Node, names: Names | None = None) -> dict[FieldName, str]:
    """The six fields that triggers match, each empty where the message has none.

    The title is the first attachment's; without one it is the first line of the blocks, and the link is that line's.
    """
    attachments = nodes(message, "attachments")
    first = attachments[0] if attachments else {}
    title, link = string(first, "title"), string(first, "title_link")
    blocks = _own_blocks(message) + [block for attachment in attachments for block in _blocks_of(attachment)]
    shown = lines(_BARE.read(block) for block in blocks if block.get("type") != "context")
    if not title:
        title, _, shown = shown.partition("\n")
        found = _LINK.search(title)
        link = link or (found[1] if found else "")
        title = _LINK.sub(lambda token: token[2] or token[1], title)
    if not link and (found := _LINK.search(string(message, "text"))):
        link = found[1]
    body = [part for attachment in attachments for part in _body(attachment, titled=attachment is not first)]
    footer = [string(attachment, "footer") for attachment in attachments]
    footer += [_BARE.read(block) for block in blocks if block.get("type") == "context"]
    fields: dict[FieldName, str] = {
        "text": string(message, "text"),
        "title": title,
        "link": link,
        "body": lines([*body, shown]),
        "footer": lines(footer),
        "fallback": lines(map(_fallback, attachments)),
    }
    return {name: plain(text, names) for name, text in fields.items()}


def shown_fields(fields: Fields) -> list[tuple[str, str]]:
    """The fields that add something, in reading order. A fallback mostly repeats the title and the link."""
    said = {word for name in FIELDS if name != "fallback" for word in fields[name].split()} | {"|"}
    repeats = {
        "link": fields["link"] in fields["text"],
        "fallback": set(fields["fallback"].split()) <= said,
    }
    return [(name, fields[name]) for name in FIELDS if fields[name].strip() and not repeats.get(name)]


def _whole(message: Node, depth: int = 0) -> str:
    """All of a message in reading order, in Slack's markup."""
    text, blocks = string(message, "text"), _own_blocks(message)
    is_ours = any(metadata.get("event_type") == METADATA_TYPE for metadata in nodes(message, "metadata"))
    shown = lines(_LAID_OUT.read(b) for b in blocks if not (is_ours and b.get("type") in _OUR_PROGRESS_AND_CONTROLS))
    if shown and (is_ours or _words(text) <= _words(shown)):
        text = ""  # beside blocks it is only for notifications, and says nothing more
    attachments = nodes(message, "attachments") if depth < _FORWARD_DEPTH else []
    return lines([text, shown, *(_attachment(attachment, depth) for attachment in attachments)])


def _own_blocks(message: Node) -> list[Node]:
    """The blocks, less the rich text that Slack makes as a copy of `text`."""
    blocks, said = nodes(message, "blocks"), _words(string(message, "text"))
    if not said:
        return [] if string(message, "text") and not _words(_BARE.read(blocks)) else blocks
    if "bot_id" in message:
        is_copy = all(block.get("type") == "rich_text" for block in blocks) and said == _words(_BARE.read(blocks))
        return [] if is_copy else blocks
    return [block for block in blocks if block.get("type") != "rich_text" or not _words(_BARE.read(block)) <= said]


def _attachment(attachment: Node, depth: int) -> str:
    if any(attachment.get(flag) for flag in _FORWARD_FLAGS):
        return _forward(attachment, depth)
    links = [_BARE.read({**action, "type": "button"}) for action in nodes(attachment, "actions")]
    blocks = map(_LAID_OUT.read, _blocks_of(attachment))
    text = lines([*_body(attachment, titled=True), *blocks, *links, string(attachment, "footer")])
    if not _words(_fallback(attachment)) <= _words(text):
        text = lines([text, _fallback(attachment)])
    if _is_from_elsewhere(attachment) and text:
        return lines([f"Preview of {_origin(attachment) or 'a link'}:", quoted(text)])
    return text


def _forward(attachment: Node, depth: int) -> str:
    author = string(attachment, "author_name") or string(attachment, "author_subname")
    author = author or (f"<@{user}>" if (user := string(attachment, "author_id")) else "")
    channel, origin = string(attachment, "channel_id"), _origin(attachment)
    heading = ["Forwarded message", author and f"from {author}"]
    heading += [channel and f"in <#{channel}|{string(attachment, 'channel_name')}>", origin and f"({origin})"]
    message = {key: attachment.get(key) for key in ("text", "attachments")} | {"blocks": _blocks_of(attachment)}
    files = [f"File: {string(file, 'name') or string(file, 'title')}" for file in nodes(attachment, "files")]
    text = lines([string(attachment, "title"), _whole(message, depth + 1), *_attachment_fields(attachment), *files])
    return lines([" ".join(filter(None, heading)) + ":", quoted(text or _fallback(attachment))])


def _is_from_elsewhere(attachment: Node) -> bool:
    return any(attachment.get(key) for key in (*_FORWARD_FLAGS, *_PREVIEW_URLS, "is_app_unfurl"))


def _origin(attachment: Node) -> str:
    return next(filter(None, (string(attachment, key) for key in _PREVIEW_URLS)), "")


def _blocks_of(attachment: Node) -> list[Node]:
    """A forward keeps the blocks of its original in `message_blocks`."""
    blocks = nodes(attachment, "blocks")
    for entry in nodes(attachment, "message_blocks"):
        originals = nodes(entry, "message")
        blocks += nodes(originals[0], "blocks") if originals else [entry]
    return blocks


def _body(attachment: Node, *, titled: bool) -> Iterator[str]:
    yield string(attachment, "pretext")
    yield string(attachment, "author_name")
    if titled:
        yield string(attachment, "title")
        yield string(attachment, "title_link")
    yield string(attachment, "text")
    yield from _attachment_fields(attachment)


def _attachment_fields(attachment: Node) -> Iterator[str]:
    for field in nodes(attachment, "fields"):
        yield ": ".join(filter(None, (string(field, "title"), string(field, "value"))))


def _fallback(attachment: Node) -> str:
    return string(attachment, "fallback").replace(_NO_FALLBACK, "")


def _words(text: str) -> set[str]:
    """For comparing two forms of one text, which differ in marks of style, list numbers and spacing."""
    unmarked = re.sub(r"(?m)^[ \t]*+(?:\d++|[a-z]|[ivx]++)\. |[*_~`]", "", text)
    return set(re.findall(r"\w+", plain(unmarked)))
