"""A `World` whose channel gets alerts."""

import json
import re

from tests.simulation.world import World
from tests.support.sandbox import resource
from threadwire.core.base.edge import HttpRequest
from threadwire.core.base.metrics import Metric
from threadwire.core.chat.ids import ThreadId
from threadwire.usecases.edge.receive import Edge
from threadwire.usecases.edge.webhooks import receive_webhook
from threadwire.usecases.operations.forget import forget_thread
from threadwire_sandbox.slack import CHANNEL
from threadwire_sandbox.slack.delivery import SIGNING_SECRET

ACCOUNT = "123456789012"


def listing(channel):
    """A Binding that has it among its `channels`."""
    chat = {"channels": {"ids": [channel]}}
    return resource("Binding", "listed", {"agent": {"backendRef": {"name": "agent"}}, "chat": chat})


def forget(world, root):
    thread = ThreadId.of(root.channel, root.ts)
    world.invoke("sweeps", lambda it, _: forget_thread(it.store, thread, world.clock.now, bucket=it.bucket))
    world.run(5)


class AlertWorld(World):
    def __init__(self, *triggers, seed=0, chat=None, **options):
        chat = {"triggers": [{"type": "mention"}, *triggers], **(chat or {})}
        super().__init__(seed, binding={"chat": chat}, **options)
        self._settings["account"] = ACCOUNT

    def bot_posts(self, message, wait=10, **options):
        posted = self.slack.post_as_bot(**{"channel": CHANNEL, **message, **options})
        self.run(wait)
        return posted

    def bot_edits(self, posted, message, wait=10):
        self.slack.edit(posted.channel, posted.ts, **message)
        self.run(wait)

    def webhook(self, body, wait=10, headers=None):
        """Sent again until it is accepted, as Alertmanager does."""
        headers = headers or {"authorization": f"Bearer {SIGNING_SECRET}"}
        path = {"namespace": "default", "binding": "payments"}
        request = HttpRequest(headers, json.dumps(body).encode(), path)

        def receive(services, deadline):
            edge = Edge(services.secrets, services.queues, services.runtime, services.telemetry)
            return receive_webhook(edge, request, self.config.hook_token_paths())

        def answered(response):
            if not response or response.status == 503:
                self.invoke("webhooks", receive, answered)

        self.invoke("webhooks", receive, answered)
        self.run(wait)

    def alarm(self, event, wait=10):
        self.queues["intake"].send(json.dumps(event), "cloudwatch")
        self.run(wait)

    @property
    def prompts(self):
        return [run.request.text for run in self.agent.runs]

    @property
    def decisions(self):
        counts = self.telemetry.counts.items()
        return {key[1]: count for key, count in counts if key[0] is Metric.TRIGGER_DECISIONS}

    def notes(self, root):
        return [text for text in self.texts(root) if text.startswith(("Fired again", "Resolved"))]

    def own_posts(self):
        return [message for message in self.slack.roots(CHANNEL) if message.ours]

    def digests(self):
        return [message.visible_text for message in self.own_posts() if "not investigated" in message.visible_text]

    def cards(self):
        return [message for message in self.own_posts() if re.match(r"(🔴|✅) \[", message.visible_text)]

    def refire_notices(self):
        return [message for message in self.own_posts() if "A resolved alert fired again" in message.visible_text]
