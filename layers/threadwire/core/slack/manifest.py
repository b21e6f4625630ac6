"""What a config needs of its Slack app, and the manifest that asks for just that."""

import re

from threadwire.core.base import resources
from threadwire.core.base.ports import Json
from threadwire.core.config import Binding, Config
from threadwire.core.linking.servers import links_people
from threadwire.core.slack.requests import SHORTCUT_ID

# `files:write` is for the end of a long answer, and `users:*` for the author line and the checks on guests.
_ALWAYS = {"chat:write", "files:write", "users:read", "users:read.email"}
# A channel's id does not say whether it is private, so both kinds are covered.
_IN_CHANNELS = {"app_mentions:read", "channels:history", "channels:read", "groups:history", "groups:read", "commands"}
_EVENTS = {
    "app_mentions:read": "app_mention",
    "channels:history": "message.channels",
    "groups:history": "message.groups",
    "im:history": "message.im",
    "channels:join": "channel_created",
    "assistant:write": "agent_session_stopped",  # without it Slack draws no Stop
}
# What decides whether a channel is served under a pattern of names.
_CHANNEL_EVENTS = (
    "member_joined_channel",
    "channel_rename",
    "group_rename",
    "channel_shared",
    "channel_left",
    "group_left",
)
_SHORTCUT = {
    "type": "message",
    "name": "Ask the agent",
    "callback_id": SHORTCUT_ID,
    "description": "Have the channel's agent look into this message",
}
# Threadwire answers without these scopes. Each is given with what is lost.
DISPENSABLE = {
    "files:read": "agents get no files",
    "commands": 'messages have no "Ask the agent" shortcut',
    "chat:write.customize": "agents speak under the app's name and icon",
    "assistant:write": "threads show no status and only Threadwire's own Stop",
}


def groups_of(config: Config, binding: Binding) -> list[str]:
    """The user groups whose members are looked up for a Binding."""
    interactions = binding.spec.interactions
    groups = list(interactions.approver_groups) if interactions.tool_approvals else []
    if channels := binding.spec.chat.channels:
        groups += channels.added_by.groups
    if binding.id == config.connection.direct_message_binding_id:
        groups += config.connection.spec.direct_messages.allowed_groups
    return groups


def scopes_of(config: Config, binding: Binding) -> set[str]:
    chat = binding.spec.chat
    wanted = {
        "reactions:write": chat.acknowledgment.enabled,
        "usergroups:read": groups_of(config, binding),
        "im:history": binding.id == config.connection.direct_message_binding_id,
        "channels:join": chat.channels and chat.channels.join,
        "assistant:write": config.connection.spec.agent_view,
        "files:read": chat.files.receive,
        "chat:write.customize": chat.display_name or chat.icon,
    }
    in_channels = _IN_CHANNELS if chat.serves_channels else set()
    return _ALWAYS | in_channels | {scope for scope, is_wanted in wanted.items() if is_wanted}


def manifest(config: Config, name: str, request_url: str) -> Json:
    scopes = sorted(_ALWAYS.union(*(scopes_of(config, binding) for binding in config.bindings())))
    events = [_EVENTS[scope] for scope in scopes if scope in _EVENTS]
    if config.has_name_patterns:
        events += _CHANNEL_EVENTS
    features: Json = {"shortcuts": [_SHORTCUT]} if "commands" in scopes else {}
    if view := config.connection.spec.agent_view:
        prompts = [{"title": prompt.title, "message": prompt.message} for prompt in view.suggested_prompts]
        features["agent_view"] = {"agent_description": view.description, "suggested_prompts": prompts}
    oauth: Json = {"scopes": {"bot": scopes}}
    if links_people(config) and request_url:  # Sign in with Slack proves who has opened a link
        oauth["scopes"]["user"] = ["openid"]
        oauth["redirect_urls"] = [request_url.removesuffix(resources.SLACK_PATH) + resources.LINK_PATH + "/slack"]
    return {
        "display_information": {"name": name, "description": "Joins Slack threads to AI agents"},
        "features": {
            "bot_user": {"display_name": re.sub(r"[^a-z0-9._-]+", "-", name.lower()), "always_online": True},
            "app_home": {
                "home_tab_enabled": False,
                "messages_tab_enabled": "message.im" in events,
                "messages_tab_read_only_enabled": False,
            },
            **features,
        },
        "oauth_config": oauth,
        "settings": {
            "event_subscriptions": {"request_url": request_url, "bot_events": events},
            "interactivity": {"is_enabled": True, "request_url": request_url},
            "org_deploy_enabled": False,
            "socket_mode_enabled": False,
            "token_rotation_enabled": False,
        },
    }
