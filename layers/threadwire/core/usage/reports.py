"""The views in words and bars, for a terminal or a page to draw."""

from typing import NamedTuple

from threadwire.core.agents.measurement import Note
from threadwire.core.agents.sections import Section
from threadwire.core.base.ports import Json
from threadwire.core.base.text import plural

NOTHING_IN_THREAD = "Nothing was measured in this thread: no turn has ended yet, or context.mode is off."
_ESTIMATES = "Sizes are estimated tokens, for comparing sections and conversations. They are not a bill."
_MODES = {"measure": "Measure only", "budget": "Keep within a budget"}
_NOTES = {
    Note.FLOW: "A flow agent: measured, never trimmed.",
    Note.A2A: "An A2A agent: this is what Threadwire sent and received. It cannot see the agent's own context.",
    Note.KNOWLEDGE_UNREAD: "The knowledge base could not be read, and was left out.",
    Note.MEMORY_UNREAD: "The memory could not be read, and was left out.",
    Note.MEMORY_UNWRITTEN: "The memory could not be written after a turn.",
    Note.SCREEN_UNREAD: "The channel or the alert could not be read, and was left out.",
    Note.TOOLS_UNLISTED: "An MCP server did not list its tools, and they were left out.",
    Note.STEP_UNDECIDED: "The decision model named no step, so the flow stayed where it was.",
    Note.ROLLED_OVER: "The context passed its budget, and the thread went on in a fresh one.",
    Note.LIMIT_EXCEEDED: "A request passed the runtime limit and was not sent (runtime_context_limit_exceeded).",
}


class Bar(NamedTuple):
    label: str
    sizes: tuple[int | None, ...]  # one for each column; the bar is drawn for the first
    remark: str = ""


class Sheet(NamedTuple):
    title: str
    lead: list[str]
    columns: tuple[str, ...]
    bars: list[Bar]
    notes: list[str]

    @property
    def scale(self) -> int:
        return max([1, *(size for bar in self.bars for size in bar.sizes if size)])


def knew(view: Json) -> Sheet:
    provider, refused = view["provider"], view["refused_request"]
    lead = [f"{_counted(view['requests'], 'request')} measured. The largest had {view['largest_request']:,} tokens."]
    if provider and provider["largest_request"]:
        lead.append(f"The provider counted {provider['largest_request']:,} for it.")
    if view["exchanged"]:
        lead.append(f"In all, {view['exchanged']:,} were sent and received.")
    notes = [f"Past {view['rolls_over_at']:,} in all, a fresh context starts."] if view["rolls_over_at"] else []
    if budget := view["budget"]:
        trims = _trims(view)
        notes.append(
            f"{trims} to stay within {budget:,} tokens."
            if trims
            else f"Nothing was trimmed for the budget of {budget:,} tokens."
        )
        notes += _over(view)
    if provider:
        notes.append(
            f"In all, the provider counted {provider['input']:,} tokens in ({provider['cached']:,} from its cache) and "
            f"{provider['output']:,} out. The estimate was {provider['estimated_input']:,} in."
        )
    notes += [_NOTES[note] for note in view["notes"]]
    shown = [section for section in Section if section in view["sections"] or section in (refused or ())]
    bars = [Bar(s.label, (view["sections"].get(s), *([refused.get(s)] if refused else []))) for s in shown]
    closing = "Each bar is its section at its largest, so the bars can add up to more than any request."
    columns = ("Section", "Largest", *(["Not sent"] if refused else []))
    return Sheet(view["agent"], lead, columns, bars, [*notes, closing, _ESTIMATES])


def reads(view: Json) -> Sheet:
    title, count = f"{view['agent']}, last {view['days']} days", view["conversations"]
    remarks = [f"{_NOTES[note]} ({_counted(times, 'conversation')})" for note, times in view["notes"].items()]
    if not count:
        return Sheet(title, ["No conversation was measured."], (), [], remarks)
    typical, largest = view["typical_request"], view["largest_request"]
    lead = [
        f"{_counted(count, 'conversation')}. A typical request had {typical:,} tokens, and the largest {largest:,}."
    ]
    if total := view["exchanged"]:
        lead.append(
            f"A typical conversation exchanged {total['typical']:,} in all, and the longest {total['largest']:,}."
        )
    bars = [Bar(Section(name).label, (size["typical"], size["largest"])) for name, size in view["sections"].items()]
    modes = " and ".join(
        f"{_MODES[mode]} in {_counted(times, 'conversation')}" for mode, times in view["modes"].items()
    )
    notes = [f"{modes}.", f"{_trims(view) or 'Nothing was trimmed'}.", *_over(view), *remarks, _ESTIMATES]
    return Sheet(title, lead, ("Section", "Typical", "Largest"), bars, notes)


def tools(view: Json) -> Sheet:
    if not view["tools"]:
        return Sheet(view["agent"], ["It has no tools."], (), [], [])
    lead = ["Each of these is described to the model in every request, whether or not it is called."]
    if measured := view["measured"]:
        sizes = f"{measured['typical']:,} tokens in a typical conversation, and {measured['largest']:,} at most"
        lead.append(f"Over the last {view['days']} days they took {sizes}.")
    bars = [Bar(tool["name"], (tool["tokens"],), _about(tool)) for tool in view["tools"]]
    has_server = any(tool["kind"] == "mcp" for tool in view["tools"])
    notes = ["Only an MCP server knows the size of its tools. `threadwire doctor` asks it."] if has_server else []
    return Sheet(view["agent"], lead, ("Tool", "Tokens"), bars, [*notes, _ESTIMATES])


def _about(tool: Json) -> str:
    about = str(tool["kind"])
    if tool["kind"] == "mcp":
        about += f": {', '.join(tool['offers'] or ['every tool that it offers'])}"
    return f"{about}; only on {', '.join(tool['steps'])}" if tool["steps"] else about


def _trims(view: Json) -> str:
    trims = [
        (view["results_cleared"], "older tool result", "cleared"),
        (view["exchanges_left_out"], "exchange", "left out"),
        (view["messages_left_out"], "thread message", "left out"),
    ]
    return " and ".join(f"{_counted(n, noun)} {_were(n)} {fate}" for n, noun, fate in trims if n)


def _over(view: Json) -> list[str]:
    count = view["over_budget"]
    return [f"{_counted(count, 'request')} {_were(count)} still over the budget, and sent."] if count else []


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(noun, count)}"


def _were(count: int) -> str:
    return "was" if count == 1 else "were"
