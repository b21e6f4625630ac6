"""The metrics that the functions emit and the dashboard and alarms read.

Each also has the dimension `Stack`. CloudWatch bills every combination of dimension values, so those are few and
fixed; the Binding is in the log line.
"""

from enum import Enum
from typing import NamedTuple

NAMESPACE = "Threadwire"
STACK_DIMENSION = "Stack"


class Metric(Enum):
    """Name, unit, and the dimension besides `Stack`, if any."""

    FIRST_TEXT = ("TimeToFirstText", "Milliseconds", None)
    TURNS = ("Turns", "Count", "Outcome")
    FAILED_TURNS = ("FailedTurns", "Count", None)
    BUGS = ("Bugs", "Count", None)
    TAKE_OVERS = ("TakeOvers", "Count", None)
    TRIGGER_DECISIONS = ("TriggerDecisions", "Count", "Decision")
    VOTES = ("Votes", "Count", "Vote")
    APPROVALS = ("Approvals", "Count", "Decision")
    OUTBOX_AGE = ("OutboxAge", "Seconds", None)
    POSTS_ABANDONED = ("PostsAbandoned", "Count", None)
    SLACK_THROTTLES = ("SlackThrottles", "Count", None)
    SLACK_EVENTS_DROPPED = ("SlackEventCapReached", "Count", None)
    BINDINGS_NOT_READY = ("BindingsNotReady", "Count", None)
    MODEL_TOKENS = ("ModelTokens", "Count", "Direction")
    TOKEN_CAP_REACHED = ("TokenCapReached", "Count", None)
    COST = ("Cost", "None", None)  # US dollars
    UNPRICED_TOKENS = ("UnpricedTokens", "Count", None)
    COST_CAP_REACHED = ("CostCapReached", "Count", None)
    CONTEXT_LIMIT_EXCEEDED = ("ContextLimitExceeded", "Count", None)
    CONTEXT_TOKENS = ("ContextTokens", "Count", "Section")
    CONTEXT_TRIMS = ("ContextTrims", "Count", "Trim")

    def __init__(self, label: str, unit: str, dimension: str | None) -> None:
        self.label = label
        self.unit = unit
        self.dimension = dimension


class Count(NamedTuple):
    """What the core, which does no I/O, wants counted."""

    metric: Metric
    label: str = ""  # the value of its dimension
    value: float = 1

    @property
    def dimensions(self) -> dict[str, str]:
        return {self.metric.dimension: self.label} if self.metric.dimension else {}
