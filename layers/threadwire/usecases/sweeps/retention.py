"""Deleting what has been kept long enough. DynamoDB's own expiry may take days, and cannot follow a session's rows."""

from collections.abc import Iterator
from functools import partial

from threadwire.core.base import limits
from threadwire.core.base.formats import NewerFormat
from threadwire.core.base.pending import Pending
from threadwire.core.base.records import SHARDS, Key, sortable
from threadwire.core.base.resources import TableName
from threadwire.core.thread.head import Head
from threadwire.usecases.base.services import Services

_EXPIRING: tuple[TableName, ...] = ("state", "rates")
_LINKS: tuple[TableName, ...] = ("links",)


def sweep_retention(services: Services, deadline: float) -> int:
    """How many items it erased. What it has no time for is left to the next sweep."""
    shards = [Pending(services.runtime, partial(_sweep, services, str(shard), deadline)) for shard in range(SHARDS)]
    for shard in shards:  # all finish before a failure of one ends the invocation
        shard.wait()
    return sum(shard.result() for shard in shards)


def _sweep(services: Services, shard: str, deadline: float) -> int:
    erased = 0
    for count in _erasures(services, shard, services.runtime.now()):
        erased += count
        if services.runtime.now() > deadline - limits.SLACK_CALL_TIME:
            break
    return erased


def _erasures(services: Services, shard: str, now: float) -> Iterator[int]:
    store = services.store
    for table in (*_EXPIRING, *(_LINKS if services.linking else ())):
        for key in store.listed_keys(table, "expiry", shard, sortable(now)):
            yield (
                _erase_session(services, key, now) if key.sk == Head.key_of("").sk else store.erase(key, expired_by=now)
            )
    if services.audit_retention and services.audit_retention < now:  # nothing was written before 1970
        for key in store.listed_keys("audit", "time", shard, sortable(now - services.audit_retention)):
            yield store.erase(key)


def _erase_session(services: Services, key: Key, now: float) -> int:
    """Erases an expired thread, its head last, so that an interrupted sweep finds the thread again."""
    store = services.store
    # Listed before the head is read, so that a message which arrives in between is not erased.
    others = [other for other in store.keys(key.table, key.pk) if other != key]
    try:
        head = store.get(Head, key)
    except NewerFormat:  # left for a newer release, without holding up the threads that expire after it
        return 0
    if head is None or head.keep_until > now or head.due is not None:
        return 0
    files = services.bucket.erase(head.thread, written_before=now)  # a later one is a new message's
    return files + sum(store.erase(other) for other in others) + store.erase(key, expired_by=now)
