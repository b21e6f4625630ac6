"""A running sandbox for end-to-end tests: the real handlers in worker processes, and Slack in the test's own process.

    with running_sandbox(shared(sdk1_agent), binding={"interactions": {"toolApprovals": True}}) as box:
        thread = box.mention("approve")
        thread.press("Approve", user=LEAD)
        thread.wait_for_text("Restarted db1.")

A start takes a second or two, so share one in a module and change its config with `configure`.
"""

import json
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from threadwire.core.base import resources
from threadwire_sandbox import loopback
from threadwire_sandbox.options import Options
from threadwire_sandbox.sandbox import Sandbox
from threadwire_sandbox.slack import CHANNEL, DM, ENGINEER
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, encode, signature_headers

PATIENCE = 30
BINDING = "default/payments"


def wait_for(condition, timeout=PATIENCE, explain=lambda: ""):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Still waiting after {timeout} s.\n{explain()}")
        time.sleep(0.01)
    return value


def resource(kind, name, spec, namespace="default"):
    return {
        "apiVersion": "threadwire/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": spec,
    }


def config_for(agent=None, *, binding=None, backend=None, connection=None, extra=()):
    """The Binding `payments` on CHANNEL and in direct messages, served by the AgentBackend `agent`.

    `binding`, `backend` and `connection` are merged into those specs. With no agent, `binding` names its own.
    """
    slack = {
        "platform": "slack",
        "credentialsSecretRef": {"name": "slack"},
        "directMessages": {"defaultBindingRef": {"name": "payments"}},
    }
    served = {"agent": {"backendRef": {"name": "agent"}}} if agent else {}
    return [
        resource("ChatConnection", "slack", _merged(slack, connection)),
        *([resource("AgentBackend", "agent", _merged(agent.backend, backend))] if agent else []),
        resource("Binding", "payments", _merged(served | {"chat": {"channel": CHANNEL}}, binding)),
        *extra,
    ]


def _merged(base, changes):
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return base if changes is None else changes
    return base | {name: _merged(base.get(name), value) for name, value in changes.items()}


def write_config(folder, config):
    """`config` is a list of resources, or YAML."""
    folder.mkdir(exist_ok=True)
    text = config if isinstance(config, str) else "\n---\n".join(map(json.dumps, config))
    (folder / "threadwire.yaml").write_text(text)
    return folder


class Thread:
    """A thread in the stand-in, as the people in it see it."""

    def __init__(self, box, channel, ts):
        self._box = box
        self.channel = channel
        self.ts = ts

    def __str__(self):
        return "\n".join(f"  {m.user or m.bot_id}: {m.visible_text[:300]!r}" for m in [self.root, *self.messages])

    @property
    def root(self):
        return self._box.slack.messages[self.channel, self.ts]

    @property
    def messages(self):
        return self._box.slack.thread(self.channel, self.ts)

    @property
    def answers(self):
        """Threadwire's messages, oldest first."""
        return self._box.slack.answers(self.channel, self.ts)

    @property
    def text(self):
        """All that Threadwire shows here."""
        return "\n".join(message.visible_text for message in self.answers)

    @property
    def permalink(self):
        return f"https://sandbox.slack.invalid/archives/{self.channel}/p{self.ts.replace('.', '')}"

    def private_notes(self, user):
        """The text of the ephemeral messages that `user` got here."""
        notes = [note for note in self._box.slack.ephemerals if note.only_for == user]
        return [note.visible_text for note in notes if (note.channel, note.thread_ts) == (self.channel, self.ts)]

    def reply(self, text, **options):
        return self._box.slack.post(text, channel=self.channel, thread_ts=self.ts, **options)

    def mention(self, text, **options):
        return self._box.slack.mention(text, channel=self.channel, thread_ts=self.ts, **options)

    def press(self, label, **options):
        """Wait for the button, and press it. `options` are `user` and `choices`."""
        return self._box.slack.press(*self.wait_for_button(label), **options)

    def wait_for_button(self, label, timeout=PATIENCE):
        """The newest message with that button, and the button."""

        def offered():
            return [(m, button) for m in self.answers for button in m.buttons if button.label == label]

        return self.wait_for(offered, timeout)[-1]

    def wait_for_text(self, text, timeout=PATIENCE):
        """The first of Threadwire's messages that shows `text`. It may still be growing."""
        return self.wait_for(lambda: [m for m in self.answers if text in m.visible_text], timeout)[0]

    def wait_for_answer(self, text="", timeout=PATIENCE):
        """The same, once the message has stopped streaming and has no Stop button."""

        def finished():
            done = [m for m in self.answers if not m.streaming and "Stop" not in [b.label for b in m.buttons]]
            return [message for message in done if text in message.visible_text]

        return self.wait_for(finished, timeout)[0]

    def wait_for(self, condition, timeout=PATIENCE):
        return wait_for(condition, timeout, lambda: f"The thread:\n{self}\n{self._box.report()}")


