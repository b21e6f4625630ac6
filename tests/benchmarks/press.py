"""From a press to the agent: a decision, in a small channel and in a very large one, and a Stop."""

import random
import statistics
import time

from tests.benchmarks.kit.table import NETWORKS, print_table, verdict
from tests.support.agents import sdk1_agent
from tests.support.sandbox import running_sandbox
from threadwire.core.base import limits
from threadwire_sandbox.slack import APPROVERS, CHANNEL, LEAD

PRESSES = 7
CROWD = 10_000
DECISION, STOP = 300, 3000  # milliseconds
BINDING = {"interactions": {"toolApprovals": True, "approverGroups": [APPROVERS]}}


def press(box, thread, label, heard):
    """Milliseconds until the agent's record `heard()` has one entry more."""
    thread.wait_for_button(label)
    before, at = len(heard()), time.time()
    thread.press(label, user=LEAD)
    return 1000 * (box.wait_for(lambda: heard()[before:])[0].at - at)


def decision(box, agent):
    thread = box.mention("approve")
    thread.wait_for_button("Approve")
    box.settle()
    taken = press(box, thread, "Approve", lambda: agent.runs)
    thread.wait_for_answer("Restarted db1.")
    box.settle()
    return taken


def stop(box, agent, phase):
    """A runner learns of a Stop at its next heartbeat, so the presses are spread over one."""
    thread = box.mention("write 4000 20")
    thread.wait_for_button("Stop")
    time.sleep(phase * limits.HEARTBEAT)
    taken = press(box, thread, "Stop", lambda: agent.cancels)
    box.settle()
    return taken


def measure(agent, delays):
    rows = []
    for crowd in (0, CROWD):
        # The stand-in lists the crowd first, so a search of the members would pay for every page.
        with running_sandbox(agent, binding=BINDING, delays=delays, scheduled_sweeps=False) as box:
            members = len(box.slack.add_channel(CHANNEL, "payments", crowd=crowd).members)
            first, *warm = (decision(box, agent) for _ in range(1 + PRESSES))
            rows.append((f"Approve, {members:,} members", warm, DECISION))
            rows.append(("  a worker's first there", [first], None))
            if crowd:
                phases = [(number + random.Random(number).random()) / PRESSES for number in range(PRESSES)]
                rows.append((f"Stop, {members:,} members", [stop(box, agent, phase) for phase in phases], STOP))
    return rows


def main():
    with sdk1_agent() as agent:
        for network, delays in NETWORKS.items():
            rows = []
            for name, times, most in measure(agent, delays):
                judged = [most, verdict(max(times) <= most)] if most else []
                rows.append([name, f"{statistics.median(times):.0f}", f"{max(times):.0f}", *judged])
            print_table([f"{network}: press to agent, ms", "median", "slowest", "target", ""], rows)


if __name__ == "__main__":
    main()
