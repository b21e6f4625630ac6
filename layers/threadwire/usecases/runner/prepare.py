"""Reading from Slack what a turn's request needs. Nothing here may keep the turn from starting."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from threadwire.core.agents.messages import Actor, Remark, Request
from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import ChatMessage
from threadwire.core.config import Binding
from threadwire.core.thread.head import Head
from threadwire.core.thread.rows import Ask
from threadwire.core.turn import briefing
from threadwire.core.turn.briefing import Gap, Missed
from threadwire.core.turn.session import Session
from threadwire.usecases.base.services import Services

_AUTHORS_NAMED = 8  # each is a call to Slack; the others go by their ids
_LONGEST_WAIT = 10


def prepare(services: Services, binding: Binding, head: Head, session: Session, asks: Sequence[Ask]) -> Request:
    def asker() -> Actor | None:
        return _actor(services, asks[0].author) if asks[0].source == "person" else None

    if not (gap := briefing.gap(head, session, asks[0])):
        return briefing.request(session, asks, asker(), Missed())
    actor = Pending(services.runtime, asker)
    missed = _missed(services, binding, asks, gap)
    return briefing.request(session, asks, actor.result(), missed)


def _actor(services: Services, user: str) -> Actor:
    try:
        return services.chat.person(user).actor
    except ChatError:
        return Actor(id=user)


def _missed(services: Services, binding: Binding, asks: Sequence[Ask], gap: Gap) -> Missed:
    try:
        try:
            return _read(services, binding, asks, gap)
        except ChatError as error:
            if not error.passes_by_itself or error.retry_after > _LONGEST_WAIT:
                raise
            services.runtime.sleep(error.retry_after)
            return _read(services, binding, asks, gap)
    except ChatError as error:
        services.telemetry.log("thread_unread", error=error, thread=asks[0].thread)
        return Missed(is_unread=True)


def _read(services: Services, binding: Binding, asks: Sequence[Ask], gap: Gap) -> Missed:
    thread, last = asks[0].thread, asks[-1].ts
    own = {ask.ts for ask in asks}
    window = services.chat.messages(thread, oldest=gap.after, latest=last)
    messages = list(islice(window, limits.CONTEXT_WINDOW_MESSAGES + 1))
    is_unread = len(messages) > limits.CONTEXT_WINDOW_MESSAGES
    unseen = [
        message
        for message in (messages[:1] if is_unread else messages)
        if ts_order(gap.after) < ts_order(message.ts) < ts_order(last)
        and message.ts not in own
        and not (gap.after and message.is_ours)
        and _is_admitted(services, binding, message)
    ]
    root = [unseen.pop(0)] if unseen and unseen[0].is_root else []
    shown = [*root, *unseen[-limits.CONTEXT_REPLIES :]]
    people = dict.fromkeys(m.user for m in [*root, *reversed(shown)] if m.user and not m.bot_id)
    actors = {
        user: Pending(services.runtime, partial(_actor, services, user)) for user in islice(people, _AUTHORS_NAMED)
    }
    texts = services.chat.texts(shown)
    names = {user: actor.result().name for user, actor in actors.items()}
    remarks = [_remark(message, text, names) for message, text in zip(shown, texts, strict=True)]
    opening = remarks.pop(0) if root else None
    kept = briefing.latest_exchanges(remarks) if gap.is_recap else remarks
    return Missed(opening, kept, len(unseen) - len(kept), is_unread)


def _is_admitted(services: Services, binding: Binding, message: ChatMessage) -> bool:
    if binding.spec.chat.external_users == "allow" or not message.may_be_external:
        return True
    try:
        return bool(message.user) and not services.chat.person(message.user).is_external
    except ChatError:
        return False


def _remark(message: ChatMessage, text: str, names: dict[str, str]) -> Remark:
    author = message.user or message.bot_id
    name = "You, the agent" if message.is_ours else names.get(author) or message.bot_name
    text = briefing.with_files(text, message.files)
    return Remark(author=f"{name} ({author})".lstrip(), text=text, from_agent=message.is_ours)
