"""Stop: cancel the turn under way, and withdraw what was queued behind it."""

from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ts_order
from threadwire.core.thread.rows import Ask, Signal
from threadwire.core.turn.endings import cancel
from threadwire.core.turn.events import Whisper
from threadwire.core.turn.state import ThreadState

_WITHDRAWN_A_STEP = 20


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
        state.session.withdrawn_until = max(state.session.withdrawn_until, queued[-1].ts, key=ts_order)
        state.save(state.session)
    sentence = sentences.stopped(signal.user, len(queued))
    if stops_turn:
        cancel(state, "stopped", sentence, by=signal.user)
    else:
        state.tell(sentence)


def withdraw(state: ThreadState) -> None:
    if not state.session.withdrawn_until:
        return
    stopped = [ask for ask in state.queued if _was_stopped(state, ask)]
    for ask in stopped[:_WITHDRAWN_A_STEP]:
        state.remove(ask)
        state.audit("message_withdrawn", "stopped", ask.author, message=ask.ts)
    if len(stopped) > _WITHDRAWN_A_STEP:
        state.more = True
    else:
        state.session.withdrawn_until = ""
        state.save(state.session)


def _was_stopped(state: ThreadState, ask: Ask) -> bool:
    return ts_order(ask.ts) <= ts_order(state.session.withdrawn_until)
