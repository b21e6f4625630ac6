"""What Threadwire adds to each model call of a hosted agent, on a long transcript and on one ten times as long.

The model and the tool answer at once, from this process, so "CPU" has their share in it. "Elapsed" adds the emulator's
DynamoDB, and "modelled" is the CPU time with the modelled network's delay for each call to DynamoDB.
"""

import itertools
import os
import statistics
import time

import tests.conftest  # noqa: F401  (keeps every AWS client on loopback)
from tests.benchmarks.kit.table import verdict
from tests.support.emulator import aws_client
from tests.support.hosted import HOST, Hosted, agent, tool
from tests.support.http_stub import Response, stub
from tests.support.models import PROVIDERS, Model, say, use
from threadwire.adapters.aws import regional
from threadwire.core.hosted.messages import Call, Message
from threadwire.core.hosted.transcript import HostedSession
from threadwire.usecases.hosted import journal
from threadwire_sandbox.options import MODELLED_NETWORK

MESSAGES, TARGET, GROWTH = 200, 30, 10
TURNS = 7
WORDS = "The disk of db1 is nearly full, and the log says why. "


def exchange(number):
    """Four messages. Fifty exchanges come to about 50,000 tokens, which is near the runtime limit."""
    call = Call(f"c{number:08}", "disk", '{"host": "db1"}')
    result = Message("tool", WORDS * 55, call_id=call.id)
    return Message("user", WORDS * 3), Message("assistant", "", (call,)), result, Message("assistant", WORDS * 15)


def lengthen(hosted, messages):
    session = hosted.store.get(HostedSession, HostedSession.key_of(hosted.thread, hosted.context))
    stored = journal.Journal(hosted.agent._assignment, session)
    for start in range(1, messages // 4, 20):
        numbers = range(start, min(start + 20, messages // 4))
        stored.write(*itertools.chain.from_iterable(map(exchange, numbers)))


def measure(provider, messages, dynamodb):
    """A turn is a call to a tool and an answer. Yields, for one model call: CPU ms, elapsed ms and DynamoDB calls."""
    model = Model()
    replies = itertools.cycle([model.rendered(each, provider) for each in (use("disk", host="db1"), say(WORDS))])
    with stub(lambda _: next(replies)) as server, stub(lambda _: Response(200, b"93% full")) as disk:
        model.url = os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] = server.url
        regional.client.cache_clear()
        limits = {"maxContextTokens": 1_000_000}
        helper = agent(model=model.spec(provider), guidance="Use @disk.", limits=limits)
        hosted = Hosted(helper, tool("disk", disk.url, inputSchema=HOST, readOnly=True))
        hosted.ask()
        lengthen(hosted, messages)
        for is_new_process in (False, True):
            turns = []
            for _ in range(TURNS):
                if is_new_process:
                    hosted.host.transcripts.clear()
                dynamodb.clear()
                cpu, began = time.process_time(), time.perf_counter()
                assert hosted.ask().state == "completed"
                turns.append(
                    (500 * (time.process_time() - cpu), 500 * (time.perf_counter() - began), len(dynamodb) / 2)
                )
            yield [statistics.median(figures) for figures in zip(*turns, strict=True)]
        assert len(server.requests[-1].body) > 900 * messages


def main():
    dynamodb = []
    aws_client("dynamodb").meta.events.register("before-send", lambda **_: dynamodb.append(1))
    print(f"Each model call, in ms. Targets: CPU under {TARGET} at {MESSAGES} messages, and at most {GROWTH}x at 10x.")
    print(f"{'':<30} {'CPU':>6} {'at 10x':>7} {'growth':>7} {'elapsed':>8} {'DynamoDB calls':>15} {'modelled':>9}")
    for provider in PROVIDERS:
        short, long = (list(measure(provider, messages, dynamodb)) for messages in (MESSAGES, 10 * MESSAGES))
        for case, (cpu, elapsed, calls), (longer, *_) in zip(("held", "read anew"), short, long, strict=True):
            modelled = cpu + 1000 * MODELLED_NETWORK.dynamodb * calls
            figures = f"{cpu:6.1f} {longer:7.1f} {longer / cpu:6.1f}x {elapsed:8.1f} {calls:15.1f} {modelled:9.1f}"
            on_target = cpu < TARGET and longer / cpu <= GROWTH
            print(f"{f'{provider}, transcript {case}':<30} {figures}  {verdict(on_target)}")


if __name__ == "__main__":
    main()
