"""Stored items, and the writes that change them.

A record is a document with a revision. A write succeeds only if the item is still as it was read (absent, for a
new record), so every change is a compare-and-swap and a group of writes is one transaction.
"""

import zlib
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pydantic import Field

from threadwire.core.base.model import Model
from threadwire.core.base.resources import TableName

SHARDS = 4  # of the time-ordered indexes, so that none is a single hot key


class Key(NamedTuple):
    table: TableName
    pk: str
    sk: str


class Record(Model):
    kind: ClassVar[str]  # stored with the item: never rename one

    revision: str | None = Field(default=None, exclude=True)  # kept up to date by the store

    def key(self) -> Key:
        raise NotImplementedError

    def expires_at(self) -> float | None:
        """When the retention sweep deletes it."""
        return None

    def indexes(self) -> dict[str, tuple[str, str]]:
        """Its partition and sort key in each index that lists it."""
        return self.timed("expiry", self.expires_at())

    def timed(self, index: str, at: float | None) -> dict[str, tuple[str, str]]:
        return {} if at is None else {index: (shard(self.key().pk), sortable(at))}


def shard(name: str) -> str:
    return str(zlib.crc32(name.encode()) % SHARDS)


def sortable(at: float) -> str:
    """A time as text that sorts as the time does."""
    return f"{at:017.6f}"


def thread_partition(thread: str) -> str:
    """Items in this partition are deleted with the thread's session. Sort keys under `live/` are the runner's."""
    return f"thread#{thread}"


@dataclass(frozen=True, slots=True)
class Save:
    record: Record
    overwrite: bool = False  # whatever is there


@dataclass(frozen=True, slots=True)
class Delete:
    record: Record


Write = Save | Delete


class Conflict(Exception):
    """Nothing was written, because these items had changed. Each maps to what it is now, or None if it is gone."""

    def __init__(self, current: dict[Key, Record | None]) -> None:
        super().__init__(", ".join(f"{key.pk} {key.sk}" for key in current))
        self.current = current
