"""Threadwire, its first release and its peers, each with Lambda's cold starts and its share of a core.

Lambda's own part of a cold start, which is to fetch the code and start a sandbox, is left out for all of them.
"""

import shutil
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.responses import Response
from starlette.routing import Route

from tests.benchmarks.kit import contenders
from tests.benchmarks.kit.cpu_share import cpu_seconds
from tests.benchmarks.kit.first_release import shipped_release
from tests.benchmarks.kit.watch import Watch
from tests.support.sandbox import config_for, running_sandbox, write_config
from threadwire.core.base import resources
from threadwire_cdk.settings import Settings
from threadwire_sandbox import loopback
from threadwire_sandbox.serving import serving
from threadwire_sandbox.slack.delivery import Courier

STAGES = ("slack_events", "intake", "turns")


class OnLambda:
    """`expire` and `keep_warm` put it in the state in which a mention finds it."""

    def __init__(self, slack, limit):
        self.watch, self.megabytes, self._limit = Watch(slack), Settings().memory, limit
        self._started = {}  # each environment's stage, and the CPU seconds of its start
        self._counted = {}

    def started(self, stage, pid):
        self._counted[pid] = cpu_seconds(pid)
        self._started[pid] = (stage, self._counted[pid])
        self._limit(pid, self.megabytes)

    def cpu(self):
        """Milliseconds for each stage: of its longest start, and in its handlers since this was last asked."""
        used = Counter()
        for pid, (stage, start) in self._started.items():
            now = cpu_seconds(pid)
            used[stage, "start"] = max(used[stage, "start"], 1000 * start)
            used[stage, "handler"] += 1000 * (now - self._counted[pid])
            self._counted[pid] = now
        return used

    def settle(self):
        pass

    def expire(self):
        """As after some minutes in which nothing has called it."""
        self._started.clear()


class Stack(OnLambda):
    def __init__(self, box, limit, *, has_warming):
        super().__init__(box.slack, limit)
        self._box, self._has_warming = box, has_warming
        for stage in STAGES:
            box.functions[stage].on_start = partial(self.started, stage)

    def settle(self):
        self._box.settle()

    def expire(self):
        super().expire()
        for function in self._box.functions.values():
            function.retire()

    def keep_warm(self):
        for function in map(self._box.functions.get, STAGES):
            function.invoke(resources.WARMING) if self._has_warming else function.warm_up()


@contextmanager
def threadwire(agent, delays, limit):
    with running_sandbox(agent, delays=delays, **contenders.shipped()) as box:
        yield Stack(box, limit, has_warming=True)


@contextmanager
def first_release(agent, delays, limit):
    with TemporaryDirectory() as folder:
        release = shipped_release(write_config(Path(folder, "config"), config_for(agent)))
        (config := Path(folder, "config.json")).write_text(release.config)
        options = contenders.shipped(release.folders) | {"python": release.python}
        with running_sandbox(agent, delays=delays, **options) as box:
            for function in box.functions.values():
                function.deploy({**function.environment, resources.CONFIG_PATH: str(config)})
            yield Stack(box, limit, has_warming=False)


class Peer(OnLambda):
    """Each stage is a process that serves a socket, and writes a line once it has started."""

    def __init__(self, slack, limit, command, listeners, variables):
        super().__init__(slack, limit)
        self._command, self._listeners, self._variables = command, listeners, variables
        self._running = {}

    def start(self, stage):
        if stage not in self._running:
            handed = self._listeners[stage].fileno()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen([*self._command, str(handed)], env=self._variables, pass_fds=[handed], **pipes)
            self._running[stage] = process
            assert process.stdout.readline(), f"{self._command} did not start"
            self.started(stage, process.pid)

    def expire(self):
        super().expire()
        while self._running:
            with self._running.popitem()[1] as process:
                process.kill()

    def keep_warm(self):
        for stage in self._listeners:
            self.start(stage)


@contextmanager
def _peer(command, agent, delays, limit, *, tuned, has_second_start=False, **variables):
    """It is sent only the mention, so it has less to do than Threadwire."""
    with ExitStack() as stack:
        slack, slack_url = stack.enter_context(contenders.workspace(delays))
        stages = ("events", "lazy listener") if has_second_start else ("events",)
        listeners = {stage: stack.enter_context(loopback.listen()) for stage in stages}
        aws_url = url = loopback.url_of(listeners["events"])

        def run_lazy_listener(path, event):
            peer.start("lazy listener")
            loopback.request(loopback.url_of(listeners["lazy listener"]) + path, event, {})

        async def invoke(request):
            return Response(
                None, 202, background=BackgroundTask(run_lazy_listener, request.url.path, await request.body())
            )

        if has_second_start:
            lambda_api = stack.enter_context(loopback.listen())
            stack.enter_context(
                serving(Starlette(routes=[Route("/{path:path}", invoke, methods=["POST"])]), lambda_api)
            )
            aws_url = loopback.url_of(lambda_api)
        variables |= contenders.peer_variables(agent, delays, tuned, aws_url, slack_url)
        peer, courier = Peer(slack, limit, command, listeners, variables), Courier(url)

        def deliver(envelope):
            if contenders.is_mention(envelope):
                threading.Thread(target=lambda: (peer.start("events"), courier(envelope)), daemon=True).start()

        slack.listeners.append(deliver)
        stack.callback(peer.expire)
        stack.callback(courier.close)
        yield peer


def bolt(agent, delays, limit, *, tuned, has_second_start=True):
    """Bolt invokes its own function for the lazy listener while it is still busy, which starts a second environment.

    Lambda may give that invocation to the first one if it is free by then, which is the case without a second start.
    """
    command, variables = contenders.bolt_command()
    return _peer(command, agent, delays, limit, tuned=tuned, has_second_start=has_second_start, **variables)


def chat_sdk(agent, delays, limit):
    """It goes on working after it has answered Slack, which Lambda itself would not let it do."""
    return _peer([shutil.which("node"), contenders.chat_sdk_bundle()], agent, delays, limit, tuned=True)
