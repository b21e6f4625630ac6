"""How much of a conversation an agent is given, and whether that is measured."""

from typing import Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.resource import Section
from threadwire.core.config.values import Count


class Budgeted(Section):
    mode: Literal["measure", "budget", "off"] = "measure"
    budget: int = Field(default=12_000, ge=limits.BUDGET_MIN, le=limits.BUDGET_MAX)


class AgentContext(Budgeted):
    """For a hosted Agent, whose whole request Threadwire assembles."""

    tool_results_kept_whole: Count = Field(default=2, le=limits.RESULTS_KEPT_WHOLE_MAX)


class BindingContext(Budgeted):
    """For an A2A agent, of which Threadwire sees only what it sends and receives."""

    roll_over: bool = False
