"""Many schedules, on the virtual clock: what a sweep costs, and how long a mention waits among their runs."""

from tests.benchmarks.alerts import report
from tests.simulation.scheduling import mention_wait_among, sweep_requests


def main():
    few, many = ((seen.total() - seen["items"], seen["items"]) for seen in map(sweep_requests, (10, 10_000)))
    print("Two minutes in which one schedule runs, among 10,000 (target: as among 10)")
    report("  requests to the tables", many[0], f"= {few[0]}", many[0] == few[0])
    report("  items listed", many[1], f"= {few[1]}", many[1] == few[1])
    runs, wait = mention_wait_among(200)
    print("200 schedules that are due in one minute")
    report("  runs", runs, "= 200", runs == 200)
    report("  a person's mention to the agent, slowest", f"{wait:.2f} s", "< 1 s", wait < 1)


if __name__ == "__main__":
    main()
