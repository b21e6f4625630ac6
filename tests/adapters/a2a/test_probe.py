"""What can be learned of an agent without running it: that it is there, what it remembers, and how to watch it."""

import pytest

from tests.support.a2a_client import CachedSecrets, connect, hear, request
from tests.support.a2a_stub import CARD, CARD_0_3, TASK, scripted, streamed, task
from tests.support.agents import agentcore, oauth2_gateway, sdk1_agent, shared
from tests.support.http_stub import Response, as_json, result, rpc_error
from threadwire.adapters.http import credentials
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.usecases.operations.agent_probes import why

TOKEN = {"identity": {"tokenSecretRef": {"name": "sre"}}}


def failure(client):
    with pytest.raises(AgentError) as caught:
        client.probe()
    return caught.value


@pytest.fixture
def runtime(monkeypatch):
    with agentcore(shared(sdk1_agent)) as runtime:
        monkeypatch.setenv(*runtime.environment.popitem())
        yield runtime


def test_a_probe_of_agentcore_ends_its_own_session_and_no_threads(runtime):
    client = connect(runtime.backend)
    assert hear(client.send(request())).state == "completed"
    threads = set(runtime.live_sessions)
    client.probe()
    assert len(set(runtime.sessions)) == 2
    assert (runtime.live_sessions, runtime.refused) == (threads, [])


def test_a_probe_names_the_headers_that_agentcore_drops(runtime):
    runtime.allowlist = ()
    client = connect(runtime.backend, {"identity": {"userId": "payments"}})
    assert hear(client.send(request())).fault == Fault.REJECTED
    runtime.live_sessions.clear()
    assert "requestHeaderAllowlist; add A2A-Version, A2A-Extensions, X-User-Id" in why(failure(client))
    assert not runtime.live_sessions


@pytest.mark.parametrize(
    ("methods", "told"),
    [
        ({"card": rpc_error(-32602, "must be a UUID", 400)}, 'HTTP 400 for its card: "must be a UUID"'),
        ({"card": Response(404), "GetTask": as_json({"detail": "No such agent"}, 404)}, 'HTTP 404: "No such agent"'),
        ({"GetTask": Response(404, b"<html>Cannot POST /</html>")}, "HTTP 404; its card gives the path /"),
        ({"GetTask": Response(405, b"Use /rpc\n")}, 'HTTP 405; its card gives the path /: "Use /rpc"'),
        ({"card": Response(308)}, "HTTP 308 for its card"),
    ],
)
def test_a_wrong_address_fails_the_probe_with_the_servers_reason(methods, told):
    with scripted(**methods) as server:
        assert why(failure(server.client)) == told


def test_a_quoted_reason_holds_no_credential_and_stays_out_of_the_errors_own_text():
    with scripted(card=lambda got: as_json({"error": f"odd {got.headers['Authorization'][7:]}"}, 400)) as server:
        error = failure(connect(server.backend, TOKEN, CachedSecrets({"default/sre/token": "opensesame"})))
    assert (error.quote, "odd" in str(error)) == ("odd …", False)


@pytest.mark.parametrize(
    ("reply", "remembers"),
    [(result(task("completed")), True), (rpc_error(-32001), False), (rpc_error(-32601), True), (Response(404), True)],
)
def test_an_agent_has_forgotten_only_if_it_says_so(reply, remembers):
    with scripted(GetTask=reply) as server:
        assert server.client.remembers(TASK) is remembers


@pytest.mark.parametrize(("card", "runs"), [(CARD, True), (CARD_0_3, False), (Response(404), False)])
def test_a_stream_may_be_hung_up_only_where_the_card_shows_that_the_task_runs_on(card, runs):
    done = streamed({"task": task("completed", "ok")})
    with scripted(card, **{"SendStreamingMessage": done, "message/stream": done}) as server:
        assert not server.client.runs_unwatched
        hear(server.client.send(request()))
        assert server.client.runs_unwatched is runs


def test_only_an_address_on_the_internet_is_public():
    private = ["10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "127.0.0.1", "::1", "fd00::1"]
    assert not any(map(credentials.is_public, private))
    assert all(map(credentials.is_public, ["172.32.0.1", "100.128.0.1", "2600::1"]))


def test_no_credential_goes_to_a_public_address_over_plain_http(monkeypatch):
    monkeypatch.setattr(credentials, "is_public", lambda address: address == "127.0.0.1")
    secrets = CachedSecrets({"default/sre/token": "t", "default/oauth/token": "s"})
    keyed = {"headers": [{"name": "X-Api-Key", "valueSecretRef": {"name": "sre"}}]}
    with scripted(GetTask=rpc_error(-32001)) as server, oauth2_gateway(server) as gateway:
        for backend, binding in [(server.backend, TOKEN), (server.backend | keyed, {}), (gateway.backend, {})]:
            assert "public address" in failure(connect(backend, binding, secrets)).detail
        assert not server.requests
        assert not gateway.requests
        server.client.probe()  # with no credentials there is nothing to protect
