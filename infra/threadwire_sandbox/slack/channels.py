"""A channel's life: being made, renamed, shared and joined, with the events that Slack sends of each."""

from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.directory import BOT_USER, OTHER_TEAM, TEAM, Channel
from threadwire_sandbox.slack.history import History

ID_PREFIX = "C0MADE"  # of a channel that a person has made, as against one that the workspace starts with


def create(history: History, name: str, user: str, *, private: bool) -> Channel:
    """An app hears of every new public channel, and of no private one."""
    id = f"{ID_PREFIX}{sum(known.startswith(ID_PREFIX) for known in history.channels):06}"
    channel = history.add_channel(id, name, [user], private=private, creator=user)
    if not private:
        described = {"id": id, "name": name, "created": int(history.clock()), "creator": user}
        history.announce(channel, {"type": "channel_created", "channel": described})
    return channel


def rename(history: History, channel: Channel, name: str, user: str) -> list[Json]:
    """Only the notice in the channel says who did it, and what the name was."""
    old_name, channel.name = channel.name, name
    kind = "group_rename" if channel.private else "channel_rename"
    event = {"type": kind, "channel": {"id": channel.id, "name": name, "created": int(history.clock())}}
    envelopes = history.announce(channel, event) if not channel.private or BOT_USER in channel.members else []
    text = f'has renamed the channel from "{old_name}" to "{name}"'
    return envelopes + _notice(history, channel, user, text, subtype="channel_name", name=name, old_name=old_name)


def share(history: History, channel: Channel, *, pending: bool) -> list[Json]:
    """An invitation that the other organisation has yet to accept raises no event."""
    channel.shared, channel.pending_shared = not pending, pending
    if pending or BOT_USER not in channel.members:
        return []
    return history.announce(channel, {"type": "channel_shared", "channel": channel.id, "connected_team_id": OTHER_TEAM})


def add_member(history: History, channel: Channel, user: str, inviter: str = "") -> list[Json]:
    if user in channel.members:
        return []
    channel.members.append(user)
    if BOT_USER not in channel.members:
        return []
    invited = {"inviter": inviter} if inviter else {}
    event = {"type": "member_joined_channel", "user": user, "channel": channel.id, "team": TEAM, **invited}
    envelopes = history.announce(channel, event | {"channel_type": "G" if channel.private else "C"})
    text = f"<@{user}|{history.users[user].name}> has joined the channel"
    return envelopes + _notice(history, channel, user, text, subtype="channel_join", **invited)


def remove_app(history: History, channel: Channel, user: str) -> list[Json]:
    channel.members.remove(BOT_USER)
    kind = "group_left" if channel.private else "channel_left"
    return history.announce(channel, {"type": kind, "channel": channel.id, "actor_id": user})


def join(history: History, arguments: Arguments) -> Json:
    channel = history.visible_channel(arguments.required("channel"))
    if channel.kind != "channel":
        raise Refusal("method_not_supported_for_channel_type")
    if channel.archived:
        raise Refusal("is_archived")
    warning = {"warning": "already_in_channel"} if BOT_USER in channel.members else {}
    add_member(history, channel, BOT_USER)
    return {"channel": channel.wire(), **warning}


def _notice(history: History, channel: Channel, user: str, text: str, **extras: str) -> list[Json]:
    return history.add(history.draft(channel.id, None, text=text, user=user, extras=extras), mentions=False)
