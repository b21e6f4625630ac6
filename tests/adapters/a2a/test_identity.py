"""Who the agent is told is calling: tokens, OAuth2, SigV4, AgentCore's sessions, kagent, and the trace."""

import re

import pytest

from tests.support.a2a_client import TRACE_ID, CachedSecrets, answer, connect, hear, request
from tests.support.a2a_stub import scripted, streamed, task
from tests.support.agents import (
    ANSWER,
    agentcore,
    bearer_gateway,
    iam_gateway,
    kagent,
    oauth2_gateway,
    sdk1_agent,
    shared,
)
from tests.support.http_stub import Response, as_json, rpc_error
from threadwire.core.agents.messages import Fault

WITH_TOKEN = {"identity": {"tokenSecretRef": {"name": "agent"}, "userId": "payments"}}
TOKEN_PATH = "default/agent/token"


@pytest.fixture
def agent():
    return shared(sdk1_agent)


def turn(client):
    heard = hear(client.send(request()))
    return heard.fault or heard.text


def test_every_call_carries_the_identity_the_headers_and_the_trace():
    headers = [{"name": "X-Team", "value": "pay"}, {"name": "X-Key", "valueSecretRef": {"name": "key"}}]
    secrets = CachedSecrets({TOKEN_PATH: "t0ken", "default/key/token": "k3y"})
    with scripted(SendStreamingMessage=streamed({"task": task("completed", "Done.")})) as server:
        turn(connect(server.backend | {"headers": headers}, WITH_TOKEN, secrets))
    for call in server.requests:
        sent = [call.headers[name] for name in ("Authorization", "X-User-Id", "X-Team", "X-Key")]
        assert sent == ["Bearer t0ken", "payments", "pay", "k3y"]
        assert re.fullmatch(f"00-{TRACE_ID}-[0-9a-f]{{16}}-01", call.headers["traceparent"])
    assert len({call.headers["traceparent"] for call in server.requests}) == 2


def test_a_rotated_token_is_read_anew_and_the_message_runs_once(agent):
    secrets = CachedSecrets({TOKEN_PATH: "old"})
    with bearer_gateway(agent, "old") as gateway:
        client = connect(gateway.backend, WITH_TOKEN, secrets)
        assert turn(client) == ANSWER
        gateway.token = secrets.stored[TOKEN_PATH] = "new"
        before = len(agent.runs)
        assert (turn(client), len(agent.runs) - before, gateway.refused) == (ANSWER, 1, ["token"])


@pytest.mark.parametrize("stored", [{TOKEN_PATH: "wr0ng"}, {TOKEN_PATH: "wr0ng\r\nX-Other: 1"}, {}])
def test_a_wrong_malformed_or_missing_token_is_unauthorized_and_never_repeated(agent, stored):
    with bearer_gateway(agent, "right") as gateway:
        error = hear(connect(gateway.backend, WITH_TOKEN, CachedSecrets(stored)).send(request())).error
    assert error.fault == Fault.UNAUTHORIZED
    assert "wr0ng" not in str(error)
    assert not any("X-Other" in call.headers for call in gateway.requests)


def test_an_outage_of_the_secret_store_is_worth_another_try(agent):
    class Down:
        def get(self, path, fresh):
            raise TimeoutError

    assert turn(connect(agent.backend, WITH_TOKEN, Down())) == Fault.UNREACHABLE


@pytest.fixture
def oauth2(agent):
    with oauth2_gateway(agent) as gateway:
        gateway.secrets = CachedSecrets({gateway.secret_path: gateway.client_secret})
        gateway.client = connect(gateway.backend, secrets=gateway.secrets)
        yield gateway


@pytest.mark.parametrize("in_form", [False, True])
def test_one_oauth2_token_serves_many_turns(oauth2, in_form):
    oauth2.client_in_form = in_form
    assert [turn(oauth2.client), turn(oauth2.client), len(oauth2.tokens)] == [ANSWER, ANSWER, 1]


def test_an_expired_oauth2_token_is_never_sent(oauth2):
    oauth2.expires_in = "0"
    assert turn(oauth2.client) == ANSWER
    assert (len(oauth2.tokens), oauth2.refused) == (2, [])  # for the card, and for the message


def test_a_revoked_token_and_a_rotated_client_secret_lose_no_turn(oauth2):
    turn(oauth2.client)
    oauth2.tokens.clear()
    oauth2.client_secret = oauth2.secrets.stored[oauth2.secret_path] = "second"
    assert turn(oauth2.client) == ANSWER


