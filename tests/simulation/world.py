"""A whole deployment on the virtual clock: the real use cases and store code between stand-ins for all else.

with World(binding={"chat": {"output": "final"}}) as world:
    root = world.slack.mention("hello")
    world.settle()
    assert world.texts(root) == [...]
"""

import json
import traceback
from base64 import b64decode
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.simulation import agent, bucket, queues, slack, tables
from tests.simulation.chaos import Chaos
from tests.simulation.clock import Clock, Process
from tests.support.sandbox import config_for, write_config
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.config.files import load_config
from threadwire.adapters.slack.adapters import SlackAdapters
from threadwire.adapters.slack.probes import SlackProbes
from threadwire.core.base import resources
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.capacity import helpers_at_once
from threadwire.core.base.edge import HttpRequest
from threadwire.core.base.ports import QueueMessage
from threadwire.core.thread.head import Head
from threadwire.usecases.base.batches import handle_batch
from threadwire.usecases.base.services import Services
from threadwire.usecases.edge.receive import Edge, receive_slack_request
from threadwire.usecases.intake import take_in
from threadwire.usecases.runner import deliver_posts, run_turns
from threadwire.usecases.sweeps import sweep
from threadwire_sandbox.slack import Workspace
from threadwire_sandbox.slack.delivery import RETRY_WAITS, SIGNING_SECRET, encode, signature_headers

_HANDLERS = {"intake": take_in, "turns": run_turns, "urgent": run_turns, "outbox": deliver_posts}
_BLANK_PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAQAAAAA3bvkkAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")


class Backend:
    def __init__(self):
        self.backend = {"url": "https://agent.example.com"}


@cache
def _config(parts):
    with TemporaryDirectory() as folder:
        return load_config(write_config(Path(folder), config_for(Backend(), **json.loads(parts))))


class Telemetry:
    def __init__(self, clock):
        self.lines = []
        self.errors = []
        self.counts = Counter()
        self._clock = clock

    def correlate(self, correlation_id):
        pass

    def log(self, event, *, error=None, **fields):
        self.lines.append((self._clock.now, event, repr(error) if error else "", fields))
        if error:
            self.errors.append(
                (type(error), "".join(traceback.format_tb(error.__traceback__)[-3:]) if _is_bug(error) else "")
            )

    def count(self, metric, value=1, dimensions=None):
        self.counts[(metric, *(dimensions or {}).values())] += 1


def _is_bug(error):
    injected = isinstance(error, ConnectionError | TimeoutError) or type(error).__module__.startswith("botocore")
    is_past_a_limit = "ValidationException" in str(error) or "ValidationError" in str(getattr(error, "response", ""))
    return is_past_a_limit or not (injected or type(error).__module__.startswith("threadwire"))


class Secrets:
    def get(self, path, *, fresh=False):
        return SIGNING_SECRET

    def previous(self, path):
        return None


