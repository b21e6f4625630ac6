"""A hundred mentions in ten seconds under Slack's rate tiers: how soon people see something, and all is whole.

Each contender is warm and has a workspace of its own. Their storms come one after another, but a peer that is only
waiting out 429s is left to do so while the next storm runs. `python -m tests.benchmarks.storm ours` leaves the peers
out, and takes one minute in place of six.
"""

import sys
import time
from contextlib import ExitStack

from tests.benchmarks.kit import contenders
from tests.benchmarks.kit.contenders import BOLT, CHAT_SDK, OURS, PEER_SETUPS, TUNED_BOLT, TUNED_CHAT_SDK
from tests.benchmarks.kit.table import NETWORKS, print_table, verdict
from tests.support.agents import sdk1_agent
from tests.support.sandbox import resource, wait_for

MENTIONS, WITHIN = 100, 10
ANSWER = (1500, 10)  # characters and seconds
CHANNELS = [f"C0STORM{number}" for number in range(10)]
DEADLINE, RATIO = 30, 0.5
SIGN_WITHIN, SHOWN_EARLY = 2, 60
PATIENCE = 300
GIVEN_UP_AFTER = 70  # with no call to Slack, whose longest Retry-After is a minute
SLOWEST_FIRST = (TUNED_BOLT, CHAT_SDK, TUNED_CHAT_SDK, BOLT)


class Storm:
    def __init__(self, watch):
        self.slack, self.questions = watch.slack, []
        self.slack.rate_limits = False  # so that warming up takes nothing from the storm's minute
        wait_for(watch.ask(20, 0).is_whole)
        self.slack.rate_limits = True
        for channel in CHANNELS:
            self.slack.add_channel(channel)
        self.began = time.time()
        for number in range(MENTIONS):
            time.sleep(max(self.began + number * WITHIN / MENTIONS - time.time(), 0))
            channel = CHANNELS[number % len(CHANNELS)]
            self.questions.append(watch.ask(*ANSWER, channel=channel, user=watch.newcomer()))

    def wait(self):
        while not all(question.is_whole() for question in self.questions):
            if time.time() > min(self.began + PATIENCE, self.slack.calls[-1].at + GIVEN_UP_AFTER):
                return
            time.sleep(1)

    def times(self):
        """Seconds from the first mention until each answer that became whole did so."""
        seconds = [question.whole_at() - self.began for question in self.questions if question.is_whole()]
        return sorted(each for each in seconds if each <= PATIENCE)

    def all_whole(self):
        return times[-1] if len(times := self.times()) == MENTIONS else None

    def signs(self):
        """How many people saw in time that they were heard."""
        return sum((question.sign_at() or float("inf")) - question.at <= SIGN_WITHIN for question in self.questions)

    def shown_early(self):
        return sum(question.first_text_at() < question.whole_at() for question in self.questions if question.is_whole())

    def row(self):
        times, all_whole = self.times(), self.all_whole()
        refused = sum(call.error == "ratelimited" for call in self.slack.calls)
        until = f"{all_whole:.1f} s" if all_whole else "no"
        return [self.signs(), sum(each <= DEADLINE for each in times), len(times), until, self.shown_early(), refused]


def bindings():
    served = {"agent": {"backendRef": {"name": "agent"}}}
    return [resource("Binding", channel.lower(), served | {"chat": {"channel": channel}}) for channel in CHANNELS]


def report(network, storms):
    header = [network, f"sign of life in {SIGN_WITHIN} s", f"whole at {DEADLINE} s", f"at {PATIENCE} s"]
    header += ["all whole", "of those, shown early", "429s"]
    print_table(header, [[name, *storm.row()] for name, storm in storms.items()])
    ours = storms[OURS].all_whole() or float("inf")
    signs, early = storms[OURS].signs(), storms[OURS].shown_early()
    targets = [
        [f"sign of life in {SIGN_WITHIN} s", signs, MENTIONS, verdict(signs == MENTIONS)],
        ["text before whole", early, SHOWN_EARLY, verdict(early >= SHOWN_EARLY)],
        ["all whole", f"{ours:.1f} s", f"{DEADLINE} s", verdict(ours <= DEADLINE)],
    ]
    if peers := {name: storm.all_whole() or PATIENCE for name, storm in storms.items() if name != OURS}:
        best = min(peers, key=peers.get)
        ratio = ours / peers[best]
        targets.append([f"over the best peer ({best})", f"{ratio:.2f}x", f"{RATIO}x", verdict(ratio <= RATIO)])
    print_table([OURS, "measured", "target", ""], targets)


def main():
    storms = {network: {} for network in NETWORKS}
    with sdk1_agent() as agent, ExitStack() as peers:
        for name in () if sys.argv[1:] == ["ours"] else SLOWEST_FIRST:
            for network, delays in NETWORKS.items():
                storms[network][name] = Storm(peers.enter_context(PEER_SETUPS[name](agent, delays)).watch)
                time.sleep(ANSWER[1])
        for network, delays in NETWORKS.items():
            with contenders.threadwire(agent, delays, extra=bindings()) as ours:
                storms[network][OURS] = storm = Storm(ours.watch)
                storm.wait()
                assert all(len(question.runs(agent)) == 1 for question in storm.questions), "A run was lost or doubled."
        for network, each in storms.items():
            for storm in each.values():
                storm.wait()
            report(network, each)


if __name__ == "__main__":
    main()
