"""What a thread's runner stores about its conversation and the turn under way."""

from typing import ClassVar

from pydantic import Field

from threadwire.core.agents.measurement import Measurement
from threadwire.core.agents.messages import Answer, Pause, Task
from threadwire.core.agents.output import Output
from threadwire.core.agents.reported_usage import ReportedUsage
from threadwire.core.agents.traffic import Traffic
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Attachment
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.thread.head import Origin, live_key
from threadwire.core.thread.rows import Principal
from threadwire.core.turn.transitions import Move, Phase, after

_CONTEXTS_SET_ASIDE = 40  # an older one starts anew, from the thread


class Ending(Model):
    """How a turn will end, once its task is cancelled."""

    outcome: Outcome
    sentence: str
    by: str = ""
    at: float


class Briefed(Model):
    """What a request tells of the thread. It counts as seen only once the agent has taken the request."""

    read_until: str = ""  # the ts up to which the thread was read for it
    later: list[str] = Field(default_factory=list)  # other agents' answers after that, which it holds too
    last_edit: int = 0  # that it takes in
    is_recap: bool = False
    is_unread: bool = False  # the thread should have been read, and could not be
    left_out: int = 0  # messages that there was no room for
    has_approver: bool = True  # False in a direct message with someone who may not approve tools


class Turn(Model):
    id: str  # also the message id that the agent sees
    asks: list[str]  # the ts of each message that it answers
    requester: str  # the person whom it answers
    authors: list[str] = Field(default_factory=list)  # everyone whose message it holds
    source: Origin
    binding: str = ""  # format 1 left that to the channel
    handle: str = ""
    follows_another: bool = False  # the thread's last turn was in another context
    correlation_id: str
    pin: str  # of the backend and identity that it started with
    phase: Phase = Phase.WAITING
    task: Task | None = None
    ending: Ending | None = None
    traffic: Traffic | None = None
    usage: ReportedUsage = Field(default_factory=ReportedUsage)  # of an A2A agent; charged when the turn ends
    briefed: Briefed = Field(default_factory=Briefed)
    was_taken: bool = False
    runs_unwatched: bool = False  # its task goes on, and can be read back, when no runner listens
    is_resting: bool = False  # its task is quiet, so it has no runner and is looked at by timer

    worked: float = 0  # seconds, before `since`
    since: float
    alive_at: float  # the agent's last sign of life
    extent: int = 0  # how much it had produced by then
    updated: str = ""  # the agent's mark of the task's last change, when it was last read
    last_look_until: float = 0  # past a time limit, the task is read once more before it is cancelled

    retry_at: float = 0
    failures: int = 0  # in a row
    failing_since: float | None = None
    missing_since: float | None = None  # when a lookup first failed to find a message that may have been sent
    take_overs: int = 0
    told: list[str] = Field(default_factory=list)  # notices that are given once a turn
    has_status: bool = False  # the thread shows a notice that says why the turn is held up
    pinged: list[str] = Field(default_factory=list)

    segment: int = 0  # a turn has one reply before each pause, and one after the last
    shown: Output = Field(default_factory=Output)  # what those before the current one showed
    pause: Pause | None = None
    paused_at: float = 0
    pause_until: float = 0
    answer: Answer | None = None
    answer_files: tuple[Attachment, ...] = ()  # on the reply that gave it
    only_by: str = ""  # the pause concerns this person's own account
    consented: bool = False  # they have approved it
    approver: str = ""  # who has approved it by the Binding's rules, while the other of the two is awaited
    has_signed_in: bool = False  # its person has, and the turn has not asked for that yet
    unattended_denials: int = 0

    @property
    def reply_ref(self) -> str:
        return f"{self.id}.{self.segment}"

    @property
    def prompt_ref(self) -> str:
        return f"{self.reply_ref}.prompt"

    @property
    def status_ref(self) -> str:
        return f"{self.reply_ref}.status"

    def move(self, move: Move) -> None:
        self.phase = after(self.phase, move)

    def ask(self, now: float, timeout: float) -> None:
        self.worked = self.working_time(now)
        self.move(Move.ASK)
        self.paused_at, self.pause_until = now, now + timeout

    @property
    def principal(self) -> Principal:
        return Principal(self.source, self.requester)

    def was_asked_by(self, user: str) -> bool:
        return user == self.requester or user in self.authors

    def working_time(self, now: float) -> float:
        return self.worked + (0 if self.phase is Phase.PAUSED else now - self.since)


class AgentContext(Model):
    """One agent's conversation in a thread, and how much of the thread it has taken in."""

    context_id: str | None = None
    contexts: int = 0  # how many the thread has had
    context_pin: str = ""
    context_used_at: float | None = None  # None until the agent has taken a message in it
    recap: bool = False  # the next message must bring the new context up to date
    last_task: Task | None = None  # of this context; if the agent has lost it, it has lost the context too
    measurement: Measurement | None = None  # of an A2A agent's context

    # What the agent has taken in: the whole thread up to `seen_ts`, and the later messages in `sent`.
    seen_ts: str = ""
    sent: list[str] = Field(default_factory=list)
    last_edit: int = 0  # the number of the latest edit that it knows of


class Session(Record, AgentContext):
    kind: ClassVar[str] = "work"

    thread: str
    turn: Turn | None = None

    reader: str = ""  # whose context the inherited fields hold: an agent's handle, and a person if it acts as one
    set_aside: dict[str, AgentContext] = Field(default_factory=dict)  # the others, by reader
    unsent: str = ""  # the newest message that was accepted for a turn and never reached the agent

    # A transaction removes only so many rows. These say which of the remaining messages are no longer owed a turn.
    withdrawn_until: str = ""  # those up to this ts, for this reason
    withdrawn_as: Outcome = Outcome.STOPPED
    spent: list[str] = Field(default_factory=list)  # those whose turn has ended

    reactions: list[str] = Field(default_factory=list)  # messages that may carry our reaction
    reaction_emoji: dict[str, str] = Field(default_factory=dict)  # of each of those; format 1 stored none
    reactions_retry_at: float = 0
    notes: dict[str, str] = Field(default_factory=dict)  # the ts of each note's message
    escalated: bool = False
    is_gone: bool = False  # a post found that the thread was deleted

    def turn_to(self, reader: str) -> bool:
        """Bring that reader's context forward. False if it already was."""
        if reader == self.reader:
            return False
        current = AgentContext(**{name: getattr(self, name) for name in AgentContext.model_fields})
        wanted = self.set_aside.pop(reader, AgentContext())
        kept = self.set_aside | ({self.reader: current} if current.contexts else {})
        self.reader, self.set_aside = reader, dict(list(kept.items())[-_CONTEXTS_SET_ASIDE:])
        for name in AgentContext.model_fields:
            setattr(self, name, getattr(wanted, name))
        return True

    def take_in(self, messages: list[str], briefed: Briefed) -> None:
        self.seen_ts = max(self.seen_ts, briefed.read_until, key=ts_order)
        self.last_edit = max(self.last_edit, briefed.last_edit)
        self.sent = [
            ts for ts in dict.fromkeys([*self.sent, *messages, *briefed.later]) if ts_order(ts) > ts_order(self.seen_ts)
        ]

    def leave_unsent(self, ts: str) -> None:
        self.unsent = max(self.unsent, ts, key=ts_order)

    def key(self) -> Key:
        return live_key(self.thread, "work")
