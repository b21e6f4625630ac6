"""How a turn ends, how an approval is decided and why a press is refused, as the audit log and the metrics say it."""

from enum import StrEnum, auto


class Outcome(StrEnum):
    COMPLETED = auto()
    STOPPED = auto()
    DELETED = auto()  # the message that asked for it
    EMPTY = auto()
    FAILED = auto()
    CANCELED = auto()
    REJECTED = auto()
    NOT_ACCEPTED = auto()
    AUTH_REQUIRED = auto()
    UNAUTHORIZED = auto()
    UNREACHABLE = auto()
    CARD_TOO_LARGE = auto()
    GARBAGE = auto()
    RESPONSE_TOO_LARGE = auto()
    TASK_GONE = auto()
    LOOKUP_INCOMPLETE = auto()
    ANSWER_UNCONFIRMED = auto()
    WEDGED = auto()
    TOO_LONG = auto()
    CONFIG_CHANGED = auto()
    QUESTION_TIMED_OUT = auto()
    QUESTIONS_OFF = auto()
    PAUSE_UNUSABLE = auto()
    DENIED_REPEATEDLY = auto()
    OUT_OF_STEPS = auto()
    OUT_OF_TOKENS = auto()
    COST_CAP = auto()
    CONTEXT_LIMIT = auto()
    NOBODY_MAY_ANSWER = auto()

    @property
    def is_failure(self) -> bool:
        return self not in _NO_FAILURES


_NO_FAILURES = {
    Outcome.COMPLETED,
    Outcome.STOPPED,
    Outcome.DELETED,
    Outcome.CANCELED,
    Outcome.QUESTION_TIMED_OUT,
    Outcome.QUESTIONS_OFF,
    Outcome.NOBODY_MAY_ANSWER,
    Outcome.DENIED_REPEATEDLY,
}


class Verdict(StrEnum):
    """On a request to run tools."""

    APPROVED = auto()
    DENIED = auto()
    TIMED_OUT = auto()
    APPROVALS_OFF = auto()
    NO_APPROVER = auto()


class PressRefusal(StrEnum):
    STALE = auto()
    BINDING_PAUSED = auto()
    NOT_A_MEMBER = auto()
    NOT_AN_APPROVER = auto()
    NO_APPROVER = auto()  # in a direct message, where nobody else can see the prompt
    NOT_THEIR_TURN = auto()  # it acts as somebody else
    SELF_APPROVAL = auto()
    EXTERNAL_USER = auto()
    CHECK_FAILED = auto()
    INVALID_ANSWER = auto()
