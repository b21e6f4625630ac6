"""What an agent read in one conversation and in each of its turns: sizes, counts and tools' names, never text."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum
from typing import ClassVar, NamedTuple

from pydantic import Field

from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record, Save, sortable, thread_partition
from threadwire.core.base.text import cut, one_line


class Note(StrEnum):
    """Why the sizes are not all there is to know. The values are stored."""

    FLOW = "flow"
    A2A = "a2a"
    KNOWLEDGE_UNREAD = "knowledge_unread"
    MEMORY_UNREAD = "memory_unread"
    MEMORY_UNWRITTEN = "memory_unwritten"
    SCREEN_UNREAD = "screen_unread"
    TOOLS_UNLISTED = "tools_unlisted"
    STEP_UNDECIDED = "step_undecided"
    ROLLED_OVER = "rolled_over"
    LIMIT_EXCEEDED = "runtime_context_limit_exceeded"


class Usage(NamedTuple):
    """A provider's own count of one call."""

    input: int  # with what it read from its cache, or wrote to it
    output: int
    cached: int = 0  # read from its cache
    cache_written: int = 0


class ToolCalls(Model):
    """How often each tool was called. An agent chooses the names, so their number and length are bounded."""

    by_name: dict[str, int] = Field(default_factory=dict)
    others: int = 0

    def add(self, name: str) -> None:
        name = cut(one_line(name), limits.MEASURED_TOOL_NAME_UNITS, "…")
        if name in self.by_name or len(self.by_name) < limits.MEASURED_TOOLS:
            self.by_name[name] = self.by_name.get(name, 0) + 1
        else:
            self.others += 1


class TurnMeasurement(Record):
    """One turn's figures. Each is an item of its own, so a long conversation's session does not grow with them."""

    kind: ClassVar[str] = "turn_measurement"

    thread: str
    conversation: str
    number: int
    at: float
    requests: int = 0
    sections: dict[Section, int] = Field(default_factory=dict)  # of its largest request, and all that an A2A agent said
    tools: ToolCalls = Field(default_factory=ToolCalls)

    @staticmethod
    def of_thread(thread: str, position: str = "") -> Key:
        return Key("state", thread_partition(thread), f"context-turn/{position}")

    def key(self) -> Key:
        return self.of_thread(self.thread, f"{self.conversation}/{self.number:08}")


class Measurement(Record):
    """Stored twice: with its thread, and `listed` under its subject for as long as the summaries look back."""

    kind: ClassVar[str] = "measurement"

    thread: str
    conversation: str
    subject: str  # `Agent/<id>` or, for an A2A agent, `Binding/<id>`
    binding: str = ""  # of a hosted Agent's conversation, since Bindings can share an Agent
    listed: bool = False
    started: float
    updated: float
    mode: str
    budget: int

    requests: int = 0
    total: int = 0
    largest: int = 0
    sections: dict[Section, int] = Field(default_factory=dict)  # each at its largest
    section_totals: dict[Section, int] = Field(default_factory=dict)  # the parts of `total`
    largest_sections: dict[Section, int] = Field(default_factory=dict)  # the parts of `largest`
    turn: TurnMeasurement | None = None  # the latest one
    results_cleared: int = 0  # these three, the most in one request
    files_cleared: int = 0
    exchanges_left_out: int = 0
    messages_left_out: int = 0  # of the thread context for an A2A agent
    over_budget: int = 0
    notes: list[Note] = Field(default_factory=list)
    refused: dict[Section, int] = Field(default_factory=dict)  # the request that passed the runtime limit

    # The provider's own counts, and our estimate of the same requests.
    provider_largest: int | None = None
    provider_input: int = 0
    provider_output: int = 0
    provider_cached: int = 0
    estimated_input: int = 0

    # Of an A2A agent.
    exchanged: int = 0  # all that has passed in its context, a recap aside
    rolls_over: bool = False

    @property
    def is_full(self) -> bool:
        return self.rolls_over and self.exchanged > self.budget

    @staticmethod
    def counts(sizes: Mapping[Section, int], **trims: int) -> list[Count]:
        """What one request adds to the dashboard."""
        return [
            *(Count(Metric.CONTEXT_TOKENS, section.value, size) for section, size in sizes.items()),
            *(Count(Metric.CONTEXT_TRIMS, trim, 1) for trim, count in trims.items() if count),
        ]

    @staticmethod
    def of_thread(thread: str, conversation: str = "") -> Key:
        return Key("state", thread_partition(thread), f"context/{conversation}")

    @staticmethod
    def of_subject(subject: str, position: str = "") -> Key:
        return Key("state", f"context#{subject}", position)

    def key(self) -> Key:
        if self.listed:
            return self.of_subject(self.subject, f"{sortable(self.started)}#{self.conversation}")
        return self.of_thread(self.thread, self.conversation)

    def expires_at(self) -> float | None:
        return self.updated + limits.MEASUREMENT_KEPT if self.listed else None

    def writes(self) -> list[Save]:
        copies = [self.model_copy(update={"listed": listed, "turn": None}) for listed in (False, True)]
        turns = [self.turn.model_copy(deep=True)] if self.turn and self.turn.requests else []
        return [Save(record, overwrite=True) for record in (*copies, *turns)]

    def start_turn(self, now: float) -> TurnMeasurement:
        """The requests and tool calls that are added from now on belong to a new turn."""
        number = self.turn.number + 1 if self.turn else 1
        self.turn = TurnMeasurement(thread=self.thread, conversation=self.conversation, number=number, at=now)
        return self.turn

    def add_tool_call(self, name: str) -> None:
        if self.turn:
            self.turn.tools.add(name)

    def note(self, note: Note) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def widen(self, sizes: Mapping[Section, int]) -> None:
        self.sections |= {name: size for name, size in sizes.items() if size > self.sections.get(name, 0)}

    def add_request(self, sizes: Mapping[Section, int], now: float, usage: Usage | None = None) -> bool:
        """True if it is over a budget."""
        size = sum(sizes.values())
        self.requests, self.total, self.updated = self.requests + 1, self.total + size, now
        self.widen(sizes)
        self.section_totals = dict(Counter(self.section_totals) + Counter(sizes))
        if size > self.largest:
            self.largest, self.largest_sections = size, dict(sizes)
            self.provider_largest = usage.input if usage else None
        if self.turn:
            self.turn.requests += 1
            if size > sum(self.turn.sections.values()):
                self.turn.sections = dict(sizes)
        if usage:
            self.estimated_input += size
            self.provider_input += usage.input
            self.provider_output += usage.output
            self.provider_cached += usage.cached
        is_over = self.mode == "budget" and size > self.budget
        self.over_budget += is_over
        return is_over
