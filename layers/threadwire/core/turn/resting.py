"""A task that has gone quiet gives up its runner, and is looked at by timer until it has something new to show."""

from threadwire.core.base import limits
from threadwire.core.turn.events import CallKind
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Phase

_NEXT_LOOK = 5  # at the earliest: the look comes with the next sweep


def quiet_for(state: ThreadState) -> float | None:
    """How long the runner has listened in vain; None if it must go on listening however long that is."""
    turn = state.session.turn
    if not turn or not turn.runs_unwatched or turn.ending or turn.last_look_until:
        return None
    is_listening = state.call in (CallKind.SEND, CallKind.FOLLOW, CallKind.ANSWER)
    is_at_work = turn.phase is Phase.RUNNING or (turn.phase is Phase.ANSWERING and state.call_was_taken)
    return state.now - max(turn.alive_at, state.called_at) if is_listening and is_at_work else None


def rest_if_quiet(state: ThreadState) -> None:
    if (quiet := quiet_for(state)) is None:
        return
    if not state.has_slot:  # it came only to pass on a decision
        _rest(state, 0)
    elif quiet >= (limits.QUIET_AFTER_WHEN_BUSY if state.runners_are_short else limits.QUIET_AFTER):
        _rest(state, _NEXT_LOOK)


def saw_nothing_new(state: ThreadState) -> None:
    """The stored task is still at work, and shows what it showed before."""
    if state.turn.is_resting and not state.turn.last_look_until:
        state.turn.failures = 0
        _rest(state, _NEXT_LOOK)


def _rest(state: ThreadState, seconds: float) -> None:
    state.hang_up()
    state.turn.is_resting, state.turn.retry_at = True, state.now + seconds
    state.save(state.session, urgent=False)
