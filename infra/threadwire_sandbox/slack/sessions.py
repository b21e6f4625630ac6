"""A thread's status line and, for an app that is declared an agent, its session and Slack's own Stop button."""

from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.history import History

STATUSES = ("processing", "active", "suspended", "closed")


def set_status(history: History, arguments: Arguments) -> Json:
    if not history.is_agent:
        raise Refusal("not_authorized")
    channel, root = history.writable_channel(arguments.required("channel_id")), arguments.required("thread_ts")
    if (channel.id, root) not in history.messages:
        raise Refusal("invalid_thread_ts")
    if arguments.required("status") not in STATUSES:
        raise Refusal("invalid_arguments", f"status must be one of {', '.join(STATUSES)}")
    history.sessions[channel.id, root] = arguments.text("status")
    return {}


def set_status_line(history: History, arguments: Arguments) -> Json:
    """Any app may. An empty status clears it."""
    channel, root = history.writable_channel(arguments.required("channel_id")), arguments.required("thread_ts")
    if (channel.id, root) not in history.messages:
        raise Refusal("invalid_thread_ts")
    history.statuses.pop((channel.id, root), None)
    if status := arguments.text("status"):
        history.statuses[channel.id, root] = status
    return {}


def stop(history: History, channel: str, root: str, user: str) -> list[Json]:
    """Slack ends the thread's streams. It is for the app to stop its work and change the status."""
    if history.sessions.get((channel, root)) != "processing":
        raise LookupError("Slack draws Stop only while a session is processing")
    streams = [message for message in history.replies.get((channel, root), ()) if message.streaming]
    for message in streams:
        message.stopped_by_user = True
        history.end_stream(message)
    event = {"type": "agent_session_stopped", "channel": channel, "thread_ts": root, "user": user}
    return history.announce(history.channels[channel], event | {"streaming_message_ts": [m.ts for m in streams]})
