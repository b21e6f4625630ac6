"""How each of a channel's agents appears: its name, its icon and its reaction."""

import pytest

from tests.simulation.world import World
from tests.support.sandbox import resource
from threadwire.core.slack.methods import POST, START
from threadwire.core.slack.recovery import binding_of
from threadwire_sandbox.slack import CHANNEL

CHAT = {"channel": CHANNEL, "handle": "dba", "displayName": "Database agent", "acknowledgment": {"emoji": "eyes"}}


def with_dba(**chat):
    return World(extra=[resource("Binding", "dba", {"agent": {"backendRef": {"name": "agent"}}, "chat": CHAT | chat})])


@pytest.mark.parametrize(("output", "method"), [({}, START), ({"output": "final"}, POST)])
def test_an_answer_under_an_agents_name_is_found_again_and_starts_nothing(output, method):
    with with_dba(icon="floppy_disk", **output) as world:
        world.slack.fail_next(method, "internal_error", after_effect=True)
        root = world.slack.mention("dba write 100 5")
        world.settle()
        [answer] = world.answers(root)
        assert (answer.extras["username"], answer.extras["icons"]) == ("Database agent", {"emoji": ":floppy_disk:"})
        assert binding_of(answer.wire()) == "default/dba" and len(world.agent.runs) == 1


def test_each_message_gets_its_own_agents_reaction_and_loses_it_even_after_a_deploy():
    with with_dba() as world:
        root = world.slack.mention("write 100 20")
        world.run(2)
        reply = world.slack.mention("dba hello", thread_ts=root.ts)
        world.run(5)
        messages = [world.slack.find(CHANNEL, posted.ts) for posted in (root, reply)]
        assert [list(message.reactions) for message in messages] == [["hourglass_flowing_sand"], ["eyes"]]
        world.deploy(binding={"chat": {"acknowledgment": {"emoji": "wave"}}})
        world.kill()
        world.settle()
        assert [message.reactions for message in messages] == [{}, {}]
