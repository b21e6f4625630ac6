"""The messages that wait for a turn: which of them go together, and taking out those that are owed none."""

from threadwire.core.base import limits
from threadwire.core.base.text import size
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.thread.rows import Ask
from threadwire.core.turn.state import ThreadState

_REMOVED_A_STEP = 20  # each may come with an audit entry, and a transaction takes 100 writes


def one_turns_worth(queued: list[Ask], *, across_people: bool) -> list[Ask]:
    """The oldest message, and the replies that can go with it."""
    first = queued[0]
    asks, total = [first], size(first.text)
    for ask in queued[1 : limits.MERGED_REPLIES]:
        total += size(ask.text)
        if not _go_together(first, ask, across_people) or total > limits.MESSAGE_TEXT_BYTES:
            break
        asks.append(ask)
    return asks


def _go_together(first: Ask, later: Ask, across_people: bool) -> bool:
    if first.rerun or later.rerun:  # one press of Run again queues them at one time
        return bool(first.rerun and later.rerun) and first.at == later.at
    stands_alone = any(ask.source != "person" or ask.opens or ask.is_follow_up for ask in (first, later))
    return not stands_alone and later.binding == first.binding and (across_people or later.principal == first.principal)


def leave_as_context(state: ThreadState, ask: Ask) -> None:
    """It gets no turn. The agent reads it with the next one."""
    state.remove(ask)
    state.session.leave_unsent(ask.ts)
    state.save(state.session)


def withdraw_until(state: ThreadState, ts: str, why: Outcome) -> None:
    session = state.session
    session.withdrawn_until, session.withdrawn_as = max(session.withdrawn_until, ts, key=ts_order), why
    state.save(session)
    state.more = True


def spend(state: ThreadState, asks: list[Ask]) -> None:
    """Their turn has ended."""
    for ask in asks[:_REMOVED_A_STEP]:
        state.remove(ask)
    state.session.spent += [ask.ts for ask in asks[_REMOVED_A_STEP:]]
    state.more |= bool(state.session.spent)


def clear(state: ThreadState) -> None:
    """Remove some of the messages that are spent or withdrawn, and set `state.more` if that was not all."""
    session = state.session
    if session.spent:
        rows, session.spent = [state.rows.get(Ask.key_of(session.thread, ts)) for ts in session.spent], []
        spend(state, [row for row in rows if isinstance(row, Ask)])
        state.save(session)
    if not session.withdrawn_until:
        return
    withdrawn = [ask for ask in state.queued if ts_order(ask.ts) <= ts_order(session.withdrawn_until)]
    for ask in withdrawn[:_REMOVED_A_STEP]:
        leave_as_context(state, ask)
        state.audit("message_withdrawn", session.withdrawn_as, ask.author, message=ask.ts)
    if len(withdrawn) > _REMOVED_A_STEP:
        state.more = True
    else:
        session.withdrawn_until = ""
        state.save(session)
