"""An A2A agent that is sent the token of the person who asks."""

import pytest

from tests.support.a2a_client import hear, request
from tests.support.authorization_server import CLIENT_ID
from tests.support.http_stub import Response, as_json, result, stub
from tests.support.sandbox import config_for, resource, write_config
from threadwire.adapters.a2a import A2AAgent
from threadwire.adapters.config.files import load_config
from threadwire.core.agents.messages import Fault
from threadwire.core.agents.port import Conversation
from threadwire.usecases.linking.accounts import agent_credential
from threadwire_sandbox.slack import ENGINEER, LEAD


@pytest.fixture
def server(site, issuer, tmp_path):
    def respond(received):
        token = issuer.introspect(received.headers.get("Authorization", "").removeprefix("Bearer "))
        if not token:
            return Response(401)
        if running.needs not in token["scope"].split():
            return Response(
                403, headers={"WWW-Authenticate": f'Bearer error="insufficient_scope", scope="{running.needs}"'}
            )
        if received.method == "GET":
            return as_json({}, 404)
        running.ran_as.append(token["sub"])
        return result({"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": token["sub"]}]}})

    with stub(respond) as running:
        running.ran_as, running.needs = [], "agents"
        person = {"issuer": issuer.url, "clientId": CLIENT_ID, "clientSecretRef": {"name": "idp"}, "scopes": ["agents"]}
        binding = {"agent": {"backendRef": {"name": "agent"}}, "identity": {"person": person}}
        documents = config_for(binding=binding, extra=[resource("AgentBackend", "agent", {"url": running.url})])
        site.config = load_config(write_config(tmp_path, documents))
        yield running


def open_agent(site, user):
    [binding], conversation = site.config.bindings(), Conversation("C0PAYMENTS/1.1", "0" * 32, None, principal=user)
    credential = agent_credential(site, binding, conversation)
    return A2AAgent(site.config.backend(binding), binding, conversation, site.secrets, credential)


def ask(site, user):
    return hear(open_agent(site, user).send(request()))


def sign_in_when_asked(site, user):
    error = ask(site, user).error
    assert error.fault is Fault.SIGN_IN_NEEDED
    site.browser(user).link(error.sign_in.url)


def test_nothing_is_sent_until_the_person_has_linked_and_then_each_is_themselves(site, server):
    sign_in_when_asked(site, ENGINEER)
    assert not server.requests
    assert ask(site, ENGINEER).text == "u0oncall"
    sign_in_when_asked(site, LEAD)
    assert ask(site, LEAD).text == "u0lead"
    assert server.ran_as == ["u0oncall", "u0lead"]


def test_a_refused_token_is_refreshed_and_a_revoked_grant_or_a_new_scope_asks_again(site, server, issuer):
    sign_in_when_asked(site, ENGINEER)
    issuer.tokens = {token: (grant, 0) for token, (grant, _) in issuer.tokens.items()}
    assert (ask(site, ENGINEER).text, issuer.refreshes) == ("u0oncall", 1)
    issuer.grants[0].is_revoked = True
    sign_in_when_asked(site, ENGINEER)
    server.needs = "deploys"
    sign_in_when_asked(site, ENGINEER)
    assert ask(site, ENGINEER).text == "u0oncall"
    assert len(server.ran_as) == 2


def test_a_turn_with_no_person_sends_nothing_and_a_probe_passes_without_a_token(site, server):
    sign_in_when_asked(site, ENGINEER)
    error = ask(site, "").error
    assert (error.fault, "alerts, schedules and bots" in error.detail, server.requests) == (Fault.REJECTED, True, [])
    open_agent(site, ENGINEER).probe()
    assert {received.headers["Authorization"] for received in server.requests} == {None}
