"""All that a runner does to the chat: the open reply, the closed posts, the reactions and the status."""

from collections.abc import Callable
from dataclasses import replace

from threadwire.core.thread.publisher import SessionStatus
from threadwire.core.turn import outbox
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.courier import Courier
from threadwire.usecases.runner.live import LiveReply
from threadwire.usecases.runner.reactions import Reactions
from threadwire.usecases.runner.session_status import StatusSign


class Display:
    """Each step makes at most one call, so that the runner can listen to its agent in between.

    `guard` stores what must be on record before a call, and makes sure of the lease.
    """

    def __init__(self, services: Services, state: ThreadState, guard: Callable[[], None]) -> None:
        self._state = state
        self._guard = guard
        self._publisher = services.open_publisher()
        self._courier = Courier(services, state, self._publisher, guard)
        self._reactions = Reactions(services, state, self._publisher)
        self._sign = StatusSign(services, state, self._publisher, guard)
        self._live = LiveReply(state, self._courier, self._publisher)

    def plan(self) -> None:
        """Note the reactions that new asks should get, so that they are stored with the runner's next write."""
        self._reactions.plan()

    def show_live(self) -> bool:
        """One step towards all that the thread should show, the open reply included. False if none is due."""
        reactions = self._reactions
        reactions.plan()
        self._live.replace_if_closed()
        if reactions.planned or self._live.wants_permit():
            self._guard()
            need = replace(self._live.need(), reactions=len(reactions.planned), reactions_held=reactions.held)
            self._publisher.renew_permit(need)
            self._live.asked()
            reactions.add()
        return self.tidy() or (not self._state.waits_for_chat and self._live.write()) or self._sign.update()

    def tidy(self) -> bool:
        """One step for a closed post or, after those, for a reaction. False if none is due."""
        # The end of work is told before its last post, so that after a crash there is still a post to come back for.
        if (self._sign.status is not SessionStatus.WORKING and self._sign.update()) or self._courier.deliver_next():
            return True
        if self._reactions.next_time() != self._state.now:
            return False
        self._guard()
        self._reactions.remove_next()
        return True

    def next_time(self) -> float | None:
        """When `tidy` next has something to do."""
        times = (outbox.next_time(self._state), self._reactions.next_time())
        return min((at for at in times if at is not None), default=None)

    def live_time(self) -> float | None:
        """When the open reply may next change, if no event comes."""
        return self._live.next_time()

    def close(self) -> None:
        self._reactions.wait()
        self._publisher.close()