class World:
    """`parts` are those of `config_for`: `binding`, `backend`, `connection` and `extra`."""

    def __init__(self, seed=0, *, turn_timeout=900, capacity=resources.TURNS_AT_ONCE, audit_retention=None, **parts):
        tables.create_tables()
        self.random = Random(seed)
        self.clock = Clock()
        self.chaos = Chaos(self.clock, self.random)
        self.agent = agent.Server(self.clock)
        self.telemetry = Telemetry(self.clock)
        self.store = DynamoDb(tables.Direct(), tables.ENVIRONMENT, Process(self.clock, self.random))
        self.slack = Workspace(lambda: self.clock.now)
        self.bucket = {}  # the content under each key
        self.written_at = {}  # of those keys; one that a test adds counts as old
        self.draw_graph = lambda widget, region, seconds: _BLANK_PNG
        self.slack.listeners.append(self._announce)
        self.delay_of = lambda payload: 0.02  # how long Slack takes to deliver it; None holds it back
        self.timeouts = resources.FUNCTION_TIMEOUTS | {"turns": turn_timeout, "urgent": turn_timeout}
        self.limits = {"intake": 10, "turns": capacity, "urgent": helpers_at_once(capacity), "outbox": 10}
        self.queues = {
            name: queues.Queue(name, self.clock, resources.visibility_timeout(self.timeouts[it.function]), self._poll)
            for name, it in resources.QUEUES.items()
        }
        self.busy = {name: [] for name in self.timeouts}  # the processes of each function that are at work
        self.in_transit = 0
        self.stored_asks = []  # the ts of each, in the order in which the table took them
        self.indexes = {}  # what each listed when it was last read
        self._settings = {"capacity": capacity, "audit_retention": audit_retention}
        self._processes = []
        self.deploy(**parts)
        self.clock.after(self.random.uniform(0, 60), self._every_minute)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        for process in self._processes:
            process.reap()
        bugs = [f"{error.__name__}\n{where}" for error, where in self.telemetry.errors if where]
        assert not bugs, bugs[0]

    def deploy(self, **parts):
        self.config = _config(json.dumps(parts))
        self._idle = {name: [] for name in self.timeouts}

    def run(self, seconds):
        self.clock.run(seconds)

    def run_until(self, condition, patience=600):
        """The first true value of `condition()`."""
        end = self.clock.now + patience
        while not (value := condition()):
            assert self.clock.now < end, f"still waiting after {patience} s\n{self.report()}"
            self.run(0.05)
        return value

    def settle(self, patience=3 * 3600):
        """Until nothing is left to do, timers included."""
        end = self.clock.now + patience
        self.run(1)
        while self._is_busy() or any(head.due is not None for head in self.heads()):
            assert self.clock.now < end, f"not settled after {patience} s\n{self.report()}"
            self.run(2 if self._is_busy() else 30)

    def skip(self, seconds):
        """Let a long time pass in which nothing happens, the sweeps aside."""
        self.clock.now += seconds

    def sweep(self, name):
        self.invoke("sweeps", lambda services, deadline: sweep(services, {"sweep": name}, deadline))

    def kill(self, function="turns"):
        for process in list(self.busy[function]):
            process.kill()

    def heads(self):
        return list(self.store.scan([Head], "state"))

    def items(self, table="state"):
        return tables.serve("scan", {"TableName": f"simulated-{table}"})["Items"]

    def audit(self, event=None):
        entries = sorted(self.store.scan([AuditEntry], "audit"), key=lambda entry: entry.at)
        return [entry for entry in entries if event in (None, entry.event)]

    def outcomes(self):
        return [entry.outcome for entry in self.audit("turn_ended")]

    def answers(self, root):
        return self.slack.answers(root.channel, root.ts)

    def texts(self, root):
        return [message.visible_text for message in self.answers(root)]

    def reply(self, root, text, **options):
        return self.slack.post(text, channel=root.channel, thread_ts=root.ts, **options)

    def offered(self, root, label):
        """The newest message with that button, and the button, or None."""
        found = [(m, button) for m in self.answers(root) for button in m.buttons if button.label == label]
        return found[-1] if found else None

    def press(self, root, label, **options):
        return self.slack.press(*self.run_until(lambda: self.offered(root, label)), **options)

    def whispers(self, user):
        return [note.visible_text for note in self.slack.ephemerals if note.only_for == user]

    def report(self):
        return "\n".join(f"{at % 100_000:9.3f} {' '.join(map(str, rest))}" for at, *rest in self.telemetry.lines[-30:])

    def invoke(self, function, work, done=lambda result: None):
        """Run `work(services, deadline)` as Lambda would. `done` gets its result, or None if it failed."""
        idle = self._idle[function]
        services = idle.pop() if idle else self._services()
        process, deadline = services.runtime, self.clock.now + self.timeouts[function]
        outcome = []

        def end(result=None):
            if not outcome:
                outcome.append(result)
                self.busy[function].remove(process)
                idle.extend([services] if process.is_alive else [])
                done(result)
                self._poll()

        def run():
            result = None
            try:
                result = work(services, deadline)
            except Exception as error:
                self.telemetry.log("function_failed", error=error)
            finally:
                self.clock.after(0, lambda: end(result))

        self.busy[function].append(process)
        process.spawn(run)
        self.clock.after(self.timeouts[function], lambda: outcome or (process.kill(), end()))

    def deliver(self, payload, waits=(), *, is_retry=False):
        """One attempt of Slack's, and a retry after each of `waits` until one is acknowledged."""
        body, content_type = encode(payload)
        headers = {"Content-Type": content_type, **signature_headers(body, SIGNING_SECRET, self.clock.now)}
        headers |= {"X-Slack-Retry-Num": "1"} if is_retry else {}
        request = HttpRequest({name.lower(): value for name, value in headers.items()}, body, {})
        sent_at = self.clock.now

        def receive(services, deadline):
            edge = Edge(services.secrets, services.queues, services.runtime, services.telemetry)
            return receive_slack_request(edge, request, "signingSecret")

        def answered(response):
            if waits and (not response or response.status != 200 or self.clock.now - sent_at > 3):
                self._later(waits[0], payload, waits[1:], is_retry=True)

        self.invoke("slack_events", receive, answered)

    def _announce(self, payload):
        if (delay := self.delay_of(payload)) is not None:
            self._later(delay, payload, RETRY_WAITS if payload["type"] == "event_callback" else ())

    def _later(self, delay, payload, waits, *, is_retry=False):
        def deliver():
            self.in_transit -= 1
            self.deliver(payload, waits, is_retry=is_retry)

        self.in_transit += 1
        self.clock.after(delay, deliver)

    def _poll(self):
        for name, queue in self.queues.items():
            while queue.messages and len(self.busy[name]) < self.limits[name] and (batch := queue.receive()):
                self._consume(name, [(m.id, m.body, m.group, m.receipt, m.receives) for m in batch])

    def _consume(self, name, batch):
        def work(services, deadline):
            return handle_batch(services, [QueueMessage(name, *fields, deadline) for fields in batch], _HANDLERS[name])

        def done(failed):
            for message_id, *_ in batch:
                if failed is not None and message_id not in failed:
                    self.queues[name].delete(message_id)

        self.invoke(name, work, done)

    def _every_minute(self):
        self.sweep("due")
        self.clock.after(60, self._every_minute)

    def _is_busy(self):
        queued = any(queue.messages for queue in self.queues.values()) or self.queues["intake"].dead
        return queued or self.in_transit or any(self.busy.values())

    def _services(self):
        process = Process(self.clock, self.random)
        self._processes.append(process)
        web_api, sqs = slack.Client(self, process), queues.Client(self, process)
        store = DynamoDb(tables.Client(self, process), tables.ENVIRONMENT, process)
        files = bucket.Client(self, process)
        adapters = SlackAdapters(web_api, store, sqs, files, process, self.telemetry)
        return Services(
            config=self.config,
            store=store,
            queues=sqs,
            bucket=files,
            secrets=Secrets(),
            chat=adapters.chat,
            open_publisher=adapters.open_publisher,
            open_self_test=adapters.open_self_test,
            probe_chat=lambda: SlackProbes(web_api, self.config).conditions,
            runtime=process,
            telemetry=self.telemetry,
            open_agent=lambda binding, conversation: agent.Client(self, process),
            probe_agent=lambda binding: None,
            draw_graph=lambda *request: self.draw_graph(*request),
            **self._settings,
        )
