"""What a thread's runner stores about its conversation and the turn under way."""

from enum import StrEnum
from typing import ClassVar

from pydantic import Field

from threadwire.core.agents.measurement import Measurement
from threadwire.core.agents.messages import Answer, Pause, Task
from threadwire.core.agents.output import Output
from threadwire.core.agents.traffic import Traffic
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record
from threadwire.core.thread.head import live_key


class Phase(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    RUNNING = "running"
    PAUSED = "paused"
    ANSWERED = "answered"
    ANSWERING = "answering"


class Ending(Model):
    """How a turn will end, once its task is cancelled."""

    outcome: str
    sentence: str
    by: str = ""
    at: float


class Turn(Model):
    id: str  # also the message id that the agent sees
    asks: list[str]  # the ts of each message that it answers
    requester: str
    source: str
    correlation_id: str
    pin: str  # of the backend and identity that it started with
    phase: Phase = Phase.WAITING
    task: Task | None = None
    ending: Ending | None = None
    traffic: Traffic | None = None

    worked: float = 0  # seconds, before `since`
    since: float
    alive_at: float  # the agent's last sign of life
    extent: int = 0  # how much it had produced by then
    last_look_until: float = 0  # past a time limit, the task is read once more before it is cancelled

    retry_at: float = 0
    failures: int = 0  # in a row
    failing_since: float | None = None
    request_ended: bool = False  # the unknown attempt is over, so a lookup that misses it is proof
    resends: int = 0
    take_overs: int = 0
    told: list[str] = Field(default_factory=list)  # notices that are given once a turn
    pinged: list[str] = Field(default_factory=list)

    segment: int = 0  # a turn has one reply before each pause, and one after the last
    shown: Output = Field(default_factory=Output)  # what those before the current one showed
    pause: Pause | None = None
    paused_at: float = 0
    pause_until: float = 0
    answer: Answer | None = None
    unattended_denials: int = 0

    @property
    def reply_ref(self) -> str:
        return f"{self.id}.{self.segment}"

    @property
    def prompt_ref(self) -> str:
        return f"{self.reply_ref}.prompt"

    def working_time(self, now: float) -> float:
        return self.worked + (0 if self.phase is Phase.PAUSED else now - self.since)


class Session(Record):
    kind: ClassVar[str] = "work"

    thread: str
    turn: Turn | None = None

    context_id: str | None = None
    contexts: int = 0  # how many the thread has had
    context_pin: str = ""
    context_used_at: float | None = None  # None until the agent has taken a message in it
    recap: bool = False  # the next message must bring the new context up to date
    seen_ts: str = ""  # the agent has been given the thread up to here
    measurement: Measurement | None = None  # of an A2A agent's context

    withdrawn_until: str = ""  # queued messages up to this ts were stopped
    reactions: list[str] = Field(default_factory=list)  # messages that may carry our reaction
    reactions_retry_at: float = 0
    notes: dict[str, str] = Field(default_factory=dict)  # the ts of each note's message
    escalated: bool = False
    is_gone: bool = False  # a post found that the thread was deleted

    def key(self) -> Key:
        return live_key(self.thread, "work")
