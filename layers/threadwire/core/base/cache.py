"""Answers that a process may use again for a while."""

from collections.abc import Callable
from typing import Any

from threadwire.core.base.ports import Runtime

_MOST_ENTRIES = 5000


class Cache:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._entries: dict[str, tuple[float, Any]] = {}

    def get[T](self, name: str, max_age: float, read: Callable[[], T]) -> T:
        now = self._runtime.now()
        entry = self._entries.get(name)
        if entry is None or now - entry[0] >= max_age:
            entry = (now, read())
            if len(self._entries) >= _MOST_ENTRIES:
                self._entries.clear()
            self._entries[name] = entry
        value: T = entry[1]
        return value

    def forget(self, name: str) -> None:
        self._entries.pop(name, None)
