"""The views in words and bars, for a terminal or a page to draw."""

from collections.abc import Mapping
from typing import NamedTuple

from threadwire.core.agents.measurement import Note
from threadwire.core.agents.sections import Section
from threadwire.core.base.ports import Json
from threadwire.core.base.text import plural
from threadwire.core.usage.views import NOT_ITEMISED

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
    sizes: tuple[int | None, ...]  # in tokens, one for each of the table's `columns`
    remark: str = ""


class Table(NamedTuple):
    """A bar is solid up to its first size, and pale on to its last."""

    caption: str
    subject: str  # what each row is
    columns: tuple[str, ...]
    bars: list[Bar]
    adds_up: bool = False
    note: str = ""
    at: float | None = None  # when it happened, for the reader's own clock

    @property
    def totals(self) -> tuple[int, ...]:
        return tuple(sum(bar.sizes[column] or 0 for bar in self.bars) for column in range(len(self.columns)))


class Sheet(NamedTuple):
    title: str
    lead: list[str]
    tables: list[Table]
    notes: list[str]

    @property
    def scale(self) -> int:
        """The size of a full bar. It is the same in every table, so that they can be compared."""
        return max([1, *(size for table in self.tables for bar in table.bars for size in bar.sizes if size)])


def knew(view: Json) -> Sheet:
    provider = view["provider"]
    lead = [f"{_counted(view['requests'], 'request')} measured. The largest had {view['largest_request']:,} tokens."]
    if provider and provider["largest_request"]:
        lead.append(f"The provider counted {provider['largest_request']:,} for it.")
    if view["exchanged"]:
        lead.append(f"In all, {view['exchanged']:,} tokens were sent and received.")
    notes = [f"A fresh context starts past {view['rolls_over_at']:,} tokens."] if view["rolls_over_at"] else []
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
    tables = [_turn_table(turn) for turn in view["turns"]]
    if len(tables) != 1 or view["refused_request"]:
        tables.append(_conversation_table(view))
    return Sheet(view["agent"], lead, tables, [*notes, _ESTIMATES])


def _turn_table(turn: Json) -> Table:
    caption = f"Answer {turn['number']}"
    if turn["requests"] > 1:
        caption += f": the largest of its {turn['requests']} requests"
    called = [name if count == 1 else f"{name} ({count:,} times)" for name, count in turn["tools"].items()]
    if others := turn["other_tool_calls"]:
        called.append(_counted(others, "other call"))
    note = f"Tools called: {', '.join(called)}." if called else "No tool was called."
    bars = [Bar(Section(name).label, (size,)) for name, size in turn["sections"].items()]
    return Table(caption, "Section", ("Tokens",), bars, adds_up=True, note=note, at=turn["at"])


def _conversation_table(view: Json) -> Table:
    sizes = {"Tokens": view["sections"]} | ({"Not sent": view["refused_request"]} if view["refused_request"] else {})
    note = "These can come from different requests, so they have no total."
    return Table("Each section at its largest", "Section", tuple(sizes), _bars(*sizes.values()), note=note)


def reads(view: Json) -> Sheet:
    title, count = f"{view['agent']}, last {view['days']} days", view["conversations"]
    remarks = [f"{_NOTES[note]} ({_counted(times, 'conversation')})" for note, times in view["notes"].items()]
    if not count:
        return Sheet(title, ["No conversation was measured."], [], remarks)
    typical, largest = view["typical_request"], view["largest_request"]
    lead = [
        f"{_counted(count, 'conversation')}. A typical request had {typical:,} tokens, and the largest {largest:,}."
    ]
    if total := view["exchanged"]:
        lead.append(
            f"A typical conversation exchanged {total['typical']:,} tokens, and the longest {total['largest']:,}."
        )
    modes = " and ".join(
        f"{_MODES[mode]} in {_counted(times, 'conversation')}" for mode, times in view["modes"].items()
    )
    notes = [f"{modes}.", f"{_trims(view) or 'Nothing was trimmed'}.", *_over(view), *remarks, _ESTIMATES]
    return Sheet(title, lead, [table for table in (_request_table(view), _rest_table(view)) if table.bars], notes)


def _request_table(view: Json) -> Table:
    peaks = {name: size["largest"] for name, size in view["sections"].items() if Section(name).is_in_request}
    bars = []
    for label, (typical, largest, peak), _ in _bars(view["parts"]["typical"], view["parts"]["largest"], peaks):
        remark = f"up to {peak:,} in another request" if peak and peak > (largest or 0) else ""
        bars.append(Bar(label, (typical, largest), remark))
    return Table("Tokens in a request", "Section", ("Typical", "Largest"), bars, adds_up=True)


def _rest_table(view: Json) -> Table:
    rest = {Section(name): size for name, size in view["sections"].items() if not Section(name).is_in_request}
    bars = [Bar(section.label, (size["typical"], size["largest"])) for section, size in rest.items()]
    note = "These follow the request, and are not part of it. Each is taken from a conversation's largest."
    return Table("Tokens in the rest of a turn", "Section", ("Typical", "Largest"), bars, note=note)


def _bars(*columns: Mapping[str, int]) -> list[Bar]:
    """A bar for each section that any of the columns has, in the order that a model reads them."""
    labels = {section.value: section.label for section in Section} | {NOT_ITEMISED: "Not measured by section"}
    return [
        Bar(label, tuple(column.get(name) for column in columns))
        for name, label in labels.items()
        if any(name in column for column in columns)
    ]


def tools(view: Json) -> Sheet:
    if not view["tools"]:
        return Sheet(view["agent"], ["It has no tools."], [], [])
    lead = ["Each of these is described to the model in every request, whether or not it is called."]
    if measured := view["measured"]:
        sizes = f"{measured['typical']:,} tokens in a typical conversation, and {measured['largest']:,} at most"
        lead.append(f"Over the last {view['days']} days they took {sizes}.")
    bars = [Bar(tool["name"], (tool["tokens"],), _about(tool)) for tool in view["tools"]]
    has_server = any(tool["kind"] == "mcp" for tool in view["tools"])
    notes = ["Only an MCP server knows the size of its tools. `threadwire doctor` asks it."] if has_server else []
    table = Table("The size of each description", "Tool", ("Tokens",), bars, adds_up=not has_server)
    return Sheet(view["agent"], lead, [table], [*notes, _ESTIMATES])


def _about(tool: Json) -> str:
    about = str(tool["kind"])
    if tool["kind"] == "mcp":
        about += f": {', '.join(tool['offers'] or ['every tool that it offers'])}"
    return f"{about}; only on {', '.join(tool['steps'])}" if tool["steps"] else about


def _trims(view: Json) -> str:
    trims = [
        (view["files_cleared"], "file", "cleared"),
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
