"""A hosted agent as the runner holds it, on the emulator's DynamoDB."""

import math
import uuid
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.a2a_client import TRACE_ID, CachedSecrets, answer, hear
from tests.support.emulator import aws_client, new_stack
from tests.support.sandbox import config_for, resource, write_config
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.config.files import load_config
from threadwire.bootstrap import hosted
from threadwire.core.agents.measurement import Measurement
from threadwire.core.agents.messages import Actor, Request, Task
from threadwire.core.agents.port import Conversation
from threadwire.core.base.bucket import NotInBucket
from threadwire.core.base.cache import Cache
from threadwire.core.chat.port import Channel
from threadwire.core.hosted.transcript import Entry
from threadwire.core.slack.render import unusable

ANA = Actor(id="U0ANA", name="Ana")
HOST = {"type": "object", "properties": {"host": {"type": "string"}}, "required": ["host"]}


def agent(name="helper", **spec):
    return resource("Agent", name, {"model": {"name": "amazon.nova-lite-v1:0"}, **spec})


def tool(name, url="https://tools.example.com/run", method="GET", **spec):
    way = {} if spec.keys() & {"http", "lambda", "mcp", "cloudwatch"} else {"http": {"url": url, "method": method}}
    described = {} if spec.keys() & {"mcp", "cloudwatch"} else {"description": "A tool."}
    return resource("Tool", name, way | described | spec)


def documents(*resources, binding=None):
    """A whole config, whose Binding has the Agent `helper`."""
    return config_for(binding={"agent": {"agentRef": {"name": "helper"}}, **(binding or {})}, extra=resources)


def loaded(*resources, binding=None, files=None):
    with TemporaryDirectory() as folder:
        for name, text in (files or {}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(write_config(Path(folder), documents(*resources, binding=binding)))


class Chat:
    """All that a hosted agent asks of the chat."""

    topic = "Payments on call"

    def is_direct(self, channel):
        return channel.startswith("D")

    def channel(self, channel):
        if isinstance(self.topic, Exception):
            raise self.topic
        return Channel("payments", self.topic)

    def cannot_show(self, pause):
        return unusable(pause)


class Telemetry:
    def __init__(self):
        self.lines, self.counts = [], Counter()

    def log(self, event, *, error=None, **fields):
        self.lines.append((event, error, fields))

    def count(self, metric, value=1, dimensions=None):
        assert list(dimensions or ()) == ([metric.dimension] if metric.dimension else [])
        self.counts[(metric, *(dimensions or {}).values())] += value


class Bucket(dict):
    def put(self, key, chunks):
        self[key] = b"".join(chunks)

    def read(self, key):
        if key not in self:
            raise NotInBucket(key)
        yield self[key]


class Clock(SystemRuntime):
    ahead = 0

    def now(self):
        return super().now() + self.ahead


class Hosted:
    """It is its own `Services`. Each call opens the agent anew, as another runner would."""

    runner_began_at = -math.inf

    def __init__(self, *resources, secrets=None, **parts):
        self.runtime, self.chat, self.telemetry = Clock(), Chat(), Telemetry()
        self.store = DynamoDb(aws_client("dynamodb"), new_stack(), self.runtime)
        self.secrets, self.bucket = CachedSecrets(secrets), Bucket()
        self.commit, self.leaves_at = self.store.commit, math.inf
        self.deploy(*resources, **parts)
        self.new_thread()

    def deploy(self, *resources, **parts):
        self.cache = Cache(self.runtime)
        self.config = loaded(*resources, **parts)
        (self.binding,) = self.config.bindings()

    def new_thread(self, channel="C0123456789"):
        self.thread, self.context = f"{channel}/{self.runtime.now():.6f}", uuid.uuid4().hex

    @property
    def agent(self):
        conversation = Conversation(self.thread, TRACE_ID, self.commit, self.leaves_at, self.runner_began_at)
        return hosted.open_agent(self, self.binding, conversation)

    @property
    def host(self):
        return hosted.host(self)

    def examine(self):
        return hosted.examine_agent(self, self.binding)

    def request(self, words="hello", actor=ANA, **fields):
        text = f"[Slack: {actor.name} ({actor.id})]\n{words}" if actor else words
        self.task = Task(id=uuid.uuid4().hex, context_id=self.context)
        return Request(message_id=self.task.id, context_id=self.context, text=text, words=words, actor=actor, **fields)

    def ask(self, words="hello", **fields):
        return hear(self.agent.send(self.request(words, **fields)))

    def decide(self, heard, **fields):
        return hear(self.agent.answer(self.task, heard.pause, answer(**fields)), heard.output.resumed())

    def follow(self, output=None):
        return hear(self.agent.follow(self.task), output)

    @property
    def transcript(self):
        return [
            entry.message
            for entry in self.store.query([Entry], Entry.prefix(self.thread, self.context))
            if entry.message.role != "context"
        ]

    @property
    def measurement(self):
        return self.store.get(Measurement, Measurement.of_thread(self.thread, self.context))
