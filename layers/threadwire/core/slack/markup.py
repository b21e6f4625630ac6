"""Slack's markup: its mentions, links and entities."""

import re
from collections.abc import Mapping

from threadwire.core.base.text import one_line

Names = Mapping[str, str]  # of people, groups and channels, by id and without `@` or `#`

_TOKEN = re.compile(r"<((?:[@#!]|[A-Za-z][\w+.-]*+:)[^<>|]*+)(?:\|([^<>]*+))?>")
_MENTION = re.compile(r"<@([A-Z0-9]+)(?:\|[^<>]*)?>")
_GROUP = re.compile(r"<!subteam\^([A-Z0-9]+)(?:\|[^<>]*)?>")
_CHANNEL = re.compile(r"<#([A-Z0-9]+)(?:\|[^<>]*)?>")


def mentioned(text: str) -> list[str]:
    """The users that `text` really mentions. A typed `<@U…>` arrives escaped, so it is not among them."""
    return _MENTION.findall(text)


def mentioned_groups(text: str) -> list[str]:
    return _GROUP.findall(text)


def mentioned_channels(text: str) -> list[str]:
    return _CHANNEL.findall(text)


def addressee(text: str) -> str | None:
    """The user whose mention opens `text`."""
    found = _MENTION.match(text.lstrip())
    return found[1] if found else None


def without_mention(text: str, user: str) -> str:
    return re.sub(rf"<@{re.escape(user)}(?:\|[^<>]*)?>[:,]? ?", "", text).strip()


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def plain(text: str, names: Names | None = None) -> str:
    """`text` as its author saw it: tokens unwrapped, then Slack's three entities decoded."""
    unwrapped = _TOKEN.sub(lambda token: _unwrap(token[1], token[2], names or {}), text)
    return unwrapped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unwrap(target: str, label: str | None, names: Names) -> str:
    if target.startswith(("@", "#", "!subteam^")):
        id = target[1:].removeprefix("subteam^")
        name = escaped(one_line(names.get(id, ""))) or (label or id).removeprefix("@")
        return ("#" if target[0] == "#" else "@") + name
    if target in ("!here", "!channel", "!everyone"):
        return "@" + target[1:]
    if target[0] == "!":
        return label or "@" + target[1:]
    if not label:
        return target
    return label if target in (label, f"mailto:{label}", f"http://{label}", f"tel:{label}") else f"{label} ({target})"
