"""Telling the chat whether the agent is at work in a thread, for an app that has opted in to its agent features."""

from collections.abc import Callable

from threadwire.core.chat.errors import ChatError
from threadwire.core.thread.publisher import Publisher, SessionStatus
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Phase
from threadwire.usecases.base.services import Services

_MOST_FAILURES = 3


class StatusSign:
    """Nothing is stored. Each runner that has a part in a turn says it again, which also makes good a crash."""

    def __init__(self, services: Services, state: ThreadState, publisher: Publisher, guard: Callable[[], None]) -> None:
        self._services = services
        self._state = state
        self._publisher = publisher
        self._guard = guard
        self._is_wanted = services.config.connection.spec.agent_view is not None
        self._has_part = self._sees_a_turn() or bool(state.signals)  # a Stop may find a stale sign and no turn
        self._failures = 0

    @property
    def status(self) -> SessionStatus:
        turn = self._state.session.turn
        if turn and turn.phase is Phase.PAUSED:
            return SessionStatus.WAITING
        return SessionStatus.WORKING if turn else SessionStatus.IDLE

    def update(self) -> bool:
        """One call, if the chat shows something else."""
        state, status = self._state, self.status
        if not self._is_wanted or state.is_gone or not state.head.thread.root or self._failures >= _MOST_FAILURES:
            return False
        self._has_part |= self._sees_a_turn()
        if not self._has_part or status is self._publisher.session_status:
            return False
        self._guard()
        try:
            self._publisher.set_session_status(state.head.thread, status)
        except ChatError as error:
            self._services.telemetry.log("slack_call_failed", error=error, method="status", thread=state.head.thread)
            self._failures += 1 if error.passes_by_itself else _MOST_FAILURES
        return True

    def _sees_a_turn(self) -> bool:
        return bool(self._state.session.turn) or any(post.reply for post in self._state.posts)
