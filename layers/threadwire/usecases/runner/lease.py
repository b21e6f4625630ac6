"""The right to work on a thread. Every write goes through its head, so a runner that lost it writes nothing."""

from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.ports import QueueMessage
from threadwire.core.base.records import Conflict, Delete, Save, Write
from threadwire.core.thread.head import Head
from threadwire.core.thread.rows import Row
from threadwire.usecases.base.services import Services

_ATTEMPTS = 20
_SAFETY = 0.5  # for clocks that differ, and for the time that a call takes to leave


class LeaseLost(Exception):
    """Another runner has the thread, or this one has let it go."""


class StaleRead(Exception):
    """The thread changed between reading it and taking its lease."""


class _NewWork(Exception):
    pass


class Lease:
    """It is taken by the first commit, which spares a write. Any thread may call it."""

    def __init__(self, services: Services, head: Head, message: QueueMessage, hidden_at: float) -> None:
        self._services = services
        self._message = message
        self._until = hidden_at + limits.LEASE
        self._lock = services.runtime.lock()
        self._stored = head
        self._epoch = head.epoch + 1
        self.is_take_over = head.lease_until > 0
        self.is_held = False
        self.is_over = False
        self.arrivals_seen, self.signals_seen = head.arrivals, head.signals
        self.head = self._as_ours(head)

    @property
    def has_new_work(self) -> bool:
        return self.head.arrivals > self.arrivals_seen

    @property
    def has_new_signals(self) -> bool:
        return self.head.signals > self.signals_seen

    @property
    def next_beat(self) -> float:
        return self._until - limits.LEASE + limits.HEARTBEAT

    def commit(self, *writes: Write, change: Callable[[Head], None] | None = None) -> None:
        with self._lock:
            self._commit(writes, change)

    def beat(self) -> None:
        """The message is hidden first and for longer, so that it never comes back to a lease that is still live."""
        started = self._services.runtime.now()
        if self.is_over:
            raise LeaseLost
        keep_hidden(self._services, self._message)
        with self._lock:
            self._until = max(self._until, started + limits.LEASE)
            self._commit((), None)

    def confirm(self) -> None:
        """Call before each effect outside the table: this process may have been frozen since it last knew."""
        if self.is_over:
            raise LeaseLost
        if not self.is_held or self._services.runtime.now() > self._stored.lease_until - _SAFETY:
            self.beat()

    def release(self, *writes: Write, change: Callable[[Head], None], despite_new_work: bool = False) -> bool:
        """False, with nothing written, if work arrived: its wake-up may have met this lease and been dropped."""

        def let_go(head: Head) -> None:
            if head.arrivals > self.arrivals_seen and not despite_new_work:
                raise _NewWork
            change(head)
            head.lease_until = 0

        with self._lock:
            try:
                self._commit(writes, let_go)
            except _NewWork:
                return False
            self.is_over = True
            return True

    def abandon(self) -> None:
        """Write nothing more. The lease runs out, and a successor takes over."""
        self.is_over = True

    def _commit(self, writes: tuple[Write, ...], change: Callable[[Head], None] | None) -> None:
        added = sum(_rows_added(write) for write in writes)
        for _ in range(_ATTEMPTS):
            if self.is_over:
                raise LeaseLost
            head = self._as_ours(self._stored)
            head.rows += added
            if change:
                change(head)
            try:
                self._services.store.commit(Save(head), *writes)
            except Conflict as conflict:
                self._recover(conflict)
            else:
                self._stored = self.head = head
                self.is_held = True
                return
        raise Conflict({self.head.key(): self._stored})

    def _recover(self, conflict: Conflict) -> None:
        """Intake may rewrite the head at any time. Anyone else who did has taken the thread."""
        current = conflict.current.get(self._stored.key(), self._stored)
        only_head = conflict.current.keys() == {self._stored.key()}
        if not isinstance(current, Head) or (self.is_held and current.epoch != self._epoch):
            self.is_over = True
            raise LeaseLost
        if not self.is_held and (self.is_take_over or not only_head or current.epoch != self._stored.epoch):
            self.is_over = True
            raise StaleRead
        self._stored, self.head = current, self._as_ours(current)
        if not only_head:
            raise conflict

    def _as_ours(self, stored: Head) -> Head:
        head = stored.model_copy()
        if head.epoch != self._epoch:
            if self.is_take_over:
                head.doubt_epoch, head.doubt_until = self._epoch, max(head.doubt_until, head.holder_deadline)
            head.epoch, head.holder_deadline = self._epoch, self._message.deadline
            head.expect_work(self._services.runtime.now())
        head.lease_until = self._until
        return head


def keep_hidden(services: Services, message: QueueMessage) -> None:
    try:
        services.queues.hide(message.queue, message.receipt, limits.VISIBILITY)
    except Exception as error:  # the thread's timer stands in for the message
        services.telemetry.log("message_not_hidden", error=error)


def _rows_added(write: Write) -> int:
    if not isinstance(write.record, Row):
        return 0
    return -1 if isinstance(write, Delete) else int(write.record.revision is None)
