"""What a thread's turns wait for, when no call to the agent is in flight and no row arrives."""

from enum import Enum, auto
from typing import NamedTuple

from threadwire.core.turn import pauses, sign_in
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Phase

_RUNNER_WAITS_UP_TO = 16  # for a retry; a longer wait is left to the sweep


class TimerKind(Enum):
    NOW = auto()
    RETRY = auto()
    FREE_SLOT = auto()
    NEXT_LOOK = auto()  # at a quiet task
    PAUSE_TIMEOUT = auto()


class Timer(NamedTuple):
    kind: TimerKind
    at: float

    def is_worth_a_runner(self, now: float) -> bool:
        return self.kind is TimerKind.NOW or (self.kind is TimerKind.RETRY and self.at <= now + _RUNNER_WAITS_UP_TO)


def next_timer(state: ThreadState) -> Timer | None:
    turn, now = state.session.turn, state.now
    if state.more or state.signals or state.corrections or state.session.spent or state.session.withdrawn_until:
        return Timer(TimerKind.NOW, now)
    if wants_slot(state):
        return Timer(TimerKind.NOW if state.has_slot or is_urgent(state) else TimerKind.FREE_SLOT, now)
    if turn is None:
        return None
    if turn.phase is Phase.PAUSED:
        timer, link = Timer(TimerKind.PAUSE_TIMEOUT, turn.pause_until), sign_in.awaited(state)
        if link and link.is_agents_own:
            timer = Timer(TimerKind.NEXT_LOOK, min(turn.retry_at, turn.pause_until))
        return Timer(TimerKind.NOW, now) if pauses.next_reply(state) or now >= timer.at else timer
    return Timer(TimerKind.NEXT_LOOK if turn.is_resting else TimerKind.RETRY, max(turn.retry_at, now))


def wants_slot(state: ThreadState) -> bool:
    if turn := state.session.turn:
        return not turn.ending and turn.phase is not Phase.PAUSED and state.now >= turn.retry_at
    return bool(state.queued) and not state.waits_for_chat


def is_urgent(state: ThreadState) -> bool:
    """Whether there is a task to cancel, or a decision to pass on, that needs no slot."""
    turn = state.session.turn
    if not turn:
        return False
    # An agent that needs a listener, or that has failed to take the decision once, needs a runner that can stay.
    return bool(turn.ending) or (turn.phase is Phase.ANSWERED and turn.runs_unwatched and not turn.failures)
