"""What guests and bystanders may do in a thread, and what the audit log keeps of a decision."""

import hashlib

import pytest

from tests.simulation.world import World
from threadwire.core.agents.messages import Fault, Pause, Question, ToolRequest
from threadwire.core.chat.sentences import ENDINGS
from threadwire_sandbox.slack import DEVELOPER, GUEST


def test_an_approval_is_recorded_with_the_hash_of_its_tools_and_arguments_as_compact_json():
    with World() as world:
        tool = ToolRequest(id="1", name="restart", arguments='{"host": "żubr"}')
        world.agent.question = Pause(dialect="kagent", tools=(tool,))
        world.slack.mention("ask")
        world.settle()
        [entry] = world.audit("approval_decided")
        recipe = rb'[["restart","{\"host\": \"\u017cubr\"}"]]'
        assert entry.details["arguments_sha256"] == hashlib.sha256(recipe).hexdigest()


@pytest.mark.parametrize(("chat", "refusal"), [({"output": "final"}, None), ({}, Fault.UNREACHABLE)])
def test_a_guest_can_start_a_turn_and_stop_it_where_there_is_no_button(chat, refusal):
    with World(binding={"chat": chat}) as world:
        world.agent.refusal = refusal
        root = world.slack.mention("write 100 600", user=GUEST)
        world.run(100)
        assert not world.offered(root, "Stop")
        world.reply(root, "stop", user=GUEST)
        world.run(5)
        assert world.outcomes() == ["stopped"]


def test_anyone_in_the_channel_answers_by_pressing_submit():
    with World() as world:
        world.agent.question = Pause(dialect="kagent", questions=(Question(text="Where?", choices=("prod", "dev")),))
        world.press(world.slack.mention("ask"), "Submit", user=DEVELOPER, choices={"threadwire-input.0": "dev"})
        world.settle()
        assert [given.actor.id for given in world.agent.runs[0].answers] == [DEVELOPER]


def test_with_questions_off_a_question_cancels_its_task():
    with World(binding={"interactions": {"askUser": False}}) as world:
        root = world.slack.mention("ask")
        world.settle()
        assert world.texts(root) == [ENDINGS["questions_off"]] and world.agent.runs[0].state == "canceled"
