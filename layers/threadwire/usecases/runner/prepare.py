"""Reading from the chat what a turn's request needs. Nothing here may keep the turn from starting."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from threadwire.core.agents.messages import AgentError
from threadwire.core.agents.port import Agent
from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId, ts_order
from threadwire.core.chat.messages import ChatMessage
from threadwire.core.config import Binding
from threadwire.core.thread.head import ANYONE, Head
from threadwire.core.thread.rows import Ask
from threadwire.core.turn import briefing
from threadwire.core.turn.background import Background
from threadwire.core.turn.briefing import Gap, Missed
from threadwire.core.turn.events import Prepared
from threadwire.core.turn.session import Session
from threadwire.usecases.base import chat_reader
from threadwire.usecases.base.chat_reader import ChatReader
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.incoming_files import IncomingFiles, SharedFile
from threadwire.usecases.runner.surroundings import Surroundings
from threadwire.usecases.triggers.seen_before import seen_before

_LONGEST_WAIT = 10


@dataclass
class Preparation:
    """It runs beside the runner, so it has its own copies of the session and the asks."""

    services: Services
    agent: Agent
    binding: Binding
    head: Head
    session: Session
    asks: Sequence[Ask]

    def __post_init__(self) -> None:
        assert self.session.turn
        self.chat, self.runtime = self.services.chat, self.services.runtime
        # At four characters a token, each block and the files' text may take a quarter of a budget.
        self._room = briefing.budget(self.session) or limits.TEXT_EXCERPT_BYTES
        asker = self.session.turn.requester if self.session.turn.source == "person" else ""
        block_units = min(self._room, limits.READ_BLOCK_UNITS)
        self._reader = ChatReader(self.chat, self.runtime, self.binding, self.head.thread, asker, block_units)

    def run(self) -> Prepared:
        authors = [ask.author for ask in reversed(self.asks) if ask.source == "person"]
        actors = Pending(self.runtime, partial(self._reader.actors, authors))
        files = IncomingFiles(self.services, self.binding, self.head.thread)
        files.fetch(SharedFile(file) for ask in self.asks for file in ask.files)
        surroundings = Surroundings(self.services, self._reader, self.asks)
        history = Pending(self.runtime, partial(seen_before, self.services, self._reader, self.head, self.asks))
        # An agent seldom forgets, so the thread is read while it is asked, and read again if it has.
        was_forgotten = Pending(self.runtime, lambda: not self.session.recap and self._was_forgotten())
        gap, missed, writers = self._read(is_recap=self.session.recap)
        if was_forgotten.result():
            gap, missed, writers = self._read(is_recap=True)
        is_recap = self.session.recap or was_forgotten.result()
        files.fetch(SharedFile(file, "an earlier message of this thread") for file in missed.files)
        surroundings.follow_earlier([*filter(None, [missed.root]), *missed.replies])
        background = surroundings.gathered(files).joined(files.gathered(min(self._room, limits.TEXT_EXCERPT_BYTES)))
        background = background.joined(Background(blocks=tuple(history.result())))
        request = briefing.request(self.session, self.asks, actors.result(), missed, background, is_recap=is_recap)
        request.place = surroundings.place()
        briefed = briefing.briefed(self.head, self.asks, gap, missed, request)
        briefed.has_approver = self._has_approver()
        return Prepared(request, briefed, writers, background.notices)

    def _read(self, *, is_recap: bool) -> tuple[Gap | None, Missed, tuple[str, ...]]:
        gap = briefing.gap(self.head, self.session, self.binding.id, self.asks, is_recap=is_recap)
        return (gap, *self._missed(gap)) if gap else (None, Missed(), ())

    def _was_forgotten(self) -> bool:
        """An agent that has restarted may accept the context's id, and know nothing of it."""
        with suppress(AgentError):  # the send will meet the same trouble, and deal with it
            return self.session.last_task is not None and not self.agent.remembers(self.session.last_task)
        return False

    def _has_approver(self) -> bool:
        interactions = self.binding.spec.interactions
        if (
            self.chat.is_direct(self.head.thread.channel)
            and interactions.tool_approvals
            and interactions.approver_groups
        ):
            with suppress(ChatError):  # a press is checked in any case
                return self.chat.is_in_any(self.asks[-1].author, interactions.approver_groups)
        return True

    def _missed(self, gap: Gap) -> tuple[Missed, tuple[str, ...]]:
        """With the people who wrote it. Those whom the head knows are looked up while a new thread is read."""
        skipped = {ANYONE, *(ask.author for ask in self.asks)}
        known = [] if gap.oldest else [user for user in self.head.people if user not in skipped]
        early = Pending(self.runtime, partial(self._reader.actors, chat_reader.foremost_first(known)))
        try:
            try:
                unseen = self._unseen(gap)
            except ChatError as error:
                if not error.passes_by_itself or error.retry_after > _LONGEST_WAIT:
                    raise
                self.runtime.sleep(error.retry_after)
                unseen = self._unseen(gap)
        except ChatError as error:
            self.services.telemetry.log("thread_unread", error=error, thread=self.head.thread)
            return Missed(is_unread=True), ()
        root = [unseen.pop(0)] if unseen and unseen[0].ts == self.head.thread.root else []
        # The chat gives the oldest first, so past the window the latest replies were not reached.
        latest = unseen[-limits.CONTEXT_REPLIES :] if len(root) + len(unseen) <= limits.CONTEXT_WINDOW_MESSAGES else []
        shown = [*root, *latest]
        if set(known).intersection(chat_reader.writers(shown)):
            early.wait()
        remarks = self._reader.remarks(shown)
        for message, remark in zip(shown, remarks, strict=True):
            remark.author += ", edited since you read it" if message.ts in gap.edited else ""
        replies = remarks[len(root) :]
        kept = briefing.latest_exchanges(replies) if gap.is_recap else replies
        told = zip([*root, *latest[len(latest) - len(kept) :]], [*remarks[: len(root)], *kept], strict=True)
        files = [file for message, remark in reversed(list(told)) if not remark.from_agent for file in message.files]
        later = [message.ts for message in latest if ts_order(message.ts) > ts_order(self.asks[-1].ts)]
        missed = Missed(remarks[0] if root else None, kept, len(unseen) - len(kept), files=files, later=later)
        return missed, tuple(chat_reader.writers(shown))

    def _unseen(self, gap: Gap) -> list[ChatMessage]:
        thread, last, own = self.head.thread, self.asks[-1].ts, {ask.ts for ask in self.asks}
        places = [(thread, gap.oldest)]
        if self.chat.is_direct(thread.channel):  # there, messages outside the thread go on from it
            places.append((ThreadId.of(thread.channel, "top"), gap.oldest or thread.root or ""))
        # A message that waited for another agent's turn is older than that agent's answer, which all have now read.
        takes_later = bool(self.session.turn and self.session.turn.follows_another)
        latest = "" if takes_later else last
        read = (self.chat.messages(place, oldest=oldest, latest=latest) for place, oldest in places)
        wanted = (
            message
            for message in chain.from_iterable(read)
            if gap.holds(message)
            and message.ts not in own
            and (ts_order(message.ts) < ts_order(last) or (takes_later and message.binding))
        )
        found = {message.ts: message for message in islice(wanted, limits.CONTEXT_WINDOW_MESSAGES + 1)}
        return self._reader.admitted([found[ts] for ts in sorted(found, key=ts_order)])
