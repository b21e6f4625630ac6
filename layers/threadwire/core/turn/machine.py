"""One step of a thread: take in an event, then do whatever is next."""

from contextlib import suppress

from threadwire.core.agents.messages import (
    AgentError,
    Attached,
    Ended,
    Named,
    Noticed,
    Paused,
    Snapshot,
    Status,
    Text,
    ToolCall,
    ToolResult,
)
from threadwire.core.agents.reported_usage import Used
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.thread.rows import Correction, Signal
from threadwire.core.turn import backlog, corrections, faults, pauses, resting, sending, stopping, time_limits, timers
from threadwire.core.turn.endings import cancel, finish, finish_cancelled
from threadwire.core.turn.events import (
    CallKind,
    Cancelled,
    Checked,
    CostCapReached,
    Effect,
    Event,
    Failed,
    Found,
    HeldBack,
    Prepared,
    Start,
    Tick,
)
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

_SIGNALS_A_STEP = 5
_LastEvent = Prepared | CostCapReached | Found | Checked | Cancelled | HeldBack | Failed | Paused | Ended
_NEXT_CALL = {
    Phase.WAITING: CallKind.PREPARE,
    Phase.RUNNING: CallKind.FOLLOW,
    Phase.ANSWERED: CallKind.CHECK,
    Phase.ANSWERING: CallKind.FOLLOW,
}


def step(state: ThreadState, event: Event, now: float) -> list[Effect]:
    state.now = now
    match event:
        case Tick():
            _advance(state)
        case Text() | Status() | ToolCall() | ToolResult() | Snapshot() | Attached():
            _produced(state, event)
        case Noticed(sentence):
            state.tell_once(sentence)
        case Used():
            state.turn.usage.add(event)
        case Named():
            _named(state, event)
        case _:
            call, state.call = state.call, None
            _call_ended(state, call, event)
    effects, state.effects = state.effects, []
    return effects


def _advance(state: ThreadState) -> None:
    state.more = False
    if state.session.turn and (not state.route or state.route.pin != state.turn.pin):
        finish(state, Outcome.CONFIG_CHANGED)
    _take_signals(state)
    pauses.release_unused_answers(state)
    backlog.clear(state)
    if state.more or state.leaving or not _has_turn(state):
        return
    if state.turn.phase is Phase.PAUSED:
        pauses.watch(state)
    else:
        time_limits.enforce(state)
        resting.rest_if_quiet(state)
    if state.session.turn and not state.call and state.now >= state.turn.retry_at:
        _call_next(state)


def _take_signals(state: ThreadState) -> None:
    """Corrections go first, so that nothing is approved for a message that has been deleted."""
    waiting: list[Correction | Signal] = [*state.corrections, *state.signals]
    for row in waiting[:_SIGNALS_A_STEP]:
        state.remove(row)
        if isinstance(row, Correction):
            corrections.correct(state, row)
        elif row.action is Action.STOP:
            stopping.stop(state, row)
        else:
            pauses.pressed(state, row)
    state.more |= len(waiting) > _SIGNALS_A_STEP
    if state.is_gone and (asks := state.asks) and not state.session.withdrawn_until:
        corrections.end_all(state, until=asks[-1].ts)


def _has_turn(state: ThreadState) -> bool:
    """It begins the next one if it can."""
    if not state.session.turn and state.has_slot and timers.wants_slot(state):
        sending.begin(state)
        if not state.route:
            finish(state, Outcome.CONFIG_CHANGED)
    return state.session.turn is not None


def _call_next(state: ThreadState) -> None:
    turn = state.turn
    if turn.phase is Phase.PAUSED or not (state.has_slot or timers.is_urgent(state)):
        return
    if turn.ending and turn.task:
        state.start(Start(CallKind.CANCEL))
    elif turn.phase is Phase.SENDING:
        sending.look_up(state)
    else:
        state.start(Start(_NEXT_CALL[turn.phase]))


def _named(state: ThreadState, event: Named) -> None:
    state.call_was_taken = True
    if event.task != state.turn.task:
        sending.accepted(state, event.task)
    if state.turn.ending:
        state.hang_up()


def _produced(state: ThreadState, event: Text | Status | ToolCall | ToolResult | Snapshot | Attached | Ended) -> None:
    turn, output = state.turn, state.output
    try:
        output.apply(event)
    except AgentError as error:
        (cancel if turn.task else finish)(state, Outcome(error.fault))
        return
    turn.failing_since = None
    extent = output.text_bytes + output.step_bytes + len(output.files)
    if turn.phase is Phase.ANSWERING and (not isinstance(event, Snapshot) or event.is_at_work):
        turn.move(Move.TAKEN)
        state.save(state.session)
    if isinstance(event, Snapshot) and extent == turn.extent:
        _saw_the_same(state, event)
        return
    turn.extent, turn.alive_at, turn.failures, turn.is_resting = extent, state.now, 0, False
    if not isinstance(event, Status) or event.token:
        state.heard_at = state.now


def _saw_the_same(state: ThreadState, snapshot: Snapshot) -> None:
    """Following a task opens with what we may know already. That is a sign of life only if its mark has moved."""
    turn = state.turn
    if turn.updated and snapshot.updated != turn.updated:
        turn.alive_at = state.now
    turn.updated = snapshot.updated
    if snapshot.is_at_work:
        resting.saw_nothing_new(state)


def _call_ended(state: ThreadState, call: CallKind | None, event: _LastEvent) -> None:
    match event:
        case Prepared() | Checked() if state.leaving:
            pass  # the successor makes the call again, and then has time for what follows it
        case Prepared():
            sending.send(state, event)
        case CostCapReached():
            state.effects.append(Count(Metric.COST_CAP_REACHED))
            finish(state, Outcome.COST_CAP, run_again=True)
        case Checked(pause):
            pauses.checked(state, pause)
        case HeldBack():
            state.turn.move(Move.NOT_TAKEN)
            state.save(state.session)
        case Found(task):
            sending.accepted(state, task) if task else sending.not_found(state)
        case Cancelled(done):
            _cancelled(state, done)
        case Failed(error):
            faults.failed(state, call, error)
        case Paused(pause):
            pauses.paused(state, pause, call)
        case Ended():
            _ended(state, event)


def _cancelled(state: ThreadState, done: Snapshot | None) -> None:
    if done:
        with suppress(AgentError):  # a reply that is full keeps the cards that it has
            state.output.apply(Snapshot(tuple(part for part in done.parts if not isinstance(part, Text))))
    finish_cancelled(state, confirmed=True, done=done)


def _ended(state: ThreadState, event: Ended) -> None:
    turn, outcome = state.turn, Outcome(event.state)
    if not turn.task:
        sending.accepted(state, None)
    _produced(state, event)
    if not state.session.turn or (turn.ending and turn.task):
        return
    is_empty = not (state.output.text or state.output.files)
    if outcome is Outcome.AUTH_REQUIRED:  # the task would wait for ever
        cancel(state, outcome)
    elif outcome is Outcome.CANCELED and turn.pause and turn.pause.tools and turn.answer and not turn.answer.approved:
        finish(state, outcome, sentences.TOOL_NOT_RUN)  # some agents can only be denied by cancelling
    else:
        finish(state, Outcome.EMPTY if outcome is Outcome.COMPLETED and is_empty else outcome)
