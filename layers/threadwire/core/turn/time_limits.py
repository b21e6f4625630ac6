"""Ending a turn that has run too long or shown no sign of life, and giving up on calls that nobody can wait for."""

from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.chat import sentences
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.turn import faults
from threadwire.core.turn.endings import cancel
from threadwire.core.turn.events import CallKind
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Phase

_LAST_LOOK = 10
_STOP_SHOWS_AFTER = 0.5  # most tasks are cancelled sooner, and then the ending says all


def enforce(state: ThreadState) -> None:
    call = state.call
    is_brief = not state.has_slot and call in (CallKind.CANCEL, CallKind.FIND, CallKind.CHECK)
    if is_brief and state.now - state.called_at > limits.BRIEF_CALL_TIME:
        state.hang_up()
        faults.failed(state, call, AgentError(Fault.LOST, "no answer in time"))
    if state.session.turn:
        (_while_ending if state.turn.ending else _while_working)(state)


def _while_ending(state: ThreadState) -> None:
    ending, reply = state.turn.ending, state.open_reply
    assert ending
    if ending.by and state.now - ending.at >= _STOP_SHOWS_AFTER and not (reply and reply.parts):
        state.tell_status(sentences.STOPPING)  # a reply that is in the thread says so itself
    if state.call is CallKind.SEND and state.now - ending.at > limits.AGENT_CALL_TIME:
        state.hang_up()


def _while_working(state: ThreadState) -> None:
    turn = state.turn
    is_at_work = turn.phase in (Phase.RUNNING, Phase.ANSWERING)
    is_too_long = turn.working_time(state.now) > state.binding.spec.limits.max_turn_duration
    is_wedged = is_at_work and state.call in (None, CallKind.FOLLOW) and state.now - turn.alive_at > limits.WEDGED_AFTER
    if not is_too_long and not is_wedged:
        turn.last_look_until = 0
        return
    if is_at_work and state.call is None and not turn.last_look_until:
        # Nobody was listening, perhaps for hours, and the task may have finished meanwhile.
        if not state.has_slot:
            turn.retry_at = 0
            return
        turn.last_look_until, turn.retry_at = state.now + _LAST_LOOK, 0
        state.save(state.session)
    if state.now >= turn.last_look_until:
        cancel(state, Outcome.TOO_LONG if is_too_long else Outcome.WEDGED)
