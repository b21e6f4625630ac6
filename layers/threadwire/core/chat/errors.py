"""How a call to the chat platform fails."""

from enum import Enum, auto


class Remedy(Enum):
    RETRY = auto()  # it had no effect
    LOOK_FIRST = auto()  # it may have taken effect
    OPERATOR = auto()  # it had no effect, and will fail until a token or scope is fixed
    SIMPLIFY = auto()  # this payload will never pass
    GIVE_UP = auto()  # the place or the message is closed to us


class ChatError(Exception):
    """`code` is the platform's own name for the error."""

    def __init__(self, code: str, remedy: Remedy, retry_after: float = 0) -> None:
        super().__init__(code)
        self.code = code
        self.remedy = remedy
        self.retry_after = retry_after

    @property
    def passing(self) -> bool:
        """Whether the same call can succeed later."""
        return self.remedy not in (Remedy.SIMPLIFY, Remedy.GIVE_UP)

    @property
    def passes_by_itself(self) -> bool:
        """Whether it can with no operator's help."""
        return self.remedy in (Remedy.RETRY, Remedy.LOOK_FIRST)
