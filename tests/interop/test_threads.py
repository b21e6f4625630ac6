"""Each framework's real server, from a Slack mention to what the thread shows."""

import pytest

from tests.interop.frameworks import framework
from tests.support.agent_scenarios import SCENARIOS, approve
from tests.support.agents import sdk1_agent, shared
from tests.support.sandbox import running_sandbox
from threadwire.core.chat import sentences
from threadwire_sandbox.slack import LEAD

with_approvals = pytest.mark.parametrize("name", [name for name in SCENARIOS if approve in SCENARIOS[name]])


@pytest.fixture(scope="module")
def box():
    with running_sandbox(shared(sdk1_agent)) as box:
        box.slack.rate_limits = False
        yield box


def serve(box, name, **interactions):
    agent = framework(name)
    box.configure(agent, binding={"interactions": {"toolApprovals": True, **interactions}})
    return agent


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_mention_is_answered_once(box, name):
    serve(box, name)
    thread = box.mention("why is checkout slow?")
    thread.wait_for_answer("began 09:12")
    box.settle()
    assert (len(thread.answers), thread.text.count("Checkout is slow because")) == (1, 1)


def test_a_question_with_unknown_data_shows_it_and_takes_an_approvers_reply(box):
    serve(box, "langgraph", allowSelfApproval=False)
    thread = box.mention("confirm")
    thread.wait_for_text('{"host": "db1", "question": "Drain it?"}')
    thread.reply('{"ok": "from the asker"}')
    box.settle()
    thread.mention('{"ok": "from the lead"}', user=LEAD)
    thread.wait_for_answer("confirmed: from the lead")
    assert "confirmed: from the asker" not in thread.text


@with_approvals
def test_approve_runs_the_tool_once(box, name):
    agent = serve(box, name)
    thread = box.mention("restart")
    prompt, _ = thread.wait_for_button("Approve")
    assert ('{"host": "db1"}' in prompt.visible_text, agent.tool_runs) == (True, [])
    thread.press("Approve", user=LEAD)
    thread.wait_for_answer("The tool said: restarted db1")
    box.settle()
    assert agent.tool_runs == ["restart"]


@with_approvals
def test_deny_never_runs_the_tool(box, name):
    agent = serve(box, name)
    thread = box.mention("restart")
    thread.press("Deny", user=LEAD)
    thread.wait_for_answer("The tool said:")
    box.settle()
    assert agent.tool_runs == []


@with_approvals
def test_a_timeout_never_runs_the_tool(box, name):
    agent = serve(box, name, timeout="1s")
    thread = box.mention("restart")
    thread.wait_for(lambda: (box.sweep(), sentences.NOT_DECIDED_IN_TIME in thread.text)[1])
    thread.wait_for_answer("The tool said:")
    box.settle()
    assert agent.tool_runs == []
