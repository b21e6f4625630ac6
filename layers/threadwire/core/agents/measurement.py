"""What an agent read in one conversation. Sizes and counts only: never text from it."""

from collections.abc import Mapping
from enum import StrEnum
from typing import ClassVar, NamedTuple

from pydantic import Field

from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.base.records import Key, Record, Save, sortable, thread_partition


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
    cached: int = 0


class Measurement(Record):
    """Stored twice: with its thread, and `listed` under its subject for as long as the summaries look back."""

    kind: ClassVar[str] = "measurement"

    thread: str
    conversation: str
    subject: str  # `Agent/<id>` or, for an A2A agent, `Binding/<id>`
    listed: bool = False
    started: float
    updated: float
    mode: str
    budget: int

    requests: int = 0
    total: int = 0
    largest: int = 0
    sections: dict[Section, int] = Field(default_factory=dict)  # each at its largest
    results_cleared: int = 0  # these two, the most in one request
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
        return [Save(self.model_copy(update={"listed": listed}), overwrite=True) for listed in (False, True)]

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
        if size > self.largest:
            self.largest, self.provider_largest = size, usage.input if usage else None
        if usage:
            self.estimated_input += size
            self.provider_input += usage.input
            self.provider_output += usage.output
            self.provider_cached += usage.cached
        is_over = self.mode == "budget" and size > self.budget
        self.over_budget += is_over
        return is_over
