"""What a sandbox is started with."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from threadwire.core.base import resources


class SandboxError(Exception):
    """The sandbox cannot start or go on. The message says what to do."""


class Delays(NamedTuple):
    """Seconds added to each Slack call, each DynamoDB call, and each message's way from a queue to a function."""

    slack: float = 0
    dynamodb: float = 0
    queue_hop: float = 0


MODELLED_NETWORK = Delays(slack=0.080, dynamodb=0.006, queue_hop=0.028)


@dataclass(frozen=True)
class Options:
    config: Path | None = None
    port: int = 0
    state: Path | None = None
    secrets: Path | None = None
    slack_api: str | None = None
    turn_timeout: float = resources.FUNCTION_TIMEOUTS["turns"]
    in_vpc: bool = False
    agent: str | None = None  # the URL of an A2A agent, in place of a config
    socket: bool = False  # events come from the Slack at `slack_api`, by Socket Mode

    # The command has no switch for the rest, which serve tests and benchmarks.
    turns_at_once: int = resources.TURNS_AT_ONCE
    environment: Mapping[str, str] = field(default_factory=dict)  # added to every function's
    scheduled_sweeps: bool = True
    delays: Delays = field(default_factory=Delays)
    record_aws_calls: bool = False
    cold: bool = False  # each worker is a fresh interpreter, and none starts before it is needed
    python: str = sys.executable  # what a cold worker runs on
    python_path: str | None = None  # all that a cold worker can import, beside the standard library

    @property
    def is_demo(self) -> bool:
        return not (self.config or self.agent)

    @property
    def timeouts(self) -> dict[str, float]:
        return {**resources.FUNCTION_TIMEOUTS, "turns": self.turn_timeout, "link_pages": resources.LINK_PAGES_TIMEOUT}
