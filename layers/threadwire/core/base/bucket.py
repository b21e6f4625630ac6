"""The private bucket, for what is too large for a table. All that it holds belongs to a thread, and goes with it."""

import math
from collections.abc import Iterable, Iterator
from typing import Protocol


class NotInBucket(Exception):
    """Nothing is under this key: it was never put there, or its thread has been erased."""


class Bucket(Protocol):
    def put(self, key: str, chunks: Iterable[bytes]) -> None:
        """All of it or nothing, also if `chunks` raises. It never holds more than a few megabytes in memory."""

    def read(self, key: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """The bytes that `content[start:end]` would give, in chunks. The first step may raise `NotInBucket`."""

    def erase(self, thread: str, *, written_before: float = math.inf) -> int:
        """Delete what was put under the thread's prefix before that time. It returns how many objects that was."""


def thread_prefix(thread: str) -> str:
    return f"threads/{thread}/"


def file_key(thread: str, name: str) -> str:
    """`name` is an id or a digest, and never a name that somebody chose."""
    return thread_prefix(thread) + name
