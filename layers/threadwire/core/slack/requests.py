"""Slack's requests: whether one is genuine, and what in it is worth queueing."""

import hashlib
import hmac
import re
from typing import NamedTuple
from urllib.parse import parse_qs

from threadwire.core.base import limits
from threadwire.core.base.edge import URGENT_GROUPS, HttpRequest, Refusal, Source, json_object
from threadwire.core.base.ports import Json
from threadwire.core.chat.words import is_stop

METADATA_TYPE = "threadwire_post"  # tags every message that we post
ACTION_PREFIX = "threadwire."  # starts the id of every button that we post
SHORTCUT_ID = "ask_agent"
SUBTYPES_WITH_CONTENT = (None, "file_share", "thread_broadcast", "bot_message", "me_message")
_CHANNEL_CHANGES = {
    "channel_created": "created",
    "member_joined_channel": "joined",
    **dict.fromkeys(("channel_rename", "group_rename", "channel_shared", "channel_unshared"), "changed"),
    **dict.fromkeys(("member_left_channel", "channel_left", "group_left", "channel_deleted", "group_deleted"), "left"),
}
_ID = re.compile(r"[A-Za-z0-9_-]{1,32}")
_TS = re.compile(r"[0-9]{1,16}\.[0-9]{1,9}")


class Queued(NamedTuple):
    source: Source
    payload: Json
    group: str


def is_recent(request: HttpRequest, now: float) -> bool:
    sent_at = request.headers.get("x-slack-request-timestamp", "")
    return bool(re.fullmatch(r"[0-9]{1,12}", sent_at)) and abs(now - int(sent_at)) <= limits.SIGNATURE_AGE


def signature(secret: str, sent_at: str, body: bytes) -> str:
    return "v0=" + hmac.new(secret.encode(), b"v0:%b:%b" % (sent_at.encode(), body), hashlib.sha256).hexdigest()


def is_signed(request: HttpRequest, secret: str) -> bool:
    expected = signature(secret, request.headers["x-slack-request-timestamp"], request.body)
    return hmac.compare_digest(expected.encode(), request.headers.get("x-slack-signature", "").encode(errors="replace"))


def read_body(request: HttpRequest) -> Json:
    """An event's envelope, or an interaction's payload."""
    if not request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        return json_object(request.body)
    form = parse_qs(request.body.decode(errors="replace"))
    return {"type": "ssl_check"} if "ssl_check" in form else json_object(form.get("payload", [""])[0])


def worth_queueing(body: Json) -> Queued | None:
    try:
        match body["type"]:
            case "event_callback":
                return _message(body)
            case "block_actions":
                return _press(body)
            case "message_action" if body["callback_id"] == SHORTCUT_ID:
                return _shortcut(body)
    except KeyError, TypeError, AttributeError, IndexError, ValueError:
        raise Refusal(400, "the body is not a Slack event") from None
    return None


def is_deletion(event: Json) -> bool:
    """A deleted message that has replies is changed into a tombstone."""
    return event.get("subtype") == "message_deleted" or (event.get("message") or {}).get("subtype") == "tombstone"


def queued_message(event: Json, installation: Json, *, is_shared: bool) -> Queued:
    message = event.get("message") or event
    channel, ts = _valid(_ID, event["channel"]), _valid(_TS, message["ts"])
    root = _valid(_TS, message.get("thread_ts") or ts)
    if is_stop(re.sub(r"<@[^<>]*>[:,]?", "", str(message.get("text") or ""))):
        group = f"{URGENT_GROUPS}{channel}/{ts}"
    elif root == ts and channel.startswith("D"):  # these are one conversation, so they keep their order
        group = f"{channel}/direct"
    elif root == ts and message.get("bot_id"):  # so that an alert's resolve does not overtake its fire
        group = f"{channel}/bots"
    else:
        group = f"{channel}/{root}"
    return Queued(Source.MESSAGE, {"event": event, "installation": installation, "shared": is_shared}, group)


def _message(envelope: Json) -> Queued | None:
    event, installation = envelope["event"], (envelope.get("authorizations") or [{}])[0]
    installation = installation | {"app_id": envelope.get("api_app_id")}
    if event["type"] == "agent_session_stopped":
        return _native_stop(event)
    if event["type"] not in ("message", "app_mention"):
        return _channel_change(envelope, installation)
    if is_deletion(event):
        return _deletion(event, installation)
    message = event["message"] if event.get("subtype") == "message_changed" else event
    if (
        _is_noise(event, message)
        or message.get("subtype") not in SUBTYPES_WITH_CONTENT
        or _is_ours(message, installation)
    ):
        return None
    return queued_message(event, installation, is_shared=bool(envelope.get("is_ext_shared_channel")))


