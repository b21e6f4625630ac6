"""Real a2a-sdk, ADK and Strands servers, from a Slack mention to what the thread shows."""

import uuid

import pytest

from tests.support.agents import ANSWER, adk_agent, sdk03_agent, sdk1_agent, shared, strands_agent, written
from tests.support.sandbox import running_sandbox
from threadwire.core.chat import sentences
from threadwire_sandbox.slack import ENGINEER, LEAD

SERVERS = {"sdk1": (sdk1_agent,), "sdk03": (sdk03_agent,), "adk": (adk_agent, "stream"), "strands": (strands_agent,)}


def on(*names):
    return pytest.mark.parametrize("agent", names or SERVERS, indirect=True)


@pytest.fixture(scope="module")
def box():
    with running_sandbox(shared(sdk1_agent)) as box:
        box.slack.rate_limits = False
        yield box


@pytest.fixture
def agent(request, box):
    agent = shared(*SERVERS[request.param])
    box.configure(agent, binding={"interactions": {"toolApprovals": True}})
    agent.forget()
    return agent


def timed_out(box, thread):
    box.sweep()
    return sentences.NOT_DECIDED_IN_TIME in thread.text


@on()
def test_a_mention_and_its_reply_are_answered_once_each_in_one_context(box, agent):
    thread = box.mention("write 600 0.3")
    thread.wait_for_answer(written(600))
    thread.reply("say Anything else?")
    thread.wait_for_answer("Anything else?")
    box.settle()
    assert [message.visible_text for message in thread.answers] == [written(600), "Anything else?"]
    first, second = agent.runs
    assert first.context_id == second.context_id
    assert ENGINEER in first.text.splitlines()[0]


@on()
def test_text_appears_while_the_agent_works_and_the_final_answer_once(box, agent):
    name = uuid.uuid4().hex
    thread = box.mention(f"hold {name}")
    thread.wait_for_text("The")
    agent.release(name)
    thread.wait_for_answer(ANSWER)
    box.settle()
    assert (len(thread.answers), thread.text.count("The disk")) == (1, 1)


@on("adk", "strands")
def test_tokens_missed_in_a_crash_leave_no_gap_in_the_answer(box, agent):
    name = uuid.uuid4().hex
    thread = box.mention(f"hold {name}")
    thread.wait_for_text("The")
    box.kill_workers()
    agent.release(name)
    thread.wait_for_answer(ANSWER)
    box.settle()
    assert (len(agent.runs), len(thread.answers), thread.text.count("The disk")) == (1, 1, 1)


@on("adk")
def test_a_tool_call_is_a_card_and_reasoning_is_never_sent_to_slack(box, agent):
    assert "disk_usage" in box.mention("tool").wait_for_answer(ANSWER).visible_text
    box.mention("think").wait_for_answer(ANSWER)
    assert "Private reasoning" not in repr(box.slack.calls)


@on("adk", "strands")
def test_approve_runs_the_tool_once(box, agent):
    thread = box.mention("approve")
    prompt, _ = thread.wait_for_button("Approve")
    assert "restart" in prompt.visible_text
    assert '{"host": "db1"}' in prompt.visible_text
    assert agent.tool_runs == []
    thread.press("Approve", user=LEAD)
    thread.wait_for_answer("Restarted db1.")
    box.settle()
    assert (agent.tool_runs, thread.text.count("Restarted db1.")) == (["restart"], 1)


@on("adk", "strands")
def test_deny_never_runs_the_tool_and_the_thread_goes_on(box, agent):
    thread = box.mention("approve")
    thread.press("Deny", user=LEAD)
    thread.wait_for_text("Denied by")
    thread.reply("say Understood.")
    thread.wait_for_answer("Understood.")
    box.settle()
    assert agent.tool_runs == []
    assert sentences.ENDINGS["canceled"] not in thread.text


@on("adk", "strands")
def test_a_timeout_never_runs_the_tool_and_neither_does_a_typed_yes(box, agent):
    box.configure(agent, binding={"interactions": {"toolApprovals": True, "timeout": "1s"}})
    thread = box.mention("approve")
    thread.wait_for_text('{"host": "db1"}')
    thread.reply("yes")
    thread.wait_for(lambda: timed_out(box, thread))
    thread.wait_for_answer(ANSWER)  # the "yes" was a turn of its own
    box.settle()
    assert agent.tool_runs == []


@on()
def test_a_typed_reply_answers_a_question(box, agent):
    thread = box.mention("ask")
    thread.wait_for_text("Which cluster?")
    thread.reply("prod-eu")
    thread.wait_for_answer("prod-eu")
    box.settle()
    asked, answered = agent.runs
    assert asked.task_id == answered.task_id
    assert thread.text.count("I found two clusters.") <= 1
