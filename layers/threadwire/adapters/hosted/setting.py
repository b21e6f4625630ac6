"""All that a hosted agent works with."""

from dataclasses import dataclass
from typing import Protocol

from threadwire.core.agents.port import Conversation
from threadwire.core.base.ports import Runtime, Secrets, Slack, Store, Telemetry
from threadwire.core.config import Binding, Config
from threadwire.core.config.agent import Agent


class Services(Protocol):
    @property
    def store(self) -> Store: ...

    @property
    def secrets(self) -> Secrets: ...

    @property
    def slack(self) -> Slack: ...

    @property
    def runtime(self) -> Runtime: ...

    @property
    def telemetry(self) -> Telemetry: ...


@dataclass(frozen=True)
class Setting:
    config: Config
    binding: Binding
    conversation: Conversation
    services: Services
    opened_at: float
    chain: tuple[Agent, ...]  # from the Binding's Agent down to this one

    @property
    def agent(self) -> Agent:
        return self.chain[-1]

    @property
    def is_child(self) -> bool:
        return len(self.chain) > 1

    def now(self) -> float:
        return self.services.runtime.now()

    def log(self, event: str, error: BaseException | None = None, **fields: object) -> None:
        self.services.telemetry.log(event, error=error, agent=self.agent.id, thread=self.conversation.thread, **fields)
