"""The tools that an Agent is offered."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from threadwire.core.agents.messages import AgentError
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.config import Config
from threadwire.core.config.agent import Agent, Child
from threadwire.core.config.tool import Tool
from threadwire.core.hosted import builtin
from threadwire.core.hosted.caller import NOBODY, Caller
from threadwire.core.hosted.mentions import mentioned, tool_ids
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.privacy import sign_in_offer
from threadwire.core.hosted.schemas import schema_fault, without_foreign_patterns
from threadwire.core.hosted.sizes import Use, uses
from threadwire.core.hosted.team import described, own_tools
from threadwire.core.linking.ports import NotLinked, Unavailable
from threadwire.usecases.hosted.assignment import Assignment, Host
from threadwire.usecases.hosted.callers import caller_of

_NAME_CHARS = 64


class Offer(NamedTuple):
    """With neither a `tool` nor a `child`, it is a built-in tool, or stands for a server that is down."""

    spec: ToolSpec
    tool: Tool | None = None
    remote_name: str = ""  # on an MCP server
    child: Child | None = None
    signs_in: bool = False  # it stands for the tools of a server that the person has not linked

    @property
    def schema(self) -> Json:
        return dict(json.loads(self.spec.schema))

    @property
    def needs_approval(self) -> bool:
        return self.tool is not None and self.tool.needs_approval(self.remote_name)

    @property
    def fingerprint(self) -> str:
        """Of what a call would do, so that an approval does not outlive a deploy which changes that."""
        target = ""
        if self.tool:
            server = self.tool.spec.http or self.tool.spec.mcp
            # Format 1 lacked these fields, and an approval that it asked for must still match.
            unused = {name for name in ("oauth", "send_identity") if not getattr(server, name, None)}
            ways = {"http", "function", "mcp", "cloudwatch"}
            target = self.tool.spec.model_dump_json(include=ways, exclude={"http": unused, "mcp": unused})
        return hashlib.sha256(f"{target}{self.remote_name}".encode()).hexdigest()[:16]


class Listing(NamedTuple):
    """What one library Tool gives an Agent."""

    offers: Sequence[Offer] = ()
    left_out: Sequence[tuple[str, str]] = ()  # the name of each tool that cannot be offered, and the reason


def listing(host: Host, agent: Agent, tool: Tool, max_age: float = limits.MINUTE, caller: Caller = NOBODY) -> Listing:
    """Raises `AgentError` if an MCP server does not list its tools. One that wants a token lists none to nobody."""
    if tool.spec.mcp and tool.spec.mcp.oauth and not caller.credential:
        return Listing()
    offers, left_out = [], []
    for offer in _on_server(host, tool, max_age, caller) if tool.spec.mcp else [Offer(described(tool), tool)]:
        fault = schema_fault(offer.schema) if tool.spec.mcp else ""  # the others' were checked with the config
        if reason := f"its schema {fault}" if fault else host.models.unfit(agent.spec.model, offer.spec):
            left_out.append((offer.remote_name or offer.spec.name, reason))
        else:
            offers.append(offer)
    return Listing(offers, left_out)


def listing_for(assignment: Assignment, tool: Tool) -> Listing:
    """An MCP server's, on this turn. Raises `AgentError`."""
    name = tool.metadata.name
    try:
        return listing(assignment.host, assignment.agent, tool, caller=caller_of(assignment, tool))
    except NotLinked:
        return Listing([Offer(sign_in_offer(name), tool, signs_in=True)])
    except Unavailable as error:
        return Listing([Offer(builtin.unavailable(name, error.detail))])


def reachable(host: Host, agent: Agent, tools: Sequence[Tool]) -> dict[str, Listing]:
    """The listing of each Tool, by id. That of a server which is down is empty."""
    library = {tool.id: Listing() for tool in tools}
    for tool in tools:
        with suppress(AgentError):
            library[tool.id] = listing(host, agent, tool)
    return library


def _on_server(host: Host, tool: Tool, max_age: float, caller: Caller) -> list[Offer]:
    # The config can change under a running process, and a server can list other tools to each person.
    person = caller.credential.owner if caller.credential else ""
    key = f"{person} {caller.asker and caller.asker.id} {tool.id}{tool.spec.model_dump_json()}"
    now, held = host.services.runtime.now(), host.listings.get(key)
    if not held or now - held[0] >= max_age:
        held = (now, host.tools.listed(tool, caller))
        recent = {each: found for each, found in host.listings.copy().items() if now - found[0] < limits.MINUTE}
        host.listings = recent | {key: held}
    return [
        Offer(ToolSpec.of(_name(tool, name), description, without_foreign_patterns(json.loads(schema))), tool, name)
        for name, description, schema in held[1]
    ]


def _name(tool: Tool, remote_name: str) -> str:
    name = f"{tool.metadata.name}_{remote_name}"
    if re.fullmatch(rf"[A-Za-z0-9_-]{{1,{_NAME_CHARS}}}", name):
        return name
    mark = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[: _NAME_CHARS - 9]}_{mark}"


def live_uses(agent: Agent, library: Mapping[str, Listing]) -> list[Use]:
    return uses(agent, {id: [offer.spec for offer in each.offers] for id, each in library.items()})


def offered(config: Config, agent: Agent, library: Mapping[str, Listing], step: str | None) -> dict[str, Offer]:
    """By name. `library` has the listing of each Tool, by id."""
    offers: list[Offer] = []
    for id in tool_ids(agent, mentioned(agent, step)):
        if id in library:  # or else it is a built-in tool
            offers += library[id].offers or [Offer(builtin.unavailable(id.partition("/")[2]))]
    offers += [Offer(spec, child=child) for spec, child in own_tools(config, agent, step)]
    return {offer.spec.name: offer for offer in offers}
