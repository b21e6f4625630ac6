"""What the machine is told besides an agent's own events, and the effects that it asks for."""

from dataclasses import dataclass
from enum import Enum, auto

from threadwire.core.agents.messages import AgentError, AgentEvent, Pause, Request, Snapshot, Task
from threadwire.core.agents.reported_usage import Used
from threadwire.core.base.metrics import Count
from threadwire.core.turn.session import Briefed


class CallKind(Enum):
    """At most one is in flight. Each ends in one event, or in `Failed`."""

    PREPARE = auto()  # reads the thread, and gives `Prepared`
    SEND = auto()
    FOLLOW = auto()
    FIND = auto()  # gives `Found`
    CHECK = auto()  # gives `Checked`
    ANSWER = auto()
    CANCEL = auto()  # gives `Cancelled`


@dataclass(frozen=True, slots=True)
class Tick:
    """Time has passed, or rows have arrived."""


@dataclass(frozen=True, slots=True)
class Prepared:
    request: Request
    briefed: Briefed
    writers: tuple[str, ...] = ()  # the people whose messages were read for it
    notices: tuple[str, ...] = ()  # sentences on the files and links that could not be passed on


@dataclass(frozen=True, slots=True)
class CostCapReached:
    """In place of `Prepared`: the Binding has spent its `maxCostPerDay`."""


@dataclass(frozen=True, slots=True)
class Found:
    task: Task | None


@dataclass(frozen=True, slots=True)
class Checked:
    pause: Pause | None


@dataclass(frozen=True, slots=True)
class Cancelled:
    done: Snapshot | None = None


@dataclass(frozen=True, slots=True)
class HeldBack:
    """The request did not leave, because a Stop, an edit or a deletion was stored first."""


@dataclass(frozen=True, slots=True)
class Failed:
    error: AgentError


Event = AgentEvent | Used | Tick | Prepared | CostCapReached | Found | Checked | Cancelled | HeldBack | Failed


@dataclass(frozen=True, slots=True)
class Start:
    """Make a call, once the state's changes are stored."""

    call: CallKind
    request: Request | None = None


@dataclass(frozen=True, slots=True)
class HangUp:
    """Stop listening to the call in flight."""


@dataclass(frozen=True, slots=True)
class Whisper:
    user: str
    sentence: str
    link: str = ""


Effect = Start | HangUp | Whisper | Count
