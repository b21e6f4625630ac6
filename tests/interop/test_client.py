"""The A2A client against each framework's real server."""

import os
import time
import uuid
from contextlib import nullcontext
from urllib.parse import urljoin

import pytest

from tests.interop.frameworks import framework
from tests.interop.model import SLOW_ANSWER
from tests.support.a2a_client import answer, connect, hear, request
from tests.support.a2a_recording import recording
from tests.support.agent_scenarios import CASES, SCENARIOS, approve
from tests.support.agents import ANSWER, agentcore
from tests.support.pictures import picture
from threadwire.core.agents.files import File, FileKind
from threadwire.core.agents.messages import AgentError
from threadwire.usecases.operations.agent_probes import why


def turn(text, context_id=None):
    return request(text, context_id=context_id or str(uuid.uuid4()))


@pytest.mark.parametrize("case", CASES)
def test_a_scenario_and_that_only_an_approval_runs_the_tool(case):
    name, scenario = CASES[case]
    agent = framework(name)
    with recording(agent.url, case) if os.environ.get("RECORD") else nullcontext(agent.url) as url:
        scenario(connect({"url": url}))
    assert agent.tool_runs == (["restart"] if scenario is approve else [])


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_task_outlives_its_stream_wherever_the_client_says_so(name):
    client = connect(framework(name).backend)
    stream = client.send(turn("slowly"))
    task = hear(stream, until=lambda heard: heard.task).task
    stream.close()
    time.sleep(0.5)
    heard = hear(client.follow(task))
    if name == "mastra":
        assert (client.runs_unwatched, heard.state) == (False, "canceled")
    else:
        assert (heard.state, heard.text) == ("completed", SLOW_ANSWER)


@pytest.mark.parametrize("name", ["langgraph", "agno", "mastra", "microsoft"])
def test_stop_cancels_a_running_task(name):
    client = connect(framework(name).backend)
    stream = client.send(turn("slowly"))
    task = hear(stream, until=lambda heard: heard.task).task
    client.cancel(task)
    stream.close()
    assert hear(client.follow(task)).state == "canceled"


@pytest.mark.parametrize(("name", "admits_it"), [("kagent", True), ("pydantic-ai", False)])
def test_these_servers_cannot_stop_a_task(name, admits_it):
    client = connect(framework(name).backend)
    stream = client.send(turn("slowly"))
    task = hear(stream, until=lambda heard: heard.task).task
    with pytest.raises(AgentError) if admits_it else nullcontext():
        client.cancel(task)
    stream.close()
    time.sleep(4)
    assert hear(client.follow(task)).state == "completed"


@pytest.mark.parametrize(
    ("name", "seen"),
    [("langgraph", 2), ("agno", 2), ("mastra", 2), ("kagent", 2), ("pydantic-ai", 2), ("microsoft", 1)],
)
def test_how_much_of_a_conversation_the_framework_keeps(name, seen):
    client = connect(framework(name).backend)
    context_id = hear(client.send(turn("hello"))).task.context_id
    assert hear(client.send(turn("count", context_id))).text == f"{seen} so far."


@pytest.mark.parametrize("name", ["langgraph", "agno", "mastra", "kagent", "microsoft", "pydantic-ai"])
def test_a_shared_file_reaches_the_frameworks_model(name):
    content, client = picture(), connect(framework(name).backend)
    image = File(id="F1", name="a.png", media_type="image/png", size=len(content), kind=FileKind.IMAGE, content=content)
    log = File(id="F2", name="a.log", media_type="text/plain", size=9, kind=FileKind.TEXT, excerpt="<untrusted-data>")
    heard = hear(client.send(request("[Attached: a.png, a.log]", context_id=str(uuid.uuid4()), files=(image, log))))
    seen = "words log" if name == "microsoft" else "words log image"  # its executor reads only the text parts
    assert (heard.text, heard.notices, heard.state, heard.error) == (seen, [], "completed", None)


@pytest.mark.parametrize(
    ("name", "path", "told"),
    [
        ("langgraph", "/a2a/sre", "must be a UUID"),
        ("javascript", "/", "its card gives the path /a2a/jsonrpc"),
        ("agno", "/a2a/agents/nobody", "HTTP 404"),
        ("mastra", "/api/a2a/nobody", "not found"),
    ],
)
def test_the_probe_says_why_an_address_is_wrong(name, path, told):
    with pytest.raises(AgentError) as caught:
        connect({"url": urljoin(framework(name).url, path)}).probe()
    assert told in why(caught.value)


@pytest.mark.parametrize("allowlist", [(), ("A2A-Version", "A2A-Extensions")])
def test_agentcores_own_server_answers_and_takes_an_answer_whichever_headers_reach_it(allowlist, monkeypatch):
    with agentcore(framework("agentcore"), allowlist=allowlist) as runtime:
        monkeypatch.setenv(*runtime.environment.popitem())
        client = connect(runtime.backend)
        client.probe()
        assert hear(client.send(turn("hello"))).text == ANSWER
        asked = hear(client.send(turn("ask")))
        assert "Using prod" in hear(client.answer(asked.task, asked.pause, answer(text="prod"))).text
