"""Many seeded runs: `python -m tests.simulation.soak [RUNS] [--first SEED]`. A single run prints its trace."""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.simulation import files_scenario, hosted_scenario, linking_scenario, scenario
from tests.simulation.promises import PROMISES

# By a seed's last digit. The other seeds run the main scenario.
SPECIAL = {2: linking_scenario, 4: hosted_scenario, 9: hosted_scenario, 7: files_scenario}


def run(seed):
    return SPECIAL.get(seed % 10, scenario).run(seed)


def judged(seed, run=run):
    try:
        outcome = run(seed)
    except (AssertionError, SystemExit) as error:
        return seed, [("crashed", str(error))], {}
    return seed, outcome.broken, outcome.counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=10_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if options.runs == 1:
        for at, *rest in sorted(run(options.first).trace, key=lambda line: line[0]):
            print(f"{at % 100_000:9.3f}", *(str(part)[:300] for part in rest))
    checked = [*PROMISES, *(promise for special in SPECIAL.values() for promise in special.PROMISES)]
    broken, counts = Counter(dict.fromkeys(checked, 0)), Counter()
    with ProcessPoolExecutor(options.processes) as pool:
        for seed, faults, counted in pool.map(judged, range(options.first, options.first + options.runs), chunksize=10):
            counts.update(counted)
            broken.update({promise for promise, _ in faults})
            for promise, detail in faults:
                print(f"seed {seed}: {promise}: {detail}", flush=True)
    print(f"{options.runs} runs")
    for name, count in [*sorted(counts.items()), *broken.items()]:
        print(f"{count:>9,}  {name}")
    sys.exit(1 if broken.total() else 0)


if __name__ == "__main__":
    main()
