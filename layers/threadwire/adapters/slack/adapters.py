"""Slack's adapters, joined up. One instance serves a process."""

from threadwire.adapters.slack.chat import SlackChat
from threadwire.adapters.slack.fallbacks import Fallbacks
from threadwire.adapters.slack.pacer import SharedBudget
from threadwire.adapters.slack.publisher import SlackPublisher
from threadwire.core.base.bucket import Bucket
from threadwire.core.base.ports import Queues, Runtime, Store, Telemetry
from threadwire.core.slack.port import Slack
lazy from threadwire.adapters.slack.selftest import SlackSelfTest


class SlackAdapters:
    def __init__(
        self, slack: Slack, store: Store, queues: Queues, bucket: Bucket, runtime: Runtime, telemetry: Telemetry
    ) -> None:
        self._slack = slack
        self._bucket = bucket
        self._runtime = runtime
        self._budget = SharedBudget(store, telemetry)
        self._fallbacks = Fallbacks(store, runtime, telemetry)
        self.chat = SlackChat(slack, queues, runtime, self._fallbacks)

    def open_publisher(self) -> SlackPublisher:
        return SlackPublisher(self._slack, self.chat, self._budget, self._runtime, self._bucket, self._fallbacks)

    def open_self_test(self) -> SlackSelfTest:
        return SlackSelfTest(self._slack, self.chat, self.open_publisher(), self._runtime)
