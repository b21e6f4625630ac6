"""Stop: cancel the turn under way, and withdraw what was queued behind it."""

from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.thread.rows import Signal
from threadwire.core.turn import backlog
from threadwire.core.turn.endings import cancel
from threadwire.core.turn.events import Whisper
from threadwire.core.turn.state import ThreadState


def stop(state: ThreadState, signal: Signal) -> None:
    """A button stops its own turn only, and the word only what was asked before it."""
    turn = state.session.turn
    if signal.ref:
        stops_turn = bool(turn and signal.ref.startswith(turn.id))
        queued = state.queued if stops_turn else []
    else:
        stops_turn = bool(turn and ts_order(turn.asks[0]) < ts_order(signal.ts))
        queued = [ask for ask in state.queued if ts_order(ask.ts) < ts_order(signal.ts)]
    stops_turn = stops_turn and not state.turn.ending
    if not stops_turn and not queued:
        state.effects.append(Whisper(signal.user, sentences.NOTHING_TO_STOP))
        return
    state.audit("stop_requested", "stopped", signal.user, withdrawn=len(queued))
    if queued:
        backlog.withdraw_until(state, queued[-1].ts, Outcome.STOPPED)
    sentence = sentences.stopped(signal.user, len(queued))
    if stops_turn:
        cancel(state, Outcome.STOPPED, sentence, by=signal.user)
    else:
        state.tell(sentence)
