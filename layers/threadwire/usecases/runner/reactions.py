"""The reaction that shows a message is waiting or running. It is on record before it is added, so none is left over."""

from contextlib import suppress
from functools import partial

from threadwire.core.base import limits
from threadwire.core.base.ports import Job
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.config.binding import Acknowledgment
from threadwire.core.thread.publisher import Publisher
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.base.services import Services

_AT_ONCE = 5


class Reactions:
    def __init__(self, services: Services, state: ThreadState, publisher: Publisher) -> None:
        self._services = services
        self._state = state
        self._publisher = publisher
        self._considered = set(state.session.reactions)
        self._adding: list[Job] = []
        self.planned: list[str] = []

    @property
    def held(self) -> int:
        return len(self._state.session.reactions) - len(self.planned)

    def plan(self) -> None:
        state = self._state
        for ask in [ask for ask in state.asks if ask.source == "person" and ask.ts not in self._considered]:
            self._considered.add(ask.ts)
            if (setting := self._setting(ask.binding)).enabled and len(self.planned) < _AT_ONCE:
                self.planned.append(ask.ts)
                state.session.reactions.append(ask.ts)
                state.session.reaction_emoji[ask.ts] = setting.emoji
                state.save(state.session)

    def add(self) -> None:
        """As many of those planned as the permit has room for, beside the runner: the answer must not wait for them."""
        allowed = self._publisher.permit.reactions
        for ts in self.planned[:allowed]:
            self._adding.append(self._services.runtime.spawn(partial(self._add, ts, self._emoji(ts))))
        for ts in self.planned[allowed:]:
            self._forget(ts)
        self.planned = []

    def next_time(self) -> float | None:
        return max(self._state.session.reactions_retry_at, self._state.now) if self._stale() else None

    def remove_next(self) -> None:
        state, ts = self._state, self._stale()[0]
        self.wait()
        try:
            self._publisher.remove_reaction(state.head.thread.channel, ts, self._emoji(ts))
        except ChatError as error:
            # While a post waits to be let into the channel, so does this.
            is_shut_out = error.remedy is Remedy.WAIT_FOR_ACCESS and any(post.is_pending for post in state.posts)
            if error.passes_by_itself or is_shut_out:
                state.session.reactions_retry_at = state.now + (error.retry_after or limits.MINUTE)
                state.save(state.session, urgent=False)
                return
        self._forget(ts)

    def wait(self) -> None:
        while self._adding:
            self._adding.pop().join(limits.SLACK_CALL_TIME)

    def _setting(self, binding_id: str = "") -> Acknowledgment:
        """That Binding's, or else the thread's."""
        route = self._state.route
        binding = self._services.config.binding(binding_id) or (route.binding if route else None)
        return binding.spec.chat.acknowledgment if binding else Acknowledgment()

    def _emoji(self, ts: str) -> str:
        return self._state.session.reaction_emoji.get(ts) or self._setting().emoji

    def _stale(self) -> list[str]:
        waiting = {ask.ts for ask in self._state.asks}
        return [ts for ts in self._state.session.reactions if ts not in waiting]

    def _forget(self, ts: str) -> None:
        self._state.session.reactions.remove(ts)
        self._state.session.reaction_emoji.pop(ts, None)
        self._state.save(self._state.session, urgent=False)

    def _add(self, ts: str, emoji: str) -> None:
        with suppress(ChatError):
            self._publisher.add_reaction(self._state.head.thread.channel, ts, emoji)
