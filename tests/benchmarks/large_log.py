"""A hosted agent finds the one error in the middle of a large log: the memory of `turns`, and the search's CPU time.

It reads the peak from /proc, so it needs Linux.
"""

import re
import time

from tests.benchmarks.kit.table import print_table, verdict
from tests.benchmarks.memory import peak_mb, turn
from tests.support.hosted import agent, documents
from tests.support.models import say, scripted_model, use
from tests.support.sandbox import running_sandbox
from threadwire.core.base import limits
from threadwire.core.hosted.text_files import Position, read_text

MEMORY_MB, SEARCH_SECONDS, GROWTH = 300, 1, 12  # ten, and room for noise
SIZES = (5_000_000, 50_000_000)
ERROR = b"2027-01-08T03:12:45.120Z ERROR payments.ledger could not extend file: No space left on device"
SEARCHES = ("error", r"\b(fatal|error|panic|exception)\b", r"\d+Z.*(error|fatal).*device$")


def log(size, separator=b"\n"):
    line = b"2027-01-08T03:12:44.981Z INFO payments.api GET /orders/%08d 200 in 12 ms" + separator
    half = b"".join(line % number for number in range((size - len(ERROR) - 1) // len(line % 0) // 2))
    return half + ERROR + separator + half


def search_seconds(content, search):
    """The least of five."""
    samples = []
    for _ in range(5):
        chunks = (content[start : start + limits.MIB] for start in range(0, len(content), limits.MIB))
        began = time.process_time()
        options = {"count": limits.READ_FILE_MATCHES, "most_bytes": limits.TOOL_RESULT_BYTES, "has_time": lambda: True}
        assert ERROR.decode() in read_text(chunks, search=search, start=Position(), **options)
        samples.append(time.process_time() - began)
    return min(samples)


def whole_turn(content):
    """The peak memory of a fresh worker, and the CPU time of its second such turn, from the download to the answer."""
    with scripted_model() as model:

        def reply(body):
            if found := model.results():
                return say(re.search(r"ERROR.*?device", found[0])[0])
            assert "No space" not in model.conversation()
            return use("read-file", file=re.search(r"\bF[0-9A-Z]{8,}", model.conversation())[0], search="error")

        model.script(otherwise=reply)
        config = documents(agent(model=model.spec("claude-on-bedrock")))
        options = {"environment": {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": model.url}, "scheduled_sweeps": False}
        with running_sandbox(config=config, cold=True, **options) as box:
            used = []
            for _ in range(2):
                worker = turn(box, "what went wrong?", "No space left", files=[box.slack.file("app.log", content)])
                used.append(sum(worker.cpu_times()[:2]))
            return peak_mb(worker), used[1] - used[0]


def main():
    logs = [log(size) for size in SIZES]
    rows = []
    for search in SEARCHES:
        small, large = (search_seconds(content, search) for content in logs)
        holds = large < SEARCH_SECONDS and large / small <= GROWTH
        rows.append([search, f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}x", verdict(holds)])
    print_table(["CPU seconds of a search for", "5 MB", "50 MB", "growth", ""], rows)
    rows = []
    for name, content in {"5 MB": logs[0], "50 MB": logs[1], "50 MB in one line": log(SIZES[1], b" ")}.items():
        peak, seconds = whole_turn(content)
        rows.append([name, f"{seconds:.2f}", f"{peak:.0f}", verdict(peak < MEMORY_MB)])
    print_table(["the whole turn, in `turns`", "CPU seconds", "peak MB", f"under {MEMORY_MB}"], rows)


if __name__ == "__main__":
    main()
