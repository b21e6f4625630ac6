"""Slack's markup: its mentions, links and entities."""

import re

_TOKEN = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<@([A-Z0-9]+)(?:\|[^<>]*)?>")


def mentioned(text: str) -> list[str]:
    """The users that `text` really mentions. A typed `<@U…>` arrives escaped, so it is not among them."""
    return _MENTION.findall(text)


def addressee(text: str) -> str | None:
    """The user whose mention opens `text`."""
    found = _MENTION.match(text.lstrip())
    return found[1] if found else None


def without_mention(text: str, user: str) -> str:
    return re.sub(rf"<@{re.escape(user)}(?:\|[^<>]*)?>[:,]? ?", "", text).strip()


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def plain(text: str) -> str:
    """`text` as its author saw it: tokens unwrapped, then Slack's three entities decoded."""
    return _TOKEN.sub(_unwrap, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unwrap(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    if target[:1] in ("@", "#"):
        return target[0] + (label or target[1:])
    if target[:1] == "!":
        return label or "@" + target[1:]
    if not label:
        return target
    return label if target in (label, f"mailto:{label}", f"http://{label}") else f"{label} ({target})"
