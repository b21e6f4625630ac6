"""A virtual clock, and processes on it whose threads are greenlets: a run depends on its seed and nothing else."""

import heapq
from collections import deque
from itertools import count

from greenlet import GreenletExit, getcurrent, greenlet

START = 1_800_000_000.0


class Clock:
    def __init__(self):
        self.now = START
        self.hub = getcurrent()
        self._timers = []
        self._order = count()

    def after(self, seconds, action):
        heapq.heappush(self._timers, (self.now + max(seconds, 0), next(self._order), action))

    def run(self, seconds):
        end = self.now + seconds
        while self._timers and self._timers[0][0] <= end:
            at, _, action = heapq.heappop(self._timers)
            self.now = max(self.now, at)
            action()
        self.now = end


class Process:
    """The `Runtime` port. It can be killed, or frozen with all its threads."""

    def __init__(self, clock, random):
        self.clock = clock
        self.is_alive = True
        self.committed_at = 0  # when its latest transaction took effect
        self._random = random
        self._frozen_until = 0
        self._threads = []
        self._spins = (0, 0)

    def now(self):
        at, spins = self._spins
        self._spins = (self.clock.now, spins + 1 if at == self.clock.now else 0)
        if spins > 100_000:
            raise SystemExit("a loop spins without waiting")
        return self.clock.now

    def new_id(self):
        return f"{self._random.getrandbits(128):032x}"

    def sleep(self, seconds):
        self.wait([], seconds)

    def spawn(self, work):
        job = Job(self, work)
        self._threads = [thread for thread in self._threads if not thread.dead] + [job.thread]
        self.clock.after(0, lambda: self._resume([job.thread]))
        return job

    def mailbox(self):
        return Mailbox(self)

    def lock(self):
        return Lock(self)

    def freeze(self, seconds):
        self._frozen_until = self.clock.now + seconds
        self.sleep(0)

    def kill(self):
        self.is_alive = False
        self.clock.after(0, self.reap)
        if getcurrent() in self._threads:
            raise GreenletExit

    def reap(self):
        self.is_alive = False
        for thread in self._threads:
            if thread:
                thread.throw()

    def check_alive(self):
        """A dead process unwinds through its `finally` blocks, and they may do nothing."""
        if not self.is_alive:
            raise GreenletExit

    def wait(self, waiters, timeout):
        """Until `notify(waiters)` or the timeout."""
        self.check_alive()
        ticket = [getcurrent()]
        waiters.append(lambda: self._resume(ticket))
        if timeout is not None:
            # A real wait never takes no time at all.
            self.clock.after(max(timeout, 1e-5), waiters[-1])
        self.clock.hub.switch()

    def notify(self, waiters):
        while waiters:
            self.clock.after(0, waiters.pop(0))

    def _resume(self, ticket):
        if ticket and self.is_alive:
            if self.clock.now < self._frozen_until:
                self.clock.after(self._frozen_until - self.clock.now + 1e-6, lambda: self._resume(ticket))
            else:
                ticket.pop().switch()


class Job:
    def __init__(self, process, work):
        self._process = process
        self._waiters = []
        self._is_done = False
        self.thread = greenlet(lambda: self._run(work), parent=process.clock.hub)

    def _run(self, work):
        work()
        self._is_done = True
        self._process.notify(self._waiters)

    def join(self, timeout=None):
        if not self._is_done:
            self._process.wait(self._waiters, timeout)


class Mailbox:
    def __init__(self, process):
        self._process = process
        self._items = deque()
        self._waiters = []

    def put(self, item):
        self._items.append(item)
        self._process.notify(self._waiters)

    def get(self, timeout):
        if not self._items:
            self._waiters.clear()
            self._process.wait(self._waiters, timeout)
        return self._items.popleft() if self._items else None


class Lock:
    def __init__(self, process):
        self._process = process
        self._waiters = []
        self._is_held = False

    def __enter__(self):
        while self._is_held:
            self._process.wait(self._waiters, None)
        self._is_held = True

    def __exit__(self, *_):
        self._is_held = False
        self._process.notify(self._waiters)
