"""The Web API methods that the stand-in serves, with their scopes and rate tiers."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from threadwire_sandbox.slack import channels, chat, files, manifests, reads, sessions, streams
from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.history import History

WINDOW = 60
TIER_1, TIER_2, TIER_3, TIER_4, SPECIAL = 1, 20, 50, 100, 300
POSTS_PER_CHANNEL = 60


class Method(NamedTuple):
    serve: Callable[[History, Arguments], Json]
    per_minute: int
    scope: str = ""  # `{kind}` is `channels`, `groups` or `im`, by the channel
    takes_json: bool = True


METHODS = {
    "auth.test": Method(reads.auth_test, SPECIAL),
    "chat.postMessage": Method(chat.post_message, SPECIAL, "chat:write"),
    "chat.postEphemeral": Method(chat.post_ephemeral, TIER_4, "chat:write"),
    "chat.update": Method(chat.update, TIER_3, "chat:write"),
    "chat.delete": Method(chat.delete, TIER_3, "chat:write"),
    "chat.getPermalink": Method(reads.permalink, SPECIAL, takes_json=False),
    "chat.startStream": Method(streams.start, TIER_2, "chat:write"),
    "chat.appendStream": Method(streams.append, TIER_4, "chat:write"),
    "chat.stopStream": Method(streams.stop, TIER_2, "chat:write"),
    "conversations.replies": Method(reads.replies, TIER_3, "{kind}:history", takes_json=False),
    "conversations.history": Method(reads.channel_history, TIER_3, "{kind}:history", takes_json=False),
    "conversations.info": Method(reads.channel_info, TIER_3, "{kind}:read", takes_json=False),
    "conversations.members": Method(reads.members, TIER_4, "{kind}:read", takes_json=False),
    "conversations.join": Method(channels.join, TIER_3, "channels:join"),
    "users.list": Method(reads.users, TIER_2, "users:read", takes_json=False),
    "users.info": Method(reads.user_info, TIER_4, "users:read", takes_json=False),
    "users.conversations": Method(reads.user_channels, TIER_3, "{kind}:read", takes_json=False),
    "usergroups.list": Method(reads.groups, TIER_2, "usergroups:read", takes_json=False),
    "usergroups.users.list": Method(reads.group_members, TIER_2, "usergroups:read", takes_json=False),
    "reactions.add": Method(chat.add_reaction, TIER_3, "reactions:write"),
    "reactions.remove": Method(chat.remove_reaction, TIER_2, "reactions:write"),
    "files.getUploadURLExternal": Method(files.start_upload, TIER_4, "files:write", takes_json=False),
    "files.completeUploadExternal": Method(files.complete_upload, TIER_4, "files:write"),
    "files.info": Method(files.info, TIER_4, "files:read", takes_json=False),
    "files.delete": Method(files.delete, TIER_3, "files:write"),
    "agents.sessions.setStatus": Method(sessions.set_status, SPECIAL, "chat:write"),
    "assistant.threads.setStatus": Method(sessions.set_status_line, 600, "chat:write"),
    "blocks.validate": Method(chat.validate_blocks, SPECIAL),
    "apps.manifest.create": Method(manifests.create, TIER_1),
    "apps.manifest.update": Method(manifests.update, TIER_1),
    "apps.manifest.validate": Method(manifests.validate, TIER_3),
    "apps.manifest.export": Method(manifests.export, TIER_3),
}

# All that Threadwire's manifest can ask for, except `assistant:write`, which makes the app an agent.
SCOPES = frozenset(
    {method.scope.format(kind=kind) for method in METHODS.values() for kind in ("channels", "groups", "im")}
    - {"", "im:read"}
) | {"app_mentions:read", "users:read.email", "commands", chat.CUSTOMIZE}


class RateWindows:
    """The guaranteed rate of each tier and no burst above it. A refused call does not count."""

    def __init__(self) -> None:
        self._calls: dict[str, deque[float]] = defaultdict(deque)

    def admit(self, method: str, channel: str, now: float) -> None:
        limits = {method: METHODS[method].per_minute}
        if method == "chat.postMessage":
            limits[channel] = POSTS_PER_CHANNEL
        for key, limit in limits.items():
            calls = self._calls[key]
            while calls and calls[0] <= now - WINDOW:
                calls.popleft()
            if len(calls) >= limit:
                raise Refusal("ratelimited", retry_after=max(1, math.ceil(calls[0] + WINDOW - now)))
        for key in limits:
            self._calls[key].append(now)
