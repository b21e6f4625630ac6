"""Threadwire and its peers. Each is a context manager of an agent and a network, with a Slack stand-in of its own."""

import json
import shutil
import subprocess
import threading
from collections.abc import Callable
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import acknowledgement
from tests.benchmarks.kit.watch import Watch
from tests.benchmarks.peers.agent_text import agent_text
from tests.support.sandbox import running_sandbox
from tests.support.slack import slack_api
from threadwire_cdk import packaging
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import BOT_TOKEN, BOT_USER, Workspace
from threadwire_sandbox.slack.delivery import Courier

PEERS = Path(__file__).parents[1] / "peers"
OURS, NO_BROKER = "Threadwire", "no broker at all"
BOLT, TUNED_BOLT = "Bolt, as documented", "Bolt, tuned"
CHAT_SDK, TUNED_CHAT_SDK = "Chat SDK, as documented", "Chat SDK, tuned"


class Contender(NamedTuple):
    watch: Watch
    make_cold: Callable[[], None]


@cache
def _lambda_functions():
    return acknowledgement.functions()


def shipped(folders=None):
    """The options of a sandbox whose workers are fresh interpreters, on the layer and code as they ship."""
    folders = folders or _lambda_functions()[acknowledgement.OURS].folders
    path = ":".join(map(str, folders))
    return {"cold": True, "python": packaging.lambda_python(), "python_path": path, "scheduled_sweeps": False}


@contextmanager
def threadwire(agent, delays, **options):
    with running_sandbox(agent, delays=delays, **options) as box:

        def make_cold():
            box.settle()
            for function in box.functions.values():
                function.retire()

        yield Contender(Watch(box.slack), make_cold)


def bolt_command():
    """With its variables."""
    [layer] = _lambda_functions()[BOLT].folders
    return [packaging.lambda_python(), "-S", "-B", PEERS / "bolt_host.py"], {"PYTHONPATH": str(layer)}


@contextmanager
def bolt(agent, delays, *, tuned):
    command, variables = bolt_command()
    with _peer(command, agent, delays, tuned, **variables) as contender:
        yield contender


@contextmanager
def chat_sdk(agent, delays, *, tuned):
    with _peer([shutil.which("node"), chat_sdk_bundle()], agent, delays, tuned) as contender:
        yield contender


@cache
def chat_sdk_bundle():
    """One file, as a deployment would build it: that loads several times as fast as the packages do."""
    home = acknowledgement.ROOT / ".envs/bench-chat-sdk"
    shutil.copytree(PEERS / "chat_sdk", home, dirs_exist_ok=True)
    bundle = ["node_modules/.bin/esbuild", "bot.js", "--bundle", "--minify", "--platform=node", "--outfile=bot.cjs"]
    for command in (["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], [*bundle, "--log-level=error"]):
        subprocess.run(command, cwd=home, stdout=subprocess.DEVNULL, check=True)
    return home / "bot.cjs"


@contextmanager
def workspace(delays):
    slack = Workspace()
    slack.latency = delays.slack
    with slack_api(slack) as url:
        yield slack, url


def is_mention(envelope):
    return envelope["event"]["type"] == "app_mention"


def peer_variables(agent, delays, tuned, aws_url, slack_url):
    own = {"AGENT_URL": agent.url, "BOT_USER": BOT_USER, "QUEUE_HOP": str(delays.queue_hop)}
    return acknowledgement.environment(aws_url, slack_url) | own | {"TUNED": "1" if tuned else ""}


@contextmanager
def _peer(command, agent, delays, tuned, **variables):
    """A process that the first mention starts. It is sent nothing else, so it has less to do than Threadwire."""
    with workspace(delays) as (slack, slack_url), loopback.listen() as listener:
        url, running = loopback.url_of(listener), []
        courier = Courier(url)
        variables |= peer_variables(agent, delays, tuned, url, slack_url)

        def deliver(envelope):
            if not is_mention(envelope):
                return
            courier(envelope)
            if not running:
                quiet = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                handed = listener.fileno()
                running.append(subprocess.Popen([*command, str(handed)], env=variables, pass_fds=[handed], **quiet))

        def make_cold():
            while running:
                with running.pop() as process:
                    process.kill()

        slack.listeners.append(deliver)
        try:
            yield Contender(Watch(slack), make_cold)
        finally:
            courier.close()
            make_cold()


@contextmanager
def no_broker(agent, delays):
    """The floor: at the instant of the mention, call the agent, post its first text, and at its end the rest."""
    with workspace(delays) as (slack, url):

        def call(method, **arguments):
            headers = {"Content-Type": "application/json", "Authorization": f"Bearer {BOT_TOKEN}"}
            return json.loads(loopback.request(url + method, json.dumps(arguments).encode(), headers).body)

        def answer(event):
            texts, channel = agent_text(agent.url, event["text"]), event["channel"]
            first = next(texts)
            posted = call("chat.postMessage", channel=channel, thread_ts=event["ts"], text=first)
            call("chat.update", channel=channel, ts=posted["ts"], text=first + "".join(texts))

        def deliver(envelope):
            if is_mention(envelope):
                threading.Thread(target=answer, args=[envelope["event"]], daemon=True).start()

        slack.listeners.append(deliver)
        yield Contender(Watch(slack), lambda: None)


PEER_SETUPS = {
    BOLT: partial(bolt, tuned=False),
    TUNED_BOLT: partial(bolt, tuned=True),
    CHAT_SDK: partial(chat_sdk, tuned=False),
    TUNED_CHAT_SDK: partial(chat_sdk, tuned=True),
}
