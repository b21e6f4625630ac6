"""What `threadwire check` says of each hosted Agent: how much of each limit it uses, and what it cannot run."""

from collections.abc import Iterator

from threadwire.core.config import Config
from threadwire.core.config.agent import Agent
from threadwire.core.hosted.sizes import declared_tools, uses
from threadwire.core.hosted.team import library_tools, team


def report(config: Config) -> list[str]:
    lines = []
    for agent in config.resources(Agent):
        tools = library_tools(config, agent)
        found = uses(agent, {tool.id: declared_tools(tool) for tool in tools})
        width = max(len(use.label) for use in found)
        lines += ["", f"Agent {agent.id}"]
        for use in found:
            lines.append(f"  {use.label:{width}}  {100 * use.measured // max(use.allowed, 1):3}%  {use.share}")
        if servers := [tool.metadata.name for tool in tools if tool.spec.mcp]:
            lines.append(f"  Not yet counted: the tools of {', '.join(servers)}. `threadwire doctor` asks MCP servers.")
    return [*lines, *_always_denied(config)]


def _always_denied(config: Config) -> Iterator[str]:
    for binding in config.bindings():
        tools = (tool for agent in team(config, [binding]) for tool in library_tools(config, agent))
        names = dict.fromkeys(tool.metadata.name for tool in tools if tool.may_need_approval)
        if names and not binding.spec.interactions.tool_approvals:
            yield ""
            yield f"Binding {binding.id} has approvals off, so it denies calls to: {', '.join(names)}."
            yield "  Set its interactions.toolApprovals, or declare what changes nothing read-only."
