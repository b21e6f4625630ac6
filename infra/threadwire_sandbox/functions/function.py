"""A function: a pool of workers that grows on demand and is reused while warm."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from threadwire_sandbox.functions.workers import ForkServer, InvocationFailed, LogLine, Worker

_INVOCATIONS_KEPT = 10_000


class Invocation(NamedTuple):
    started: float
    seconds: float  # with the worker's start, if it was cold
    cold: bool
    failure: str | None


class Function:
    def __init__(
        self, name: str, server: ForkServer, *, timeout: float, at_once: int, log: Callable[[LogLine], None]
    ) -> None:
        self.name = name
        self.at_once = at_once
        self.invocations: deque[Invocation] = deque(maxlen=_INVOCATIONS_KEPT)
        self._server = server
        self._timeout = timeout
        self._log = log
        self.environment: Mapping[str, str] = {}
        self.on_start: Callable[[int], None] = lambda pid: None  # once a worker has loaded its handler
        self._room = threading.Semaphore(at_once)
        self._lock = threading.Lock()
        self._workers: list[Worker] = []

    def workers(self) -> list[Worker]:
        with self._lock:
            return [worker for worker in self._workers if worker.pid and worker.alive]

    def deploy(self, environment: Mapping[str, str]) -> None:
        """As in a deploy, running invocations finish as they are, and later ones get new workers."""
        self.environment = environment
        self.retire(idle_for=float("inf"))

    def retire(self, idle_for: float = 0) -> None:
        """End the workers that have been idle that long, and idle ones of an earlier deploy."""
        with self._lock:
            for worker in [*self._workers]:
                if worker.idle_since is None:
                    continue
                if not self._usable(worker) or time.monotonic() - worker.idle_since >= idle_for:
                    self._workers.remove(worker)
                    worker.kill()

    def warm_up(self) -> None:
        worker, cold = self._take()
        try:
            if cold:
                self._start(worker)
        finally:
            self._release(worker)

    def invoke(self, event: object) -> Any:
        """The handler's result. Raises `InvocationFailed`. Past `at_once` it waits, where Lambda would throttle."""
        with self._room:
            started, failure = time.time(), None
            worker, cold = self._take()
            try:
                if cold:
                    self._start(worker)
                return worker.invoke(event, self._timeout)
            except InvocationFailed as error:
                failure = str(error)
                if self._server.process.running:
                    report = {"level": "ERROR", "message": "invocation_failed", "reason": failure}
                    self._log(LogLine(self.name, worker.pid, json.dumps(report)))
                raise
            finally:
                self.invocations.append(Invocation(started, time.time() - started, cold, failure))
                self._release(worker)

    def _start(self, worker: Worker) -> None:
        worker.load()
        self.on_start(worker.pid)

    def _usable(self, worker: Worker) -> bool:
        return worker.alive and worker.environment == self.environment

    def _take(self) -> tuple[Worker, bool]:
        with self._lock:
            # Always the oldest, so that the extra workers of a burst go idle and end.
            for worker in self._workers:
                if worker.idle_since is not None and self._usable(worker):
                    worker.idle_since = None
                    return worker, False
            self._workers.append(Worker(self._server, self.name, self.environment, self._log))
            return self._workers[-1], True

    def _release(self, worker: Worker) -> None:
        worker.idle_since = time.monotonic()
        self.retire(idle_for=float("inf"))
