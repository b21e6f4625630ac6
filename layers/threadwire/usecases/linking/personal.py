"""Which Bindings act as the person who asks."""

from threadwire.core.config import Binding, Config
from threadwire.core.linking.servers import ProtectedServer, of_binding, of_tool
lazy from threadwire.core.hosted.team import library_tools, team


def acts_as_person(config: Config, binding: Binding) -> bool:
    """Anywhere: as an A2A agent, or in a Tool of its hosted Agent or of one that this hands work to."""
    return any(not server.is_shared for server in servers_reached(config, binding))


def agent_acts_as_person(binding: Binding) -> bool:
    """Whether its A2A agent is sent the person's own token."""
    return binding.spec.identity.person is not None


def servers_reached(config: Config, binding: Binding) -> list[ProtectedServer]:
    if binding.hosted_agent_id:
        found = [of_tool(tool) for agent in team(config, [binding]) for tool in library_tools(config, agent)]
    else:
        found = [of_binding(config, binding)]
    return [server for server in found if server]


def agents_using(config: Config, server: ProtectedServer) -> list[str]:
    """The names of the Bindings that can reach it."""
    return [binding.metadata.name for binding in config.bindings() if server in servers_reached(config, binding)]
