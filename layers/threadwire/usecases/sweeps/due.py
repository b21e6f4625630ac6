"""The timer of last resort: whatever is overdue is woken, so a lost wake-up costs a minute and never a message."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadwire.core.base import limits
from threadwire.core.base.records import SHARDS, Key, sortable
from threadwire.core.chat import sentences
from threadwire.core.chat.content import Notice
from threadwire.core.thread.head import Head, Told
from threadwire.core.thread.posts import Post
from threadwire.usecases import triggers
from threadwire.usecases.base.inbox import Change, change_thread, wake_for_what_is_due
from threadwire.usecases.base.services import Services
from threadwire.usecases.sweeps.dead_letters import replay_dead_letters

_TIME_TO_START = 3


def sweep_due(services: Services) -> int:
    """How many threads it woke."""
    with _on_its_own(services, Key("state", "schedules", "")):
        triggers.store_schedules(services)
    with _on_its_own(services, Key("state", "switches", "")):
        triggers.end_paused_follow_ups(services)
    now = services.runtime.now()
    woken: list[Head] = []
    for shard in range(SHARDS):
        for key in services.store.listed_keys("state", "due", str(shard), sortable(now)):
            with _on_its_own(services, key):
                if key.sk != Head.key_of("").sk:
                    triggers.take_due(services, key)
                elif head := _wake(services, key):
                    woken.append(head)
    replay_dead_letters(services.queues, services.runtime)
    if waiting := [head for head in woken if _has_waited(head, now)]:
        # Only those that this wake-up does not reach either are waiting for capacity.
        services.runtime.sleep(_TIME_TO_START)
        for head in waiting:
            with _on_its_own(services, head.key()):
                change_thread(services, head, lambda head: _tell_of_the_wait(head, now))
    return len(woken)


@contextmanager
def _on_its_own(services: Services, key: Key) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # one thread must not hold up the others
        services.telemetry.log("not_woken", error=error, item=key.pk)


def _wake(services: Services, key: Key) -> Head | None:
    now, is_overdue = services.runtime.now(), False

    def decide(head: Head) -> Change | None:
        nonlocal is_overdue
        is_overdue = head.due is not None and head.due <= now and not head.is_leased(now)
        if not is_overdue:
            return None
        # A new group, since a message of the old one may be stuck in flight.
        head.generation, head.due = head.generation + 1, now + limits.OVERDUE_AFTER
        head.keep_for(limits.DAY, now)
        return Change()

    if head := services.store.get(Head, key):
        head = change_thread(services, head, decide)
        if is_overdue:
            wake_for_what_is_due(services, head)
    return head if is_overdue else None


def _has_waited(head: Head, now: float) -> bool:
    return head.waiting_since is not None and now - head.waiting_since >= limits.CAPACITY_NOTICE_AFTER


def _tell_of_the_wait(head: Head, now: float) -> Change | None:
    if not _has_waited(head, now):
        return None
    head.waiting_since = None
    if not head.first_time(Told.NO_CAPACITY):
        return Change()
    return Change(
        [
            Post(
                thread=head.thread,
                id=f"waiting.{head.generation}",
                at=now,
                content=Notice(sentence=sentences.NO_CAPACITY),
            )
        ]
    )
