"""Reading from the chat what a turn's request needs. Nothing here may keep the turn from starting."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from threadwire.core.agents.messages import Actor, AgentError, Remark
from threadwire.core.agents.port import Agent
from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.base.ports import Runtime, Telemetry
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId, ts_order
from threadwire.core.chat.messages import ChatMessage
from threadwire.core.chat.port import Chat
from threadwire.core.config import Binding
from threadwire.core.thread.head import Head
from threadwire.core.thread.rows import Ask
from threadwire.core.turn import briefing
from threadwire.core.turn.briefing import Gap, Missed
from threadwire.core.turn.events import Prepared
from threadwire.core.turn.session import Session

_AUTHORS_NAMED = 8  # each is a call to the chat; the others go by their ids
_LONGEST_WAIT = 10


@dataclass
class Preparation:
    """It runs beside the runner, so it has its own copies of the session and the asks."""

    chat: Chat
    runtime: Runtime
    telemetry: Telemetry
    agent: Agent
    binding: Binding
    head: Head
    session: Session
    asks: Sequence[Ask]

    def run(self) -> Prepared:
        authors = [ask.author for ask in reversed(self.asks) if ask.source == "person"]
        actors = Pending(self.runtime, partial(self._actors, authors))
        is_recap = self.session.recap or self._was_forgotten()
        gap = briefing.gap(self.head, self.session, self.asks, is_recap=is_recap)
        missed, writers = self._missed(gap) if gap else (Missed(), ())
        request = briefing.request(self.session, self.asks, actors.result(), missed, is_recap=is_recap)
        briefed = briefing.briefed(self.head, self.asks, gap, missed, request)
        briefed.has_approver = self._has_approver()
        return Prepared(request, briefed, writers)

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

    def _actors(self, users: Iterable[str]) -> dict[str, Actor]:
        actors = {user: Actor(id=user) for user in users}
        named = [Pending(self.runtime, partial(self.chat.actor, user)) for user in islice(actors, _AUTHORS_NAMED)]
        for user, actor in zip(list(actors), named, strict=False):
            with suppress(ChatError):
                actors[user] = actor.result()
        return actors

    def _missed(self, gap: Gap) -> tuple[Missed, tuple[str, ...]]:
        """With the people who wrote it."""
        try:
            try:
                unseen = self._unseen(gap)
            except ChatError as error:
                if not error.passes_by_itself or error.retry_after > _LONGEST_WAIT:
                    raise
                self.runtime.sleep(error.retry_after)
                unseen = self._unseen(gap)
        except ChatError as error:
            self.telemetry.log("thread_unread", error=error, thread=self.head.thread)
            return Missed(is_unread=True), ()
        root = [unseen.pop(0)] if unseen and unseen[0].ts == self.head.thread.root else []
        # The chat gives the oldest first, so past the window the latest replies were not reached.
        latest = unseen[-limits.CONTEXT_REPLIES :] if len(root) + len(unseen) <= limits.CONTEXT_WINDOW_MESSAGES else []
        shown = [*root, *latest]
        writers = [message.user for message in [*root, *reversed(shown)] if message.user and not message.bot_id]
        actors = Pending(self.runtime, partial(self._actors, writers))
        texts = self.chat.texts(shown)
        remarks = [_remark(message, text, actors.result(), gap) for message, text in zip(shown, texts, strict=True)]
        opening = remarks.pop(0) if root else None
        kept = briefing.latest_exchanges(remarks) if gap.is_recap else remarks
        return Missed(opening, kept, len(unseen) - len(kept)), tuple(writers)

    def _unseen(self, gap: Gap) -> list[ChatMessage]:
        thread, last, own = self.head.thread, self.asks[-1].ts, {ask.ts for ask in self.asks}
        places = [(thread, gap.oldest)]
        if self.chat.is_direct(thread.channel):  # there, messages outside the thread go on from it
            places.append((ThreadId.of(thread.channel, "top"), gap.oldest or thread.root or ""))
        read = (self.chat.messages(place, oldest=oldest, latest=last) for place, oldest in places)
        wanted = (
            message
            for message in chain.from_iterable(read)
            if gap.holds(message) and ts_order(message.ts) < ts_order(last) and message.ts not in own
        )
        found = {message.ts: message for message in islice(wanted, limits.CONTEXT_WINDOW_MESSAGES + 1)}
        return [found[ts] for ts in sorted(found, key=ts_order) if self._is_admitted(found[ts])]

    def _is_admitted(self, message: ChatMessage) -> bool:
        if self.binding.spec.chat.external_users == "allow" or not message.may_be_external:
            return True
        try:
            return bool(message.user) and not self.chat.person(message.user).is_external
        except ChatError:
            return False


def _remark(message: ChatMessage, text: str, actors: dict[str, Actor], gap: Gap) -> Remark:
    author = message.user or message.bot_id
    name = "You, the agent" if message.is_ours else actors[author].name if author in actors else message.bot_name
    edited = ", edited since you read it" if message.ts in gap.edited else ""
    text = briefing.with_files(text, message.files)
    return Remark(author=f"{name} ({author}){edited}".lstrip(), text=text, from_agent=message.is_ours)
