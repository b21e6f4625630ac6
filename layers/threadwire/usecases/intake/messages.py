"""A person's message becomes a turn, a request to stop, or a record of why it is neither."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.records import Conflict, Save, Write
from threadwire.core.base.text import head_bytes
from threadwire.core.chat import directions, sentences
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import Notice
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Incoming
from threadwire.core.chat.port import Chat
from threadwire.core.chat.shortcuts import Shortcut
from threadwire.core.chat.words import is_word
from threadwire.core.config import Binding
from threadwire.core.linking.servers import links_people
from threadwire.core.thread.addressing import Address, address
from threadwire.core.thread.claims import Claim, Ignored
from threadwire.core.thread.direct import DirectConversation, goes_on
from threadwire.core.thread.head import ANYONE, Head, Told
from threadwire.core.thread.posts import Post
from threadwire.core.thread.routing import (
    NOTICES,
    STARTS,
    UNANSWERED,
    WHISPERS,
    Meaning,
    meaning,
    replies_to_anothers_question,
)
from threadwire.core.thread.rows import Ask, Signal
from threadwire.usecases import triggers
from threadwire.usecases.base.early_replies import pick_up_early_replies
from threadwire.usecases.base.inbox import Change, change_thread, read_head, wake_again
from threadwire.usecases.base.permissions import refuses_action, refuses_author
from threadwire.usecases.base.services import Services
from threadwire.usecases.intake.channels import why_unserved
from threadwire.usecases.intake.sign_of_life import show_heard
from threadwire.usecases.linking.disconnect import disconnect


def take_message(
    services: Services, incoming: Incoming, bindings: Sequence[Binding], claim: Claim | None = None
) -> None:
    """`claim` is the open one of an edited message, if it has one."""
    is_post = incoming.is_root and not claim
    if is_post and any(triggers.take_person_post(services, incoming, binding) for binding in bindings):
        return
    # A mention comes twice, and mostly to the same process, which then need not ask the table.
    remembered = limits.MINUTE if incoming.mentions_us and not incoming.revision_ts else 0
    services.cache.get(f"taken/{incoming.claims[0]}", remembered, _Taking(services, incoming, bindings, claim).take)


def request_text(chat: Chat, incoming: Incoming, to: Address) -> str:
    return head_bytes(to.without_handle(chat.texts([incoming], as_request=True)[0]), limits.MESSAGE_TEXT_BYTES)


def finish_taking(services: Services, incoming: Incoming, binding: Binding | None, head: Head) -> None:
    """What follows a message's transaction. A duplicate does it too, since its first copy may have died before."""
    pick_up_early_replies(services, head)
    if binding and head.held_alert and head.opened_by == "person" and head.opened_at == incoming.ts:
        triggers.take_request(services, head.thread, incoming.user, binding, incoming.correlation_id)


