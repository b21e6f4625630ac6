"""State in, Slack messages out. Whatever an agent wrote stays text: it notifies nobody and hides no link."""

from threadwire.core.slack.render.blocks import Message, Rendered
from threadwire.core.slack.render.notices import declared_mentions, notice, ping
from threadwire.core.slack.render.prompts import prompt_messages, unusable
from threadwire.core.slack.render.reply import reply_messages
from threadwire.core.slack.render.stream import Streamed, stream_chunks

__all__ = [
    "Message",
    "Rendered",
    "Streamed",
    "declared_mentions",
    "notice",
    "ping",
    "prompt_messages",
    "reply_messages",
    "stream_chunks",
    "unusable",
]
