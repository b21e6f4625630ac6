"""`@name` in an Agent's guidance, procedures and steps: a library Tool, a built-in tool or a child."""

import re
from typing import NamedTuple

from threadwire.core.config.agent import Agent
from threadwire.core.hosted import builtin

_NAME = r"[A-Za-z0-9](?:[\w-]*[A-Za-z0-9])?"
# Not the @ of an address or a URL. `@@` is a plain @.
_MENTION = re.compile(rf"@@|(?<![\w/])@((?:{_NAME}/)?{_NAME})", re.ASCII)


class AgentText(NamedTuple):
    """A text that can mention tools. One with a `name` is a procedure or a flow's step."""

    field: str
    text: str
    name: str = ""


def agent_texts(agent: Agent) -> list[AgentText]:
    spec = agent.spec
    found = [AgentText("spec.guidance", spec.guidance)]
    found += [AgentText(f"spec.procedures.{n}.text", each.text, each.name) for n, each in enumerate(spec.procedures)]
    if spec.flow:
        found.append(AgentText("spec.flow.briefing", spec.flow.briefing))
        steps = enumerate(spec.flow.steps)
        found += [AgentText(f"spec.flow.steps.{n}.instructions", step.instructions, step.name) for n, step in steps]
    return found


def mentions(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, _MENTION.findall(text))))


def for_model(text: str) -> str:
    """`text` with each mention as the name that the model knows the tool by."""
    return _MENTION.sub(lambda found: f"`{found[1].rpartition('/')[2]}`" if found[1] else "@", text)


def library_id(agent: Agent, name: str) -> str | None:
    """The Tool that a mention means, if there is such a Tool. None for a child, and for `ask-user`."""
    if name == builtin.ASK_USER.name or any(child.name == name for child in agent.spec.children):
        return None
    return name if "/" in name else f"{agent.metadata.namespace}/{name}"


def mentioned(agent: Agent, step: str | None = None) -> list[str]:
    """Every name that the Agent mentions or, for a flow, those that hold on one `step`."""
    texts = (written.text for written in agent_texts(agent) if step is None or written.name in ("", step))
    return mentions("\n".join(texts))


def tool_ids(agent: Agent, names: list[str] | None = None) -> list[str]:
    """The library Tools among `names`, or among all that the Agent mentions, once each."""
    ids = (library_id(agent, name) for name in (mentioned(agent) if names is None else names))
    return list(dict.fromkeys(filter(None, ids)))
