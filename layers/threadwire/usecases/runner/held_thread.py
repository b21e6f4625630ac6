"""A thread in the hands of a runner: its lease kept alive, its state kept in step with the table, and letting it go."""

from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.ports import Mailbox, QueueMessage
from threadwire.core.thread.head import Head, Told
from threadwire.core.turn import pauses, timers
from threadwire.core.turn.timers import TimerKind
from threadwire.core.turn.transitions import Phase
from threadwire.usecases.base.inbox import wake
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.lease import Lease, LeaseLost, StaleRead
from threadwire.usecases.runner.loading import Stored, read_thread, state_of

OUTBOX_PATIENCE = 40  # how long `outbox` waits for a post's next try; a longer wait is left to the sweep
_WRITES_HELD_BACK = 20
_WRITES_A_COMMIT = 99  # a transaction takes 100, and one is the head
_ROWS_READ_EAGERLY = 25


class HeldThread:
    def __init__(self, services: Services, stored: Stored, lease: Lease, message: QueueMessage) -> None:
        self._services = services
        self.lease = lease
        self.message = message
        self.state = state_of(services, stored, lease.head)
        self.began_at = self.state.now
        self.leaves_at = message.deadline - min(max((message.deadline - self.began_at) / 4, 1.5), 40)
        self.mailbox = services.runtime.mailbox()  # whatever should end the runner's wait is put here

    def while_held(self, work: Callable[[], None]) -> None:
        runtime = self._services.runtime
        stop = runtime.mailbox()
        heart = runtime.spawn(lambda: self._beat_until(stop))
        try:
            work()
        finally:
            self.lease.abandon()
            stop.put(True)
            heart.join(limits.HEARTBEAT)

    def catch_up(self) -> None:
        """Read the rows that have arrived, and the clock."""
        state, lease = self.state, self.lease
        if lease.is_over:
            raise LeaseLost if lease.is_held else StaleRead
        if len(state.writes) > _WRITES_HELD_BACK:
            self.flush()
        # Behind a running turn, more messages can only wait. To read them all each time would grow as their square.
        can_wait = state.call is not None and len(state.rows) > _ROWS_READ_EAGERLY and not lease.has_new_signals
        if lease.has_new_work and not can_wait:
            self.flush()
            if stored := read_thread(self._services, state.head.thread):
                state.rows = {row.key(): row for row in stored.rows} | state.rows
                lease.arrivals_seen, lease.signals_seen = stored.head.arrivals, stored.head.signals
        state.head, state.now = lease.head, self._services.runtime.now()
        state.leaving = state.now >= self.leaves_at

    def guard(self) -> None:
        """Call before each effect outside the table: it stores what must be on record, and makes sure of the lease."""
        if self.state.urgent or not self.lease.is_held:
            self.flush()
        self.lease.confirm()

    def flush(self) -> None:
        state = self.state
        writes, state.writes, state.urgent = list(state.writes.values()), {}, False
        # Only the marks that a take-over puts on many posts can pass what a transaction takes, and they can be split.
        for start in range(0, max(len(writes), int(not self.lease.is_held)), _WRITES_A_COMMIT):
            self.lease.commit(*writes[start : start + _WRITES_A_COMMIT], change=self._describe)

    def let_go(self, post_time: float | None, *, is_in_line: bool = False) -> bool:
        """Release the lease, and wake a successor or leave a timer. False if new work arrived for this runner.

        `post_time` is when a post next needs a call. A thread that `is_in_line` for a slot is woken with one.
        """
        state, lease = self.state, self.lease
        state.now = now = self._services.runtime.now()
        timer = timers.next_timer(state)
        wants_slot = timer is not None and timer.kind is TimerKind.FREE_SLOT
        wakes_turns = timer is not None and (timer.is_worth_a_runner(now) or (wants_slot and not is_in_line))
        wakes_outbox = not wakes_turns and post_time is not None and post_time <= now + OUTBOX_PATIENCE

        def leave_timer(head: Head) -> None:
            self._describe(head)
            has_more = head.arrivals > lease.arrivals_seen
            head.needs_agent = has_more or timer is not None
            head.due = earliest(post_time, timer.at if timer else None)
            if has_more or wakes_turns or wakes_outbox or wants_slot:
                head.due = now + limits.OVERDUE_AFTER
            if not (has_more or wakes_turns or wants_slot):
                head.waiting_since = None  # a message may still wait, but behind its own thread's turn
            if state.rows:
                head.keep_for(limits.PAUSE_TIMEOUT_MAX + limits.DAY, now)

        if len(state.writes) > _WRITES_A_COMMIT:
            self.flush()
        if not lease.release(*state.writes.values(), change=leave_timer, despite_new_work=state.leaving):
            return False
        if wakes_turns or lease.has_new_work:
            wake(self._services, lease.head, "turns")
            if lease.head.urgent_since and self.message.queue != "urgent":
                wake(self._services, lease.head, "urgent")
        elif wakes_outbox:
            wake(self._services, lease.head, "outbox")
        return True

    def _describe(self, head: Head) -> None:
        """Put in the head what intake and the sweep need to know of the turn."""
        state, turn = self.state, self.state.session.turn
        question = pauses.open_question(state)
        head.asking, head.question = pauses.asking(state), state.turn.prompt_ref if question else ""
        head.asks_approver = bool(question and question.data)
        if turn and turn.handle:
            head.note_handle(turn.id, turn.handle)
        head.only_by = turn.only_by if turn and turn.phase is Phase.PAUSED else ""
        head.active_at = max(head.active_at, state.session.context_used_at or 0)
        for writer in sorted(state.writers):
            head.note_person(writer)
        if state.has_slot:
            head.waiting_since = None
            head.may_tell_again(Told.NO_CAPACITY)
        is_unread = head.signals > self.lease.signals_seen
        if timers.is_urgent(state):
            head.urgent_since = head.urgent_since or state.now
        elif not (is_unread or state.signals or state.corrections):
            head.urgent_since = None

    def _beat_until(self, stop: Mailbox) -> None:
        runtime = self._services.runtime
        while not stop.get(max(self.lease.next_beat - runtime.now(), 0.1)):
            try:
                self.lease.beat()
            except LeaseLost, StaleRead:
                self.mailbox.put(True)
                return
            except Exception as error:
                self._services.telemetry.log("heartbeat_failed", error=error)
            if self.lease.has_new_work:
                self.mailbox.put(True)


def earliest(*times: float | None) -> float | None:
    return min((at for at in times if at is not None), default=None)
