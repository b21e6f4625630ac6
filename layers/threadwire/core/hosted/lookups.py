"""What a request holds besides the instructions and the conversation: the time, memory, language, screen and passages.

Providers cache a request by its start, and sign reasoning against it. So what was looked up is stored, and every later
request repeats it word for word. A turn adds only what is new.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.untrusted import untrusted_block
from threadwire.core.config.agent import Step
from threadwire.core.hosted.instructions import date_and_time, headed
from threadwire.core.hosted.messages import Message, ToolSpec

Entries = Sequence[tuple[str, str]]

_MEMORY_RULE = "Noted earlier, from this person's own words. Where this conversation differs, go with the conversation."
_FACTS_RULE = (
    "Use a fact only where it helps, and do not recite them. "
    "The person can write `show my memory` to see them, or `forget me` to erase them."
)
_SCREEN_RULE = "Where this thread is. The latest Screen is how it stands now."
_PASSAGES_RULE = "The best matches for a message, less those that were given before."
_SCREEN_UNREAD = (("screen", "could not be read"),)


@dataclass(frozen=True)
class Sources:
    """What was found for this turn."""

    now: float
    variables: Mapping[str, str] = field(default_factory=dict)
    past_conversations: Entries = ()
    facts: Sequence[str] = ()
    language: str = ""  # once the conversation has switched to it
    screen: Entries = ()
    passages: Entries = ()
    tools: Sequence[ToolSpec] = ()
    step: Step | None = None  # of a flow

    @property
    def memories(self) -> dict[str, tuple[Section, tuple[str, str]]]:
        """Each line of the person's memory, by its digest."""
        past = [(Section.PAST_CONVERSATIONS, each) for each in self.past_conversations[: limits.PAST_CONVERSATIONS]]
        facts = [(Section.FACTS, ("fact", fact)) for fact in self.facts[: limits.REMEMBERED_FACTS]]
        return {hashlib.sha256(ascii(line[1]).encode()).hexdigest()[:12]: line for line in [*past, *facts]}


class Lookup(Model):
    """What one turn put into the request. An empty field adds nothing."""

    before: int  # the position in the conversation of the message that began the turn
    is_start: bool = False  # it goes at the start of the request, and replaces all earlier ones
    time: str = ""
    # Digests, and never the lines: they are sent only on their person's turns, and only until they are erased.
    memories: tuple[str, ...] = ()
    language: str = ""
    screen: tuple[tuple[str, str], ...] = ()
    passages: tuple[tuple[str, str], ...] = ()

    def stored(self) -> Message:
        return Message("context", self.model_dump_json(exclude_defaults=True))

    def blocks(self, sources: Sources) -> list[tuple[Section, str]]:
        known = sources.memories
        memories = [known[digest] for digest in self.memories if digest in known]
        past = [entry for section, entry in memories if section is Section.PAST_CONVERSATIONS]
        facts = [entry for section, entry in memories if section is Section.FACTS]
        language = self.language and f"Reply in {self.language}, whatever language is remembered or was used before."
        blocks = [
            (Section.INSTRUCTIONS, self.time),
            (Section.PAST_CONVERSATIONS, _fenced("Past conversations", _MEMORY_RULE, past)),
            (Section.FACTS, _fenced("Remembered facts", f"{_MEMORY_RULE} {_FACTS_RULE}", facts)),
            (Section.LANGUAGE, language and headed("Language", language)),
            (Section.SCREEN, _fenced("Screen", _SCREEN_RULE, self.screen)),
            (Section.KNOWLEDGE, _fenced("Knowledge passages", _PASSAGES_RULE, self.passages)),
        ]
        return [(section, text) for section, text in blocks if text]


def in_force(lookups: Sequence[Lookup]) -> list[Lookup]:
    """The latest start, and all that was added after it."""
    starts = [number for number, lookup in enumerate(lookups) if lookup.is_start]
    return list(lookups[starts[-1] :]) if starts else []


def start(sources: Sources, before: int, earlier: Sequence[Lookup]) -> Lookup:
    """All as it stands now. The conversation's first passages stay, since they are the runbook of what began it."""
    found = [lookup.passages for lookup in earlier if lookup.passages] or [()]
    latest = sources.passages or found[-1]
    return Lookup(
        before=before,
        is_start=True,
        time=date_and_time(sources.now),
        memories=tuple(sources.memories),
        language=sources.language,
        screen=tuple(sources.screen),
        passages=tuple(dict.fromkeys([*found[0], *latest])),
    )


def addition(sources: Sources, before: int, sent: Sequence[Lookup]) -> Lookup | None:
    """What `sent` does not yet say, if anything."""
    time, language, screen = "", "", tuple[tuple[str, str], ...]()
    for lookup in sent:
        time, language, screen = lookup.time or time, lookup.language or language, lookup.screen or screen
    memories = {digest for lookup in sent for digest in lookup.memories}
    passages = {passage for lookup in sent for passage in lookup.passages}
    time_now, screen_now = date_and_time(sources.now), tuple(sources.screen) or (screen and _SCREEN_UNREAD)
    news = Lookup(
        before=before,
        time=time_now if time_now != time else "",
        memories=tuple(digest for digest in sources.memories if digest not in memories),
        language=sources.language if sources.language != language else "",
        screen=screen_now if screen_now != screen else (),
        passages=tuple(passage for passage in sources.passages if passage not in passages),
    )
    return None if news == Lookup(before=before) else news


def _fenced(heading: str, rule: str, entries: Entries) -> str:
    if not entries:
        return ""
    room = 2 * limits.PASSAGE_UNITS  # for the indentation of each line
    block = untrusted_block(
        heading.lower(), entries, entry_units=room, block_units=2 * room * len(entries), keep="first"
    )
    return headed(heading, f"{rule}\n{block}")
