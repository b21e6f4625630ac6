"""Erasing what is stored about a thread or a person. Each step can be repeated, so an erasure can be run again."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from threadwire.core.agents.measurement import Measurement
from threadwire.core.base import limits
from threadwire.core.base.audit import OPERATIONS, AuditEntry
from threadwire.core.base.bucket import Bucket
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Conflict, Delete, Key, Record, Save, thread_partition
from threadwire.core.hosted.memory import Remembered
from threadwire.core.hosted.transcript import Entry, HostedSession
from threadwire.core.thread.head import Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask, Correction, Rerun, Signal
from threadwire.core.triggers.follow_ups import FollowUps
from threadwire.core.triggers.history import Investigation
from threadwire.core.triggers.records import Vote
from threadwire.core.turn.session import Session
from threadwire.usecases.operations.audit_log import AuditFilter, entries, thread_entries

# What a thread's partition holds that can name a person.
NAMING_PEOPLE: list[type[Record]] = [
    Head,
    Session,
    Ask,
    Signal,
    Correction,
    Post,
    Rerun,
    Entry,
    HostedSession,
    FollowUps,
]
_HELD_FOR = limits.MINUTE


class Unfinished(Exception):
    """The thread still has work, and someone is waiting for it."""


def threads_naming(store: Store, person: str) -> Iterator[str]:
    """Possibly with repeats. No index lists people, so this reads the whole state table."""
    for entry in entries(store, AuditFilter(person=person, event="message_accepted")):
        if store.get(Head, Head.key_of(entry.thread)):
            yield entry.thread
    for record in _naming(store.scan(NAMING_PEOPLE, "state"), person):
        yield record.key().pk.removeprefix(thread_partition(""))


def forget_thread(store: Store, thread: str, now: float, *, bucket: Bucket, force: bool = False) -> int:
    """How many items and files it erased. Claims stay, so that an event which is delivered again starts nothing."""
    head, keys = _hold(store, thread, now, force)
    people = {entry.person for entry in thread_entries(store, thread)}.union(head.people if head else ())
    erased = sum(_forget_conversation(store, person, thread) for person in people if person)
    measurements = store.query([Measurement], Measurement.of_thread(thread))
    copies = [measurement.model_copy(update={"listed": True}).key() for measurement in measurements]
    erased += bucket.erase(thread) + sum(map(store.erase, [*copies, Investigation.key_of(thread), *keys]))
    return erased + (_let_go(store, head) if head else 0)


def forget_person(store: Store, person: str) -> int:
    """What is kept of them outside threads."""
    partitions = (Remembered.partition(person), Vote.partition(person))
    return sum(store.erase(key) for partition in partitions for key in store.keys("state", partition))


def audit_keys_of_thread(store: Store, thread: str) -> Iterator[Key]:
    return store.keys("audit", thread)


def audit_keys_of_person(store: Store, person: str) -> Iterator[Key]:
    """An entry can name them as the requester of what somebody else decided, which no index lists."""
    return (entry.key() for entry in _naming(store.scan([AuditEntry], "audit"), person))


def record_erasure(store: Store, event: str, now: float, **details: str | int) -> None:
    store.commit(Save(AuditEntry(at=now, event=event, thread=OPERATIONS, details=dict(details))))


def _naming(records: Iterable[Record], person: str) -> Iterator[Record]:
    named = re.compile(rf"(?<![A-Z0-9]){re.escape(person)}(?![A-Z0-9])")
    return (record for record in records if named.search(record.model_dump_json()))


def _hold(store: Store, thread: str, now: float, force: bool) -> tuple[Head | None, list[Key]]:
    """Take the lease, which fences any runner. The head is unchanged since the keys were read, so none is missed."""
    head_key = Head.key_of(thread)
    while True:
        head = store.get(Head, head_key)
        keys = [key for key in store.keys("state", head_key.pk) if key != head_key]
        if head is None:
            if store.get(Head, head_key) is None:
                return None, keys
            continue
        if (head.rows or head.is_leased(now)) and not force:
            raise Unfinished(thread)
        head.epoch, head.lease_until = head.epoch + 1, now + _HELD_FOR
        with suppress(Conflict):
            store.commit(Save(head))
            return head, keys


def _let_go(store: Store, held: Head) -> int:
    """A message that arrived meanwhile is owed its answer, so then the head stays. Its timer wakes it."""
    head: Head | None = held.model_copy()
    while head and head.epoch == held.epoch:
        has_news = head.arrivals > held.arrivals
        head.lease_until, head.rows, head.people, head.asking = 0, head.arrivals - held.arrivals, [], ""
        try:
            store.commit(Save(head) if has_news else Delete(head))
        except Conflict:
            head = store.get(Head, held.key())
        else:
            return int(not has_news)
    return 0


def _forget_conversation(store: Store, person: str, thread: str) -> int:
    """A hosted agent's memory of a person has a line for each of their recent threads, and facts from any."""
    while True:
        memories = store.query([Remembered], Key("state", Remembered.partition(person), ""))
        stale = [memory for memory in memories if memory.drop_thread(thread)]
        with suppress(Conflict):
            for memory in stale:
                store.commit(Save(memory))
            return len(stale)
