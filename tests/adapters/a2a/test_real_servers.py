"""The client against the official a2a-sdk servers, and against ADK's and Strands' own."""

import uuid

import pytest

from tests.support.a2a_client import answer, connect, hear, request
from tests.support.a2a_stub import CARD, CARD_0_3
from tests.support.agents import ANSWER, adk_agent, sdk03_agent, sdk1_agent, shared, strands_agent, written
from tests.support.gateways import forward
from tests.support.http_stub import as_json, stub
from threadwire.core.agents.messages import Actor, AgentError, Fault, Task

SERVERS = {
    "sdk1": (sdk1_agent,),
    "sdk03": (sdk03_agent,),
    "sdk1-unary": (sdk1_agent, "unary"),
    "sdk03-unary": (sdk03_agent, "unary"),
    "adk": (adk_agent, "stream"),
    "strands": (strands_agent,),
    "strands-compliant": (strands_agent, "compliant"),
}
SDKS = ("sdk1", "sdk03", "sdk1-unary", "sdk03-unary")


def on(*names):
    return pytest.mark.parametrize("agent", names or SERVERS, indirect=True)


@pytest.fixture
def agent(request):
    return shared(*SERVERS[request.param])


@pytest.fixture
def client(agent):
    return connect(agent.backend)


def runs_of(agent, sent):
    return sum(run.message_id == sent.message_id for run in agent.runs)


def held(client):
    """A task that has begun and waits to be released, with nobody listening."""
    name = uuid.uuid4().hex
    stream = client.send(request(f"hold {name}"))
    heard = hear(stream, until=lambda heard: heard.text)
    stream.close()
    return name, heard


@on()
def test_a_message_runs_once_and_gives_the_whole_answer(agent, client):
    sent = request("write 2000 0.2", actor=Actor(id="U1", name="Zoë"))
    heard = hear(client.send(sent))
    assert (heard.state, heard.text, runs_of(agent, sent)) == ("completed", written(2000), 1)
    assert heard.task.context_id == sent.context_id
    assert all(written(2000).startswith(text) for text in heard.texts)


@on()
def test_unicode_line_separators_stay_in_the_text(client):
    assert hear(client.send(request("unicode"))).text == "a\u2028b\u2029c\u0085d \U0001f600"


@on(*SDKS)
@pytest.mark.parametrize("words", ["direct", "status"])
def test_an_answer_needs_no_artifact(client, words):
    heard = hear(client.send(request(words)))
    assert (heard.state, heard.text) == ("completed", ANSWER)


@on()
def test_text_shows_while_the_task_runs_and_a_follow_finishes_it(agent, client):
    name, first = held(client)
    assert first.text == "The disk"
    following = connect(agent.backend).follow(first.task)
    hear(following, first.output, until=lambda heard: heard.events)
    agent.release(name)
    heard = hear(following, first.output)
    assert (heard.state, heard.text) == ("completed", ANSWER)
    assert all(ANSWER.startswith(text) for text in heard.texts)


@on("sdk1", "sdk03", "adk", "strands")
def test_a_task_followed_again_and_again_ends_with_its_exact_text(agent, client):
    stream = client.send(request("write 3000 1"))
    heard = hear(stream, until=lambda heard: len(heard.events) == 4)
    task = heard.task
    while not heard.state:
        stream.close()
        stream = client.follow(task)
        heard = hear(stream, heard.output, until=lambda heard: len(heard.events) == 4)
        assert not heard.error
    assert heard.text == written(3000)


@on("sdk1", "sdk03", "adk", "strands")
def test_a_cancelled_task_is_over_and_a_second_cancel_does_no_harm(client):
    _, first = held(client)
    client.cancel(first.task)
    client.cancel(first.task)
    assert hear(client.follow(first.task)).state == "canceled"


@on("sdk1", "sdk03")
def test_a_task_that_is_finished_or_unknown_needs_no_cancelling(client):
    done, unknown = hear(client.send(request())).task, Task(id="unknown", context_id="c")
    client.cancel(done)
    client.cancel(unknown)
    assert hear(client.follow(done)).text == ANSWER
    assert hear(client.follow(unknown)).fault == Fault.TASK_GONE


