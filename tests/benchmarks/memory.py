"""Peak memory of a fresh `turns` worker, ordinarily and at each bound, and how its time grows with the answer.

It reads the peak from /proc, so it needs Linux.
"""

import json
import re
import statistics
import time
from itertools import product
from pathlib import Path

import psutil

from tests.support.a2a_stub import CARD, artifact, message, scripted, status, streamed, task
from tests.support.agents import sdk1_agent, written
from tests.support.hosted import HOST, documents, tool
from tests.support.hosted import agent as hosted_agent
from tests.support.http_stub import Response, event, event_stream, result, stub
from tests.support.mcp_server import mcp_server
from tests.support.models import say, scripted_model, use
from tests.support.sandbox import running_sandbox
from threadwire.core.base import limits

ORDINARY_MB, HOSTED_MB, BOUND_MB = 110, 200, 220
GROWTH = 12  # ten, and room for noise
PATIENCE = 120  # memory can be measured on a busy machine
DONE = "Done."
FILLING = "FILLING"
# The costliest for their bytes. The character at the end makes Python hold the whole text at four bytes each.
PIECES = ["{}", '{"a":1}', '{"":[]}', '"ā"', '{"":"ā","a":1e1}', '[[]],"ā","ā","ā"']


def filled(raw, piece, size):
    """`raw` with as many of `piece` in place of `FILLING` as `size` has room for."""
    return raw.replace(
        f'"{FILLING}"'.encode(), f'[{f"{piece}," * ((size - len(raw)) // (len(piece.encode()) + 1))}"😀"]'.encode()
    )


def at_each_bound(piece):
    """Scripts of agents that answer `DONE` after a response at a bound."""
    done, stuffed = {"task": task("completed", DONE)}, task("completed", DONE, metadata={"a": FILLING})
    call = {"data": {"id": "1", "name": "df", "args": FILLING}, "metadata": {"adk_type": "function_call"}}
    page = result({"tasks": [], "a": FILLING}).body
    stored = Response(200, filled(result(stuffed).body, piece, limits.TASK_BYTES))
    return {
        "card": {
            "card": Response(200, filled(json.dumps(CARD | {"skills": FILLING}).encode(), piece, limits.CARD_BYTES)),
            "SendStreamingMessage": streamed(done),
        },
        "events": {
            "SendStreamingMessage": event_stream(
                [filled(event(status("working", call)), piece, limits.EVENT_BYTES)] * 2 + [event(done)]
            )
        },
        "stored task": {
            "SendStreamingMessage": streamed({"task": task()}),
            "GetTask": [Response(200, stored.body.replace(b"COMPLETED", b"WORKING")), stored],
        },
        "stored tool call": {
            "SendStreamingMessage": streamed({"task": task()}),
            "GetTask": Response(
                200, filled(result(task("completed", DONE, history=[message(call)])).body, piece, limits.TASK_BYTES)
            ),
        },
        "page of tasks": {
            "SendStreamingMessage": [Response(502), streamed(done)],
            "ListTasks": Response(200, filled(page, piece, limits.LOOKUP_PAGE_BYTES)),
        },
    }


def in_tokens(text, chars=4):
    tokens = (artifact(text[start : start + chars], append=True) for start in range(0, len(text), chars))
    return event_stream([b"".join(map(event, [*tokens, status("completed")]))])


def turn(box, words, expected, **options):
    """Runs a turn to its end, and gives the one worker that served it."""
    thread = box.mention(words, **options)
    thread.wait_for_answer(expected, PATIENCE)
    box.settle(PATIENCE)
    workers = [psutil.Process(worker.pid) for worker in box.functions["turns"].workers()]
    return max(workers, key=peak_mb)


def peak_mb(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def fresh_peak(box, agent, words="hello", expected=DONE):
    box.configure(agent)
    box.functions["turns"].retire()
    return peak_mb(turn(box, words, expected))


def hosted_peaks():
    """A turn with one call to a tool and an answer, on each provider's library."""
    with scripted_model() as model, stub(lambda _: Response(200, b"93% full")) as server, mcp_server() as fleet:
        tools = {"disk": tool("disk", server.url, inputSchema=HOST, readOnly=True)}
        tools["fleet_disk_usage"] = tool("fleet", mcp={"url": fleet.url}, readOnly=True)
        cases = product(("claude-on-bedrock", "responses", "anthropic", "google"), tools)
        options = {"environment": {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": model.url}, "scheduled_sweeps": False}
        for api, called in cases:
            helper = hosted_agent(model=model.spec(api), guidance=f"Use @{tools[called]['metadata']['name']}.")
            model.script(use(called, host="db1"), say(written(1500)))
            with running_sandbox(config=documents(helper, tools[called]), cold=True, **options) as box:
                yield f"hosted, {api}{'' if called == 'disk' else ', MCP'}", peak_mb(turn(box, "hello", "w1 w2"))


def cpu_and_wall(box, chars):
    """Median seconds of warm turns whose answer comes all at once, in tokens."""

    def cpu():
        return sum(sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in box.functions["turns"].workers())

    samples = []
    with scripted(SendStreamingMessage=in_tokens(written(chars))) as agent:
        box.configure(agent)
        for _ in range(4):
            used, started = cpu(), time.monotonic()
            turn(box, "hello", "w1 w2")
            samples.append((cpu() - used, time.monotonic() - started))
    return [statistics.median(column) for column in zip(*samples[1:], strict=True)]


def row(name, value, target, unit, note=""):
    print(
        f"{name:<32} {value:>7.1f} {unit:<2} {target:>5} {unit:<2}  {'hit' if value <= target else 'MISS':<4}  {note}"
    )


def main():
    print(f"{'turns':<32} {'measured':>10} {'target':>8}")
    for name, peak in hosted_peaks():
        row(name, peak, HOSTED_MB, "MB")
    with sdk1_agent() as agent, running_sandbox(agent, cold=True, scheduled_sweeps=False) as box:
        box.slack.rate_limits = False
        row("ordinary turn", fresh_peak(box, agent, "write 1500 2", written(1500)), ORDINARY_MB, "MB")
        peaks = {}
        for piece in PIECES:
            for bound, script in at_each_bound(piece).items():
                with scripted(**script) as server:
                    peaks.setdefault(bound, {})[piece] = fresh_peak(box, server)
        for bound, by_piece in peaks.items():
            row(f"{bound} at the bound", max(by_piece.values()), BOUND_MB, "MB", max(by_piece, key=by_piece.get))
        with scripted(SendStreamingMessage=in_tokens(written(limits.REPLY_BYTES), chars=2)) as server:
            row(
                "reply at the bound",
                fresh_peak(box, server, expected="w1 w2"),
                BOUND_MB,
                "MB",
                "two characters an event",
            )
        short, long = (cpu_and_wall(box, limits.REPLY_BYTES // share) for share in (10, 1))
        for name, before, after in zip(("CPU", "wall"), short, long, strict=True):
            row(f"{name} time at 10x the answer", after / before, GROWTH, "x", f"{before:.2f} s, then {after:.2f} s")


if __name__ == "__main__":
    main()