def test_a_client_secret_rotated_as_the_token_expires_loses_no_turn(oauth2):
    oauth2.expires_in = 0
    turn(oauth2.client)
    oauth2.client_secret = oauth2.secrets.stored[oauth2.secret_path] = "second"
    assert turn(oauth2.client) == ANSWER


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (Response(401), Fault.UNAUTHORIZED),
        (as_json({}), Fault.UNAUTHORIZED),
        (Response(500), Fault.UNREACHABLE),
        (Response(200, b"<html>"), Fault.UNREACHABLE),
    ],
)
def test_without_an_oauth2_token_nothing_is_sent(oauth2, response, fault):
    oauth2._grant = lambda _: response
    assert turn(oauth2.client) == fault
    assert {call.path for call in oauth2.requests} == {"/token"}


def on_agentcore(monkeypatch, gateway, **options):
    for name, value in gateway.environment.items():
        monkeypatch.setenv(name, value)
    return connect(gateway.backend, **options)


def test_agentcore_gets_signed_calls_and_one_session_for_each_thread(agent, monkeypatch):
    with agentcore(agent) as gateway:
        heard = hear(on_agentcore(monkeypatch, gateway, name="sre").send(request()))
        successor = on_agentcore(monkeypatch, gateway, name="sre")
        assert heard.text == hear(successor.follow(heard.task)).text == ANSWER
        successor.cancel(heard.task)
        assert len(set(gateway.sessions)) == 1
        turn(on_agentcore(monkeypatch, gateway, name="sre", thread="C0123456789/2.2"))
        assert (len(set(gateway.sessions)), gateway.refused) == (2, [])


def test_agentcore_refuses_another_key(agent, monkeypatch):
    with agentcore(agent, keys={"test": "another"}) as gateway:
        assert turn(on_agentcore(monkeypatch, gateway)) == Fault.UNAUTHORIZED


@pytest.mark.parametrize(("code", "fault"), [(-32053, Fault.BUSY), (-32503, Fault.BUSY), (-32505, Fault.LOST)])
def test_agentcores_own_error_codes_are_understood(agent, monkeypatch, code, fault):
    with agentcore(agent) as gateway, scripted(SendStreamingMessage=rpc_error(code)) as runtime:
        gateway.agent = runtime
        assert turn(on_agentcore(monkeypatch, gateway)) == fault


@pytest.mark.parametrize("service", ["execute-api", "lambda"])
def test_an_iam_protected_url_gets_signed_calls(agent, service):
    with iam_gateway(agent, service) as gateway:
        backend = gateway.backend | {"headers": [{"name": "X-Team", "value": "pay  ments"}]}
        assert (turn(connect(backend)), gateway.refused) == (ANSWER, [])
        assert turn(connect({"url": gateway.backend["url"]})) == Fault.UNAUTHORIZED


@pytest.fixture
def sre():
    with kagent() as server:
        server.client = connect(server.backend, server.binding, CachedSecrets({server.secret_path: server.token}))
        yield server


def test_kagent_picks_the_context_and_says_when_it_is_busy(sre):
    assert sre.client.picks_context
    first = hear(sre.client.send(request(context_id=None)))
    sre.busy_for, again = 1, request(context_id=first.task.context_id)
    assert hear(sre.client.send(again)).fault == Fault.BUSY
    assert [first.text, hear(sre.client.send(again)).text, len(sre.runs)] == [ANSWER, ANSWER, 2]
    assert turn(sre.client) == Fault.CONTEXT_GONE


@pytest.mark.parametrize(
    ("words", "given", "text", "tools"),
    [
        ("approve", {"approved": True}, "Restarted db1.", ["restart"]),
        ("approve", {"approved": False}, "Left db1 alone.", []),
        ("approve", {"text": "yes"}, "Left db1 alone.", []),
        ("choose", {"choices": [["dev"]]}, "Using dev.", []),
    ],
)
def test_kagent_takes_decisions_and_answers(sre, words, given, text, tools):
    asked = hear(sre.client.send(request(words, context_id=None)))
    heard = hear(sre.client.answer(asked.task, asked.pause, answer(**given)))
    assert (heard.text, sre.tool_runs, sre.refused) == (text, tools, [])


def test_a_kagent_task_that_an_answer_wedged_is_cancelled(sre):
    asked = hear(sre.client.send(request("choose", context_id=None)))
    stale = asked.pause.model_copy(update={"request_id": "stale"})
    assert hear(sre.client.answer(asked.task, stale, answer(choices=[["dev"]]))).fault == Fault.LOST
    assert hear(sre.client.send(request(context_id=asked.task.context_id))).text == ANSWER
