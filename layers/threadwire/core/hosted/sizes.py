"""The limits on an Agent's own size. They count four characters as a token, whatever the model and the script."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threadwire.core.config.agent import Agent
from threadwire.core.config.tool import Tool
from threadwire.core.hosted.mentions import AgentText, agent_texts, mentions, tool_ids
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.team import described

_SPLIT = "or split the work among child agents."


class Use(NamedTuple):
    """How much of one limit an Agent takes."""

    label: str
    measured: int
    allowed: int
    unit: str
    field: str
    fault: str
    fix: str

    @property
    def exceeded(self) -> bool:
        return self.measured > self.allowed

    @property
    def share(self) -> str:
        return f"{self.measured}/{self.allowed} {self.unit}".strip()

    @property
    def refusal(self) -> str:
        return f"{self.fault} ({self.share}). {self.fix}"


def declared_tools(tool: Tool) -> list[ToolSpec]:
    """What the files say of a Tool. Only an MCP server knows its tools' sizes, so these are the least they can be."""
    if not tool.spec.mcp:
        return [described(tool)]
    return [ToolSpec(name, "", "") for name in dict.fromkeys(tool.spec.mcp.allowed_tools or [tool.metadata.name])]


def uses(agent: Agent, tools: Mapping[str, Sequence[ToolSpec]]) -> list[Use]:
    """Its use of every limit. `tools` holds, by id, what each library Tool that it mentions offers."""
    spec, allowed = agent.spec, agent.spec.limits

    def tokens(texts: Iterable[AgentText], besides: str = "") -> int:
        parts = [written.text for written in texts]
        ids = tool_ids(agent, mentions("\n".join(parts)))
        in_tools = sum(len(tool.text) for id in ids for tool in tools.get(id, ()))
        return _tokens(len(besides) + sum(map(len, parts)) + in_tools)

    guidance = [written for written in agent_texts(agent) if not written.name]
    procedures = [written for written in agent_texts(agent) if written.name]
    attached = [tool for id in tool_ids(agent) for tool in tools.get(id, ())]
    kind, all_of_them = ("step", "spec.flow.steps") if spec.flow else ("procedure", "spec.procedures")
    return [
        Use(
            "agent size",
            tokens(guidance, agent.metadata.name + spec.description + spec.identity + spec.tone),
            allowed.max_agent_tokens,
            "tokens",
            "spec",
            "The agent is too large",
            "Shorten its guidance, identity or tone, or mention fewer tools in its guidance.",
        ),
        Use(
            "tools",
            len(attached),
            allowed.max_tools,
            "",
            "spec",
            "The agent has too many tools attached",
            f"Mention fewer, list allowedTools for an MCP server, {_SPLIT}",
        ),
        Use(
            f"{kind}s",
            len(procedures),
            allowed.max_procedures,
            "",
            all_of_them,
            f"The agent has too many {kind}s",
            f"Merge those that overlap, {_SPLIT}",
        ),
        Use(
            f"all {kind}s",
            tokens(procedures),
            allowed.max_all_procedures_tokens,
            "tokens",
            all_of_them,
            f"The {kind}s are too large",
            f"Shorten them, mention fewer tools in them, {_SPLIT}",
        ),
        *(
            Use(
                f"{kind} {procedure.name}",
                tokens([procedure]),
                allowed.max_procedure_tokens,
                "tokens",
                procedure.field,
                f"The {kind} {procedure.name} is too large",
                "Shorten it, or mention fewer tools in it.",
            )
            for procedure in procedures
        ),
        *(
            Use(
                f"tool {tool.name}",
                _tokens(len(tool.text)),
                allowed.max_tool_tokens,
                "tokens",
                "spec",
                f"The tool {tool.name} is too large",
                "Shorten its description, or simplify its input schema.",
            )
            for tool in attached
            if tool.schema
        ),
    ]


def _tokens(characters: int) -> int:
    return -(-characters // 4)
