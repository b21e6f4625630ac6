"""What follows a failed call to the agent: try again, look first, or end the turn."""

from threadwire.core.agents.messages import AgentError, Fault, Pause
from threadwire.core.base import limits
from threadwire.core.base.waits import backoff
from threadwire.core.chat import accounts, sentences
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.linking.ports import Unavailable
from threadwire.core.turn import sending, sign_in
from threadwire.core.turn.endings import cancel, finish, finish_cancelled
from threadwire.core.turn.events import CallKind
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

_PASSING = (Fault.UNREACHABLE, Fault.CARD_TOO_LARGE, Fault.BUSY)
_NOT_TAKEN = (*_PASSING, Fault.UNAUTHORIZED, Fault.SIGN_IN_NEEDED, Fault.REJECTED, Fault.CONTEXT_GONE, Fault.TASK_GONE)
_RECONNECT_PAUSE = 0.2


def failed(state: ThreadState, call: CallKind | None, error: AgentError) -> None:
    turn, fault = state.turn, error.fault
    if error.sign_in and turn.phase is Phase.SENDING and call is CallKind.SEND and not turn.ending:
        turn.move(Move.NOT_TAKEN)
        sign_in.begin(state, Pause(dialect="sign_in", sign_in=error.sign_in))
        return
    if isinstance(error, Unavailable) and turn.phase is Phase.SENDING and call is CallKind.SEND and not turn.ending:
        turn.move(Move.NOT_TAKEN)
        finish(state, Outcome.AUTH_REQUIRED, accounts.unavailable(error.detail))
        return
    if turn.phase is Phase.PAUSED:  # only a look has failed, and there will be another
        return
    turn.failures += 1
    state.save(state.session, urgent=False)
    if turn.failures == 1:
        state.audit("agent_call_failed", fault, call=call.name.lower() if call else "", detail=error.detail)
    if call is CallKind.SEND and fault is Fault.CONTEXT_GONE and turn.task:
        # Strands names a task, and only then refuses a message for a context that it has parked.
        turn.task, turn.was_taken = None, False
        turn.move(Move.NOT_TAKEN)
    if call is CallKind.CANCEL:
        _cancel_failed(state, fault)
    elif call is CallKind.FIND:
        _lookup_failed(state, fault)
    elif turn.phase in (Phase.WAITING, Phase.SENDING):
        _send_failed(state, fault)
    else:
        # Once the agent has taken the answer, a refusal is of some later request, such as a poll.
        if (
            call is CallKind.ANSWER
            and turn.phase is Phase.ANSWERING
            and fault in _NOT_TAKEN
            and not state.call_was_taken
        ):
            turn.move(Move.NOT_TAKEN)
        _task_call_failed(state, fault)


def taken_over(state: ThreadState) -> None:
    """Whatever keeps killing a turn's runners, the thread hears of it. Stop, or the turn's time limits, end it."""
    if turn := state.session.turn:
        turn.take_overs += 1
        state.save(state.session, urgent=False)
        if turn.take_overs > limits.TAKE_OVERS_UNTOLD:
            state.tell_status(sentences.KEEPS_FAILING)


def _send_failed(state: ThreadState, fault: Fault) -> None:
    turn = state.turn
    if fault in _NOT_TAKEN and turn.phase is Phase.SENDING:
        turn.move(Move.NOT_TAKEN)
    if turn.ending and turn.phase is Phase.WAITING:
        finish_cancelled(state, confirmed=True)
    elif fault in _PASSING:
        _retry(state, fault)
    elif fault is Fault.CONTEXT_GONE and state.session.context_id:
        sending.new_context(state, ours=False)
    elif fault is Fault.LOST or turn.ending:
        turn.retry_at = state.now + limits.AGENT_BACKOFF_FIRST
    else:
        finish(state, _outcome(fault))


def _lookup_failed(state: ThreadState, fault: Fault) -> None:
    if fault in (*_PASSING, Fault.LOST) and not state.turn.ending:
        _retry(state, fault)
    else:
        sending.cannot_tell(state)


def _task_call_failed(state: ThreadState, fault: Fault) -> None:
    turn = state.turn
    if fault in (Fault.TASK_GONE, Fault.CONTEXT_GONE):
        finish(state, Outcome.TASK_GONE)
    elif fault is Fault.LOST and turn.phase is Phase.RUNNING:
        # The task runs on. Whether it still lives is for the wedged limit to say.
        fruitless = turn.failures - limits.FRUITLESS_RECONNECTS
        turn.retry_at = state.now + (_wait(fruitless) if fruitless > 0 else _RECONNECT_PAUSE)
    elif fault in (*_PASSING, Fault.LOST):
        _retry(state, fault)
    elif fault is Fault.GARBAGE and turn.phase is Phase.RUNNING and turn.failures == 1:
        turn.retry_at = state.now  # the stored task may be readable where one event was not
    else:
        cancel(state, _outcome(fault))


def _cancel_failed(state: ThreadState, fault: Fault) -> None:
    turn = state.turn
    if fault in (*_PASSING, Fault.LOST) and turn.failures < limits.CANCEL_ATTEMPTS:
        turn.retry_at = state.now + _wait(turn.failures)
    else:
        finish_cancelled(state, confirmed=fault is Fault.TASK_GONE)


def _retry(state: ThreadState, fault: Fault) -> None:
    turn = state.turn
    turn.failing_since = turn.failing_since or state.now
    waited = state.now - turn.failing_since
    turn.retry_at = state.now + _wait(turn.failures)
    if fault is Fault.BUSY:
        if waited >= limits.BUSY_NOTICE_AFTER:
            state.tell_status(sentences.BUSY)
            turn.failing_since = state.now  # or all this time would count against it once it cannot be reached
    elif waited < limits.UNREACHABLE_TIME:
        if turn.failures > 1:
            state.tell_status(sentences.RETRYING)
    elif turn.phase is Phase.SENDING:
        sending.cannot_tell(state)
    else:
        finish(state, Outcome.CARD_TOO_LARGE if fault is Fault.CARD_TOO_LARGE else Outcome.UNREACHABLE)


def _outcome(fault: Fault) -> Outcome:
    """A server's refusal comes from its address or set-up, so the person who asked is not told to rephrase."""
    if fault is Fault.SIGN_IN_NEEDED:
        return Outcome.AUTH_REQUIRED
    return Outcome.NOT_ACCEPTED if fault in (Fault.REJECTED, Fault.CONTEXT_GONE, Fault.TASK_GONE) else Outcome(fault)


def _wait(failures: int) -> float:
    return backoff(failures, limits.AGENT_BACKOFF_FIRST, limits.AGENT_BACKOFF_MAX)
