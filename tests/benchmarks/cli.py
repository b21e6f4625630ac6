"""How long the `threadwire` command takes, start-up included: `python -m tests.benchmarks.cli`."""

import os
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.deployed import config_with_tokens
from tests.support.sandbox import demo_sandbox
from tests.support.sandbox_command import THREADWIRE
from threadwire.adapters.aws.items import encode
from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.thread.head import Head

RUNS = 7
THREADS = 500  # each with a head and four audit entries
RECENT = 25  # threads of the last day
NOISE = 1.15


def seconds(*arguments):
    def once():
        started = time.perf_counter()
        subprocess.run([THREADWIRE, *arguments], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(RUNS))


def report(name, taken, target, note=""):
    print(f"{name:34}{taken:>6.2f} s  ≤ {target:.2f} s  {'hit' if taken <= target else 'MISS':4}  {note}")


def thread_name(number):
    return f"C0BENCH/{1700000000 + number}.000100"


def fill(box, numbers):
    for number in numbers:
        at, thread = time.time() - (60 if number < RECENT else 2 * limits.DAY) - number, thread_name(number)
        records = [
            AuditEntry(at=at + n, event="turn_ended", thread=thread, binding="a/b", person="U1") for n in range(4)
        ]
        tables = {"audit": records, "state": [Head(thread=thread, keep_until=at + 90 * limits.DAY)]}
        requests = {
            f"sandbox-{table}": [{"PutRequest": {"Item": encode(record, "0")}} for record in rows]
            for table, rows in tables.items()
        }
        box.emulator.call("dynamodb", "BatchWriteItem", RequestItems=requests)


def measure(box, *arguments):
    """The time, and what one run reads. The emulator walks a whole table for an index query, as DynamoDB does not."""
    before, used = len(box.emulator.aws_calls()), sum(os.times()[2:4])
    taken = seconds(*arguments, "--sandbox", box.url)
    own = (sum(os.times()[2:4]) - used) / RUNS
    calls = [call for call in box.emulator.aws_calls()[before:] if call[1] == "dynamodb"]
    return taken, f"own CPU {own:.2f} s, {len(calls) // RUNS} reads of {sum(call[4] for call in calls) // RUNS:,} bytes"


def main():
    print(f"Medians of {RUNS} runs on {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    report("--help", seconds("--help"), 0.5)
    for bindings, target in ((1, 0.5), (500, 2)):
        with TemporaryDirectory() as folder:
            config_with_tokens(Path(folder), bindings - 1)
            report(f"check, Bindings: {bindings}", seconds("check", "--config", folder), target)
    commands = {"audit": ["audit"], "thread": ["thread", thread_name(0)]}
    with demo_sandbox(record_aws_calls=True, scheduled_sweeps=False) as box:
        fill(box, range(THREADS))
        small = {name: measure(box, *command) for name, command in commands.items()}
        fill(box, range(THREADS, 10 * THREADS))
        for name, command in commands.items():
            (before, read_before), (taken, read) = small[name], measure(box, *command)
            print(f"{f'{name}, {4 * THREADS:,} audit entries':34}{before:>6.2f} s{'':18}{read_before}")
            report(f"{name}, {40 * THREADS:,} audit entries", taken, before * NOISE, read)


if __name__ == "__main__":
    main()
