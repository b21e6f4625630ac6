"""All that the functions behind the queues can reach. One instance serves a process for as long as it lives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from threadwire.core.agents.port import Agent, Conversation
from threadwire.core.base import limits, resources
from threadwire.core.base.bucket import Bucket
from threadwire.core.base.cache import Cache
from threadwire.core.base.conditions import Condition
from threadwire.core.base.ports import Json, Queues, Runtime, Secrets, Store, Telemetry
from threadwire.core.chat.port import Chat
from threadwire.core.config import Binding, Config
from threadwire.core.thread.controls import Controls
from threadwire.core.thread.publisher import Publisher

if TYPE_CHECKING:  # not `lazy`, since `dataclass` reads the annotations and would load them
    from threadwire.core.chat.selftest import ChatSelfTest
    from threadwire.core.hosted.finding import Finding
    from threadwire.core.linking.ports import Linking


@dataclass
class Services:
    config: Config
    store: Store
    queues: Queues
    bucket: Bucket
    secrets: Secrets
    chat: Chat
    runtime: Runtime
    telemetry: Telemetry
    open_agent: Callable[[Binding, Conversation], Agent]
    open_publisher: Callable[[], Publisher]
    open_self_test: Callable[[], ChatSelfTest]
    probe_chat: Callable[[], Callable[[Binding], dict[str, Condition | None]]]  # the probes of one pass
    probe_agent: Callable[[Binding], None]  # raises `AgentError`
    draw_graph: Callable[[Json, str, float], bytes]  # a CloudWatch widget, its Region, and the seconds to wait
    capacity: int = resources.TURNS_AT_ONCE
    audit_retention: float | None = None
    latest_config: Callable[[], Config] | None = None  # follows `threadwire apply`; the sandbox has none
    linking: Linking | None = None  # only where the config links accounts
    account: str = ""  # the stack's own
    examine_agent: Callable[[Binding], list[Finding]] = lambda _: []  # of a hosted agent; it costs a few tokens

    def refresh_config(self) -> None:
        """Call only between pieces of work, so that each sees one config throughout."""
        if self.latest_config:
            self.config = self.latest_config()

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.runtime)

    def controls(self) -> Controls:
        max_age = min(limits.SWITCH_CACHE, limits.APPLIED_CONFIG_CACHE)
        return self.cache.get("controls", max_age, lambda: Controls.read(self.store))

    def is_paused(self, binding: Binding) -> bool:
        return binding.id in self.controls().paused
