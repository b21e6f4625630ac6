"""Reading from Slack what a turn's request needs. Nothing here may keep the turn from starting."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from threadwire.core.agents.messages import Actor, Remark, Request
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.text import well_formed
from threadwire.core.chat.people import Installation, actor_of, cleaned, home_of
from threadwire.core.config import Binding
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.reading import readable
from threadwire.core.thread.head import Ask, Head, place, ts_order
from threadwire.core.thread.routing import files_line
from threadwire.core.turn import briefing
from threadwire.core.turn.briefing import Gap, Missed
from threadwire.core.turn.session import Session
from threadwire.usecases.base.pending import Pending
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
        return actor_of(services.directory.profile(user))
    except SlackError:
        return Actor(id=user)


def _missed(services: Services, binding: Binding, asks: Sequence[Ask], gap: Gap) -> Missed:
    try:
        try:
            return _read(services, binding, asks, gap)
        except SlackError as error:
            if not error.passes_by_itself or error.retry_after > _LONGEST_WAIT:
                raise
            services.runtime.sleep(error.retry_after)
            return _read(services, binding, asks, gap)
    except SlackError as error:
        services.telemetry.log("thread_unread", error=error, thread=asks[0].thread)
        return Missed(is_unread=True)


def _read(services: Services, binding: Binding, asks: Sequence[Ask], gap: Gap) -> Missed:
    thread, last = asks[0].thread, asks[-1].ts
    installation, own = Pending(services.runtime, services.directory.us), {ask.ts for ask in asks}
    window = services.directory.messages(thread, oldest=gap.after, latest=last)
    messages = list(islice(window, limits.CONTEXT_WINDOW_MESSAGES + 1))
    us, is_unread = installation.result(), len(messages) > limits.CONTEXT_WINDOW_MESSAGES
    unseen = [
        message
        for message in (messages[:1] if is_unread else messages)
        if ts_order(gap.after) < ts_order(message["ts"]) < ts_order(last)
        and message["ts"] not in own
        and not (gap.after and message.get("user") == us.user)
        and _is_admitted(services, binding, us, message)
    ]
    root = [unseen.pop(0)] if unseen and unseen[0]["ts"] == place(thread)[1] else []
    replies = unseen[-limits.CONTEXT_REPLIES :]
    people = dict.fromkeys(m["user"] for m in [*root, *reversed(replies)] if m.get("user") and not m.get("bot_id"))
    actors = {
        user: Pending(services.runtime, partial(_actor, services, user)) for user in islice(people, _AUTHORS_NAMED)
    }
    names = {user: actor.result().name for user, actor in actors.items()}
    remarks = [_remark(message, us, names) for message in replies]
    kept = briefing.latest_exchanges(remarks) if gap.is_recap else remarks
    return Missed(_remark(root[0], us, names) if root else None, kept, len(unseen) - len(kept), is_unread)


def _is_admitted(services: Services, binding: Binding, us: Installation, message: Json) -> bool:
    home = home_of(message)  # some subtypes of a person's message name none
    is_ours = home in us.homes if home else "bot_id" in message or "user" not in message
    if binding.spec.chat.external_users == "allow" or is_ours:
        return True
    try:
        return "user" in message and not services.directory.person(message["user"]).is_external
    except SlackError:
        return False


def _remark(message: Json, us: Installation, names: dict[str, str]) -> Remark:
    author = message.get("user") or message.get("bot_id") or ""
    bot_name = (message.get("bot_profile") or {}).get("name") or message.get("username") or ""
    name = "You, the agent" if author == us.user else names.get(author) or cleaned(bot_name)
    text = "\n".join(filter(None, [readable(message), files_line(message)]))
    return Remark(author=f"{name} ({author})".lstrip(), text=well_formed(text), from_agent=author == us.user)
