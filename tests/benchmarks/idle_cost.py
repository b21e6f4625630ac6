"""A month of the default stack with nobody talking to it: what its template holds, and what its sweeps are seen to do.

The sweeps run in the sandbox on the modelled network. Each is billed as if all its time were spent computing, on the
share of a core that Lambda gives its memory, so their lines err on the high side.
"""

import statistics

from tests.benchmarks.kit.cpu_share import MB_FOR_A_CORE
from tests.infrastructure import idle_cost
from tests.infrastructure.idle_cost import BUDGET, MINUTES, standing_charges
from tests.infrastructure.templates import default
from tests.infrastructure.watched import emitted_series
from tests.support.agents import sdk1_agent
from tests.support.sandbox import running_sandbox
from threadwire.core.base import resources
from threadwire_sandbox.options import MODELLED_NETWORK

RUNS = 9
INVOCATION, GB_SECOND, LOG_GB = 0.20 / 1e6, 0.0000133334, 0.50
PLATFORM_LOG_BYTES = 1000  # Lambda's own start and report records
# One write unit for every DynamoDB call, though most are reads at a fifth of that.
CALL = {"dynamodb": 0.625 / 1e6, "sqs": idle_cost.FIFO_REQUEST, "secretsmanager": 0.05 / 1e4}
RECYCLED_MINUTES, START_SECONDS = 120, 1  # assumed: how often Lambda replaces an environment, and its billed start
SECRETS_READ = 1  # the bot token, whose cached value has lapsed by each scheduled run


def one_run(box, sweep, megabytes):
    """Dollars for a run of a sweep, and its count of AWS calls."""
    box.sweep(sweep)
    calls, lines = len(box.emulator.aws_calls()), len(box.log_lines)
    for _ in range(RUNS):
        box.sweep(sweep)
    made = box.emulator.aws_calls()[calls:]
    logged = PLATFORM_LOG_BYTES + sum(len(line.text) for line in box.log_lines[lines:]) / RUNS
    seconds = statistics.median(each.seconds for each in list(box.functions["sweeps"].invocations)[-RUNS:])
    computing = seconds * max(1, MB_FOR_A_CORE / megabytes) * megabytes / 1024 * GB_SECOND
    asking = sum(CALL[call.service] for call in made) / RUNS + SECRETS_READ * CALL["secretsmanager"]
    return INVOCATION + computing + asking + logged / 1e9 * LOG_GB, len(made) / RUNS


def warming():
    """Dollars for a month of the calls that keep functions warm. A call does nothing, and is billed as 10 ms."""
    functions = [default().functions[name] for name in resources.KEPT_WARM if name in default().functions]
    calls = MINUTES / resources.WARMING_MINUTES
    starts = MINUTES / RECYCLED_MINUTES
    gb_seconds = sum(each["MemorySize"] / 1024 for each in functions) * (calls * 0.010 + starts * START_SECONDS)
    return len(functions) * calls * (INVOCATION + PLATFORM_LOG_BYTES / 1e9 * LOG_GB) + gb_seconds * GB_SECOND


def main():
    charges = standing_charges(default().resources, secrets=2)
    charges["keeping functions warm"] = warming()
    options = {"scheduled_sweeps": False, "record_aws_calls": True, "delays": MODELLED_NETWORK}
    with sdk1_agent() as agent, running_sandbox(agent, **options) as box:
        for sweep, minutes in resources.SWEEPS.items():
            dollars, calls = one_run(box, sweep, default().functions["sweeps"]["MemorySize"])
            charges[f"the {sweep} sweep, {calls:.0f} AWS calls a run"] = dollars * MINUTES / minutes
        metrics = len(emitted_series("\n".join(line.text for line in box.log_lines)))
    charges[f"metrics that the sweeps emit: {metrics}"] = metrics * idle_cost.METRIC
    for name, dollars in charges.items():
        print(f"{name:<42} ${dollars:>5.2f}")
    total = sum(charges.values())
    print(f"{'an idle month':<42} ${total:>5.2f}  target ${BUDGET}  {'hit' if total <= BUDGET else 'MISS'}")


if __name__ == "__main__":
    main()
