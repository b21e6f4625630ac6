"""Where the hosted loop meets its adapters. A deployment without a hosted Agent never imports this."""

import math
from importlib import import_module

from threadwire.adapters.a2a import A2AAgent
from threadwire.adapters.models import providers
from threadwire.adapters.tools.library import Library
from threadwire.core.agents.port import Conversation
from threadwire.core.config import Binding, Config
from threadwire.core.hosted.finding import Finding
from threadwire.core.hosted.team import library_tools, team
from threadwire.usecases.base.services import Services
from threadwire.usecases.hosted import checks
from threadwire.usecases.hosted.agent import HostedAgent
from threadwire.usecases.hosted.assignment import Assignment, Host


def open_agent(services: Services, binding: Binding, conversation: Conversation) -> HostedAgent:
    return HostedAgent(Assignment.of(host(services), binding, conversation))


def examine_agent(services: Services, binding: Binding) -> list[Finding]:
    return checks.examine(host(services), binding)


def preload(config: Config) -> None:
    """Import the libraries that the config's Agents need, so that the first turn does not wait for them."""
    agents = team(config, config.bindings())
    providers.preload(model for agent in agents for model in agent.models.values())
    if any(tool.spec.mcp for agent in agents for tool in library_tools(config, agent)):
        import_module("threadwire.adapters.tools.mcp_tool")


def host(services: Services) -> Host:
    """The same one for every turn of a process, since it holds recent transcripts."""

    def open_backend(binding: Binding, conversation: Conversation) -> A2AAgent:
        return A2AAgent(services.config.backend(binding), binding, conversation, services.secrets)

    def build() -> Host:
        secrets = services.secrets
        return Host(services, providers.Providers(secrets), Library(secrets, services.runtime), open_backend)

    return services.cache.get("host", math.inf, build)
