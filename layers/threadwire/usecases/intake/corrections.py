"""Edits and deletions. Either can arrive twice, before its message, or after its turn.

The message's claim says which edit was handled last, and whether the message has had its response.
"""

from collections.abc import Sequence
from dataclasses import replace

from threadwire.core.base import limits
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Delete, Save, Write
from threadwire.core.chat.ids import ThreadId, ts_order
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding
from threadwire.core.thread.addressing import address
from threadwire.core.thread.claims import Claim
from threadwire.core.thread.head import Head
from threadwire.core.thread.rows import Correction, Rerun
from threadwire.usecases import triggers
from threadwire.usecases.base.inbox import Change, change_thread, read_head, wake_again
from threadwire.usecases.base.services import Services
from threadwire.usecases.intake.messages import finish_taking, request_text, take_message


def take_edit(services: Services, incoming: Incoming, bindings: Sequence[Binding]) -> None:
    claim, incoming = _claim_of(services.store, incoming)
    is_stale = claim is not None and (claim.is_deleted or ts_order(claim.revision_ts) > ts_order(incoming.revision_ts))
    if is_stale or not incoming.revision_ts:
        return
    if claim is None or claim.is_open:
        # Of a message that is older than any claim, only a new mention shows that it has had no turn.
        if claim or incoming.gains_mention or incoming.at - float(incoming.ts) < limits.CLAIM_KEPT:
            take_message(services, incoming, bindings, claim)
    elif claim.revision_ts == incoming.revision_ts:
        head = read_head(services, incoming.thread)
        wake_again(services, head)
        finish_taking(services, incoming, address(incoming, bindings, head).binding, head)
    else:
        claim.revision_ts = incoming.revision_ts
        edit, to = (
            _correction(incoming, incoming.revision_ts),
            address(incoming, bindings, Head(thread=incoming.thread)),
        )
        if to.binding and to.word:
            edit.binding, edit.handle = to.binding.id, to.binding.spec.chat.handle or ""
        edit.text, edit.files, edit.mentions_us = (
            request_text(services.chat, incoming, to),
            incoming.files,
            incoming.is_for_us,
        )
        _store(services, claim, edit, ends_thread=False)


def take_deletion(services: Services, incoming: Incoming) -> None:
    claim, incoming = _claim_of(services.store, incoming)
    ends_thread = incoming.ends_thread and incoming.is_root
    if claim and claim.is_deleted and not ends_thread:
        wake_again(services, read_head(services, incoming.thread))
        return
    claim = claim or Claim(name=incoming.claims[0], at=incoming.at)
    claim.is_deleted, claim.is_open = True, False
    deletion = _correction(incoming, incoming.edit_ts)
    deletion.is_deleted = True
    _store(services, claim, deletion, ends_thread=ends_thread)


def _claim_of(store: Store, incoming: Incoming) -> tuple[Claim | None, Incoming]:
    """With the message placed in the thread that took it, which for a direct message may be an earlier one."""
    claim = store.get(Claim, Claim(name=incoming.claims[0], at=0).key())
    root = ThreadId(claim.thread).root if claim else None
    return claim, replace(incoming, root=root) if root else incoming


def _correction(incoming: Incoming, edit_ts: str) -> Correction:
    when = {"at": incoming.at, "correlation_id": incoming.correlation_id}
    return Correction(thread=incoming.thread, ts=incoming.ts, edit_ts=edit_ts, **when)


def _store(services: Services, claim: Claim, correction: Correction, *, ends_thread: bool) -> None:
    def decide(head: Head) -> Change:
        is_news = not (ends_thread and head.is_gone)
        head.is_gone |= ends_thread
        head.keep_for(limits.IGNORED_KEPT, correction.at)
        if not correction.is_deleted:
            head.note_edit(correction.ts)
        offers = _corrected_offers(services.store, correction) if head.opened_by else []
        return Change([correction] if head.rows and is_news else [], [Save(claim), *offers])

    head = read_head(services, correction.thread)
    if head.opened_by:
        triggers.correct_follow_ups(services, correction)
    change_thread(services, head, decide)


def _corrected_offers(store: Store, correction: Correction) -> list[Write]:
    """A Run again button holds a copy of the message."""
    writes: list[Write] = []
    for offer in store.query([Rerun], Rerun.key_of(correction.thread, "")):
        for ask in (ask for ask in [*offer.earlier, offer.ask] if ask.ts == correction.ts):
            correction.apply_to(ask)
            writes.append(Delete(offer) if correction.is_deleted else Save(offer))
    return writes