def _native_stop(event: Json) -> Queued:
    kept = {name: _valid(_ID, event[name]) for name in ("type", "channel", "user")}
    kept |= {name: _valid(_TS, event[name]) for name in ("thread_ts", "event_ts")}
    return Queued(Source.PRESS, kept, f"{URGENT_GROUPS}{kept['user']}/{kept['event_ts']}")


def _channel_change(envelope: Json, installation: Json) -> Queued | None:
    event = envelope["event"]
    is_about_another = event["type"].startswith("member_") and event.get("user") != installation.get("user_id")
    if event["type"] not in _CHANNEL_CHANGES or is_about_another:
        return None
    described = event["channel"] if isinstance(event["channel"], dict) else {"id": event["channel"]}
    payload = {
        "change": _CHANNEL_CHANGES[event["type"]],
        "channel": _valid(_ID, described["id"]),
        "name": str(described.get("name") or ""),
        "user": str(event.get("inviter") or described.get("creator") or ""),
        "ts": float(event.get("event_ts") or envelope["event_time"]),
    }
    return Queued(Source.CHANNEL, payload, f"{payload['channel']}/channel")


def _is_noise(event: Json, message: Json) -> bool:
    if message is event:
        return "edited" in event  # the `app_mention` of an edit, which comes as `message_changed` too
    # Slack also reports a message as changed when a link unfurls or a reply is added. A bot's change is left to its
    # trigger, since it may be an alert's new state.
    return not message.get("bot_id") and message.get("edited") in (
        None,
        (event.get("previous_message") or {}).get("edited"),
    )


def _deletion(event: Json, installation: Json) -> Queued | None:
    """Only ids are queued: the text is what somebody wants gone."""
    was = event.get("message") or event.get("previous_message") or {}
    ts = event.get("deleted_ts") or was["ts"]
    if _is_ours(was, installation) and was.get("thread_ts", ts) != ts:
        return None
    message = {"ts": ts} | {name: was[name] for name in ("thread_ts", "subtype", "bot_id") if name in was}
    kept = {name: event[name] for name in ("type", "subtype", "channel", "ts")} | {"message": message}
    return queued_message(kept, installation, is_shared=False)


def _is_ours(message: Json, installation: Json) -> bool:
    if "user" not in message:  # as when it was posted under an agent's own name
        return bool(installation["app_id"]) and message.get("app_id") == installation["app_id"]
    return bool(installation.get("is_bot")) and message.get("user", "") == installation.get("user_id")


def _press(payload: Json) -> Queued | None:
    if not payload["actions"][0]["action_id"].startswith(ACTION_PREFIX):
        return None
    message = payload.get("message") or {}
    kept: Json = {
        name: payload[name] for name in ("type", "user", "channel", "container", "actions", "state") if name in payload
    }
    kept["message"] = {name: message[name] for name in ("ts", "thread_ts") if name in message}
    # A group of its own: a press that has to be tried again must hold up neither replies nor a Stop.
    pressed_at = _valid(_TS, payload["actions"][0]["action_ts"])
    return Queued(Source.PRESS, kept, f"{URGENT_GROUPS}{_valid(_ID, payload['user']['id'])}/{pressed_at}")


def _shortcut(payload: Json) -> Queued:
    """Only ids are queued: the message is read when its turn starts."""
    message, channel = payload["message"], _valid(_ID, payload["channel"]["id"])
    used = {
        "channel": channel,
        "user": _valid(_ID, payload["user"]["id"]),
        "team": payload["user"].get("team_id", ""),
        "action_ts": _valid(_TS, payload["action_ts"]),
        "message_ts": _valid(_TS, message["ts"]),
        "message_user": "" if message.get("bot_id") else message.get("user", ""),
        "root": _valid(_TS, message.get("thread_ts") or message["ts"]),
        "response_url": payload["response_url"],
    }
    return Queued(Source.SHORTCUT, used, f"{channel}/{used['root']}")


def _valid(pattern: re.Pattern[str], value: str) -> str:
    if not pattern.fullmatch(value):
        raise Refusal(400, "the event has a malformed id")
    return value
