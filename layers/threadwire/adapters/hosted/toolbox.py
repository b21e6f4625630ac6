"""The tools that an Agent is offered."""

import hashlib
import json
import re
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Secrets
from threadwire.core.config import Config
from threadwire.core.config.agent import Agent, Child
from threadwire.core.config.tool import Tool
from threadwire.core.hosted import builtin
from threadwire.core.hosted.mentions import mentioned, tool_ids
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.sizes import Use, uses
from threadwire.core.hosted.team import own_tools

_NAME_CHARS = 64
_listings: dict[str, tuple[float, list[ToolSpec]]] = {}


class Offer(NamedTuple):
    """With neither a `tool` nor a `child`, it is the built-in question, or stands for a server that is down."""

    spec: ToolSpec
    tool: Tool | None = None
    remote_name: str = ""  # on an MCP server
    child: Child | None = None

    @property
    def schema(self) -> Json:
        return dict(json.loads(self.spec.schema))

    @property
    def needs_approval(self) -> bool:
        return self.tool is not None and self.tool.needs_approval(self.remote_name)

    @property
    def fingerprint(self) -> str:
        """Of what a call would do, so that an approval does not outlive a deploy which changes that."""
        target = self.tool.spec.model_dump_json(include={"http", "function", "mcp", "cloudwatch"}) if self.tool else ""
        return hashlib.sha256(f"{target}{self.remote_name}".encode()).hexdigest()[:16]


def offers_of(tool: Tool, secrets: Secrets, *, fresh: bool = False) -> list[Offer]:
    """Raises whatever keeps an MCP server from listing its tools."""
    if not (server := tool.spec.mcp):
        return [Offer(tool.described(), tool)]
    key = tool.id + server.model_dump_json()
    listed_at, listed = _listings.get(key, (0, []))
    if fresh or not 0 <= time.time() - listed_at < limits.MINUTE:
        from threadwire.adapters.tools import mcp_tool

        listed = mcp_tool.list_tools(tool, server, secrets)
        _listings[key] = (time.time(), listed)
    return [Offer(spec._replace(name=_name(tool, spec.name)), tool, spec.name) for spec in listed]


def _name(tool: Tool, remote_name: str) -> str:
    name = f"{tool.metadata.name}_{remote_name}"
    if re.fullmatch(rf"[A-Za-z0-9_-]{{1,{_NAME_CHARS}}}", name):
        return name
    mark = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[: _NAME_CHARS - 9]}_{mark}"


def live_uses(agent: Agent, library: Mapping[str, Sequence[Offer]]) -> list[Use]:
    return uses(agent, {id: [offer.spec for offer in offers] for id, offers in library.items()})


def offered(config: Config, agent: Agent, library: Mapping[str, Sequence[Offer]], step: str | None) -> dict[str, Offer]:
    """By name. `library` has the offers of each Tool, by id."""
    ids = tool_ids(agent, mentioned(agent, step))
    offers = [offer for id in ids for offer in library.get(id) or [Offer(builtin.unavailable(id.partition("/")[2]))]]
    offers += [Offer(spec, child=child) for spec, child in own_tools(config, agent, step)]
    return {offer.spec.name: offer for offer in offers}
