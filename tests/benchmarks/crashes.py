"""`kill -9` of a running worker at seeded random moments, and a turn four times as long as the function's time limit.

Both a2a-sdk agents are asked for short and long answers, on both networks. A third of the kills fall in a turn's first
moments, around the instant of sending, where a kill does the most harm.
"""

import json
import os
import random
import signal
import statistics
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from tests.benchmarks.kit.table import NETWORKS, print_table, verdict
from tests.benchmarks.kit.watch import Watch
from tests.support.agents import sdk03_agent, sdk1_agent
from tests.support.sandbox import running_sandbox
from threadwire.core.chat.ids import ThreadId
from threadwire_sandbox.functions.workers import Worker

AGENTS = {"a2a-sdk 1.x": sdk1_agent, "a2a-sdk 0.3": sdk03_agent}
KILLS = {(600, 3): 15, (20_000, 9): 10}  # for each network, by the answer's characters and seconds
FIRST_MOMENTS, APART = 0.15, 0.3
TAKE_OVER = 7.5
SWEEP_PATIENCE = 120  # a worker killed before it shortens its message's visibility is left to the sweep
LONG_TURN, TURN_TIMEOUT = (12_000, 60), 15
EXACT, RUN_AGAIN, WRONG = "exact, once", "Run again", "anything else"


@contextmanager
def killing(moments):
    """Kill the first worker of each thread, `moments` into its invocation. Yields when each thread's was killed."""
    killed, seen, invoke = {}, set(), Worker.invoke

    def kill(thread, pid):
        killed[thread] = time.time()
        os.kill(pid, signal.SIGKILL)

    def doomed(worker, event, timeout):
        thread = worker.function == "turns" and json.loads(event["Records"][0]["body"])["thread"]
        if not thread or thread in seen:
            return invoke(worker, event, timeout)
        seen.add(thread)
        timer = threading.Timer(moments.pop(), kill, [thread, worker.pid])
        timer.start()
        try:
            return invoke(worker, event, timeout)
        finally:
            timer.cancel()

    with patch.object(Worker, "invoke", doomed):
        yield killed


def outcome(box, agent, question):
    """None while it has none yet."""
    messages, runs = box.slack.answers(question.channel, question.root), len(question.runs(agent))
    buttons = {button.label for message in messages for button in message.buttons}
    if "Run again" in buttons:
        return RUN_AGAIN if runs <= 1 else WRONG
    if question.is_whole() and "Stop" not in buttons:
        return EXACT if runs == 1 else WRONG
    return None


def outcomes(box, agent, questions, patience):
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline and not all(outcome(box, agent, question) for question in questions):
        time.sleep(0.5)
    box.wait_for(lambda: not box.busy_workers())
    return Counter(outcome(box, agent, question) or WRONG for question in questions)


def take_overs(box, killed):
    """Seconds from each kill to the successor's first write. The dead worker's last may land just after the kill."""
    writes = [call for call in box.emulator.aws_calls() if call.action in ("PutItem", "TransactWriteItems")]
    return [
        min(call.at for call in writes if call.at > at + 0.5 and f"thread#{thread}" in call.request) - at
        for thread, at in killed.items()
    ]


def drill(agent, delays, answer, count, chance):
    moments = [chance.uniform(0, answer[1] if number % 3 else FIRST_MOMENTS) for number in range(count)]
    with running_sandbox(agent, delays=delays, record_aws_calls=True) as box:
        watch, questions = Watch(box.slack), []
        box.wait_for(watch.ask(20, 0).is_whole)
        box.settle()
        with killing(moments) as killed:
            for _ in range(count):
                questions.append(watch.ask(*answer))
                time.sleep(APART)
            box.wait_for(lambda: not moments)
            ended = outcomes(box, agent, questions, SWEEP_PATIENCE)
        assert killed.keys() <= {ThreadId.of(question.channel, question.root) for question in questions}
        return ended, take_overs(box, killed)


def kills(name, agent, network):
    ended, seconds, chance = Counter(), [], random.Random(f"{name}, {network}")
    for answer, count in KILLS.items():
        more, taken = drill(agent, NETWORKS[network], answer, count, chance)
        ended, seconds = ended + more, seconds + taken
    return [
        *(f"{name}, {network}", len(seconds), ended[EXACT], ended[RUN_AGAIN], ended[WRONG], verdict(not ended[WRONG])),
        *(f"{statistics.median(seconds):.1f}", f"{max(seconds):.1f}", TAKE_OVER, verdict(max(seconds) <= TAKE_OVER)),
    ]


def long_turns(agents):
    with ExitStack() as stack:
        asked = {}
        for name, agent in agents.items():
            for network, delays in NETWORKS.items():
                box = stack.enter_context(running_sandbox(agent, delays=delays, turn_timeout=TURN_TIMEOUT))
                asked[f"{name}, {network}"] = (box, agent, Watch(box.slack).ask(*LONG_TURN))
        for name, (box, agent, question) in asked.items():
            [ended] = outcomes(box, agent, [question], 2 * LONG_TURN[1])
            workers = box.functions["turns"].invocations
            timed_out = sum(bool(invocation.failure) for invocation in workers)
            yield [name, len(workers), timed_out, ended, verdict(ended == EXACT and not timed_out)]


def main():
    with ExitStack() as stack:
        agents = {name: stack.enter_context(start()) for name, start in AGENTS.items()}
        header = ["kill -9", "kills", EXACT, RUN_AGAIN, WRONG, "", "take-over, median s", "slowest", "target", ""]
        print_table(header, [kills(name, agent, network) for name, agent in agents.items() for network in NETWORKS])
        header = [f"a {LONG_TURN[1]} s turn, {TURN_TIMEOUT} s limit", "invocations", "timed out", "answer", ""]
        print_table(header, list(long_turns(agents)))


if __name__ == "__main__":
    main()
