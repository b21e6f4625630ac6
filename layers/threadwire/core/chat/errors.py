"""How a call to the chat platform fails."""

from enum import Enum, auto


class Remedy(Enum):
    RETRY = auto()  # it had no effect
    LOOK_FIRST = auto()  # it may have taken effect
    OPERATOR = auto()  # it had no effect, and will fail until a token or scope is fixed
    WAIT_FOR_ACCESS = auto()  # it had no effect; somebody may let the app back into the channel, or never
    UNKNOWN = auto()  # we have not seen this code, so it may have taken effect, and may or may not pass
    SIMPLIFY = auto()  # this payload will never pass
    GIVE_UP = auto()  # the place or the message is closed to us


class ChatError(Exception):
    """`code` is the platform's own name for the error, and `details` are its own words, for the log."""

    def __init__(self, code: str, remedy: Remedy, retry_after: float = 0, details: str = "") -> None:
        super().__init__(f"{code}: {details}" if details else code)
        self.code = code
        self.remedy = remedy
        self.retry_after = retry_after

    @property
    def passing(self) -> bool:
        """Whether the same call is sure to succeed later, if need be with an operator's help."""
        return self.passes_by_itself or self.remedy is Remedy.OPERATOR

    @property
    def passes_by_itself(self) -> bool:
        """Whether it will with no operator's help."""
        return self.remedy in (Remedy.RETRY, Remedy.LOOK_FIRST)
