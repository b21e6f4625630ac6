"""From a queued message to a task at the agent."""

from threadwire.core.agents.messages import Task
from threadwire.core.agents.output import Output
from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.waits import backoff
from threadwire.core.chat import sentences
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.turn import backlog, measuring
from threadwire.core.turn.endings import finish, finish_cancelled
from threadwire.core.turn.events import CallKind, Prepared, Start
from threadwire.core.turn.replies import open_reply
from threadwire.core.turn.session import Turn
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

_LONGEST_WAIT_FOR_A_LOOKUP = 8


def begin(state: ThreadState) -> None:
    """Make a turn of the oldest queued messages. It is stored together with its first attempt."""
    oldest = state.queued[0]
    state.route = route = state.find_route(oldest.binding, oldest.handle)
    across_people = bool(route and route.binding.spec.chat.thread_replies == "all" and not route.is_personal)
    asks = backlog.one_turns_worth(state.queued, across_people=across_people)
    first, answered = asks[0], next((ask for ask in reversed(asks) if ask.mentions_us), asks[-1])
    state.session.turn = Turn(
        id=first.message_id,
        asks=[ask.ts for ask in asks],
        requester=answered.author,
        authors=list(dict.fromkeys(ask.author for ask in asks if ask.author)),
        source=first.source,
        binding=route.binding.id if route else first.binding,
        handle=first.handle,
        correlation_id=first.correlation_id,
        pin=route.pin if route else "",
        since=state.now,
        alive_at=state.now,
    )
    state.output = Output()
    if not route:
        return
    session, idle = state.session, route.session_idle
    reader = f"{first.handle}/{first.author}" if route.has_context_per_person else first.handle
    state.turn.follows_another = session.turn_to(reader) and bool(session.set_aside)
    if state.turn.follows_another:
        session.leave_unsent(asks[-1].ts)  # what was said to the others is news in this context
    forgotten = idle is not None and session.context_used_at is not None and state.now - session.context_used_at > idle
    if not session.contexts or first.fresh or forgotten or session.context_pin != route.pin:
        new_context(state, ours=not route.picks_context, recap=not first.fresh)
    elif session.measurement and session.measurement.is_full:
        measuring.rolled_over(state, session.measurement)
        new_context(state, ours=not route.picks_context, notice=sentences.ROLLED_OVER)


def new_context(state: ThreadState, *, ours: bool, recap: bool = True, notice: str = sentences.NEW_CONTEXT) -> None:
    session = state.session
    if session.context_used_at is not None and recap:
        session.recap = True
        state.tell_once(notice)
    session.contexts += 1
    # The count starts again when a thread is erased, and the turn's id keeps that from reviving the old context.
    session.context_id = derived_id(state.turn.id, "context", session.contexts) if ours else None
    session.context_pin, session.context_used_at, session.last_task = state.turn.pin, None, None
    measuring.open_conversation(state)


def send(state: ThreadState, prepared: Prepared) -> None:
    turn, briefed = state.turn, prepared.briefed
    turn.move(Move.SEND)
    turn.briefed, turn.missing_since = briefed, None
    state.session.recap |= briefed.is_recap
    state.writers.update(prepared.writers)
    state.heard_at = state.now
    if briefed.is_unread:
        state.tell_once(sentences.NOT_READ)
    elif briefed.left_out and state.first_time("left out"):
        state.tell(sentences.left_out(briefed.left_out))
    for sentence in prepared.notices:
        state.tell_once(sentence)
    measuring.sent(state, prepared.request)
    open_reply(state)
    state.save(state.session)
    state.start(Start(CallKind.SEND, prepared.request))


def accepted(state: ThreadState, task: Task | None) -> None:
    """The agent has the message. A reply that is one lone message has no task."""
    turn, session = state.turn, state.session
    if task:
        turn.task, session.context_id = task, task.context_id or session.context_id
        if turn.phase is not Phase.RUNNING:
            turn.move(Move.TAKEN)
    turn.was_taken, turn.failures, turn.failing_since, turn.retry_at, turn.alive_at = True, 0, None, 0, state.now
    session.context_used_at = state.now
    session.recap &= turn.briefed.is_unread
    session.take_in(turn.asks, turn.briefed)
    measuring.accepted(state)
    state.save(session)


def look_up(state: ThreadState) -> None:
    if state.session.context_id:
        state.start(Start(CallKind.FIND))
    else:
        cannot_tell(state)


def not_found(state: ThreadState) -> None:
    """That proves nothing: a request can reach the agent long after a gateway has given up on it."""
    turn = state.turn
    turn.missing_since = turn.missing_since or state.now
    if state.now - turn.missing_since >= limits.LOOKUP_PATIENCE:
        cannot_tell(state)
        return
    turn.failures += 1
    turn.retry_at = state.now + backoff(turn.failures, limits.AGENT_BACKOFF_FIRST / 2, _LONGEST_WAIT_FOR_A_LOOKUP)
    state.save(state.session, urgent=False)


def cannot_tell(state: ThreadState) -> None:
    if state.turn.ending:
        finish_cancelled(state, confirmed=False)
    else:
        finish(state, Outcome.LOOKUP_INCOMPLETE, run_again=True)
