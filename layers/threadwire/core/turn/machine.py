"""One step of a thread: take in an event, then do whatever is next."""

from threadwire.core.agents.messages import (
    AgentError,
    Ended,
    Named,
    Paused,
    Snapshot,
    Status,
    Text,
    ToolCall,
    ToolResult,
)
from threadwire.core.base import limits
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action
from threadwire.core.turn import faults, pauses, sending, stopping
from threadwire.core.turn.endings import cancel, finish, finish_cancelled
from threadwire.core.turn.events import Call, Cancelled, Checked, Effect, Event, Failed, Found, Prepared, Start, Tick
from threadwire.core.turn.session import Phase
from threadwire.core.turn.state import ThreadState

_SIGNALS_A_STEP = 5
_LAST_LOOK = 10
_NEXT_CALL = {
    Phase.WAITING: Call.PREPARE,
    Phase.RUNNING: Call.FOLLOW,
    Phase.ANSWERED: Call.CHECK,
    Phase.ANSWERING: Call.FOLLOW,
}


def step(state: ThreadState, event: Event, now: float) -> list[Effect]:
    state.now = now
    match event:
        case Tick():
            _advance(state)
        case Text() | Status() | ToolCall() | ToolResult() | Snapshot():
            _produced(state, event)
        case Named():
            _named(state, event)
        case _:
            call, state.call = state.call, None
            _call_ended(state, call, event)
    effects, state.effects = state.effects, []
    return effects


def next_time(state: ThreadState) -> float | None:
    """When a `Tick` will next have something to do, if no call is in flight and no row arrives."""
    turn = state.session.turn
    if state.more or state.signals:
        return state.now
    if turn is None:
        return state.now if state.queued and not waits_for_slack(state) else None
    if turn.phase is Phase.PAUSED:
        return state.now if pauses.next_reply(state) else turn.pause_until
    return max(turn.retry_at, state.now)


def waits_for_slack(state: ThreadState) -> bool:
    """The next turn starts only once the last is in the thread, so that answers appear in order."""
    return any(post.is_pending for post in state.posts)


def needs_a_place(state: ThreadState) -> bool:
    """Investigations may take only half of the runners. One that is ending or paused needs none."""
    if turn := state.session.turn:
        return turn.source == "alert" and turn.phase is Phase.WAITING
    return bool(state.queued) and state.queued[0].source == "alert"


def _advance(state: ThreadState) -> None:
    state.more = False
    if state.session.turn and (not state.route or state.route.pin != state.turn.pin):
        finish(state, "config_changed")
    _take_signals(state)
    stopping.withdraw(state)
    if state.more or state.leaving:
        return
    if not state.session.turn:
        if not state.queued or waits_for_slack(state) or (needs_a_place(state) and not state.admitted):
            return
        sending.begin(state)
        if not state.route:
            finish(state, "config_changed")
            return
    if state.turn.phase is Phase.PAUSED:
        pauses.watch(state)
    else:
        _enforce_time_limits(state)
    if state.session.turn and not state.call and state.now >= state.turn.retry_at:
        _call_next(state)


def _take_signals(state: ThreadState) -> None:
    signals = state.signals
    for signal in signals[:_SIGNALS_A_STEP]:
        state.remove(signal)
        if signal.action is Action.STOP:
            stopping.stop(state, signal)
        else:
            pauses.pressed(state, signal)
    state.more |= len(signals) > _SIGNALS_A_STEP


def _enforce_time_limits(state: ThreadState) -> None:
    turn = state.turn
    if turn.ending:
        if state.call is Call.SEND and state.now - turn.ending.at > limits.AGENT_CALL_TIME:
            state.hang_up()
        return
    is_too_long = turn.working_time(state.now) > state.binding.spec.limits.max_turn_duration
    if not is_too_long and not (_is_following(state) and state.now - turn.alive_at > limits.WEDGED_AFTER):
        return
    if turn.phase is Phase.RUNNING and state.call is None and not turn.last_look_until:
        # Nobody was listening, perhaps for hours, and the task may have finished meanwhile.
        turn.last_look_until, turn.retry_at = state.now + _LAST_LOOK, 0
        state.save(state.session)
    if state.now >= turn.last_look_until:
        cancel(state, "too_long" if is_too_long else "wedged")


def _is_following(state: ThreadState) -> bool:
    return state.turn.phase is Phase.RUNNING and state.call in (None, Call.FOLLOW)


def _call_next(state: ThreadState) -> None:
    turn = state.turn
    if turn.ending and turn.task:
        state.start(Start(Call.CANCEL))
    elif turn.phase is Phase.SENDING:
        sending.look_up(state)
    elif turn.phase is not Phase.PAUSED:
        state.start(Start(_NEXT_CALL[turn.phase]))


def _named(state: ThreadState, event: Named) -> None:
    state.call_was_taken = True
    if event.task != state.turn.task:
        sending.accepted(state, event.task)
    if state.turn.ending:
        state.hang_up()


def _produced(state: ThreadState, event: Text | Status | ToolCall | ToolResult | Snapshot | Ended) -> None:
    turn, output = state.turn, state.output
    try:
        output.apply(event)
    except AgentError as error:
        if turn.task:
            cancel(state, error.fault)
        else:
            finish(state, error.fault)
        return
    turn.failing_since = None
    # A follow opens with a snapshot of what we may know already, which is no sign of life.
    extent = output.text_bytes + output.step_bytes
    if isinstance(event, Snapshot) and extent == turn.extent:
        return
    turn.extent, turn.alive_at, turn.failures = extent, state.now, 0
    if not isinstance(event, Status) or event.token:
        state.heard_at = state.now
    if turn.phase is Phase.ANSWERING and not isinstance(event, Snapshot):
        turn.phase = Phase.RUNNING
        state.save(state.session)


def _call_ended(
    state: ThreadState, call: Call | None, event: Prepared | Found | Checked | Cancelled | Failed | Paused | Ended
) -> None:
    match event:
        case Prepared(request):
            if not state.leaving:
                sending.send(state, request)
        case Found(None):
            sending.not_found(state)
        case Found(task):
            sending.accepted(state, task)
        case Checked(pause):
            if not state.leaving:
                pauses.checked(state, pause)
        case Cancelled():
            finish_cancelled(state, confirmed=True)
        case Failed(error):
            faults.failed(state, call, error)
        case Paused(pause):
            pauses.paused(state, pause, call)
        case Ended():
            _ended(state, event)


def _ended(state: ThreadState, event: Ended) -> None:
    turn = state.turn
    if not turn.task:
        sending.accepted(state, None)
    _produced(state, event)
    if not state.session.turn or (turn.ending and turn.task):
        return
    if event.state == "auth_required":  # the task would wait for ever
        cancel(state, event.state)
    elif event.state == "canceled" and turn.pause and turn.pause.tools and turn.answer and not turn.answer.approved:
        finish(state, event.state, sentences.TOOL_NOT_RUN)  # some agents can only be denied by cancelling
    else:
        finish(state, "empty" if event.state == "completed" and not state.output.text else event.state)
