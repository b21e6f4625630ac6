"""Making an app from a manifest. These methods take a person's configuration token, and no bot's."""

import re
from collections.abc import Iterator
from typing import Any

from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.delivery import SIGNING_SECRET
from threadwire_sandbox.slack.directory import APP
from threadwire_sandbox.slack.history import History

CONFIGURATION_TOKEN = "xoxe.xoxp-1-sandbox"

_SCOPES_OF_EVENTS = {  # any one of them is enough
    "app_mention": {"app_mentions:read"},
    "message.channels": {"channels:history"},
    "message.groups": {"groups:history"},
    "message.im": {"im:history"},
    "channel_created": {"channels:read"},
    "channel_rename": {"channels:read"},
    "channel_left": {"channels:read"},
    "group_rename": {"groups:read"},
    "group_left": {"groups:read"},
    "channel_shared": {"channels:read", "groups:read"},
    "member_joined_channel": {"channels:read", "groups:read"},
    "agent_session_stopped": {"chat:write"},
}
_LENGTHS = {  # `*` is each item of a list
    "/display_information/name": 35,
    "/features/bot_user/display_name": 80,
    "/features/shortcuts/*/name": 24,
    "/features/shortcuts/*/callback_id": 255,
    "/features/shortcuts/*/description": 150,
}
_COUNTS = {"/features/shortcuts": 10, "/features/agent_view/suggested_prompts": 4}


def validate(history: History, arguments: Arguments) -> Json:
    _checked(arguments)
    return {"errors": []}


def create(history: History, arguments: Arguments) -> Json:
    """The first app is the one that the workspace's bot token belongs to. Installing it is a person's job."""
    id = f"{APP}{len(history.apps) or ''}"
    history.apps[id] = _checked(arguments)
    credentials = {"client_id": "1.1", "client_secret": "sandbox-client-secret", "signing_secret": SIGNING_SECRET}
    url = "https://slack.invalid/oauth/v2/authorize?client_id=1.1"
    return {"app_id": id, "credentials": credentials, "oauth_authorize_url": url}


def update(history: History, arguments: Arguments) -> Json:
    before = export(history, arguments)["manifest"]
    after = history.apps[arguments.text("app_id")] = _checked(arguments)
    return {"app_id": arguments.text("app_id"), "permissions_updated": _scopes(before) != _scopes(after)}


def export(history: History, arguments: Arguments) -> Json:
    if not (manifest := history.apps.get(arguments.required("app_id"))):
        raise Refusal("app_not_found")
    return {"manifest": manifest}


def _checked(arguments: Arguments) -> Json:
    manifest = arguments.structure("manifest", dict, "invalid_manifest")
    if errors := [{"pointer": pointer, "message": message} for pointer, message in _faults(manifest)]:
        raise Refusal("invalid_manifest", errors=errors)
    return manifest


def _faults(manifest: Json) -> Iterator[tuple[str, str]]:
    for pointer, most in _LENGTHS.items():
        if not all(isinstance(text, str) and 0 < len(text) <= most for text in _at(manifest, pointer)):
            yield pointer, f"must have 1 to {most} characters"
    for pointer, most in _COUNTS.items():
        if len(_at(manifest, f"{pointer}/*")) > most:
            yield pointer, f"must have at most {most} items"
    scopes = _scopes(manifest)
    for feature, scope in {"shortcuts": "commands", "agent_view": "assistant:write"}.items():
        if _at(manifest, f"/features/{feature}")[0] and scope not in scopes:
            yield f"/features/{feature}", f"requires the scope {scope}"
    if len(_at(manifest, "/features/agent_view/agent_description")[0] or "") > 300:
        yield "/features/agent_view/agent_description", "must have at most 300 characters"
    for event in _at(manifest, "/settings/event_subscriptions/bot_events/*"):
        if not scopes & _SCOPES_OF_EVENTS.get(event, set()):
            yield "/settings/event_subscriptions/bot_events", f"{event} is unknown, or is missing its scope"
    for part in ("event_subscriptions", "interactivity"):
        pointer = f"/settings/{part}/request_url"
        needs_url = _at(manifest, f"/settings/{part}")[0] and not _at(manifest, "/settings/socket_mode_enabled")[0]
        if needs_url and not re.match("https?://", str(_at(manifest, pointer)[0])):
            yield pointer, "requires either a request URL or Socket Mode"


def _scopes(manifest: Json) -> set[str]:
    return set(_at(manifest, "/oauth_config/scopes/bot/*"))


def _at(manifest: Json, pointer: str) -> list[Any]:
    """The values at the pointer, with None for one that is missing."""
    found: list[Any] = [manifest]
    for name in pointer.split("/")[1:]:
        if name == "*":
            found = [item for node in found if isinstance(node, list) for item in node]
        else:
            found = [node.get(name) if isinstance(node, dict) else None for node in found]
    return found
