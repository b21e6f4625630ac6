"""From a queued message to a task at the agent."""

from threadwire.core.agents.messages import Request, Task
from threadwire.core.agents.output import Output
from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.text import size
from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ts_order
from threadwire.core.thread.rows import Ask
from threadwire.core.turn import measuring
from threadwire.core.turn.endings import finish, finish_cancelled
from threadwire.core.turn.events import Call, Start
from threadwire.core.turn.replies import open_reply
from threadwire.core.turn.session import Phase, Turn
from threadwire.core.turn.state import ThreadState

# A request of a runner that died can still be on its way into the agent's store.
_LOOKUPS_FOR_ANOTHERS_ATTEMPT = 2


def begin(state: ThreadState) -> None:
    """Make a turn of the oldest queued message. It is stored together with its first attempt."""
    asks = _one_turns_worth(state.queued)
    first = asks[0]
    state.session.turn = Turn(
        id=first.message_id,
        asks=[ask.ts for ask in asks],
        requester=first.author,
        source=first.source,
        correlation_id=first.correlation_id,
        pin=state.route.pin if state.route else "",
        since=state.now,
        alive_at=state.now,
    )
    state.output = Output()
    if not state.route:
        return
    session, idle = state.session, state.route.session_idle
    forgotten = idle is not None and session.context_used_at is not None and state.now - session.context_used_at > idle
    if not session.contexts or first.fresh or forgotten or session.context_pin != state.route.pin:
        new_context(state, ours=not state.route.picks_context, recap=not first.fresh)
    elif session.measurement and session.measurement.is_full:
        measuring.rolled_over(state, session.measurement)
        new_context(state, ours=not state.route.picks_context, notice=sentences.ROLLED_OVER)


def new_context(state: ThreadState, *, ours: bool, recap: bool = True, notice: str = sentences.NEW_CONTEXT) -> None:
    session = state.session
    if session.context_used_at is not None and recap:
        session.recap = True
        state.tell_once(notice)
    session.contexts += 1
    # The count starts again when a thread is erased, and the turn's id keeps that from reviving the old context.
    session.context_id = derived_id(state.turn.id, "context", session.contexts) if ours else None
    session.context_pin, session.context_used_at = state.turn.pin, None
    measuring.open_conversation(state)


def send(state: ThreadState, request: Request) -> None:
    turn = state.turn
    turn.phase, turn.request_ended = Phase.SENDING, False
    state.heard_at = state.now
    measuring.sent(state, request)
    open_reply(state)
    state.save(state.session)
    state.start(Start(Call.SEND, request))


def accepted(state: ThreadState, task: Task | None) -> None:
    """The agent has the message. A reply that is one lone message has no task."""
    turn, session = state.turn, state.session
    if task:
        turn.task, turn.phase, session.context_id = task, Phase.RUNNING, task.context_id or session.context_id
    turn.failures, turn.failing_since, turn.retry_at, turn.alive_at = 0, None, 0, state.now
    session.context_used_at, session.recap = state.now, False
    session.seen_ts = max(session.seen_ts, turn.asks[-1], key=ts_order)
    measuring.accepted(state)
    state.save(session)


def look_up(state: ThreadState) -> None:
    if state.session.context_id:
        state.start(Start(Call.FIND))
    else:
        cannot_tell(state)


def not_found(state: ThreadState) -> None:
    turn = state.turn
    if turn.request_ended and turn.ending:
        finish_cancelled(state, confirmed=True)
    elif turn.request_ended and turn.resends < limits.RESENDS:
        turn.phase, turn.resends = Phase.WAITING, turn.resends + 1
        state.save(state.session)
    elif turn.request_ended:
        finish(state, "failed")
    elif turn.failures + 1 < _LOOKUPS_FOR_ANOTHERS_ATTEMPT:
        turn.failures, turn.retry_at = turn.failures + 1, state.now + limits.AGENT_BACKOFF_FIRST
    else:
        cannot_tell(state)


def cannot_tell(state: ThreadState) -> None:
    if state.turn.ending:
        finish_cancelled(state, confirmed=False)
    else:
        finish(state, "lookup_incomplete", run_again=True)


def _one_turns_worth(queued: list[Ask]) -> list[Ask]:
    """One person's consecutive replies go as one turn."""
    first = queued[0]
    asks, total = [first], size(first.text)
    for ask in queued[1 : limits.MERGED_REPLIES]:
        total += size(ask.text)
        stands_alone = any(one.source != "person" or one.opens or one.rerun for one in (first, ask))
        if stands_alone or ask.author != first.author or total > limits.MESSAGE_TEXT_BYTES:
            break
        asks.append(ask)
    return asks
