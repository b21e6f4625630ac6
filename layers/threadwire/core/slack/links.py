"""Links to Slack's messages."""

import re

from threadwire.core.chat.links import MessageLink

_LINK = re.compile(
    r"https://(?:[a-z0-9-]{1,63}\.){0,2}slack(?:-gov)?\.com/archives/([CDG][A-Z0-9]{2,31})/p([0-9]{1,12})([0-9]{6})\b"
    r"(?:/?\?(?:[\w=.&-]{0,200}&)?thread_ts=([0-9]{1,12}\.[0-9]{6})\b)?",
    re.ASCII,
)


def links_in(text: str) -> list[MessageLink]:
    """Each once, in reading order."""
    found = _LINK.findall(text)
    links = (MessageLink(channel, f"{s}.{micros}", root or f"{s}.{micros}") for channel, s, micros, root in found)
    return list(dict.fromkeys(links))


def permalink(channel: str, ts: str | None) -> str:
    """Slack leads this form on to the reader's workspace, so it takes no call. With no `ts` it is the channel's."""
    return f"https://slack.com/archives/{channel}" + (f"/p{ts.replace('.', '')}" if ts else "")