class Box(Sandbox):
    """A `Sandbox`, with what a test does to it. `slack` is the `Workspace`, and `emulator` the AWS emulator."""

    def __init__(self, options):
        self.log_lines = []
        self.told = []
        super().__init__(options, self.log_lines.append, self.told.append)

    def configure(self, agent=None, *, config=None, secrets=None, **parts):
        """Deploy another config, given as to `running_sandbox`. Secrets stay unless others are given."""
        write_config(self.options.config, config or config_for(agent, **parts))
        if secrets is not None:
            self.options.secrets.write_text(json.dumps(secrets))
        self.reload()

    def thread(self, posted):
        """The thread under what `slack.post`, `slack.post_as_bot` or `slack.roots` gave."""
        return Thread(self, posted.channel, posted.ts)

    def mention(self, text, **options):
        return self.thread(self.slack.mention(text, **options))

    def post(self, text, **options):
        return self.thread(self.slack.post(text, **options))

    def direct_message(self, text, user=ENGINEER):
        return self.post(text, user=user, channel=DM if user == ENGINEER else self.slack.open_dm(user))

    def deliver(self, payload, headers=None, secret=SIGNING_SECRET):
        """Send an envelope or a press once more, signed. Returns the reply, with `status` and `body`."""
        body, content_type = encode(payload)
        signed = {"Content-Type": content_type, **signature_headers(body, secret, time.time()), **(headers or {})}
        return loopback.request(f"{self.url}/slack/events", body, signed)

    def webhook(self, body, token, binding=BINDING):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        return loopback.request(f"{self.url}/hooks/{binding}", raw, headers)

    def sweep(self, name="due"):
        """Run a sweep now, in place of waiting for its schedule."""
        return self.functions["sweeps"].invoke({"sweep": name})

    def busy_workers(self, function="turns"):
        return [worker["pid"] for worker in self.workers() if worker["function"] == function and worker["busy"]]

    def kill_workers(self, function="turns", signal_number=signal.SIGKILL):
        """Wait until the function has a busy worker, and kill each one that it has. Returns their pids."""
        pids = self.wait_for(lambda: self.busy_workers(function))
        for pid in pids:
            os.kill(pid, signal_number)
        return pids

    def queued(self, queue, *, dead=False):
        """How many messages wait in a queue or are being handled."""
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        url = self.emulator.queue_url(queue, dead=dead)
        counts = self.emulator.call("sqs", "GetQueueAttributes", QueueUrl=url, AttributeNames=names)["Attributes"]
        return sum(int(counts[name]) for name in names)

    def settle(self, timeout=PATIENCE):
        """Wait until every event is delivered and every queue is empty: then what has not happened will not."""

        def quiet():
            before = self.slack.revision, [len(function.invocations) for function in self.functions.values()]
            if self.courier.in_flight or any(map(self.queued, resources.QUEUES)):
                return False
            return before == (self.slack.revision, [len(function.invocations) for function in self.functions.values()])

        self.wait_for(quiet, timeout)

    def rows(self, table="state"):
        """Every item of a table, in DynamoDB's JSON."""
        items, start = [], {}
        while True:
            page = self.emulator.call("dynamodb", "Scan", TableName=f"sandbox-{table}", **start)
            items += page["Items"]
            if "LastEvaluatedKey" not in page:
                return items
            start = {"ExclusiveStartKey": page["LastEvaluatedKey"]}

    def logged(self, message=None):
        """The functions' log records, or those with that message. Embedded metrics are among them."""
        records = [json.loads(line.text) for line in [*self.log_lines] if line.text.startswith("{")]
        return [record for record in records if message in (None, record.get("message"))]

    def wait_for(self, condition, timeout=PATIENCE):
        return wait_for(condition, timeout, self.report)

    def report(self):
        refused = [f"  {call.method}: {call.error}" for call in self.slack.calls if call.error]
        lines = [f"  {line.function} {line.text[:1500]}" for line in self.log_lines if '"_aws"' not in line.text]
        return "\n".join(["Slack refused:", *refused[-10:], "The log ends:", *lines[-25:], *self.told[-5:]])


@contextmanager
def running_sandbox(
    agent=None, *, binding=None, backend=None, connection=None, extra=(), config=None, secrets=None, **options
):
    """Yields a `Box`. `config` replaces what `config_for` makes of the arguments before it.

    `secrets` is `{"default/name": {"token": "…"}}`; Slack's own are filled in. `options` are those of `Options`.
    """
    config = config or config_for(agent, binding=binding, backend=backend, connection=connection, extra=extra)
    with TemporaryDirectory() as folder:
        secrets_file = Path(folder, "secrets.json")
        secrets_file.write_text(json.dumps(secrets or {}))
        with Box(Options(write_config(Path(folder, "config"), config), secrets=secrets_file, **options)) as box:
            yield box


def demo_sandbox(**options):
    """The `Box` that `threadwire sandbox` runs when it has no options."""
    return Box(Options(**options))
