"""Workers that follow `threadwire apply`, as they do in a stack."""

from types import SimpleNamespace

from tests.simulation.world import World
from tests.support.configs import loaded
from tests.support.sandbox import resource
from threadwire.core.agents.messages import Ended
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.config.applied import AppliedConfig
from threadwire.usecases.base.live_config import LiveConfig
from threadwire_sandbox.slack import ALERTS

AGENT = {"backendRef": {"name": "agent"}}


class Stack(World):
    def apply(self, **parts):
        self.applied = loaded(**parts).dumps()
        self.store.commit(Save(AppliedConfig(deploy="deploy", versions=[str(self.clock.now)]), overwrite=True))

    def _services(self):
        services, archive = super()._services(), SimpleNamespace(version=lambda *_: self.applied)
        live = LiveConfig("deploy", services.config, services.controls, archive, services.runtime, services.telemetry)
        services.latest_config = live.latest
        return services


def calls_of_a_turn(world):
    """In processes that are warm, but whose caches have run out."""
    for _ in range(2):
        world.run(2 * limits.APPLIED_CONFIG_CACHE)
        before = len(world.chaos.calls)
        world.slack.mention("say hi")
        world.settle()
    return sum(call.startswith(("dynamodb.", "sqs.", "bucket")) for call in world.chaos.calls[before:])


def test_following_applies_costs_a_turn_one_call_whatever_the_size_of_the_config():
    many = [
        resource("Binding", f"b{n}", {"agent": AGENT, "chat": {"channels": {"ids": [f"C{n}X{k}" for k in range(10)]}}})
        for n in range(1000)
    ]
    for extra in ([], many):
        with World(extra=extra) as world:
            without = calls_of_a_turn(world)
        with Stack() as stack:
            stack.apply(extra=extra)
            assert calls_of_a_turn(stack) == without + 1


def test_running_workers_serve_a_new_channel_within_seconds():
    with Stack() as stack:
        stack.slack.mention("hello")
        stack.run_until(stack.outcomes)
        stack.apply(extra=[resource("Binding", "second", {"agent": AGENT, "chat": {"channel": ALERTS}})])
        stack.run(limits.APPLIED_CONFIG_CACHE)
        root = stack.slack.mention("say Served.", channel=ALERTS)
        stack.settle()
        assert stack.texts(root) == ["Served."]


def test_a_turn_that_is_running_ends_with_the_agent_that_it_began_with():
    with Stack() as stack:
        root = stack.slack.mention("hang")
        [run] = stack.run_until(lambda: stack.agent.runs)
        stack.apply(backend={"url": "https://other.example.com"})
        stack.run(3 * limits.APPLIED_CONFIG_CACHE)
        stack.agent.emit(run, Ended("completed"))
        stack.settle()
        assert stack.outcomes() == ["completed"]
        stack.reply(root, "say again")
        stack.settle()
        first, second = stack.agent.runs
        assert first.task.context_id != second.task.context_id
