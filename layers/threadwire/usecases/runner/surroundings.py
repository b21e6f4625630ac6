"""What a turn's messages point to in the chat: linked threads, the channel's recent messages, and the place itself."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from threadwire.core.agents.messages import Place, Remark
from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.chat.links import LinkFault, MessageLink, NotReadable
from threadwire.core.thread.rows import Ask
from threadwire.core.turn import background
from threadwire.core.turn.background import Background
from threadwire.usecases.base.channel_names import name_of
from threadwire.usecases.base.chat_reader import ChatReader, Reading
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.incoming_files import IncomingFiles, SharedFile

_NAME_TIME = 1  # the channel's name is not worth a longer wait


class Surroundings:
    """All of it is read at once, from the moment that it is known to be needed."""

    def __init__(self, services: Services, reader: ChatReader, asks: Sequence[Ask]) -> None:
        self._reader, self._runtime, here = reader, reader.runtime, reader.here
        self._began = self._runtime.now()
        self._links: dict[MessageLink, tuple[Pending[Reading], bool]] = {}  # with whether the turn's own words hold it
        self._has_more_links = False
        self._recent: Pending[Reading] | None = None
        self._name: Pending[str] | None = None
        if not reader.chat.is_direct(here.channel):
            if not reader.binding.spec.agent.agent_ref:
                self._name = Pending(self._runtime, partial(name_of, services, here.channel))
            first, most = asks[0], reader.binding.spec.chat.recent_messages
            if most and first.source == "person" and first.ts == here.root and not first.fresh:
                self._recent = Pending(self._runtime, partial(reader.channel, "", first.ts, most, without=first.ts))
        for ask in asks:
            # An alert's prompt quotes whatever its sender wrote, and links to its own message.
            if ask.source == "person":
                self._follow(ask.text, ask.author, is_own=True)

    def follow_earlier(self, remarks: Sequence[Remark]) -> None:
        """Links that people posted before they turned to the agent, with the rights of whoever asks now."""
        for remark in reversed(remarks):
            if not remark.from_agent:
                self._follow(remark.text, self._reader.asker, is_own=False)

    def gathered(self, files: IncomingFiles) -> Background:
        """The files on a linked message join `files`."""
        found = Background(notices=(background.TOO_MANY_LINKS,) if self._has_more_links else ())
        deadline = self._runtime.now() + limits.LINK_TIME
        if self._recent:
            reading = self._result(self._recent, deadline)
            is_read = isinstance(reading, Reading)
            blocks = (reading.block,) if isinstance(reading, Reading) else ("[The channel could not be read.]",)
            found = found.joined(Background((), blocks, () if is_read else (background.CHANNEL_UNREAD,)))
        for link, (pending, is_own) in self._links.items():
            if isinstance(reading := self._result(pending, deadline), Reading):
                files.fetch(SharedFile(file, "a linked message") for file in reading.files)
                found = found.joined(Background(blocks=(reading.block,)))
            else:
                permalink = self._reader.chat.permalink(link.channel, link.ts)
                found = found.joined(background.missing_link(permalink, reading, is_told=is_own))
        return found

    def place(self) -> Place:
        here = self._reader.here
        place = Place(channel=here.channel, thread=here.root or "")
        if here.root:
            place.permalink = self._reader.chat.permalink(here.channel, here.root)
        if self._name:
            with suppress(Exception):  # the turn does not need it
                place.channel_name = self._name.result(max(self._began + _NAME_TIME - self._runtime.now(), 0))
        return place

    def _follow(self, text: str, asker: str, *, is_own: bool) -> None:
        reader = replace(self._reader, asker=asker)
        for link in reader.chat.links(text):
            is_known = any(link[:2] == known[:2] for known in self._links)
            is_here = link.thread == reader.here
            # The agent has this thread, but a reply that somebody points at may have been cut short or left out.
            if is_known or (is_here and (link.ts == link.root or not is_own)):
                continue
            if len(self._links) < limits.LINKS_A_TURN:
                self._links[link] = (Pending(self._runtime, partial(reader.follow, link, alone=is_here)), is_own)
            else:
                self._has_more_links |= is_own

    def _result(self, pending: Pending[Reading], deadline: float) -> Reading | LinkFault:
        try:
            return pending.result(max(deadline - self._runtime.now(), 0))
        except NotReadable as error:
            return error.fault
        except TimeoutError:
            return LinkFault.UNREACHABLE
