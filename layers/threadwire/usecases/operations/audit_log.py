"""Reading the audit log. Every query goes through a key or an index, so its cost follows what it finds."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.ports import Store
from threadwire.core.base.records import SHARDS, Key, sortable

_END_OF_TIME = 9_999_999_999


@dataclass(frozen=True)
class AuditFilter:
    since: float = 0
    until: float = _END_OF_TIME
    binding: str = ""
    person: str = ""
    event: str = ""


def thread_entries(store: Store, thread: str) -> Iterator[AuditEntry]:
    return store.query([AuditEntry], Key("audit", thread, ""))


def entries(store: Store, wanted: AuditFilter) -> Iterator[AuditEntry]:
    """Oldest first."""
    start, end = (sortable(min(max(at, 0), _END_OF_TIME)) for at in (wanted.since, wanted.until))
    if wanted.person:
        index, partitions = "person", [wanted.person]
    elif wanted.binding:
        index, partitions = "binding", [wanted.binding]
    else:
        index, partitions = "time", [str(shard) for shard in range(SHARDS)]
    listings = [store.listed(AuditEntry, "audit", index, partition, start, end) for partition in partitions]
    for entry in heapq.merge(*listings, key=lambda entry: entry.at):
        if wanted.binding in ("", entry.binding) and wanted.event in ("", entry.event):
            yield entry
