"""Giving a thread something to do: one transaction, then a wake-up."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.records import Conflict, Save, Write
from threadwire.core.thread.head import Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask, Correction, Row, Signal
from threadwire.core.thread.wake_up import WakeUp
from threadwire.usecases.base.services import Services

_ATTEMPTS = 10


class Change(NamedTuple):
    rows: Sequence[Row] = ()
    writes: Sequence[Write] = ()  # claims, audit entries and whatever else must stand or fall with the rows


def read_head(services: Services, thread: str) -> Head:
    return services.store.get(Head, Head.key_of(thread)) or Head(thread=thread)


def change_thread(services: Services, head: Head, decide: Callable[[Head], Change | None]) -> Head:
    """Store what `decide` makes of the head, which it may change; it is asked again if the head was stale.

    So a new `Head` is a fair guess for a new thread, and spares a read. Raises `Conflict` if one of `writes` was stale.
    """
    for _ in range(_ATTEMPTS):
        if (change := decide(head)) is None:
            return head
        _admit(head, change.rows, services.runtime.now())
        try:
            services.store.commit(Save(head), *map(Save, change.rows), *change.writes)
        except Conflict as conflict:
            if conflict.current.keys() != {head.key()}:
                raise
            current = conflict.current[head.key()]
            head = current if isinstance(current, Head) else Head(thread=head.thread)
        else:
            _wake_for(services, head, change.rows)
            return head
    raise Conflict({head.key(): head})


def change_threads(services: Services, heads: Sequence[Head], rows: Sequence[Row], writes: Sequence[Write]) -> None:
    """The same for any number of threads in one transaction, tried once. Raises `Conflict`."""
    for head in heads:
        _admit(head, [row for row in rows if row.thread == head.thread], services.runtime.now())
    if heads or writes:
        services.store.commit(*map(Save, [*heads, *rows]), *writes)
    for head in heads:
        _wake_for(services, head, [row for row in rows if row.thread == head.thread])


def _wake_for(services: Services, head: Head, rows: Sequence[Row]) -> None:
    if rows:
        wake(services, head, "outbox" if all(isinstance(row, Post) for row in rows) else "turns")
    if any(map(_is_urgent, rows)):
        wake(services, head, "urgent")


def wake(services: Services, head: Head, queue: Literal["turns", "urgent", "outbox"], **flags: bool) -> None:
    services.queues.send(queue, WakeUp(head.thread, **flags).dumps(), head.group)


def wake_for_what_is_due(services: Services, head: Head) -> None:
    wake(services, head, "turns" if head.needs_agent else "outbox")
    if head.urgent_since:
        wake(services, head, "urgent")


def wake_again(services: Services, head: Head) -> None:
    """For a duplicate: whoever stored the first copy may have died before the wake-up."""
    now = services.runtime.now()
    if head.due is not None and head.due <= now + limits.OVERDUE_AFTER and not head.is_leased(now):
        wake_for_what_is_due(services, head)


def _admit(head: Head, rows: Sequence[Row], now: float) -> None:
    for row in rows:
        head.rows += 1
        head.arrivals += 1
        head.signals += isinstance(row, Signal | Correction)
        head.expect_work(now)
        head.keep_for(limits.POST_KEPT, now)
        if isinstance(row, Post):
            row.epoch = head.epoch
        else:
            head.needs_agent = True
        if _is_urgent(row):
            head.urgent_since = head.urgent_since or now
        if isinstance(row, Ask) and row.source == "person":
            head.waiting_since = head.waiting_since or now


def _is_urgent(row: Row) -> bool:
    return isinstance(row, Signal) or (isinstance(row, Correction) and row.is_deleted)
