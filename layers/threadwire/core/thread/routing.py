"""Whom a person's message is for. The chat may deliver a mention twice, and both copies get the same answer."""

from enum import StrEnum

from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Incoming
from threadwire.core.chat.words import is_stop, is_word
from threadwire.core.config import Binding
from threadwire.core.thread.addressing import Address
from threadwire.core.thread.head import ANYONE, Head


class Meaning(StrEnum):
    """All but the first four are reasons why it starts nothing, as `threadwire thread` gives them."""

    OPEN = "open"
    TURN = "turn"
    ANSWER = "answer"
    STOP = "stop"
    NOT_A_MENTION = "not_a_mention"
    SEVERAL_PEOPLE = "several_people"
    FOR_SOMEONE_ELSE = "addressed_to_someone_else"
    STOPPED_FIRST = "stopped_first"
    NO_MENTION_TRIGGER = "no_mention_trigger"
    HELP = "help"
    DISCONNECT = "disconnect"
    NO_HANDLE = "no_handle"
    NO_BINDING = "no_binding"
    EXPIRED = "session_expired"
    PAUSED = "binding_paused"
    EXTERNAL = "external_user"
    NO_DIRECT_MESSAGES = "direct_messages_not_allowed"
    NOTHING_TO_STOP = "nothing_to_stop"


STARTS = (Meaning.OPEN, Meaning.TURN, Meaning.ANSWER)
# An edit can still make a turn of such a message.
UNANSWERED = (Meaning.NOT_A_MENTION, Meaning.SEVERAL_PEOPLE, Meaning.FOR_SOMEONE_ELSE, Meaning.NO_HANDLE)
# The thread is told once. After that, only someone who addresses us is told, in private.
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
    Meaning.STOPPED_FIRST: sentences.STOPPED_FIRST,
}


def meaning(incoming: Incoming, to: Address, head: Head) -> Meaning:
    """In a channel that some Binding serves."""
    binding, said = to.binding, to.without_handle(incoming.said)
    was_ours = head.opened_by is not None and ts_order(incoming.ts) > ts_order(head.opened_at)
    if not incoming.is_for_us and not was_ours:
        return Meaning.NOT_A_MENTION
    if incoming.is_for_us and is_word(said, "help"):
        return Meaning.HELP
    if is_stop(said):
        return Meaning.STOP if head.rows else Meaning.NOTHING_TO_STOP
    if binding is None:
        return Meaning.NO_HANDLE if incoming.is_for_us else Meaning.NOT_A_MENTION
    found = _opening(incoming, binding) if head.opened_by is None else _reply(incoming, binding, head)
    is_stopped = ts_order(incoming.revision_ts or incoming.ts) < ts_order(head.stopped_at)
    return Meaning.STOPPED_FIRST if found in STARTS and is_stopped else found


def takes_plain_replies(binding: Binding, head: Head, writer: str) -> bool:
    """Whether a reply that mentions nobody is a turn."""
    mode = binding.spec.chat.thread_replies
    return mode == "all" or (mode == "auto" and not head.is_crowd(writer))


def replies_to_anothers_question(incoming: Incoming, head: Head) -> bool:
    is_open_to_them = head.asking not in ("", ANYONE, incoming.user) and not head.only_by
    return is_open_to_them and not incoming.is_for_us and not incoming.addressee


def _opening(incoming: Incoming, binding: Binding) -> Meaning:
    takes_mentions = incoming.is_direct or any(trigger.type == "mention" for trigger in binding.spec.chat.triggers)
    return Meaning.OPEN if takes_mentions else Meaning.NO_MENTION_TRIGGER


def _reply(incoming: Incoming, binding: Binding, head: Head) -> Meaning:
    if not incoming.is_for_us and incoming.addressee:
        return Meaning.FOR_SOMEONE_ELSE
    has_expired = not head.needs_agent and head.has_expired(binding.spec.session.thread_ttl, incoming.at)
    if incoming.is_for_us or takes_plain_replies(binding, head, incoming.user):
        return Meaning.EXPIRED if has_expired else Meaning.TURN
    if head.asking in (ANYONE, incoming.user):
        return Meaning.ANSWER
    is_auto = binding.spec.chat.thread_replies == "auto"
    return Meaning.SEVERAL_PEOPLE if is_auto and not has_expired else Meaning.NOT_A_MENTION
