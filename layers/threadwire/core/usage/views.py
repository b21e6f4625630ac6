"""The three views of what agents read. Each is JSON, which `reports.py` lays out for a person."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import median

from threadwire.core.agents.measurement import Measurement, TurnMeasurement
from threadwire.core.agents.sections import Section
from threadwire.core.base.estimate import tokens
from threadwire.core.base.ports import Json
from threadwire.core.config import Config
from threadwire.core.config.agent import Agent
from threadwire.core.hosted.mentions import mentioned, tool_ids
from threadwire.core.hosted.team import described, library_tools, own_tools

_TRIMS = ("files_cleared", "results_cleared", "exchanges_left_out", "messages_left_out")
NOT_ITEMISED = "not_itemised"  # the part of a request that format 1 measured only as a whole


def knew(measurement: Measurement, turns: Sequence[TurnMeasurement] = ()) -> Json:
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
        "thread": m.thread,
        "started": m.started,
        "turns": [_turn(turn) for turn in turns],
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


def _turn(turn: TurnMeasurement) -> Json:
    return {
        "number": turn.number,
        "at": turn.at,
        "requests": turn.requests,
        "sections": _in_order(turn.sections),
        "tools": turn.tools.by_name,
        "other_tool_calls": turn.tools.others,
    }


def reads(subject: str, days: int, measurements: Sequence[Measurement]) -> Json:
    """What this agent reads.

    The `parts` of the typical and of the largest request add up to it. `sections` takes each section by itself, at its
    largest in each conversation that had it, and gives the median and the greatest of those.
    """
    measured = [each for each in measurements if each.requests]
    sizes = {section: [each.sections[section] for each in measured if section in each.sections] for section in Section}
    typical = _typical_parts(measured)
    largest = max(measured, key=lambda each: each.largest, default=None)
    return {
        "agent": subject,
        "days": days,
        "conversations": len(measured),
        "typical_request": sum(typical.values()),
        "largest_request": largest.largest if largest else 0,
        "parts": {"typical": typical, "largest": _parts(largest.largest_sections, largest.largest) if largest else {}},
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
            rows.append(row(name, kind, tokens(described(tool).text), on))
    for own, child in own_tools(config, agent):
        on = [step for step in steps if (own, child) in own_tools(config, agent, step)]
        rows.append(row(own.name, "child" if child else "built-in", tokens(own.text), on))
    measured = summary["sections"].get(Section.TOOLS)
    return {"agent": summary["agent"], "days": summary["days"], "tools": rows, "measured": measured}


def _typical_parts(measured: Sequence[Measurement]) -> dict[str, int]:
    """The average request of the median conversation, or of the middle two."""
    ranked = sorted(measured, key=lambda each: each.total / each.requests)
    middle = ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1]
    exact: defaultdict[str, float] = defaultdict(float)
    for each in middle:
        for name, size in _parts(each.section_totals, each.total).items():
            exact[name] += size / each.requests / len(middle)
    # Rounding the running sum, and not each part, keeps the parts equal to the whole.
    sums = [0, *map(round, accumulate(exact.values()))]
    return {name: after - before for name, (before, after) in zip(exact, pairwise(sums), strict=True)}


def _parts(sizes: Mapping[Section, int], whole: int) -> dict[str, int]:
    rest = whole - sum(sizes.values())
    return _in_order(sizes) | ({NOT_ITEMISED: rest} if rest else {})


def _spread(sizes: Sequence[int]) -> dict[str, int] | None:
    return {"typical": round(median(sizes)), "largest": max(sizes)} if sizes else None


def _in_order(sizes: Mapping[Section, int]) -> dict[str, int]:
    return {section.value: sizes[section] for section in Section if section in sizes}
