"""What spares a mention the cold starts, or has them happen together."""

import json
import subprocess
import sys
from functools import partial

import pytest

from tests.simulation import queues
from tests.simulation import world as simulation
from tests.simulation.world import World
from tests.support.configs import loaded
from threadwire.adapters.aws import invocation
from threadwire.adapters.aws.file_bucket import BUCKET
from threadwire.core.base import resources

# Starts both functions as Lambda does, then answers a mention in that process and names what it still had to build.
AFTER_THE_START = """
import json, sys
import threadwire_functions.intake, threadwire_functions.turns
from pydantic import BaseModel

def built():
    kinds = [BaseModel]
    for kind in kinds:
        kinds += kind.__subclasses__()
    return {kind.__name__ for kind in kinds if kind.__pydantic_complete__}

has_adapter = "threadwire.adapters.a2a.agent" in sys.modules
from tests.simulation.world import World
with World() as world:
    models, modules = built(), set(sys.modules)
    root = world.slack.mention("say hello")
    world.run_until(lambda: world.texts(root))
    imported = [name for name in set(sys.modules) - modules if name.startswith("threadwire.")]
    print(json.dumps([has_adapter, sorted(built() - models), imported]))
"""


@pytest.fixture
def wake_ups(monkeypatch):
    """The group of each, while every request meets a cold edge."""
    groups, send = [], queues.Client.send

    def watched(client, queue, body, group):
        groups.extend([group] if queue == "turns" else [])
        return send(client, queue, body, group)

    monkeypatch.setattr(queues.Client, "send", watched)
    monkeypatch.setattr(
        simulation, "receive_slack_request", partial(simulation.receive_slack_request, is_cold_start=True)
    )
    return groups


@pytest.mark.parametrize("is_reply", [False, True])
def test_a_cold_edge_wakes_a_runner_for_a_mention_in_the_group_of_the_real_wake_up(wake_ups, is_reply):
    with World() as world:
        root = world.slack.post("no mention")
        world.run(5)
        assert wake_ups == []
        mention = world.slack.mention("say hello", thread_ts=root.ts if is_reply else None)
        world.settle()
        assert world.texts(root if is_reply else mention) == ["hello"]
        assert (len(wake_ups) >= 2, len(set(wake_ups)), len(world.agent.runs)) == (True, 1, 1)


def test_a_warming_call_reaches_no_handler_and_ends_the_cold_start(monkeypatch):
    monkeypatch.setattr(invocation, "_invocations", 0)
    handler = invocation.entry_point(lambda event, context: {"cold": invocation.is_cold_start()})
    assert [handler({}, None), handler({}, None)] == [{"cold": True}, {"cold": False}]
    monkeypatch.setattr(invocation, "_invocations", 0)
    assert [handler(resources.WARMING, None), handler({}, None)] == [{}, {"cold": False}]


def test_up_to_its_first_text_a_mention_needs_nothing_that_was_not_built_at_the_start(tmp_path, monkeypatch):
    (config := tmp_path / "config.json").write_text(loaded().dumps())
    variables = {resources.STACK: "test", resources.CONFIG_PATH: str(config), BUCKET: "files"}
    variables |= {resources.queue_variable("intake"): "http://127.0.0.1:9/000000000000/intake.fifo"}
    variables |= {resources.table_variable(table): table for table in resources.TABLES}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    printed = subprocess.check_output([sys.executable, "-c", AFTER_THE_START], text=True)
    assert json.loads(printed.splitlines()[-1]) == [True, [], []]
