"""What a person's message means. Both copies of a mention, `message` and `app_mention`, get the same answer."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.text import head_bytes, well_formed
from threadwire.core.chat import sentences
from threadwire.core.chat.people import Installation, cleaned, home_of
from threadwire.core.config import Binding, Config
from threadwire.core.slack import markup
from threadwire.core.slack.reading import readable
from threadwire.core.thread.head import ANYONE, Head, thread_key, ts_order

_FILES_NAMED = 10


@dataclass(frozen=True)
class Incoming:
    """A Slack message on its way through intake."""

    channel: str
    message: Json  # for an edit, the message as it is now
    is_edit: bool
    is_shared: bool  # its channel is shared with another organisation
    us: Installation
    at: float  # when the edge took it
    correlation_id: str
    edit_ts: str = ""  # when it was changed
    is_late: bool = False  # Slack retried it, or it was picked up from its thread

    @property
    def ts(self) -> str:
        return str(self.message["ts"])

    @property
    def written_at(self) -> float:
        """By our own clock where that is near enough, since it is compared with our own times."""
        return min(self.at, float(self.ts)) if self.is_late else self.at

    @property
    def root(self) -> str:
        return str(self.message.get("thread_ts") or self.ts)

    @property
    def thread(self) -> str:
        return thread_key(self.channel, self.root)

    @property
    def user(self) -> str:
        return str(self.message.get("user") or "")

    @property
    def bot_id(self) -> str:
        return str(self.message.get("bot_id") or "")

    @property
    def markup(self) -> str:
        return well_formed(str(self.message.get("text") or ""))

    @property
    def mentions_us(self) -> bool:
        return self.us.user in markup.mentioned(self.markup)

    @property
    def is_for_us(self) -> bool:
        return self.mentions_us or is_direct(self.channel)

    @property
    def may_be_external(self) -> bool:
        home = home_of(self.message)
        return home not in self.us.homes if home else self.is_shared

    @property
    def said(self) -> str:
        return markup.plain(markup.without_mention(self.markup, self.us.user))

    @property
    def words(self) -> str:
        """What they typed, then what they shared from elsewhere in Slack, then the names of their files."""
        shares = [quoted for quoted in self.message.get("attachments") or () if quoted.get("is_share")]
        quotes = ["> " + line for line in readable({"attachments": shares}).splitlines()]
        text = "\n".join(filter(None, [self.said, *quotes, files_line(self.message)]))
        return head_bytes(text, limits.MESSAGE_TEXT_BYTES)

    @property
    def claims(self) -> list[str]:
        """Slack has been seen to give one send two values of `ts`, so the sender's own id is claimed too."""
        names = [f"{self.channel}/{self.ts}"]
        if client_id := self.message.get("client_msg_id"):
            names.append(f"{self.channel}/{hashlib.sha256(f'{client_id}/{self.markup}'.encode()).hexdigest()[:32]}")
        return names


class Meaning(StrEnum):
    """All but the first three are reasons why it starts nothing, as `threadwire thread` gives them."""

    OPEN = "open"
    TURN = "turn"
    STOP = "stop"
    NOT_A_MENTION = "not_a_mention"
    FOR_SOMEONE_ELSE = "addressed_to_someone_else"
    NO_MENTION_TRIGGER = "no_mention_trigger"
    NO_BINDING = "no_binding"
    EXPIRED = "session_expired"
    PAUSED = "binding_paused"
    EXTERNAL = "external_user"
    NO_DIRECT_MESSAGES = "direct_messages_not_allowed"
    NOTHING_TO_STOP = "nothing_to_stop"


NOTICES = {
    Meaning.EXPIRED: sentences.EXPIRED,
    Meaning.PAUSED: sentences.PAUSED,
    Meaning.NO_DIRECT_MESSAGES: sentences.NO_DIRECT_MESSAGES,
}
WHISPERS = {
    Meaning.NO_MENTION_TRIGGER: sentences.NO_MENTIONS,
    Meaning.NO_BINDING: sentences.NO_BINDING,
    Meaning.EXTERNAL: sentences.NO_OUTSIDERS,
    Meaning.NOTHING_TO_STOP: sentences.NOTHING_TO_STOP,
}
STARTS = (Meaning.OPEN, Meaning.TURN)


def is_direct(channel: str) -> bool:
    return channel.startswith("D")  # an `app_mention` has no `channel_type`


def binding_of(config: Config, channel: str) -> Binding | None:
    return config.direct_message_binding() if is_direct(channel) else config.binding_for_channel(channel)


def meaning(incoming: Incoming, binding: Binding | None, head: Head) -> Meaning:
    if binding is None:
        return Meaning.NO_DIRECT_MESSAGES if is_direct(incoming.channel) else Meaning.NO_BINDING
    chat = binding.spec.chat
    if head.opened_by is None:
        if not incoming.is_for_us:
            return Meaning.NOT_A_MENTION
        takes_mentions = is_direct(incoming.channel) or any(trigger.type == "mention" for trigger in chat.triggers)
        return Meaning.OPEN if takes_mentions else Meaning.NO_MENTION_TRIGGER
    if not incoming.is_for_us and ts_order(incoming.ts) <= ts_order(head.opened_at):
        return Meaning.NOT_A_MENTION  # it came late: when it was written, the thread was not ours
    if incoming.said.casefold().strip(" .!`*") == "stop":
        return Meaning.STOP if head.rows else Meaning.NOTHING_TO_STOP
    if not incoming.is_for_us:
        if markup.addressee(incoming.markup):
            return Meaning.FOR_SOMEONE_ELSE
        if chat.thread_replies == "mention" and head.asking not in (ANYONE, incoming.user):
            return Meaning.NOT_A_MENTION
    is_over = not head.needs_agent and head.has_expired(binding.spec.session.thread_ttl, incoming.at)
    return Meaning.EXPIRED if is_over else Meaning.TURN


def files_line(message: Json) -> str:
    names = [cleaned(str(file.get("name") or file.get("title") or "a file")) for file in message.get("files") or ()]
    return sentences.not_passed_on(names[:_FILES_NAMED]) if names else ""
