"""What a hosted agent works with: the ports of its process, and the thread that it serves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self

from threadwire.core.agents import port
from threadwire.core.agents.port import Conversation
from threadwire.core.config import Binding, Config
from threadwire.core.config.agent import Agent
from threadwire.core.hosted.messages import Message, ToolSpec
from threadwire.core.hosted.ports import Models, Tools
from threadwire.usecases.base.services import Services
from threadwire.usecases.linking.accounts import Accounts

_TRANSCRIPTS_HELD = 4


class RemoteAgent(port.Agent, Protocol):
    def probe(self) -> None:
        """Raises `AgentError` unless the agent answers."""


class Host:
    """One for each process. `open_backend` opens a child that is reached over A2A."""

    def __init__(
        self,
        services: Services,
        models: Models,
        tools: Tools,
        open_backend: Callable[[Binding, Conversation], RemoteAgent],
    ) -> None:
        self.services = services
        self.models = models
        self.tools = tools
        self.open_backend = open_backend
        self.listings: dict[str, tuple[float, list[ToolSpec]]] = {}  # when each MCP server was asked, and its answer
        # A stored message never changes, so a process that had the last turn reads only what was added since.
        self.transcripts: dict[str, tuple[Message, ...]] = {}

    def hold_transcript(self, key: str, messages: tuple[Message, ...]) -> None:
        # Replaced whole, so that a loop which outlives its turn never meets it half changed.
        others = [held for held in self.transcripts.items() if held[0] != key]
        self.transcripts = dict([*others, (key, messages)][-_TRANSCRIPTS_HELD:])


@dataclass(frozen=True)
class Assignment:
    """One hosted Agent at work in one thread."""

    host: Host
    binding: Binding
    conversation: Conversation
    chain: tuple[Agent, ...]  # from the Binding's Agent down to this one
    accounts: Accounts

    @classmethod
    def of(cls, host: Host, binding: Binding, conversation: Conversation) -> Self:
        return cls(host, binding, conversation, (), Accounts(host.services, binding, conversation)).handed_to(binding)

    def handed_to(self, binding: Binding) -> Self:
        """The same thread, for the hosted Agent that `binding` names."""
        agent = self.config.resource(Agent, binding.hosted_agent_id or "")
        assert agent
        return replace(self, chain=(*self.chain, agent))

    @property
    def services(self) -> Services:
        return self.host.services

    @property
    def config(self) -> Config:
        return self.services.config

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
