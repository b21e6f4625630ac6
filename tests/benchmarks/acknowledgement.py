"""Time to acknowledge a mention, cold and warm: the layer and code as they ship, beside slack-bolt on Lambda.

Each runs on a bare interpreter with compiled bytecode, at Lambda's share of a core, and they take turns, so a busy
machine slows all alike. AWS is a server with fixed answers, so that `SendMessage` and Bolt's `Invoke` cost the same.
Nothing here uses TLS. Threadwire reads its signing secret from Secrets Manager; Bolt is handed its secrets.
"""

import asyncio
import json
import shutil
import statistics
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tests.benchmarks.kit.cpu_share import cpu_seconds, cpu_shares
from tests.benchmarks.kit.first_release import shipped_release
from tests.support.slack import slack_api
from threadwire.core.base import resources
from threadwire_cdk import packaging
from threadwire_cdk.settings import Settings
from threadwire_sandbox import loopback
from threadwire_sandbox.serving import serving
from threadwire_sandbox.slack import BOT_TOKEN, Workspace
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, encode, signature_headers

ROOT = Path(__file__).parents[2]
HANDLERS = Path(__file__).with_name("edge")
COLD_STARTS = 11
WARM_CALLS = 100
NETWORK = ("Slack 80 ms, AWS 6 ms", 0.080, 0.006)
OURS, RELEASE, FLOOR = "Threadwire", "the first release", "botocore and one SendMessage"


class Function(NamedTuple):
    module: str
    folders: list[Path]
    python: str | None = None  # Lambda's own, by default


class Aws:
    def __init__(self, delay):
        self.delay, self.handed_on = delay, Counter()
        self.app = Starlette(routes=[Route("/{path:path}", self.answer, methods=["POST"])])

    async def answer(self, request):
        await request.body()
        await asyncio.sleep(self.delay)
        action = request.headers.get("x-amz-target", "Lambda.Invoke").rpartition(".")[2]
        if action == "GetSecretValue":
            return JSONResponse({"SecretString": SIGNING_SECRET})
        self.handed_on[action] += 1
        return JSONResponse({"MessageId": "1"}) if action == "SendMessage" else Response(status_code=202)


def functions():
    architecture = packaging.host_architecture()
    layer, bolt = packaging.build_layer(architecture) / "python", ROOT / ".envs/bench-bolt-layer"
    shutil.rmtree(bolt, ignore_errors=True)
    packaging.install(ROOT / "requirements/bench-bolt.txt", architecture, bolt)
    shutil.copytree(HANDLERS, bolt, dirs_exist_ok=True)
    packaging.compile_bytecode(bolt, "/opt/python")
    return {
        OURS: Function("threadwire_functions.slack_events", [packaging.build_code({}), layer]),
        "Bolt, as documented": Function("bolt_documented", [bolt]),
        "Bolt, tuned": Function("bolt_tuned", [bolt]),
        FLOOR: Function("botocore_alone", [layer, HANDLERS]),
    }


def environment(aws_url, slack_url):
    return {
        "AWS_ENDPOINT_URL": aws_url,
        "AWS_ACCESS_KEY_ID": "benchmark",
        "AWS_SECRET_ACCESS_KEY": "benchmark",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        resources.STACK: "benchmark",
        resources.SIGNING_SECRET_ID: resources.secret_id("benchmark", "default/slack/signingSecret"),
        resources.queue_variable("intake"): f"{aws_url}/000000000000/intake.fifo",
        resources.queue_variable("turns"): f"{aws_url}/000000000000/turns.fifo",
        "SLACK_SIGNING_SECRET": SIGNING_SECRET,
        "BOT_TOKEN": BOT_TOKEN,
        "SLACK_API": slack_url,
    }


