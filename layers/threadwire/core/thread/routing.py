"""What a person's message means. Both copies of a mention, `message` and `app_mention`, get the same answer."""

from enum import StrEnum

from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding
from threadwire.core.thread.head import ANYONE, Head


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


def meaning(incoming: Incoming, binding: Binding | None, head: Head) -> Meaning:
    if binding is None:
        return Meaning.NO_DIRECT_MESSAGES if incoming.is_direct else Meaning.NO_BINDING
    chat = binding.spec.chat
    if head.opened_by is None:
        if not incoming.is_for_us:
            return Meaning.NOT_A_MENTION
        takes_mentions = incoming.is_direct or any(trigger.type == "mention" for trigger in chat.triggers)
        return Meaning.OPEN if takes_mentions else Meaning.NO_MENTION_TRIGGER
    if not incoming.is_for_us and ts_order(incoming.ts) <= ts_order(head.opened_at):
        return Meaning.NOT_A_MENTION  # it came late: when it was written, the thread was not ours
    if incoming.said.casefold().strip(" .!`*") == "stop":
        return Meaning.STOP if head.rows else Meaning.NOTHING_TO_STOP
    if not incoming.is_for_us:
        if incoming.addressee:
            return Meaning.FOR_SOMEONE_ELSE
        if chat.thread_replies == "mention" and head.asking not in (ANYONE, incoming.user):
            return Meaning.NOT_A_MENTION
    is_over = not head.needs_agent and head.has_expired(binding.spec.session.thread_ttl, incoming.at)
    return Meaning.EXPIRED if is_over else Meaning.TURN
