"""A turn's life: every phase that it can be in, and every move between them.

A turn can end in any phase. SENDING and ANSWERING are stored before the request leaves. A runner that finds one of
them with no request of its own in flight cannot know what the agent has, so it asks, and never simply sends again.
"""

from enum import StrEnum, auto


class Phase(StrEnum):
    WAITING = auto()  # the agent does not have the message
    SENDING = auto()  # it may have the message
    RUNNING = auto()  # it works on a task
    PAUSED = auto()  # it waits for a person
    ANSWERED = auto()  # the person's answer is stored, and the agent does not have it
    ANSWERING = auto()  # it may have the answer


class Move(StrEnum):
    SEND = auto()  # a request is about to leave
    TAKEN = auto()  # the agent is known to have it
    NOT_TAKEN = auto()  # the agent is known not to have it
    ASK = auto()  # a question, a request for approval or a sign-in is put to the thread
    DECIDE = auto()  # a person, a timeout or the config has settled it
    RESTART = auto()  # the wait for a sign-in is over, and there is no task yet
    WITHHOLD = auto()  # the task no longer asks what was answered


TRANSITIONS: dict[Phase, dict[Move, Phase]] = {
    Phase.WAITING: {Move.SEND: Phase.SENDING, Move.ASK: Phase.PAUSED},
    Phase.SENDING: {Move.TAKEN: Phase.RUNNING, Move.NOT_TAKEN: Phase.WAITING},
    # Some agents name a task and only then refuse its message.
    Phase.RUNNING: {Move.ASK: Phase.PAUSED, Move.DECIDE: Phase.ANSWERED, Move.NOT_TAKEN: Phase.WAITING},
    Phase.PAUSED: {Move.DECIDE: Phase.ANSWERED, Move.RESTART: Phase.WAITING},
    Phase.ANSWERED: {Move.SEND: Phase.ANSWERING, Move.WITHHOLD: Phase.RUNNING},
    Phase.ANSWERING: {Move.TAKEN: Phase.RUNNING, Move.NOT_TAKEN: Phase.ANSWERED},
}


class IllegalMove(RuntimeError):
    """A bug of ours: no input should lead here."""


def after(phase: Phase, move: Move) -> Phase:
    try:
        return TRANSITIONS[phase][move]
    except KeyError:
        raise IllegalMove(f"{move} in {phase}") from None
