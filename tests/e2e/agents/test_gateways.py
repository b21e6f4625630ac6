"""Agents behind kagent, AgentCore, OAuth2 and a token, and agents that fail, through the whole sandbox."""

import json

import pytest

from tests.support.a2a_stub import artifact, scripted, streamed, task
from tests.support.agents import ANSWER, agentcore, bearer_gateway, kagent, oauth2_gateway, sdk1_agent, shared
from tests.support.http_stub import Response, event, event_stream, result, rpc_error
from tests.support.sandbox import running_sandbox
from threadwire.core.base import limits
from threadwire.core.chat import sentences
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import LEAD

WITH_TOKEN = {"identity": {"tokenSecretRef": {"name": "agent"}}}


@pytest.fixture
def agent():
    agent = shared(sdk1_agent)
    agent.forget()
    return agent


@pytest.fixture(scope="module")
def core():
    with agentcore(shared(sdk1_agent)) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def box(core):
    with running_sandbox(core, environment=core.environment) as box:
        box.slack.rate_limits = False
        yield box


def everything_kept(box):
    return repr(box.slack.calls) + json.dumps([box.logged(), box.rows(), box.rows("audit")])


def test_kagent_is_waited_for_while_busy_and_takes_an_approval(box):
    with kagent() as sre:
        binding = sre.binding | {"interactions": {"toolApprovals": True}}
        box.configure(sre, binding=binding, secrets={"default/kagent": {"token": sre.token}})
        thread = box.mention("hello")
        thread.wait_for_answer(ANSWER)
        sre.busy_for = 1
        thread.reply("approve")
        thread.press("Approve", user=LEAD)
        thread.wait_for_answer("Restarted db1.")
        box.settle()
    assert (sre.tool_runs, sre.refused) == (["restart"], ["busy"])
    assert (len(sre.runs), len({run.context_id for run in sre.runs})) == (3, 1)


def test_agentcore_verifies_each_signature_and_sees_one_session_for_a_thread(box, core):
    box.configure(core)
    role = box.emulator.aws_environment()
    core.keys = {role["AWS_ACCESS_KEY_ID"]: role["AWS_SECRET_ACCESS_KEY"]}
    thread = box.mention("hello")
    thread.wait_for_answer(ANSWER)
    box.settle()
    box.functions["turns"].retire()
    thread.reply("say Again.")
    thread.wait_for_answer("Again.")
    [session] = set(core.sessions)
    assert len(session) >= 33
    assert core.refused == []


def test_oauth2_completes_a_turn_and_a_rotated_client_secret_loses_none(box, agent):
    with oauth2_gateway(agent) as gateway:
        box.configure(gateway, secrets={"default/oauth": {"token": gateway.client_secret}})
        box.mention("hello").wait_for_answer(ANSWER)
        box.settle()
        gateway.client_secret = "the-second-secret"
        gateway.tokens.clear()
        box.emulator.put_secret(gateway.secret_path, gateway.client_secret)
        box.mention("hello").wait_for_answer(ANSWER)
    assert len(agent.runs) == 2
    assert not any(secret in everything_kept(box) for secret in (gateway.client_secret, *gateway.tokens))


def test_a_rotated_token_loses_no_turn_and_the_trace_reaches_the_agent(box, agent):
    with bearer_gateway(agent, "token-0") as gateway:
        box.configure(gateway, binding=WITH_TOKEN, secrets={"default/agent": {"token": gateway.token}})
        for number in (1, 2, 3):
            box.mention("hello").wait_for_answer(ANSWER)
            box.settle()
            gateway.token = f"token-{number}"
            box.emulator.put_secret("default/agent/token", gateway.token)
    assert len(agent.runs) == 3
    assert gateway.refused  # a worker did hold a stale one
    traces = {
        call.headers["traceparent"].split("-")[1] for call in gateway.requests if call.rpc == "SendStreamingMessage"
    }
    assert len(traces) == 3
    assert traces <= {record.get("correlation_id") for record in box.logged()}


def test_a_refused_token_ends_in_one_sentence_and_shows_nowhere(box, agent):
    with bearer_gateway(agent, "right") as gateway:
        box.configure(gateway, binding=WITH_TOKEN, secrets={"default/agent": {"token": "the-wrong-one"}})
        thread = box.mention("hello")
        thread.wait_for_answer(sentences.ENDINGS["unauthorized"])
        box.settle()
    assert (thread.text, agent.runs) == (sentences.ENDINGS["unauthorized"], [])
    assert "the-wrong-one" not in everything_kept(box)


@pytest.mark.parametrize(
    ("response", "ending"),
    [
        (Response(200, b"<html>secret-detail</html>", {"Content-Type": "text/html"}), "garbage"),
        (event_stream([b"data: secret-detail\n\n"]), "garbage"),
        (rpc_error(-32005), "not_accepted"),
        (Response(500, b"secret-detail"), "lookup_incomplete"),
        (streamed({"task": task("failed", said=["secret-detail"])}), "failed"),
        (Response(200, b"secret-detail", {"Content-Encoding": "gzip"}), "response_too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_ends_in_one_sentence_without_the_agents_words(box, response, ending):
    with scripted(SendStreamingMessage=response) as server:
        box.configure(server)
        thread = box.mention("hello")
        thread.wait_for_answer(sentences.ENDINGS[ending])
        box.settle()
    assert (thread.text, server.calls.count("SendStreamingMessage")) == (sentences.ENDINGS[ending], 1)
    assert "secret-detail" not in everything_kept(box)


def test_an_event_past_its_bound_keeps_the_text_so_far_and_cancels_the_task(box):
    flood = event_stream([event(artifact("So far.")), b"data: ", *[b"x" * limits.MIB] * 64])
    with scripted(SendStreamingMessage=flood, CancelTask=result(task("canceled"))) as server:
        box.configure(server)
        thread = box.mention("hello")
        thread.wait_for_answer(sentences.ENDINGS["response_too_large"])
    assert thread.text.startswith("So far.")
    assert server.calls == ["SendStreamingMessage", "CancelTask"]


def test_an_agent_that_is_down_is_one_sentence_and_answers_once_it_is_back(box, agent):
    with loopback.listen(0) as listener:
        url, port = loopback.url_of(listener), listener.getsockname()[1]
    box.configure(agent, backend={"url": url})
    thread = box.mention("hello")
    thread.wait_for_text("cannot be reached")
    assert thread.text.replace("`", "") == sentences.RETRYING.replace("`", "")
    with sdk1_agent(port=port) as revived:
        thread.wait_for_answer(ANSWER)
        assert len(revived.runs) == 1
