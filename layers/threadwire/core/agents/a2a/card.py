"""What an agent's card says about how to talk to it. Its URLs are never used."""

import re
from dataclasses import dataclass
from typing import Literal

from threadwire.core.agents.a2a.values import as_list, as_object, as_text
from threadwire.core.agents.a2a.wire import HITL, Version
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base.ports import Json

# The frameworks that must be known before their first event.
Framework = Literal["", "strands", "langgraph"]

_MODE = re.compile(r"(?:\*|[\w.+-]{1,64})/(?:\*|[\w.+-]{1,128})", re.ASCII)
_MODES = 100


@dataclass(frozen=True, slots=True)
class Card:
    version: Version = "1.0"
    streaming: bool | None = None  # None: the agent has no card
    tenant: str = ""
    framework: Framework = ""
    path: str = ""  # of the endpoint that it lists, to help whoever gave a wrong address
    input_modes: tuple[str, ...] = ()  # media types, of the agent or of any of its skills

    @property
    def runs_unwatched(self) -> bool:
        """Whether hanging up a stream is known to leave its task running.

        A2A 1.0 requires it, and 0.3 does not. Mastra, which has no card at the usual path, cancels the task.
        """
        if self.streaming is None:
            return False
        return not self.streaming or self.version == "1.0" or self.framework == "strands"


def read_card(card: Json) -> Card:
    if not card.keys() & {"capabilities", "supportedInterfaces", "protocolVersion"}:
        return Card()
    capabilities = as_object(card.get("capabilities"))
    for extension in map(as_object, as_list(capabilities.get("extensions"))):
        if extension.get("required") is True and extension.get("uri") != HITL:
            raise AgentError(Fault.REJECTED, "its card requires an extension that is not supported")
    interfaces = [each for each in _interfaces(card) if as_text(each.get("protocolBinding")).upper() == "JSONRPC"]
    if not interfaces:
        raise AgentError(Fault.REJECTED, "its card lists no JSON-RPC interface")
    current = next((each for each in interfaces if as_text(each.get("protocolVersion")).startswith("1")), None)
    return Card(
        version="1.0" if current else "0.3",
        streaming=capabilities.get("streaming") is True,
        tenant=as_text((current or {}).get("tenant")),
        framework="langgraph" if _written_by_langgraph(card) else "strands" if _written_by_strands(card) else "",
        path=_path(as_text((current or interfaces[0]).get("url") or card.get("url"))),
        input_modes=_input_modes(card),
    )


def _input_modes(card: Json) -> tuple[str, ...]:
    lists = [
        card.get("defaultInputModes"),
        *(as_object(skill).get("inputModes") for skill in as_list(card.get("skills"))),
    ]
    modes = (as_text(mode).lower() for listed in lists for mode in as_list(listed))
    return tuple(dict.fromkeys(filter(_MODE.fullmatch, modes)))[:_MODES]


def _interfaces(card: Json) -> list[Json]:
    if listed := as_list(card.get("supportedInterfaces")):
        return [{"protocolBinding": "JSONRPC", **each} for each in map(as_object, listed) if each]
    others = {as_text(as_object(each).get("transport")) for each in as_list(card.get("additionalInterfaces"))}
    transports = {as_text(card.get("preferredTransport")) or "JSONRPC", *others}
    return [{"protocolBinding": each, "protocolVersion": card.get("protocolVersion")} for each in transports]


def _path(url: str) -> str:
    plain = re.fullmatch(r"https?://[^/]+(/[\w./~%-]{0,200})?", url, re.ASCII)
    return (plain[1] or "/") if plain else ""


def _written_by_langgraph(card: Json) -> bool:
    """LangGraph's own server. A mere `langgraph` tag is also on graphs that somebody has wrapped in another server."""
    skills = map(as_object, as_list(card.get("skills")))
    return any("supportsA2A" in as_object(as_object(skill.get("metadata")).get("inputSchema")) for skill in skills)


def _written_by_strands(card: Json) -> bool:
    """Strands marks nothing that it sends, but it makes its card's skills from its tools in a way of its own."""
    skills = as_list(card.get("skills"))
    return (
        bool(skills)
        and card.get("defaultInputModes") == card.get("defaultOutputModes") == ["text"]
        and all(skill.get("id") == skill.get("name") and skill.get("tags") == [] for skill in map(as_object, skills))
    )
