"""What a turn uses and costs: calls, bytes and GB-seconds counted in the sandbox, at list prices in us-east-1.

Short invocations are billed as if all their time were spent computing, on the share of a core that Lambda gives their
memory. `turns` is billed for its time, which the agent sets.
"""

import time
from collections import Counter
from contextlib import ExitStack
from itertools import islice

from tests.benchmarks import idle_cost as prices
from tests.benchmarks.kit.billing import Units
from tests.benchmarks.kit.table import NETWORKS, print_table, verdict
from tests.benchmarks.kit.watch import Watch
from tests.support.agents import sdk1_agent
from tests.support.sandbox import resource, running_sandbox
from threadwire.adapters.aws.items import encode
from threadwire.core.base import limits
from threadwire.core.thread.head import Head
from threadwire_cdk.settings import Settings

MOST_CALLS, MOST_DOLLARS = 15, 0.30
SECONDS = 30
BINDINGS, SESSIONS = 1000, 100_000
ORDINARY, LONG = 1500, 30_000  # characters
READ_UNIT, WRITE_UNIT, HTTP_REQUEST, BUS_EVENT = 0.125 / 1e6, prices.CALL["dynamodb"], 1 / 1e6, 1 / 1e6
ACCESS_LOG_BYTES = 300
MAPPING_REQUESTS = 2  # Lambda's own receive and delete
AUDIT_EVENTS_SECONDS = 0.1  # assumed, since the sandbox has no table streams


class Turn:
    """One turn of a warm stack, and all that the stack did from its mention until it was quiet again."""

    def __init__(self, box, chars):
        self.box, watch = box, Watch(box.slack)
        box.wait_for(watch.ask(20, 0).is_whole)
        box.settle()
        self._lines, self.question = len(box.log_lines), watch.ask(chars, SECONDS)

    def finish(self):
        box, began = self.box, self.question.at
        box.wait_for(self.question.is_whole)
        box.settle()
        recorded, units = box.emulator.aws_calls(), Units()
        billed = [(call, units.of(call)) for call in recorded if call.service == "dynamodb"]
        self.units = sum((used for call, used in billed if call.at >= began), Counter())
        self.calls = Counter((call.service, call.action) for call in recorded if call.at >= began)
        self.audited = sum(call.request.count('-audit"') for call in recorded if call.at >= began)
        self.slack = Counter(call.method for call in box.slack.calls if call.at >= began)
        self.logged = sum(len(line.text) for line in box.log_lines[self._lines :])
        self.seconds = {
            name: [each.seconds for each in function.invocations if each.started >= began]
            for name, function in box.functions.items()
        }
        # A heartbeat hides the message and rewrites the head. The first hiding of an invocation is not one.
        self.heartbeats = self.calls["sqs", "ChangeMessageVisibility"] - len(self.seconds["turns"])
        self.other_calls = self.calls.total() - 2 * self.heartbeats

    def dollars(self, memory):
        seconds = self.seconds | {"audit_events": [AUDIT_EVENTS_SECONDS]}
        gigabytes = dict.fromkeys(seconds, prices.MB_FOR_A_CORE / 1024) | {"turns": memory / 1024}
        invocations, events = sum(map(len, seconds.values())), len(seconds["slack_events"])
        by_service = Counter(service for service, _ in self.calls.elements())
        from_queues = sum(len(seconds[queue]) for queue in ("intake", "turns", "outbox"))
        logged = self.logged + invocations * prices.PLATFORM_LOG_BYTES + events * ACCESS_LOG_BYTES
        computing = {name: sum(taken) * gigabytes[name] * prices.GB_SECOND for name, taken in seconds.items()}
        return {
            f"turns, at {memory} MB": computing.pop("turns"),
            "other functions, and invocations": sum(computing.values()) + invocations * prices.INVOCATION,
            "DynamoDB": self.units["write"] * WRITE_UNIT + self.units["read"] * READ_UNIT,
            "SQS": (by_service["sqs"] + from_queues * MAPPING_REQUESTS) * prices.CALL["sqs"],
            "Secrets Manager": by_service["secretsmanager"] * prices.CALL["secretsmanager"],
            "HTTP API and EventBridge": events * HTTP_REQUEST + self.audited * BUS_EVENT,
            "logs": logged / 1e9 * prices.LOG_GB,
        }


def many_bindings():
    served = {"agent": {"backendRef": {"name": "agent"}}}
    return [resource("Binding", f"b{n}", served | {"chat": {"channel": f"C1{n:08}"}}) for n in range(BINDINGS - 1)]


def fill_with_sessions(box):
    now = time.time()
    session = {"opened_by": "person", "active_at": now, "keep_until": now + limits.DAY}
    heads = (Head(thread=f"C1{n % BINDINGS:08}/{n}.000000", **session) for n in range(SESSIONS))
    while batch := [{"PutRequest": {"Item": encode(head, "0")}} for head in islice(heads, 25)]:
        box.emulator.call("dynamodb", "BatchWriteItem", RequestItems={"sandbox-state": batch})


def measure(agent):
    """The turns run at once, each in a sandbox of its own."""
    with ExitStack() as stack:

        def start(delays, **options):
            options |= {"delays": delays, "record_aws_calls": True, "scheduled_sweeps": False}
            return stack.enter_context(running_sandbox(agent, **options))

        quick, modelled = NETWORKS.values()
        fill_with_sessions(large := start(modelled, extra=many_bindings()))
        cases = {
            "no added delay": (start(quick), ORDINARY),
            "modelled network": (start(modelled), ORDINARY),
            "large stack": (large, ORDINARY),
            "long answer": (start(modelled), LONG),
        }
        turns = {name: Turn(*case) for name, case in cases.items()}
        for turn in turns.values():
            turn.finish()
        return turns


def report(turns, memory):
    def row(label, figure):
        return [label, *map(figure, turns.values())]

    def each_of(counts):
        names = sorted({name for turn in turns.values() for name in counts(turn)})
        return [row(f"  {name}", lambda turn, name=name: counts(turn).get(name, 0)) for name in names]

    def per_thousand(turn):
        return {name: f"{1000 * dollars:.3f}" for name, dollars in turn.dollars(memory).items()}

    def total(turn):
        return 1000 * sum(turn.dollars(memory).values())

    print(f"Answers of {ORDINARY:,} characters, or {LONG:,}. The large stack has {BINDINGS:,} Bindings and", end=" ")
    print(f"{SESSIONS:,} sessions. The last two columns are on the modelled network.")
    calls = [
        *each_of(lambda turn: {" ".join(call): count for call, count in turn.calls.items()}),
        row("heartbeats, of two calls each", lambda turn: turn.heartbeats),
        row(f"other calls (target {MOST_CALLS})", lambda t: f"{t.other_calls} {verdict(t.other_calls <= MOST_CALLS)}"),
        ["DynamoDB units"],
        *each_of(lambda turn: turn.units),
        ["invocations"],
        *each_of(lambda turn: {name: len(taken) for name, taken in turn.seconds.items() if taken}),
        ["Slack calls"],
        *each_of(lambda turn: turn.slack),
    ]
    print_table([f"AWS calls in a turn of {SECONDS} s", *turns], calls)
    whole = row(f"all (target {MOST_DOLLARS:.2f})", lambda t: f"{total(t):.3f} {verdict(total(t) <= MOST_DOLLARS)}")
    print_table(["dollars for 1,000 turns", *turns], [*each_of(per_thousand), whole])


def main():
    with sdk1_agent() as agent:
        report(measure(agent), Settings().memory)


if __name__ == "__main__":
    main()
