"""One request to a model. It begins with the whole of the request before it, until a trim rebuilds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.estimate import runtime_tokens, tokens
from threadwire.core.base.model import Model
from threadwire.core.base.text import size
from threadwire.core.config.agent import Agent
from threadwire.core.config.context import AgentContext
from threadwire.core.hosted import enclosures
from threadwire.core.hosted.instructions import instructions
from threadwire.core.hosted.lookups import Lookup, Sources, addition, in_force, start
from threadwire.core.hosted.messages import History, Message, ToolSpec
from threadwire.core.hosted.trim import ROOM_LEFT, WHOLE, Cut, choose_cut, latest, results_cleared, trimmed

_SECTION_OF = {
    "earlier": Section.EARLIER,
    "user": Section.CONVERSATION,
    "assistant": Section.CONVERSATION,
    "tool": Section.TOOL_RESULTS,
}
_SHORT_CACHE, _LONG_CACHE = 5 * limits.MINUTE, limits.HOUR  # the two lifetimes that providers offer


class Trace(Model):
    """What one request hands on to the next."""

    dropped: int = 0
    cleared: int = 0
    files_cleared: int = 0  # of the conversation's files, from the oldest
    refused_files: tuple[str, ...] = ()  # the ids of those that the model would not take
    asked_at: float = 0
    has_pauses: bool = False  # that outlast a short cache, but not a long one
    digests: tuple[int, ...] = ()  # format 1 placed its cache points by these; the next request drops them

    @property
    def cut(self) -> Cut:
        return Cut(self.dropped, self.cleared)

    def after(self, cut: Cut, files_cleared: int, now: float) -> Trace:
        pause = now - self.asked_at
        has_pauses = bool(self.asked_at) and pause < _LONG_CACHE and (self.has_pauses or pause > _SHORT_CACHE)
        return Trace(
            dropped=cut.dropped,
            cleared=cut.cleared,
            files_cleared=files_cleared,
            refused_files=self.refused_files,
            asked_at=now,
            has_pauses=has_pauses,
        )

    def refusing(self, ids: Sequence[str]) -> Trace:
        return self.model_copy(update={"refused_files": (*self.refused_files, *ids)[-limits.REFUSED_FILES :]})


@dataclass(frozen=True)
class Prompt:
    system: Sequence[tuple[Section, str]]
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    cache_after: Sequence[int] = ()  # positions in `system`
    cache_after_messages: Sequence[int] = ()  # positions in `messages`
    cache_lifetime: Literal["5m", "1h"] = "5m"
    trace: Trace | None = None
    lookup: Lookup | None = None  # a new one, which must be stored for later requests to repeat
    results_cleared: int = 0
    exchanges_left_out: int = 0
    files_cleared: int = 0
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # of its images and documents, by key

    def texts(self) -> list[tuple[Section, str]]:
        return [
            *self.system,
            *(
                (_SECTION_OF.get(message.role) or Section(message.section), message.content)
                for message in self.messages
            ),
            *((Section.FILES, each.text) for each in enclosures.enclosed(self.messages)),
            *((Section.TOOLS, tool.text) for tool in self.tools),
        ]

    def sizes(self) -> dict[Section, int]:
        """Estimated tokens, by section."""
        sizes: dict[Section, int] = {}
        for section, text in self.texts():
            sizes[section] = sizes.get(section, 0) + tokens(text)
        for each in enclosures.enclosed(self.messages):
            sizes[Section.FILES] += each.tokens
        return sizes

    def runtime_sizes(self) -> tuple[int, dict[Section, int]]:
        """The whole and each section, as the runtime limit counts them. It leaves out images and documents."""
        sizes: dict[Section, int] = {}
        for section, text in self.texts():
            sizes[section] = sizes.get(section, 0) + size(text)
        return runtime_tokens(sum(sizes.values())), {section: runtime_tokens(each) for section, each in sizes.items()}


def assemble(
    agent: Agent,
    settings: AgentContext,
    sources: Sources,
    history: History,
    previous: Trace,
    lookups: Sequence[Lookup] = (),
) -> Prompt:
    """`settings` are those that the conversation started with, and `lookups` all that it has stored."""
    draft = _Draft(agent, settings, sources, history, previous, previous.files_cleared)
    sent = in_force(lookups)
    grown = draft.grown(sent) if sent else None
    if grown and draft.fits(grown):
        return grown
    rebuilt = draft.with_fewer_files(sent).rebuilt(lookups, must_free_room=grown is not None)
    # A request can be over with nothing left to trim. A new start would then only lose the cache.
    is_futile = grown and not grown.lookup and len(sent) == 1 and rebuilt.trace == grown.trace
    return grown if grown and is_futile else rebuilt


@dataclass(frozen=True)
class _Draft:
    agent: Agent
    settings: AgentContext
    sources: Sources
    whole: History
    previous: Trace
    files_cleared: int

    @cached_property
    def history(self) -> History:
        """Without the files that are left out."""
        if not (self.files_cleared or self.previous.refused_files):
            return self.whole
        messages = enclosures.without(self.whole.messages, self.previous.refused_files, enclosures.REFUSED)
        return History(enclosures.without_oldest(messages, self.files_cleared))

    def with_fewer_files(self, sent: Sequence[Lookup]) -> _Draft:
        """Files are the first to go, oldest first. This turn's own go only if no provider would take them all."""
        draft = replace(
            self, files_cleared=enclosures.clearing_for_providers(self.history.messages, self.files_cleared)
        )
        earlier = len(enclosures.enclosed(self.whole.messages[: self._turn]))
        share = 1.0
        while sent and draft.files_cleared < earlier and not self._is_within(draft.grown(sent), share):
            draft, share = replace(draft, files_cleared=draft.files_cleared + 1), 1 - 1 / ROOM_LEFT
        return draft

    def grown(self, sent: Sequence[Lookup]) -> Prompt:
        """The last request, with what has been said and found since."""
        turn = self._turn
        # Some providers refuse text straight after a tool's result, so news waits for the next turn.
        news = addition(self.sources, turn, sent) if turn == len(self.history.messages) - 1 else None
        return self._prompt([*sent, news] if news else sent, self.previous.cut, news)

    def rebuilt(self, earlier: Sequence[Lookup], *, must_free_room: bool) -> Prompt:
        """A request with a new start, in place of the old one and all that was added to it."""
        lookup, cut, settings = start(self.sources, self._turn, earlier), WHOLE, self.settings
        if self._is_budgeted:
            fixed = sum(tokens(text) for _, text in self._system(lookup))
            fixed += sum(tokens(tool.text) for tool in self.sources.tools)
            history = self.history
            if any(message.reasoning for message in history.messages):
                history = History(_without_reasoning(history.messages, self._turn))
            kept_whole, last = settings.tool_results_kept_whole, self.previous.cut
            cut = choose_cut(history, fixed, settings.budget, kept_whole, last, must_free_room=must_free_room)
        return self._prompt([lookup], cut, lookup)

    def fits(self, prompt: Prompt) -> bool:
        suits_providers = enclosures.suit_providers(enclosures.enclosed(prompt.messages))
        return not self._slides and suits_providers and self._is_within(prompt)

    def _is_within(self, prompt: Prompt, share: float = 1) -> bool:
        if self._is_budgeted and sum(prompt.sizes().values()) > share * self.settings.budget:
            return False
        return prompt.runtime_sizes()[0] <= share * self.agent.spec.limits.max_context_tokens

    @property
    def _turn(self) -> int:
        """The position of the message that is being answered."""
        return self.history.start_of(self.history.current)

    @property
    def _is_budgeted(self) -> bool:
        return self.settings.mode == "budget" and not self.sources.step

    @property
    def _slides(self) -> bool:
        """A long flow sends only its latest messages, so no two of its requests begin alike."""
        return bool(self.sources.step) and len(self.history.messages) > limits.FLOW_MESSAGES

    def _system(self, lookup: Lookup) -> list[tuple[Section, str]]:
        text = instructions(self.agent, self.sources.variables, self.sources.step)
        return [(Section.INSTRUCTIONS, text), *lookup.blocks(self.sources)]

    def _prompt(self, lookups: Sequence[Lookup], cut: Cut, new: Lookup | None) -> Prompt:
        system, messages = self._system(lookups[0]), self._messages(lookups, cut)
        trace = self.previous.after(cut, self.files_cleared, self.sources.now)
        # Writing to a cache costs extra. It pays if a tool's result may follow, or once the conversation has gone on.
        goes_on = bool(self.sources.tools or self.previous.asked_at)
        points = _cache_points(messages) if goes_on and not self._slides else []
        return Prompt(
            system=system,
            messages=messages,
            tools=self.sources.tools,
            cache_after=[0, len(system) - 1] if goes_on else [0],  # other threads share the instructions
            cache_after_messages=points,
            cache_lifetime="1h" if trace.has_pauses else "5m",  # the long one costs more to write
            trace=trace,
            lookup=new,
            results_cleared=results_cleared(self.history, cut),
            exchanges_left_out=cut.dropped,
            files_cleared=self.files_cleared,
        )

    def _messages(self, lookups: Sequence[Lookup], cut: Cut) -> list[Message]:
        history = self.history
        messages = latest(history, limits.FLOW_MESSAGES) if self.sources.step else trimmed(history, cut)
        missing = len(history.messages) - len(messages)  # at the front, so that a later position is this much lower
        messages = _without_reasoning(messages, lookups[0].before - missing)
        for lookup in reversed(lookups[1:]):
            position, blocks = lookup.before - missing, lookup.blocks(self.sources)
            messages[position:position] = [Message("context", text, section=section.value) for section, text in blocks]
        return messages


def _without_reasoning(messages: Sequence[Message], end: int) -> list[Message]:
    """Reasoning from before a new start was signed against the old one."""
    return [
        replace(message, reasoning="") if message.reasoning and position < end else message
        for position, message in enumerate(messages)
    ]


def _cache_points(messages: Sequence[Message]) -> list[int]:
    """The end of the last request, and of this one. From a point, a provider looks back only 20 blocks for a match."""
    last = len(messages) - 1
    reply = next((position for position in range(last, 0, -1) if messages[position].role == "assistant"), None)
    return [reply - 1, last] if reply else [last]
