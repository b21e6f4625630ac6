"""Slack's descriptions of channels."""

from threadwire.core.base.ports import Json
from threadwire.core.chat.port import Channel
from threadwire.core.slack import markup


def channel_of(info: Json) -> Channel:
    """From `conversations.info`. Slack's own `is_shared` is also true between the workspaces of one organisation."""
    return Channel(
        name=info.get("name") or "",
        topic=markup.plain((info.get("topic") or {}).get("value") or ""),
        is_private=any(info.get(flag) for flag in ("is_private", "is_mpim")),
        is_shared=bool(info.get("is_ext_shared") or info.get("is_pending_ext_shared")),
        is_member=bool(info.get("is_member")),
        creator=info.get("creator") or "",
    )
