"""The Web API methods that change nothing."""

from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.directory import BOT_ID, BOT_USER, TEAM
from threadwire_sandbox.slack.history import History
from threadwire_sandbox.slack.messages import Message

_URL = "https://sandbox.slack.invalid/"
_TYPES = {"channel": "public_channel", "group": "private_channel", "im": "im"}


def auth_test(history: History, arguments: Arguments) -> Json:
    ids = {"team_id": TEAM, "user_id": BOT_USER, "bot_id": BOT_ID}
    return {"url": _URL, "team": "Sandbox", "user": "threadwire", "is_enterprise_install": False, **ids}


def permalink(history: History, arguments: Arguments) -> Json:
    channel = history.visible_channel(arguments.required("channel"))
    message = history.find(channel.id, arguments.required("message_ts"))
    return {"channel": channel.id, "permalink": link_to(message)}


def link_to(message: Message) -> str:
    """What "Copy link" gives."""
    thread = f"?thread_ts={message.thread_ts}&cid={message.channel}" if message.thread_ts else ""
    return f"https://slack.com/archives/{message.channel}/p{message.ts.replace('.', '')}{thread}"


def replies(history: History, arguments: Arguments) -> Json:
    channel = history.joined_channel(arguments.required("channel"))
    root = history.messages.get((channel.id, arguments.required("ts")))
    if not root:
        raise Refusal("thread_not_found")
    page, paging = arguments.page(_in_range(history.replies.get((channel.id, root.ts), []), arguments), 1000, 1000)
    # The root opens every page, whatever the range.
    return {"messages": [_wire(history, message, arguments) for message in (root, *page)], **paging}


def channel_history(history: History, arguments: Arguments) -> Json:
    channel = history.joined_channel(arguments.required("channel"))
    roots = [m for m in reversed(history.messages.values()) if m.channel == channel.id and not m.thread_ts]
    page, paging = arguments.page(_in_range(roots, arguments), 100, 999)
    return {"messages": [_wire(history, message, arguments) for message in page], **paging}


def channel_info(history: History, arguments: Arguments) -> Json:
    channel = history.visible_channel(arguments.required("channel"))
    count = {"num_members": len(channel.members)} if arguments.flag("include_num_members") else {}
    return {"channel": channel.wire() | count}


def members(history: History, arguments: Arguments) -> Json:
    page, paging = arguments.page(history.visible_channel(arguments.required("channel")).members, 100, 1000)
    return {"members": page, **paging}


def user_info(history: History, arguments: Arguments) -> Json:
    if not (user := history.users.get(arguments.required("user"))):
        raise Refusal("user_not_found")
    return {"user": user.wire()}


def users(history: History, arguments: Arguments) -> Json:
    """Of this workspace only."""
    page, paging = arguments.page([user for user in history.users.values() if user.team == TEAM], 1000, 1000)
    return {"members": [user.wire() for user in page], **paging}


def user_channels(history: History, arguments: Arguments) -> Json:
    user = arguments.text("user") or BOT_USER
    if user not in history.users:
        raise Refusal("user_not_found")
    types = (arguments.text("types") or "public_channel").split(",")
    channels = [
        channel
        for channel in history.channels.values()
        if _TYPES[channel.kind] in types
        and user in channel.members
        and (channel.kind == "channel" or BOT_USER in channel.members)
        and not (channel.archived and arguments.flag("exclude_archived"))
    ]
    page, paging = arguments.page(channels, 100, 999)
    return {"channels": [channel.wire() for channel in page], **paging}


def group_members(history: History, arguments: Arguments) -> Json:
    if (users := history.groups.get(arguments.required("usergroup"))) is None:
        raise Refusal("no_such_subteam")
    return {"users": list(users)}


def groups(history: History, arguments: Arguments) -> Json:
    listed = []
    for id, users in history.groups.items():
        handle = history.group_handles.get(id, id.lower())
        members = {"users": list(users)} if arguments.flag("include_users") else {}
        listed.append({"id": id, "team_id": TEAM, "handle": handle, "name": handle.capitalize(), **members})
    return {"usergroups": listed}


def _in_range(messages: list[Message], arguments: Arguments) -> list[Message]:
    oldest, latest = arguments.number("oldest", 0), arguments.number("latest", float("inf"))
    ends = (oldest, latest) if arguments.flag("inclusive") else ()
    return [message for message in messages if oldest < float(message.ts) < latest or float(message.ts) in ends]


def _wire(history: History, message: Message, arguments: Arguments) -> Json:
    return history.wire(message, whole_metadata=arguments.flag("include_all_metadata"))
