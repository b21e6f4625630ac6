"""The examples and figures of the pages on architecture, approvals and security, and what only they promise."""

import hashlib
import json
import re

import pytest

from tests.manual.pages import ROOT, page, rows, yaml_blocks
from tests.simulation.world import World
from tests.support.configs import loaded
from tests.support.sandbox import resource
from threadwire.core.agents.messages import Fault, Pause, Question, ToolRequest
from threadwire.core.base import limits, resources
from threadwire.core.chat.sentences import ENDINGS
from threadwire_sandbox.slack import DEVELOPER, GUEST

PAGES = {
    name.partition("/")[2]: page(f"{name}.md")
    for name in ("design/architecture", "guides/approvals", "design/security", "guides/coming-from-agent-kourier")
}
EXAMPLES = [block for text in PAGES.values() for block in yaml_blocks(text)]


def test_the_example_loads_and_its_comments_give_the_defaults():
    [example] = EXAMPLES
    slack = resource("ChatConnection", "slack", {"credentialsSecretRef": {"name": "slack"}})
    backend = resource("AgentBackend", "sre", {"url": "https://agents.example.com"})
    [binding] = loaded("\n---\n".join([json.dumps(slack), json.dumps(backend), example])).bindings()
    written, default = binding.spec.interactions, loaded().bindings()[0].spec.interactions
    assert (written.tool_approvals, written.allow_self_approval, written.timeout) == (True, False, 2 * limits.HOUR)
    assert not default.tool_approvals and f"# default {str(default.allow_self_approval).lower()}" in example
    assert f"# default {default.timeout / 60:g}m, at most {limits.PAUSE_TIMEOUT_MAX // limits.DAY}d" in example


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("architecture", f"every {limits.HEARTBEAT} s for {limits.LEASE} s"),
        ("architecture", f"for {limits.VISIBILITY} s, so that"),
        ("architecture", f"After {limits.STREAM_AGE // 60} minutes, at {limits.MESSAGE_BYTES:,} bytes"),
        (
            "architecture",
            "probe Bindings every {probes}, erase expired data every {retention}".format(**resources.SWEEPS),
        ),
        ("approvals", f"At most {limits.GROUP_CACHE} s before"),
        ("approvals", f"after {limits.WORKING_AFTER} silent seconds"),
        ("security", f"at most {limits.SIGNATURE_AGE // 60} minutes old"),
        ("coming-from-agent-kourier", f"takes a {limits.LEASE} s lease"),
        ("coming-from-agent-kourier", f"Whole up to {limits.REPLY_BYTES // limits.KIB} KiB"),
    ],
)
def test_a_figure_is_the_codes(name, words):
    assert words in " ".join(PAGES[name].split())


def test_the_architecture_names_the_functions_and_folders_that_there_are():
    def named(column):
        return {name for row in rows(PAGES["architecture"], column) for name in re.findall(r"`(.+?)`", row[column])}

    handlers = {path.stem for path in (ROOT / "functions" / "threadwire_functions").glob("[a-z]*.py")}
    assert named("Function") == handlers - {"quota"}  # which runs only during a deploy
    assert {folder for folder in named("Folder") if (ROOT / folder).is_dir()} == named("Folder") != set()


def test_the_recipe_for_the_hash_gives_the_one_on_record():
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
