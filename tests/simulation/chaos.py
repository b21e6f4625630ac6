"""Every call that leaves a process passes through here, and may meet a fault."""

from collections import Counter
from contextlib import suppress

from botocore.exceptions import ClientError

from threadwire.core.agents.messages import AgentError

DEATHS = ("die before", "die after", "freeze before", "freeze after")


class Chaos:
    """`rate` is the share of calls that meet one. `plan` puts one given fault on the nth call."""

    def __init__(self, clock, random, rate=0.0):
        self.rate = rate
        self.plan = {}
        self.calls = []
        self.faults = Counter()
        self._clock = clock
        self._random = random

    def call(self, process, name, latency, effect, errors):
        """`errors` maps each further fault of this call to what the caller gets.

        One that ends in "after" takes effect first, and "lands late" takes effect once the caller has given up.
        """
        process.check_alive()
        fault = self.pick(name, (*DEATHS, *errors))
        self._strike(process, fault, "before")
        process.sleep(latency / 2)
        if fault == "lands late":
            self._clock.after(self._random.uniform(0, 25), lambda: _unheard(effect))
        if fault in errors and not fault.endswith("after"):
            raise errors[fault]()
        try:
            return effect()
        finally:
            self._strike(process, fault, "after")
            process.sleep(latency / 2)
            if fault in errors:
                raise errors[fault]()

    def pick(self, name, faults):
        self.calls.append(name)
        planned = self.plan.get(len(self.calls))
        fault = planned if planned in faults else ""
        if self.rate and self._random.random() < self.rate:
            fault = self._random.choice(faults)
        if fault:
            self.faults[fault] += 1
        return fault

    def _strike(self, process, fault, when):
        if fault == f"die {when}":
            process.kill()
        if fault == f"freeze {when}":
            process.freeze(self._random.choice([3, 7, 9, 15, 40, 100]))


def _unheard(effect):
    with suppress(ClientError, AgentError):  # a write whose condition no longer holds, or a task that is over
        effect()
