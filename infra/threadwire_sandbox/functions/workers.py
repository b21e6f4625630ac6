"""Worker processes, from the outside."""

import json
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from threadwire.core.base import resources
from threadwire_sandbox.child import Child, bare_environment
from threadwire_sandbox.functions.fork_server import COLD

_START_TIME = 60
_END_TIME = 3


class LogLine(NamedTuple):
    function: str
    pid: int
    text: str


class InvocationFailed(Exception):
    """The handler raised, ran out of time, or lost its process."""


class ForkServer:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self._requests, theirs = socket.socketpair()
        # On macOS, looking up the system's proxies crashes a forked process.
        ours = {"PYTHONUNBUFFERED": "1", "no_proxy": "*"}
        self.process = Child(
            "threadwire_sandbox.functions.fork_server", theirs, bare_environment() | ours | {**environment}
        )

    def fork(self) -> tuple[socket.socket, socket.socket]:
        """Our ends of a new worker's channel and log."""
        (channel, their_channel), (log, their_log) = socket.socketpair(), socket.socketpair()
        # If the server is gone, both read as closed, like those of any worker that died.
        with their_channel, their_log, suppress(OSError):
            socket.send_fds(self._requests, [b"."], [their_channel.fileno(), their_log.fileno()])
        return channel, log

    def stop(self) -> None:
        self._requests.close()
        self.process.stop(_END_TIME)


class Worker:
    """One execution environment. It serves one invocation at a time."""

    def __init__(
        self, server: ForkServer, function: str, environment: Mapping[str, str], log: Callable[[LogLine], None]
    ) -> None:
        self.function = function
        self.environment = environment
        self.pid = 0
        self._is_forked = COLD not in server.environment
        self.idle_since: float | None = None
        self._ended = threading.Event()
        self._channel, output = server.fork()
        self._replies = self._channel.makefile("rb")
        threading.Thread(target=self._relay, args=(output, log), daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._ended.is_set()

    def load(self) -> None:
        """As on Lambda, the time this takes does not count against the first invocation."""
        self.pid = self._exchange({"function": self.function, "environment": self.environment}, _START_TIME)["pid"]
        self._exchange(None, _START_TIME)
        if self._is_forked and self.function in resources.KEPT_WARM:  # it started at once, as if it had been kept warm
            self.invoke(resources.WARMING, _START_TIME)

    def invoke(self, event: object, timeout: float) -> Any:
        reply = self._exchange({"id": os.urandom(16).hex(), "event": event, "deadline": time.time() + timeout}, timeout)
        if "error" in reply:
            raise InvocationFailed(f"raised {reply['error']}")
        return reply["result"]

    def kill(self) -> None:
        if self.pid and self.alive:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self._ended.set()
        self._replies.close()
        self._channel.close()

    def _exchange(self, message: object, timeout: float) -> Any:
        try:
            self._channel.settimeout(timeout)
            if message:
                self._channel.sendall(json.dumps(message).encode() + b"\n")
            return json.loads(self._replies.readline())
        except (OSError, ValueError) as error:
            self.kill()
            late = isinstance(error, TimeoutError)
            raise InvocationFailed(f"timed out after {timeout:g} s" if late else "its process ended") from None

    def _relay(self, output: socket.socket, log: Callable[[LogLine], None]) -> None:
        try:
            with output, output.makefile(encoding="utf-8", errors="replace") as lines:
                for line in lines:
                    log(LogLine(self.function, self.pid, line.rstrip("\n")))
        finally:
            self._ended.set()
