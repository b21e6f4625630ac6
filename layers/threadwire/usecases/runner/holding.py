"""What every runner does: hold a thread's lease, keep the table in step, deliver its posts, and leave a timer."""

from threadwire.core.base import limits
from threadwire.core.base.ports import Mailbox, QueueMessage
from threadwire.core.thread.head import Head
from threadwire.core.turn import machine, pauses
from threadwire.core.turn.session import Phase
from threadwire.usecases.base.inbox import wake
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.display import Display
from threadwire.usecases.runner.lease import Lease, LeaseLost, StaleRead
from threadwire.usecases.runner.loading import Stored, read_thread, state_of

_WRITES_HELD_BACK = 20  # a transaction takes 100
_WRITES_A_COMMIT = 99
_OUTBOX_PATIENCE = 40  # a longer wait is left to the thread's timer
_AGENT_PATIENCE = 16


class Runner:
    """As it stands it serves `outbox`. `TurnRunner` adds the agent."""

    serves_agent = False

    def __init__(self, services: Services, stored: Stored, lease: Lease, delivery: QueueMessage) -> None:
        self.services = services
        self.lease = lease
        self.state = state_of(services, stored, lease.head)
        self.deadline = delivery.deadline
        self.leaves_at = self.deadline - min(max((self.deadline - self.state.now) / 4, 1.5), 40)
        self.mailbox = services.runtime.mailbox()
        self.display = Display(services, self.state, self.guard)

    def run(self) -> None:
        runtime = self.services.runtime
        stop = runtime.mailbox()
        heart = runtime.spawn(lambda: self._beat_until(stop))
        try:
            while not self.step():
                pass
        finally:
            self.lease.abandon()
            stop.put(True)
            self.close()
            heart.join(limits.HEARTBEAT)

    def step(self) -> bool:
        """True once the thread is let go."""
        self.catch_up()
        state = self.state
        if not state.leaving and self.display.tidy():
            return False
        slack_time = self.slack_time()
        is_soon = slack_time is not None and slack_time < min(state.now + _OUTBOX_PATIENCE, self.leaves_at)
        return (
            self.wait(slack_time) if slack_time and is_soon and not self.is_near(self.agent_time()) else self.let_go()
        )

    def close(self) -> None:
        self.display.close()

    def catch_up(self) -> None:
        state = self.state
        if self.lease.is_over:
            raise LeaseLost if self.lease.is_held else StaleRead
        if len(state.writes) > _WRITES_HELD_BACK:
            self.flush()
        if self.lease.has_new_work:
            self.flush()
            if stored := read_thread(self.services, state.head.thread):
                state.rows = {row.key(): row for row in stored.rows} | state.rows
                self.lease.arrivals_seen = stored.head.arrivals
        state.head, state.now = self.lease.head, self.services.runtime.now()
        state.leaving = state.now >= self.leaves_at

    def wait(self, until: float) -> bool:
        self.flush()
        self.mailbox.get(until - self.services.runtime.now())
        return False

    def slack_time(self) -> float | None:
        return self.display.next_time()

    def agent_time(self) -> float | None:
        return machine.next_time(self.state)

    def guard(self) -> None:
        if self.state.urgent or not self.lease.is_held:
            self.flush()
        self.lease.confirm()

    def flush(self) -> None:
        state = self.state
        writes, state.writes, state.urgent = list(state.writes.values()), {}, False
        # Only the marks that a take-over puts on many posts can pass what a transaction takes, and they can be split.
        for start in range(0, max(len(writes), int(not self.lease.is_held)), _WRITES_A_COMMIT):
            self.lease.commit(*writes[start : start + _WRITES_A_COMMIT], change=self._describe)

    def let_go(self) -> bool:
        """False if new work arrived, and is this runner's to do."""
        state, now = self.state, self.services.runtime.now()
        slack_time, agent_time = self.slack_time(), self.agent_time()
        wakes_turns = self.is_near(agent_time)
        wakes_outbox = not wakes_turns and slack_time is not None and slack_time <= now + _OUTBOX_PATIENCE

        def leave_timer(head: Head) -> None:
            self._describe(head)
            has_more = head.arrivals > self.lease.arrivals_seen
            head.needs_agent = has_more or agent_time is not None
            head.due = earliest(slack_time, agent_time)
            if has_more or wakes_turns or wakes_outbox:
                head.due = now + limits.OVERDUE_AFTER
            if not has_more and not wakes_turns:
                head.waiting_since = None  # for whatever it waits, it is not for a runner
            if state.rows:
                head.keep_for(limits.PAUSE_TIMEOUT_MAX + limits.DAY, now)

        if len(state.writes) > _WRITES_A_COMMIT:
            self.flush()
        if not self.lease.release(*state.writes.values(), change=leave_timer, despite_new_work=state.leaving):
            return False
        if wakes_turns or self.lease.has_new_work:
            wake(self.services, self.lease.head, "turns")
        elif wakes_outbox:
            wake(self.services, self.lease.head, "outbox")
        return True

    def is_near(self, agent_time: float | None) -> bool:
        """Whether a runner should wait for it, and not the thread's timer. A pause holds no runner."""
        turn = self.state.session.turn
        patience = 0 if turn and turn.phase is Phase.PAUSED else _AGENT_PATIENCE
        return agent_time is not None and agent_time <= self.services.runtime.now() + patience

    def _describe(self, head: Head) -> None:
        """What intake and the sweep need to know of the work."""
        head.asking = pauses.asking(self.state)
        if self.serves_agent:
            head.waiting_since = None

    def _beat_until(self, stop: Mailbox) -> None:
        runtime = self.services.runtime
        while not stop.get(max(self.lease.next_beat - runtime.now(), 0.1)):
            try:
                self.lease.beat()
            except (LeaseLost, StaleRead):
                self.mailbox.put(True)
                return
            except Exception as error:
                self.services.telemetry.log("heartbeat_failed", error=error)
            if self.lease.has_new_work:
                self.mailbox.put(True)


def earliest(*times: float | None) -> float | None:
    return min((at for at in times if at is not None), default=None)
