"""A model's reply as it arrives, and the ways in which a call to a model fails."""

from dataclasses import dataclass, field
from enum import Enum

from threadwire.core.agents.measurement import Usage
from threadwire.core.base import limits
from threadwire.core.base.text import size, well_formed
from threadwire.core.hosted.messages import Call, Message
from threadwire.core.hosted.transcript import call_id

CUT_OFF = "\n\n(The answer was cut off at the model's output limit.)"
RETRACT = "\0"  # in place of a piece of text: what was written so far turned out to be the model's reasoning
_NAME_CHARS = 64


class Trouble(Enum):
    """Each value is what a thread is told."""

    PASSING = "The model stayed busy or out of reach."
    NOT_FOUND = "The model was not found at its address. `threadwire doctor` says what to check."
    UNAUTHORIZED = "The model refused Threadwire's credentials. `threadwire doctor` says what to check."
    INVALID = "The model's provider would not take the request. `threadwire doctor` says what to check."
    GARBAGE = "The model's reply was too large, or could not be read."
    DECLINED = "The model declined to answer."
    TOO_LONG = "The request is longer than the model can read."


class ModelError(Exception):
    """`detail` is a status or an error's code. `said`, the provider's reason, can quote a request: never log it."""

    def __init__(self, trouble: Trouble, detail: str, said: str = "") -> None:
        super().__init__(f"{trouble.name.lower()}: {detail}")
        self.trouble = trouble
        self.detail = detail
        self.said = said


@dataclass
class _PartialCall:
    name: str = ""
    arguments: list[str] = field(default_factory=list)


@dataclass
class Reply:
    """Filled in by the model's adapter. The caller keeps it, so that a reply which broke off is still paid for."""

    pieces: list[str] = field(default_factory=list)
    calls: dict[object, _PartialCall] = field(default_factory=dict)
    reasoning: str = ""
    usage: Usage | None = None
    finished: bool = False
    cut_off: bool = False
    length: int = 0  # in bytes

    @property
    def text(self) -> str:
        return well_formed("".join(self.pieces))

    def grow(self, text: str) -> str:
        """Counts `text` toward the limit on a reply's size, whether or not it is shown."""
        self.length += size(text)
        if self.length > limits.MODEL_REPLY_BYTES:
            raise ModelError(Trouble.GARBAGE, "a reply past the size limit")
        return text

    def write(self, text: str) -> str:
        if text:
            self.pieces.append(self.grow(text))
        return text

    def call(self, key: object, name: str = "", arguments: str = "") -> None:
        """Adds to the call that `key` stands for. Calls past the limit for one step are left out."""
        if key in self.calls or len(self.calls) < limits.TOOL_CALLS_A_STEP:
            call = self.calls.setdefault(key, _PartialCall())
            call.name = call.name or well_formed(name[:_NAME_CHARS])
            call.arguments.append(arguments)

    def message(self, index: int) -> Message:
        """As the transcript's message number `index`. The calls of a reply that was cut off may be half written."""
        if self.cut_off:
            return Message("assistant", self.text + CUT_OFF)
        calls = tuple(
            Call(call_id(index, place), call.name, well_formed("".join(call.arguments)))
            for place, call in enumerate(self.calls.values())
        )
        return Message("assistant", self.text, calls, reasoning=self.reasoning)
