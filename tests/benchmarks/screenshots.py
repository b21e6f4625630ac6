"""What files add to the time from a mention to its first text, and what reading them costs.

Each download takes `TRANSFER` seconds more than the network's own delay, so five in a row would show.
"""

import statistics
import time
import tracemalloc
from collections import defaultdict
from itertools import repeat

from tests.benchmarks.first_text import first_text
from tests.benchmarks.kit import contenders
from tests.benchmarks.kit.table import NETWORKS, print_table, verdict
from tests.support.agents import sdk1_agent
from tests.support.pictures import screenshot
from tests.support.sandbox import wait_for
from threadwire.core.agents import images
from threadwire.core.agents.files import File
from threadwire.core.agents.text_files import TextScan
from threadwire.core.base import limits

SCREENSHOTS = [screenshot(1_000_000, seed) for seed in range(5)]
TRANSFER = 0.1
ROUNDS = 5
OVER_ONE_FILE = 150  # milliseconds
_LOG_CHUNK = b"2027-01-08T09:12:00Z INFO checkout served /cart in 12 ms by web-1\n" * 1000


def ask(watch, count):
    files = [watch.slack.file(f"shot{number}.png", content) for number, content in enumerate(SCREENSHOTS[:count])]
    for _ in files:
        watch.slack.delay_next("download", TRANSFER)
    question = watch.ask(40, 0.1, files=files)
    wait_for(question.is_whole)
    return question


def added_time(network, agent):
    asked = defaultdict(list)
    with contenders.threadwire(agent, NETWORKS[network], **contenders.shipped()) as ours:
        ours.watch.slack.rate_limits = False
        ask(ours.watch, 1)  # warms the function, and its import of Pillow
        for count in (0, 1, 5) * ROUNDS:
            asked[count].append(ask(ours.watch, count))
    assert not any("cannot see" in run.text for run in agent.runs)
    none, one, five = (first_text(asked[count]) for count in (0, 1, 5))
    most = one - none + OVER_ONE_FILE
    rows = [
        ["no file", f"{none:.0f}"],
        ["one screenshot of 1 MB", f"{one:.0f}", f"{one - none:.0f}"],
        ["five", f"{five:.0f}", f"{five - none:.0f}", f"{most:.0f}", verdict(five - none <= most)],
    ]
    print_table([f"{network}: medians, ms", "first text", "added", "target", ""], rows)


def read_log(megabytes):
    scan = TextScan()
    for _ in scan.cleaned(repeat(_LOG_CHUNK, megabytes * 10**6 // len(_LOG_CHUNK)), "utf-8"):
        pass
    scan.excerpt(File(id="F1", name="a.log", media_type="text/plain", size=scan.size), limits.TEXT_EXCERPT_BYTES)


def processor_time(work):
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return f"{1000 * statistics.median(times):.0f}"


def peak_memory(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.1f}"


def reading():
    heavy = screenshot(5_000_000)
    logs = {f"a log of {size} MB": lambda size=size: read_log(size) for size in (5, 50)}
    rows = [[name, processor_time(work), peak_memory(work)] for name, work in logs.items()]
    rows.append(["a screenshot of 1 MB, checked", processor_time(lambda: images.fitted(SCREENSHOTS[0]))])
    rows.append(["a screenshot of 5 MB, scaled", processor_time(lambda: images.fitted(heavy))])
    print_table(["reading", "CPU, ms", "peak, MB"], rows)


def main():
    reading()
    with sdk1_agent() as agent:
        for network in NETWORKS:
            added_time(network, agent)


if __name__ == "__main__":
    main()
