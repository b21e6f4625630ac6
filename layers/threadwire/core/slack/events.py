"""Slack's messages and events, read into the chat's own terms."""

import hashlib
import re

from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.ports import Json
from threadwire.core.base.text import well_formed
from threadwire.core.chat.messages import Attachment, ChatMessage, Happening, Incoming
from threadwire.core.chat.people import cleaned
from threadwire.core.slack import markup
from threadwire.core.slack.files import files_of
from threadwire.core.slack.people import SLACK_ITSELF, Installation
from threadwire.core.slack.reading import mentioned_users
from threadwire.core.slack.recovery import binding_of
from threadwire.core.slack.requests import is_deletion


def is_direct(channel: str) -> bool:
    return channel.startswith("D")  # an `app_mention` has no `channel_type`


def read_incoming(queued: QueuedEvent, us: Installation) -> Incoming:
    event = queued.payload["event"]
    raw, happening = _happened(event)
    message = read_message(event["channel"], raw, us, queued.payload["shared"])
    return Incoming(
        **vars(message),
        at=queued.at,
        correlation_id=queued.correlation_id,
        happening=happening,
        edit_ts="" if happening is Happening.WRITTEN else event["ts"],
        is_in_shared_channel=bool(queued.payload["shared"] and queued.payload["installation"]),
        gains_mention=message.mentions_us and us.user not in mentioned_users(event.get("previous_message") or {}),
        ends_thread=message.is_root and event.get("subtype") == "message_deleted",
    )


def _happened(event: Json) -> tuple[Json, Happening]:
    """The message that an event is about, and what happened to it."""
    if event.get("subtype") not in ("message_changed", "message_deleted"):
        return event, Happening.WRITTEN
    return event["message"], Happening.DELETED if is_deletion(event) else Happening.EDITED


def read_message(channel: str, raw: Json, us: Installation, is_shared: bool) -> ChatMessage:
    """`is_shared` says whether the channel may be shared with another organisation."""
    ts, user, text = str(raw["ts"]), str(raw.get("user") or ""), well_formed(str(raw.get("text") or ""))
    home = str(raw.get("user_team") or raw.get("team") or "")  # some subtypes name none
    is_ours = us.wrote(raw)
    return ChatMessage(
        channel=channel,
        ts=ts,
        root=str(raw.get("thread_ts") or ts),
        is_direct=is_direct(channel),
        user="" if user in SLACK_ITSELF else user,
        bot_id=str(raw.get("bot_id") or ""),
        bot_name=cleaned(str((raw.get("bot_profile") or {}).get("name") or raw.get("username") or "")),
        is_ours=is_ours,
        binding=binding_of(raw) if is_ours else "",
        home=home or max(us.homes, default=""),
        may_be_external=home not in us.homes if home else is_shared,
        root_user=str(raw.get("parent_user_id") or ""),
        replies=int(raw.get("reply_count") or 0),
        revision_ts=str((raw.get("edited") or {}).get("ts") or ""),
        said=markup.plain(markup.without_mention(text, us.user)),
        mentions_us=us.user in mentioned_users(raw),
        first_word=_first_word(text, us),
        addressee=markup.addressee(text) or "",
        files=tuple(map(_attachment, files_of(raw))),
        claims=_claims(channel, ts, raw.get("client_msg_id"), text),
        raw=raw,
    )


def _first_word(text: str, us: Installation) -> str:
    after = re.split(rf"<@{re.escape(us.user)}(?:\|[^<>]*)?>[:,]?", text, maxsplit=1)[-1]
    return next(iter(after.split(maxsplit=1)), "")


def _attachment(file: Json) -> Attachment:
    name = cleaned(str(file.get("name") or file.get("title") or "a file"))
    return Attachment(id=str(file.get("id") or ""), name=name, media_type=cleaned(str(file.get("mimetype") or "")))


def _claims(channel: str, ts: str, client_id: object, text: str) -> tuple[str, ...]:
    """Slack has been seen to give one send two values of `ts`, so the sender's own id is claimed too."""
    sent = [hashlib.sha256(f"{client_id}/{text}".encode()).hexdigest()[:32]] if client_id else []
    return tuple(f"{channel}/{name}" for name in (ts, *sent))
