"""What a config needs of its Slack app, and the manifest that asks for just that."""

import re

from threadwire.core.base.ports import Json
from threadwire.core.config import Binding, Config

# `files:write` is for the end of a long answer, and `users:*` for the author line and the checks on guests.
_ALWAYS = {"chat:write", "files:write", "users:read", "users:read.email"}
# A channel's id does not say whether it is private, so both kinds are covered.
_IN_CHANNELS = {"app_mentions:read", "channels:history", "channels:read", "groups:history", "groups:read"}
_EVENTS = {
    "app_mentions:read": "app_mention",
    "channels:history": "message.channels",
    "groups:history": "message.groups",
    "im:history": "message.im",
}


def groups_of(config: Config, binding: Binding) -> list[str]:
    """The user groups whose members are looked up for a Binding."""
    interactions = binding.spec.interactions
    groups = list(interactions.approver_groups) if interactions.tool_approvals else []
    if binding.id == config.connection.direct_message_binding_id:
        groups += config.connection.spec.direct_messages.allowed_groups
    return groups


def scopes_of(config: Config, binding: Binding) -> set[str]:
    optional = {
        "reactions:write": binding.spec.chat.acknowledgment.enabled,
        "usergroups:read": groups_of(config, binding),
        "im:history": binding.id == config.connection.direct_message_binding_id,
    }
    in_channels = _IN_CHANNELS if binding.spec.chat.channel else set()
    return _ALWAYS | in_channels | {scope for scope, needed in optional.items() if needed}


def manifest(config: Config, name: str, request_url: str) -> Json:
    scopes = sorted(_ALWAYS.union(*(scopes_of(config, binding) for binding in config.bindings())))
    events = [_EVENTS[scope] for scope in scopes if scope in _EVENTS]
    return {
        "display_information": {"name": name, "description": "Joins Slack threads to AI agents"},
        "features": {
            "bot_user": {"display_name": re.sub(r"[^a-z0-9._-]+", "-", name.lower()), "always_online": True},
            "app_home": {
                "home_tab_enabled": False,
                "messages_tab_enabled": "message.im" in events,
                "messages_tab_read_only_enabled": False,
            },
        },
        "oauth_config": {"scopes": {"bot": scopes}},
        "settings": {
            "event_subscriptions": {"request_url": request_url, "bot_events": events},
            "interactivity": {"is_enabled": True, "request_url": request_url},
            "org_deploy_enabled": False,
            "socket_mode_enabled": False,
            "token_rotation_enabled": False,
        },
    }
