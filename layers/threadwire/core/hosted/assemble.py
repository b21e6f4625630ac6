"""One request to a model, put together from its nine sections in their order."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.estimate import runtime_tokens, tokens
from threadwire.core.base.model import Model
from threadwire.core.base.text import size
from threadwire.core.base.untrusted import untrusted_block
from threadwire.core.config.agent import Agent, Step
from threadwire.core.config.context import AgentContext
from threadwire.core.hosted.instructions import date_and_time, headed, instructions
from threadwire.core.hosted.messages import History, Message, ToolSpec
from threadwire.core.hosted.trim import WHOLE, Cut, choose_cut, latest, results_cleared, trimmed

Entries = Sequence[tuple[str, str]]

_SECTION_OF = {
    "earlier": Section.EARLIER,
    "user": Section.CONVERSATION,
    "assistant": Section.CONVERSATION,
    "tool": Section.TOOL_RESULTS,
}
_MEMORY_RULE = "Noted earlier, from this person's own words. Where this conversation differs, go with the conversation."
_FACTS_RULE = (
    "Use a fact only where it helps, and do not recite them. "
    "The person can write `show my memory` to see them, or `forget me` to erase them."
)


@dataclass(frozen=True)
class Sources:
    """What was looked up for this turn."""

    now: float
    variables: Mapping[str, str] = field(default_factory=dict)
    past_conversations: Entries = ()
    facts: Sequence[str] = ()
    language: str = ""  # once the conversation has switched to it
    screen: Entries = ()
    passages: Entries = ()
    tools: Sequence[ToolSpec] = ()
    step: Step | None = None  # of a flow


class Trace(Model):
    """What one request hands on to the next, so that as much as possible of its start stays the same."""

    dropped: int = 0
    cleared: int = 0
    digests: tuple[int, ...] = ()  # of its system blocks


@dataclass(frozen=True)
class Prompt:
    system: Sequence[tuple[Section, str]]
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    cache_after: Sequence[int] = ()  # places in `system`
    cache_messages: bool = False
    cache_after_messages: Sequence[int] = ()  # places in `messages`
    cache_lifetime: Literal["5m", "1h"] = "5m"
    trace: Trace | None = None
    results_cleared: int = 0
    exchanges_left_out: int = 0

    def texts(self) -> list[tuple[Section, str]]:
        return [
            *self.system,
            *((_SECTION_OF[message.role], message.content) for message in self.messages),
            *((Section.TOOLS, tool.text) for tool in self.tools),
        ]

    def sizes(self) -> dict[Section, int]:
        """Estimated tokens, by section."""
        sizes: dict[Section, int] = {}
        for section, text in self.texts():
            sizes[section] = sizes.get(section, 0) + tokens(text)
        return sizes

    def runtime_sizes(self) -> tuple[int, dict[Section, int]]:
        """The whole and each section, as the runtime limit counts them."""
        sizes: dict[Section, int] = {}
        for section, text in self.texts():
            sizes[section] = sizes.get(section, 0) + size(text)
        return runtime_tokens(sum(sizes.values())), {section: runtime_tokens(each) for section, each in sizes.items()}


def assemble(agent: Agent, settings: AgentContext, sources: Sources, history: History, previous: Trace) -> Prompt:
    """`settings` are those that the conversation started with. `history` is not changed."""
    system = [(section, text) for section, text in _system(agent, sources) if text]
    cut = WHOLE
    if settings.mode == "budget" and not sources.step:
        fixed = sum(tokens(text) for _, text in system) + sum(tokens(tool.text) for tool in sources.tools)
        last = Cut(previous.dropped, previous.cleared)
        cut = choose_cut(history, fixed, settings.budget, settings.tool_results_kept_whole, last)
    digests = tuple(zlib.crc32(text.encode()) for _, text in system)
    pairs = enumerate(zip(digests, previous.digests, strict=False))
    unchanged = next((index for index, (new, old) in pairs if new != old), min(len(digests), len(previous.digests)))
    return Prompt(
        system=system,
        messages=latest(history, limits.FLOW_MESSAGES) if sources.step else trimmed(history, cut),
        tools=sources.tools,
        cache_after=sorted({0, max(unchanged - 1, 0)}),
        # Writing to a cache costs extra. It pays if the start has held still, or a tool's result may follow at once.
        cache_messages=digests == previous.digests or bool(sources.tools),
        trace=Trace(dropped=cut.dropped, cleared=cut.cleared, digests=digests),
        results_cleared=results_cleared(history, cut),
        exchanges_left_out=cut.dropped,
    )


def _system(agent: Agent, sources: Sources) -> list[tuple[Section, str]]:
    past = sources.past_conversations[: limits.PAST_CONVERSATIONS]
    facts = [("fact", fact) for fact in sources.facts[: limits.REMEMBERED_FACTS]]
    language = sources.language and f"Reply in {sources.language}, whatever language is remembered or was used before."
    return [
        (Section.INSTRUCTIONS, instructions(agent, sources.variables, sources.step)),
        (Section.INSTRUCTIONS, date_and_time(sources.now)),
        (Section.PAST_CONVERSATIONS, _fenced("Past conversations", _MEMORY_RULE, past)),
        (Section.FACTS, _fenced("Remembered facts", f"{_MEMORY_RULE} {_FACTS_RULE}", facts)),
        (Section.LANGUAGE, language and headed("Language", language)),
        (Section.SCREEN, _fenced("Screen", "Where this thread is, as it stands right now.", sources.screen)),
        (
            Section.KNOWLEDGE,
            _fenced("Knowledge passages", "The best matches for the latest message.", sources.passages),
        ),
    ]


def _fenced(heading: str, rule: str, entries: Entries) -> str:
    if not entries:
        return ""
    room = 2 * limits.PASSAGE_UNITS  # for the indentation of each line
    block = untrusted_block(
        heading.lower(), entries, entry_units=room, block_units=2 * room * len(entries), keep="first"
    )
    return headed(heading, f"{rule}\n{block}")
