"""Lambda's share of a core, for processes that a benchmark has started.

Lambda gives a function a whole core while it starts, and from then on a share that follows its memory. Here a process
of its own pauses each one that has used up its share, as the kernel does with a quota. It needs Linux.
"""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

MB_FOR_A_CORE = 1769
PERIOD = 0.020  # assumed: a process that has been idle can use one period's quota at full speed
_TICK = 0.002


def cpu_seconds(pid):
    """Of all its threads so far. Raises `OSError` once it has ended."""
    return time.clock_gettime(~pid << 3 | 2)  # the id that `clock_getcpuclockid` gives


@contextmanager
def cpu_shares():
    """Yields `limit(pid, megabytes)`, which holds from then on."""
    with subprocess.Popen([sys.executable, "-SP", __file__], stdin=subprocess.PIPE) as process:
        yield lambda pid, megabytes: os.write(process.stdin.fileno(), f"{pid} {megabytes}\n".encode())


class Quota:
    def __init__(self, pid, megabytes):
        self._pid, self._share = pid, megabytes / MB_FOR_A_CORE
        self._left, self._used, self._is_paused = self._share * PERIOD, cpu_seconds(pid), False

    def enforce(self, elapsed):
        used = cpu_seconds(self._pid)
        self._left = min(self._left + self._share * elapsed - (used - self._used), self._share * PERIOD)
        self._used = used
        if self._is_paused != (self._left < 0):
            self.pause(self._left < 0)

    def pause(self, is_paused):
        self._is_paused = is_paused
        os.kill(self._pid, signal.SIGSTOP if is_paused else signal.SIGCONT)


def enforce_until_input_ends():
    quotas, then = {}, time.monotonic()
    while True:
        if select.select([0], [], [], _TICK if quotas else None)[0]:
            if not (lines := os.read(0, 65536).splitlines()):
                break
            for pid, megabytes in (map(int, line.split()) for line in lines):
                with suppress(OSError):
                    quotas[pid] = Quota(pid, megabytes)
        now = time.monotonic()
        for pid in list(quotas):
            try:
                quotas[pid].enforce(now - then)
            except OSError:
                del quotas[pid]
        then = now
    for quota in quotas.values():
        with suppress(OSError):
            quota.pause(False)


if __name__ == "__main__":
    enforce_until_input_ends()
