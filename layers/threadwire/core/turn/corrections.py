"""Edits and deletions: the agent is sent a message as it is when its turn starts, and a deleted one not at all."""

from threadwire.core.chat.outcomes import Outcome
from threadwire.core.thread.routing import takes_plain_replies
from threadwire.core.thread.rows import Ask, Correction
from threadwire.core.turn import backlog
from threadwire.core.turn.endings import cancel
from threadwire.core.turn.events import CallKind
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Phase


def correct(state: ThreadState, correction: Correction) -> None:
    if ask := next((ask for ask in state.asks if ask.ts == correction.ts), None):
        (_deleted if correction.is_deleted else _edited)(state, ask, correction)
    if state.call is CallKind.PREPARE:  # the request that is being put together may hold the old text
        state.hang_up()
    if correction.is_deleted and correction.ts == state.head.thread.root:
        end_all(state, until=correction.edit_ts)


def end_all(state: ThreadState, *, until: str) -> None:
    """The thread's first message is gone, and with it the reason for whatever was asked under it before `until`."""
    if state.queued:
        backlog.withdraw_until(state, until, Outcome.DELETED)
    if state.session.turn and not state.turn.ending:
        cancel(state, Outcome.DELETED)


def _edited(state: ThreadState, ask: Ask, correction: Correction) -> None:
    loses_mention = ask.mentions_us and not correction.mentions_us
    correction.apply_to(ask)
    if correction.binding and not _is_in_turn(state, ask):
        ask.binding, ask.handle, ask.names_agent = correction.binding, correction.handle, True
    state.save(ask)
    if _was_sent(state, ask):
        return
    state.audit("message_edited", "in_time", ask.author, message=ask.ts)
    if loses_mention and (ask.opens or not state.route or not takes_plain_replies(state.binding, state.head, "")):
        state.session.leave_unsent(ask.ts)
        _take_out(state, ask, "mention_removed")


def _deleted(state: ThreadState, ask: Ask, correction: Correction) -> None:
    correction.apply_to(ask)  # which erases its text
    state.save(ask)
    if not _was_sent(state, ask):
        _take_out(state, ask, Outcome.DELETED)
    elif not state.turn.ending:
        cancel(state, Outcome.DELETED)


def _take_out(state: ThreadState, ask: Ask, why: str) -> None:
    state.audit("message_withdrawn", why, ask.author, message=ask.ts)
    if _is_in_turn(state, ask):
        if len(state.turn.asks) == 1:
            cancel(state, Outcome.DELETED, sentence="")
            return
        state.turn.asks.remove(ask.ts)
    state.remove(ask)
    state.save(state.session)


def _is_in_turn(state: ThreadState, ask: Ask) -> bool:
    return bool(state.session.turn and ask.ts in state.turn.asks)


def _was_sent(state: ThreadState, ask: Ask) -> bool:
    return _is_in_turn(state, ask) and state.turn.phase is not Phase.WAITING
