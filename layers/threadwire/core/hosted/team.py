"""What an Agent reaches in a config: its children, and its tools."""

from collections.abc import Iterable

from threadwire.core.config import Binding, Config
from threadwire.core.config.agent import Agent, Child
from threadwire.core.config.tool import Tool
from threadwire.core.hosted import builtin
from threadwire.core.hosted.mentions import library_id, mentioned, tool_ids
from threadwire.core.hosted.messages import ToolSpec


def team(config: Config, bindings: Iterable[Binding]) -> list[Agent]:
    """The hosted Agents of these Bindings, and all that those hand work to."""
    waiting = [binding.hosted_agent_id for binding in bindings if binding.hosted_agent_id]
    found: dict[str, Agent] = {}
    for id in waiting:
        if id not in found and (agent := config.resource(Agent, id)):
            found[id] = agent
            waiting += agent.hosted_children
    return list(found.values())


def library_tools(config: Config, agent: Agent) -> list[Tool]:
    return [tool for id in tool_ids(agent) if (tool := config.resource(Tool, id))]


def described(tool: Tool) -> ToolSpec:
    """As a model is told of it. An MCP server describes its tools itself."""
    spec, name = tool.spec, tool.metadata.name
    if spec.cloudwatch:
        description, schema = builtin.cloudwatch(spec.cloudwatch.read, spec.cloudwatch.log_groups)
        return ToolSpec.of(name, f"{description} {spec.description}".strip(), schema)
    return ToolSpec.of(name, spec.description, spec.input_schema or builtin.NO_ARGUMENTS)


def own_tools(config: Config, agent: Agent, step: str | None = None) -> list[tuple[ToolSpec, Child | None]]:
    """Those that are not from the library. In a flow, a child that some steps mention is offered only on those."""
    names = mentioned(agent, step)
    only_elsewhere = set(mentioned(agent)).difference(names)
    found: list[tuple[ToolSpec, Child | None]] = [
        (spec, None) for name, spec in builtin.BUILT_IN.items() if name in names and not _is_taken(config, agent, name)
    ]
    for child in agent.spec.children:
        ref = child.agent.agent_ref
        hosted = ref and config.resource(Agent, ref.id(agent.metadata.namespace))
        description = child.description or (hosted.spec.description if hosted else "")
        if child.name not in only_elsewhere:
            found.append((builtin.delegation(child.name, description), child))
    return found


def _is_taken(config: Config, agent: Agent, name: str) -> bool:
    """Whether a built-in tool's name means a Tool or a child to this Agent."""
    id = library_id(agent, name)
    return bool(config.resource(Tool, id)) if id else any(child.name == name for child in agent.spec.children)
