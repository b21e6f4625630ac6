"""Where a thread is, read anew on every turn."""

from datetime import UTC, datetime

from threadwire.core.chat.ids import ThreadId
from threadwire.core.thread.head import Head
from threadwire.core.triggers.episodes import Episode
from threadwire.core.triggers.updates import episode_of
from threadwire.usecases.hosted.assignment import Assignment


def channel(assignment: Assignment) -> list[tuple[str, str]]:
    chat, id = assignment.services.chat, ThreadId(assignment.conversation.thread).channel
    if chat.is_direct(id):
        return [("channel", "a direct message")]
    found = chat.channel(id)
    return [("channel", f"#{found.name}"), *([("topic", found.topic)] if found.topic else [])]


def alert(assignment: Assignment) -> list[tuple[str, str]]:
    store, thread = assignment.services.store, assignment.conversation.thread
    head = store.get(Head, Head.key_of(thread))
    if not head or not head.alert_name:
        return []
    return [("alert", head.alert_name), ("alert's state", _state(episode_of(store, thread)))]


def _state(episode: Episode | None) -> str:
    if not episode or episode.began_at is None:
        return "no longer followed here: it ended some time ago, or fired again in a newer thread"
    now = "firing" if episode.is_open else f"resolved at {_time(episode.resolved_at)}"
    again = f" Repeats: {episode.repeats}, the last at {_time(episode.fired_at)}." if episode.repeats else ""
    return f"{now}. It began at {_time(episode.began_at)}.{again}"


def _time(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"
