"""A person's message becomes a turn, a stop request, or a record of why it is neither."""

from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.records import Conflict, Save, Write
from threadwire.core.base.text import head_bytes
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import Notice
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding
from threadwire.core.thread.claims import Claim, Ignored
from threadwire.core.thread.head import ANYONE, Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.routing import NOTICES, STARTS, WHISPERS, Meaning, meaning
from threadwire.core.thread.rows import Ask, Signal
from threadwire.core.turn.briefing import with_files
from threadwire.usecases import triggers
from threadwire.usecases.base.early_replies import pick_up_early_replies
from threadwire.usecases.base.inbox import Change, change_thread, read_head, wake_again
from threadwire.usecases.base.permissions import refuses_author
from threadwire.usecases.base.services import Services


def take_message(services: Services, incoming: Incoming, binding: Binding | None) -> None:
    # A mention comes twice, and mostly to the same process, which then need not ask the table.
    remembered = limits.MINUTE if incoming.mentions_us else 0
    services.cache.get(f"taken/{incoming.claims[0]}", remembered, lambda: _take(services, incoming, binding))


def _take(services: Services, incoming: Incoming, binding: Binding | None) -> None:
    found = Meaning.NOT_A_MENTION

    def decide(head: Head) -> Change:
        nonlocal found
        found = _meaning(services, incoming, binding, head)
        if binding and found in STARTS:
            return _ask(services, incoming, binding, head)
        return _stop(incoming) if found is Meaning.STOP else _pass_over(incoming, head, found)

    is_root = incoming.ts == incoming.root
    head = Head(thread=incoming.thread) if is_root else read_head(services, incoming.thread)
    try:
        head = change_thread(services, head, decide)
    except Conflict as conflict:
        if not Claim.caused(conflict):
            raise
        services.telemetry.log("duplicate_message", thread=incoming.thread, ts=incoming.ts)
        head = read_head(services, incoming.thread)
        wake_again(services, head)
    else:
        services.telemetry.log("message_taken", thread=incoming.thread, ts=incoming.ts, meaning=found)
        if found in WHISPERS:
            services.chat.whisper(incoming.thread, incoming.user, WHISPERS[found], in_thread=not is_root)
    if binding and head.held_alert and head.opened_by == "person" and head.opened_at == incoming.ts:
        triggers.take_request(services, head.thread, incoming.user, binding, incoming.correlation_id)
    pick_up_early_replies(services, head)


def _meaning(services: Services, incoming: Incoming, binding: Binding | None, head: Head) -> Meaning:
    found = meaning(incoming, binding, head)
    if binding is None or found not in (*STARTS, Meaning.STOP):
        return found
    if refusal := refuses_author(services, incoming, binding):
        return refusal
    return Meaning.PAUSED if found in STARTS and services.is_paused(binding) else found


def _ask(services: Services, incoming: Incoming, binding: Binding, head: Head) -> Change:
    opens = head.opened_by is None
    if opens or (incoming.is_for_us and ts_order(incoming.ts) < ts_order(head.opened_at)):
        head.open(binding.id, "person", incoming.ts)
    if opens and incoming.ts != incoming.root:
        head.note_person(incoming.root_user or ANYONE)
    head.binding = binding.id
    head.note_person(incoming.user)
    head.touch(binding.spec.session.thread_ttl, services.runtime.now())
    ask = Ask(
        thread=incoming.thread,
        at=incoming.at,
        correlation_id=incoming.correlation_id,
        ts=incoming.ts,
        author=incoming.user,
        team=incoming.home,
        text=head_bytes(
            with_files(services.chat.texts([incoming], as_request=True)[0], incoming.files), limits.MESSAGE_TEXT_BYTES
        ),
        opens=opens,
        mentions_us=incoming.is_for_us,
    )
    entry = AuditEntry(
        at=incoming.at,
        event="message_accepted",
        thread=incoming.thread,
        binding=binding.id,
        person=incoming.user,
        outcome="opened" if opens else "queued",
        correlation_id=incoming.correlation_id,
        details={"message": incoming.ts},
    )
    return Change([ask], [*_claims(incoming), Save(entry)])


def _stop(incoming: Incoming) -> Change:
    signal = Signal(
        thread=incoming.thread,
        at=incoming.at,
        correlation_id=incoming.correlation_id,
        id=incoming.ts,
        action=Action.STOP,
        user=incoming.user,
        ts=incoming.ts,
    )
    return Change([signal], _claims(incoming))


def _pass_over(incoming: Incoming, head: Head, reason: Meaning) -> Change:
    """Only a message that gets a response is claimed: another may yet be picked up by an opener that it overtook."""
    head.pass_over(incoming.ts, incoming.at)
    head.note_person(incoming.user)
    ignored = Save(Ignored(thread=incoming.thread, ts=incoming.ts, at=incoming.at, reason=reason), overwrite=True)
    if reason not in NOTICES and reason not in WHISPERS:
        return Change([], [ignored])
    post = Post(
        thread=incoming.thread, id=f"{incoming.ts}.notice", at=incoming.at, correlation_id=incoming.correlation_id
    )
    posts = [post.model_copy(update={"content": Notice(sentence=NOTICES[reason])})] if reason in NOTICES else []
    return Change(posts, [ignored, *_claims(incoming)])


def _claims(incoming: Incoming) -> list[Write]:
    return [Save(Claim(name=name, at=incoming.at)) for name in incoming.claims]
