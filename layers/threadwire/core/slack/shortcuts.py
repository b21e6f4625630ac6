"""Slack's report that somebody used our message shortcut."""

from threadwire.core.base.edge import QueuedEvent
from threadwire.core.chat.shortcuts import Shortcut
from threadwire.core.slack.events import read_message
from threadwire.core.slack.people import Installation


def read_shortcut(queued: QueuedEvent, us: Installation) -> Shortcut:
    used = queued.payload
    mention = {"ts": used["action_ts"], "thread_ts": used["root"], "user": used["user"], "text": f"<@{us.user}>"}
    return Shortcut(
        **vars(read_message(used["channel"], mention | {"team": used["team"]}, us, is_shared=True)),
        at=queued.at,
        correlation_id=queued.correlation_id,
        about_ts=used["message_ts"],
        about_user=used["message_user"],
        response_url=used["response_url"],
    )
