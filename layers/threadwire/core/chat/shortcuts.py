"""The shortcut "Ask the agent", which a person can use on any message."""

from dataclasses import dataclass

from threadwire.core.chat.messages import Incoming


@dataclass(frozen=True, kw_only=True)
class Shortcut(Incoming):
    """It counts as that person's mention of us in the message's thread. Its `ts` is that of no message."""

    about_ts: str
    about_user: str  # who wrote that message; empty for a bot
    response_url: str  # for `Chat.respond`