@on("sdk1", "adk")
def test_a_lookup_finds_a_message_and_knows_when_it_is_absent(client):
    sent = request()
    assert client.find(sent.context_id, sent.message_id) is None
    task = hear(client.send(sent)).task
    hear(client.send(request(context_id=sent.context_id)))
    assert client.find(sent.context_id, sent.message_id) == task
    assert client.find(sent.context_id, "never sent") is None


@on("sdk03", "strands")
def test_a_server_that_cannot_list_tasks_never_says_absent(client):
    with pytest.raises(AgentError) as caught:
        client.find("c", "m")
    assert caught.value.fault == Fault.LOOKUP_INCOMPLETE


@on("sdk1", "sdk1-unary", "adk", "strands")
def test_an_agent_that_raises_fails_without_its_words(client):
    heard = hear(client.send(request("fail")))
    if heard.fault == Fault.LOST:
        heard = hear(client.follow(heard.task), heard.output)
    assert (heard.state, heard.text, heard.output.progress) == ("failed", "", "")


@on(*SDKS)
@pytest.mark.parametrize(("words", "given"), [("ask", {"text": "prod"}), ("choose", {"choices": [["prod"]]})])
def test_an_answered_question_resumes_the_task_and_repeats_nothing(client, words, given):
    asked = hear(client.send(request(words)))
    assert asked.text == "I found two clusters."
    assert client.waiting_on(asked.task) == asked.pause
    heard = hear(client.answer(asked.task, asked.pause, answer(**given)), asked.output.resumed())
    assert (heard.state, heard.text) == ("completed", "Using prod.")
    assert hear(client.follow(asked.task), asked.output.resumed()).text == "Using prod."
    assert client.waiting_on(asked.task) is None


@on("strands")
def test_a_strands_handoff_is_a_question(client):
    asked = hear(client.send(request("ask")))
    assert (asked.pause.text, asked.pause.tools) == ("Which cluster?", ())
    assert hear(client.answer(asked.task, asked.pause, answer(text="prod"))).text == "prod"


@on()
@pytest.mark.parametrize("approved", [True, False])
def test_a_tool_runs_once_if_approved_and_never_if_denied(agent, client, approved):
    before = len(agent.tool_runs)
    asked = hear(client.send(request("approve")))
    assert [(tool.name, tool.arguments) for tool in asked.pause.tools] == [("restart", '{"host": "db1"}')]
    assert client.waiting_on(asked.task) == hear(client.follow(asked.task)).pause == asked.pause
    assert len(agent.tool_runs) == before
    heard = hear(client.answer(asked.task, asked.pause, answer(approved=approved)), asked.output.resumed())
    assert heard.state
    assert (heard.text == "Restarted db1.") == approved
    hear(client.answer(asked.task, asked.pause, answer(approved=True)))  # a late repeat
    assert agent.tool_runs[before:] == ["restart"] * approved


@on("strands")
def test_after_a_denial_a_strands_context_is_gone(client):
    asked = hear(client.send(request("approve")))
    hear(client.answer(asked.task, asked.pause, answer(approved=False)))
    assert hear(client.send(request(context_id=asked.task.context_id))).fault == Fault.CONTEXT_GONE


@on("adk")
def test_adk_shows_its_tool_call_and_not_its_reasoning(client):
    assert [(step.name, step.state) for step in hear(client.send(request("tool"))).output.steps] == [
        ("disk_usage", "done")
    ]
    heard = hear(client.send(request("think")))
    assert heard.text == ANSWER
    assert "Private" not in repr(heard.events)


@on("sdk1", "sdk03", "sdk1-unary", "sdk03-unary")
@pytest.mark.parametrize("card", [as_json(CARD), as_json(CARD_0_3), as_json({}, 404)], ids=["1.0", "0.3", "none"])
def test_a_wrong_or_missing_card_still_gives_the_answer_of_one_run(agent, card):
    with stub(lambda call: card if call.method == "GET" else forward(call, agent)) as front:
        client, sent = connect({"url": front.url}), request()
        assert hear(client.send(sent)).text == ANSWER
        assert runs_of(agent, sent) == 1
        front.requests.clear()
        assert hear(client.send(request())).text == ANSWER
        assert sum("message" in call.params for call in front.requests if call.rpc) == 1  # it has learnt


@on("sdk1", "sdk03", "adk", "strands")
def test_a_probe_passes_and_runs_nothing(agent, client):
    before = len(agent.runs)
    client.probe()
    assert len(agent.runs) == before
