"""The three views of what agents read. Each is JSON, which `sheets.py` lays out for a person."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from threadwire.core.agents.measurement import Measurement
from threadwire.core.agents.sections import Section
from threadwire.core.base.estimate import tokens
from threadwire.core.base.ports import Json
from threadwire.core.config import Config
from threadwire.core.config.agent import Agent
from threadwire.core.hosted.mentions import mentioned, tool_ids
from threadwire.core.hosted.team import library_tools, own_tools

_TRIMS = ("results_cleared", "exchanges_left_out", "messages_left_out")


def knew(measurement: Measurement) -> Json:
    """What the agent knew, in one conversation."""
    m = measurement
    provider = {
        "largest_request": m.provider_largest,
        "input": m.provider_input,
        "output": m.provider_output,
        "cached": m.provider_cached,
        "estimated_input": m.estimated_input,
    }
    return {
        "agent": m.subject,
        "started": m.started,
        "mode": m.mode,
        "budget": m.budget if m.mode == "budget" else None,
        "requests": m.requests,
        "largest_request": m.largest,
        "sections": _in_order(m.sections),
        **{trim: getattr(m, trim) for trim in _TRIMS},
        "over_budget": m.over_budget,
        "exchanged": m.exchanged or None,
        "rolls_over_at": m.budget if m.rolls_over else None,
        "provider": provider if m.provider_input else None,
        "refused_request": _in_order(m.refused) or None,
        "notes": [note.value for note in m.notes],
    }


def reads(subject: str, days: int, measurements: Sequence[Measurement]) -> Json:
    """What this agent reads. A section's typical size is its median over the conversations that had it."""
    measured = [each for each in measurements if each.requests]
    sizes = {section: [each.sections[section] for each in measured if section in each.sections] for section in Section}
    return {
        "agent": subject,
        "days": days,
        "conversations": len(measured),
        "typical_request": round(median([each.total / each.requests for each in measured] or [0])),
        "largest_request": max((each.largest for each in measured), default=0),
        "sections": {section.value: _spread(found) for section, found in sizes.items() if found},
        "exchanged": _spread([each.exchanged for each in measured if each.exchanged]),
        **{count: sum(getattr(each, count) for each in measured) for count in (*_TRIMS, "over_budget")},
        "modes": dict(Counter(each.mode for each in measured).most_common()),
        "notes": dict(Counter(note.value for each in measurements for note in each.notes).most_common()),
    }


def tools(config: Config, agent: Agent, summary: Json) -> Json:
    """Tools in every request. `summary` is what `reads` gave for the Agent."""
    steps = [step.name for step in agent.spec.flow.steps] if agent.spec.flow else []

    def row(name: str, kind: str, size: int | None, on: list[str], offers: list[str] | None = None) -> Json:
        return {"name": name, "kind": kind, "tokens": size, "offers": offers, "steps": None if on == steps else on}

    rows = []
    for tool in library_tools(config, agent):
        spec, name = tool.spec, tool.metadata.name
        on = [step for step in steps if tool.id in tool_ids(agent, mentioned(agent, step))]
        if spec.mcp:
            rows.append(row(name, "mcp", None, on, spec.mcp.allowed_tools))
        else:
            kind = "http" if spec.http else "lambda" if spec.function else "cloudwatch"
            rows.append(row(name, kind, tokens(tool.described().text), on))
    for own, child in own_tools(config, agent):
        on = [step for step in steps if (own, child) in own_tools(config, agent, step)]
        rows.append(row(own.name, "child" if child else "built-in", tokens(own.text), on))
    measured = summary["sections"].get(Section.TOOLS)
    return {"agent": summary["agent"], "days": summary["days"], "tools": rows, "measured": measured}


def _spread(sizes: Sequence[int]) -> dict[str, int] | None:
    return {"typical": round(median(sizes)), "largest": max(sizes)} if sizes else None


def _in_order(sizes: dict[Section, int]) -> dict[str, int]:
    return {section.value: sizes[section] for section in Section if section in sizes}