@dataclass
class _Taking:
    services: Services
    incoming: Incoming
    bindings: Sequence[Binding]
    claim: Claim | None
    found: Meaning = Meaning.NOT_A_MENTION
    whisper: str = ""
    is_queued: bool = False  # for a turn
    to: Address = field(default_factory=lambda: Address(None))

    @property
    def binding(self) -> Binding | None:
        return self.to.binding

    def take(self) -> None:
        # A whisper under a message that has no replies would not be seen.
        services, in_thread = self.services, not (self.incoming.is_root or isinstance(self.incoming, Shortcut))
        head = self._head()
        incoming = self.incoming
        try:
            head = change_thread(services, head, self._decide)
        except Conflict as conflict:
            if self.claim or not Claim.caused(conflict):
                raise
            services.telemetry.log("duplicate_message", thread=incoming.thread, ts=incoming.ts)
            head = read_head(services, incoming.thread)
            wake_again(services, head)
            self._stop_follow_ups()
        else:
            services.telemetry.log("message_taken", thread=incoming.thread, ts=incoming.ts, meaning=self.found)
            if self.is_queued and self.binding and self.binding.spec.chat.acknowledgment.enabled:
                show_heard(services, incoming.thread, incoming.user, in_thread=in_thread)
            if not self._stop_follow_ups() and (sentence := self.whisper or self._how_to_answer(head)):
                services.chat.whisper(incoming.thread, incoming.user, sentence, in_thread=in_thread)
        finish_taking(services, incoming, self.binding, head)

    def _stop_follow_ups(self) -> bool:
        """False if it is no `stop`, or there were none."""
        incoming = self.incoming
        return self.found in (Meaning.STOP, Meaning.NOTHING_TO_STOP) and triggers.stop_follow_ups(
            self.services, incoming.thread, incoming.user, incoming.ts, incoming.correlation_id
        )

    def _head(self) -> Head:
        """Of the thread that the message belongs to, which for a direct message may be an earlier one."""
        services, incoming = self.services, self.incoming
        if not incoming.is_root:
            return read_head(services, incoming.thread)
        if incoming.is_direct and self.bindings:
            latest = services.store.get(DirectConversation, DirectConversation.key_of(incoming.channel))
            if latest and (root := latest.thread.root) and ts_order(root) < ts_order(incoming.ts):
                head = read_head(services, latest.thread)
                if goes_on(head, self.bindings[0].spec.session.thread_ttl, incoming.at):
                    self.incoming = replace(incoming, root=root)
                    return head
        return Head(thread=incoming.thread)

    def _decide(self, head: Head) -> Change:
        incoming = self.incoming
        self.to = address(incoming, self.bindings, head)
        self.found, self.whisper, self.is_queued = self._meaning(head), "", False
        if self.found in (Meaning.STOP, Meaning.NOTHING_TO_STOP):
            head.stopped_at = max(head.stopped_at, incoming.ts, key=ts_order)
        if self.found is Meaning.DISCONNECT:
            self._disconnect()
        if self.binding and self.found in STARTS:
            return self._ask(head, self.binding)
        return self._stop() if self.found is Meaning.STOP else self._pass_over(head)

    def _meaning(self, head: Head) -> Meaning:
        services, incoming, binding = self.services, self.incoming, self.binding
        if not self.bindings:
            return Meaning.NO_DIRECT_MESSAGES if incoming.is_direct else Meaning.NO_BINDING
        if incoming.is_for_us and is_word(incoming.said, "disconnect") and links_people(services.config):
            return Meaning.DISCONNECT
        found = meaning(incoming, self.to, head)
        # The notice about mentions would mislead while they start nothing either.
        if binding and found is Meaning.SEVERAL_PEOPLE and Told.MENTIONS_ONLY not in head.told:
            return Meaning.PAUSED if services.is_paused(binding) else found
        if found not in (*STARTS, Meaning.STOP, Meaning.NOTHING_TO_STOP, Meaning.HELP, Meaning.NO_HANDLE):
            return found
        binding = binding or self.bindings[0]
        if refusal := refuses_author(services, incoming, binding):
            return refusal
        return Meaning.PAUSED if found in STARTS and services.is_paused(binding) else found

    def _ask(self, head: Head, binding: Binding) -> Change:
        incoming, opens = self.incoming, head.opened_by is None
        if opens or (incoming.is_for_us and ts_order(incoming.ts) < ts_order(head.opened_at)):
            head.open(binding.id, "person", incoming.ts)
        if opens and not incoming.is_root and incoming.root_user != incoming.user:
            head.note_person(ANYONE)
        head.binding = binding.id
        head.note_person(incoming.user)
        head.may_tell_again(Told.REFUSED)
        head.touch(binding.spec.session.thread_ttl, self.services.runtime.now())
        ask = Ask(
            thread=incoming.thread,
            at=incoming.at,
            correlation_id=incoming.correlation_id,
            ts=incoming.ts,
            author=incoming.user,
            team=incoming.home,
            text=request_text(self.services.chat, incoming, self.to),
            files=incoming.files,
            opens=opens,
            names_agent=bool(self.to.word),
            mentions_us=incoming.is_for_us,
            only_as_answer=self.found is Meaning.ANSWER,
            may_approve=head.asks_approver and self._may_approve(binding),
        )
        ask.address_to(binding)
        writes = [*self._claims(), self._audit("message_accepted", "opened" if opens else "queued")]
        if incoming.is_direct:
            writes.append(Save(DirectConversation(thread=incoming.thread, at=incoming.at), overwrite=True))
        if isinstance(incoming, Shortcut):
            change = triggers.ask_about(self.services, incoming, ask)
        else:
            change = triggers.put_off(self.services, head, binding, ask) or Change([ask])
        self.is_queued = any(isinstance(row, Ask) for row in change.rows)
        return Change(change.rows, [*writes, *change.writes])

    def _may_approve(self, binding: Binding) -> bool:
        services, user, channel = self.services, self.incoming.user, self.incoming.channel
        return not refuses_action(services.chat, services.runtime, binding, user, channel, decides=True)

    def _disconnect(self) -> None:
        """Done before the message is claimed, so that a crash cannot lose it. A late copy must not do it again."""
        incoming = self.incoming
        if self.claim or not self.services.store.get(Claim, Claim(name=incoming.claims[0], at=0).key()):
            disconnect(self.services, incoming.thread, incoming.user, incoming.correlation_id)

    def _stop(self) -> Change:
        incoming = self.incoming
        signal = Signal(
            thread=incoming.thread,
            at=incoming.at,
            correlation_id=incoming.correlation_id,
            id=incoming.ts,
            action=Action.STOP,
            user=incoming.user,
            ts=incoming.ts,
        )
        return Change([signal], self._claims())

    def _pass_over(self, head: Head) -> Change:
        incoming, reason = self.incoming, self.found
        head.pass_over(incoming.ts, incoming.at)
        head.note_person(incoming.user)
        if incoming.revision_ts and head.opened_by:
            head.note_edit(incoming.ts)
        notice, self.whisper = "", self._private_answer()
        if reason is Meaning.SEVERAL_PEOPLE and head.first_time(Told.MENTIONS_ONLY):
            notice = sentences.MENTIONS_ONLY
        elif reason in NOTICES and head.first_time(Told.REFUSED):
            notice = NOTICES[reason]
        elif reason in NOTICES and incoming.is_for_us:
            self.whisper = NOTICES[reason]
        ignored = Ignored(thread=incoming.thread, ts=incoming.ts, at=incoming.at, reason=reason)
        writes = [
            Save(ignored, overwrite=True),
            *self._claims(is_open=reason in UNANSWERED),
        ]
        if reason is Meaning.STOPPED_FIRST:
            writes.append(self._audit("message_withdrawn", "stopped"))
        post = Post(
            thread=incoming.thread, id=f"{incoming.ts}.{reason}", at=incoming.at, content=Notice(sentence=notice)
        )
        post.correlation_id = incoming.correlation_id
        return Change([post] if notice else [], writes)

    def _private_answer(self) -> str:
        services, incoming = self.services, self.incoming
        if self.found in (Meaning.HELP, Meaning.NO_HANDLE):
            listing = directions.help_for(self.bindings, links_people=links_people(services.config))
            return listing if self.found is Meaning.HELP else f"{directions.NAME_AN_AGENT}\n{listing}"
        if self.found is Meaning.NO_BINDING and (sentence := why_unserved(services, incoming)):
            return sentence
        return WHISPERS.get(self.found, "")

    def _claims(self, *, is_open: bool = False) -> list[Write]:
        """A message that gets no response stays free, since a mention that it overtook may yet pick it up.

        An edit is claimed in any case, so that an older form of the message starts nothing when it arrives late.
        """
        incoming = self.incoming
        fields = {"at": incoming.at, "thread": incoming.thread, "revision_ts": incoming.revision_ts, "is_open": is_open}
        if incoming.revision_ts:
            return [Save(Claim(name=incoming.claims[0], revision=self.claim and self.claim.revision, **fields))]
        return [] if is_open else [Save(Claim(name=name, **fields)) for name in incoming.claims]

    def _how_to_answer(self, head: Head) -> str:
        """Said once to each person, for each question."""
        incoming = self.incoming
        if replies_to_anothers_question(incoming, head):
            with suppress(Conflict):
                self.services.store.commit(Save(Claim(name=f"{head.question}/{incoming.user}", at=incoming.at)))
                return sentences.how_to_answer(head.asking)
        return ""

    def _audit(self, event: str, outcome: str) -> Save:
        incoming = self.incoming
        entry = AuditEntry(
            at=incoming.at,
            event=event,
            thread=incoming.thread,
            binding=self.binding.id if self.binding else "",
            person=incoming.user,
            outcome=outcome,
            correlation_id=incoming.correlation_id,
            details={"message": incoming.ts},
        )
        return Save(entry)
