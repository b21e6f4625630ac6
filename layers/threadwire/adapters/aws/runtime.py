"""The `Runtime` port on the real clock and real threads."""

import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager


class QueueMailbox:
    def __init__(self) -> None:
        self._items: queue.SimpleQueue[object] = queue.SimpleQueue()

    def put(self, item: object) -> None:
        self._items.put(item)

    def get(self, timeout: float) -> object | None:
        try:
            return self._items.get(timeout=max(timeout, 0))
        except queue.Empty:
            return None


class SystemRuntime:
    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))

    def new_id(self) -> str:
        return os.urandom(16).hex()

    def spawn(self, work: Callable[[], object]) -> threading.Thread:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def mailbox(self) -> QueueMailbox:
        return QueueMailbox()

    def lock(self) -> AbstractContextManager[object]:
        return threading.Lock()