def mention(workspace):
    """As API Gateway passes it on."""
    [envelope] = [each for each in workspace.mention("Why?").envelopes if each["event"]["type"] == "app_mention"]
    body, content_type = encode(envelope)
    headers = {"content-type": content_type} | signature_headers(body, SIGNING_SECRET, time.time())
    event = {"version": "2.0", "requestContext": {"http": {"method": "POST"}}, "headers": headers}
    return json.dumps(event | {"body": body.decode(), "isBase64Encoded": False})


@contextmanager
def started(function, variables, limit):
    """Yields a call that passes one event, and returns the seconds that the handler took."""
    with subprocess.Popen(
        [
            function.python or packaging.lambda_python(),
            "-S",
            "-P",
            "-B",
            HANDLERS / "lambda_runtime.py",
            function.module,
        ],
        env=variables | {"PYTHONPATH": ":".join(map(str, function.folders))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:

        def call(event):
            print(event, file=process.stdin, flush=True)
            status, seconds = json.loads(process.stdout.readline() or "[null, null]")
            assert status == 200, f"{function.module} answered {status}"
            return seconds

        assert process.stdout.readline(), f"{function.module} did not start"
        limit(process.pid, Settings().event_memory)
        call.cpu_seconds = partial(cpu_seconds, process.pid)
        yield call


def measure(contenders, slack_delay, aws_delay):
    """Milliseconds of each cold start, of the CPU time in it, and of each warm call."""
    workspace, aws = Workspace(rate_limits=False), Aws(aws_delay)
    workspace.latency = slack_delay
    cold, cpu, warm = defaultdict(list), defaultdict(list), defaultdict(list)
    with loopback.listen() as listener, serving(aws.app, listener), slack_api(workspace) as slack, ExitStack() as kept:
        variables, limit = environment(loopback.url_of(listener), slack), kept.enter_context(cpu_shares())
        for _ in range(COLD_STARTS):
            for name, function in contenders.items():
                event, start = mention(workspace), time.perf_counter()
                with started(function, variables, limit) as call:
                    call(event)
                    cold[name].append(1000 * (time.perf_counter() - start))
                    cpu[name].append(1000 * call.cpu_seconds())
        calls = {name: kept.enter_context(started(each, variables, limit)) for name, each in contenders.items()}
        for _ in range(1 + WARM_CALLS):
            for name, call in calls.items():
                warm[name].append(1000 * call(mention(workspace)))
    events = COLD_STARTS + 1 + WARM_CALLS
    expected = {
        "SendMessage": 3 * events + COLD_STARTS + 1,
        "Invoke": 2 * events,
    }  # when cold, ours starts a runner too
    assert aws.handed_on == expected, f"Not all was handed on: {aws.handed_on}"
    return cold, cpu, {name: times[1:] for name, times in warm.items()}


def report(network, cold, cpu, warm):
    figures = {
        name: (
            statistics.median(cold[name]),
            statistics.median(warm[name]),
            statistics.quantiles(warm[name], n=100)[98],
        )
        for name in cold
    }
    print(f"\n{network:<36} {'cold, ms':>12} {'warm p50, ms':>12} {'warm p99, ms':>12} {'cold CPU, ms':>12}")
    for name, row in figures.items():
        print(f"{name:<36}", *(f"{figure:>12.1f}" for figure in (*row, statistics.median(cpu[name]))))
    targets = (0.5, 1, 1)
    for peer in (name for name in figures if name not in (OURS, RELEASE, FLOOR)):
        ratios = [ours / theirs for ours, theirs in zip(figures[OURS], figures[peer], strict=True)]
        verdicts = [f"{r:.2f}x {'hit' if r <= most else 'MISS'}" for r, most in zip(ratios, targets, strict=True)]
        print(f"{'ours over ' + peer:<36}", *(f"{verdict:>12}" for verdict in verdicts))
    print(f"{'target':<36}", *(f"{most:>11}x" for most in targets))


def main():
    contenders, release = functions(), shipped_release()
    contenders[RELEASE] = Function(contenders[OURS].module, release.folders, release.python)
    network, *delays = NETWORK
    report(network, *measure(contenders, *delays))


if __name__ == "__main__":
    main()
