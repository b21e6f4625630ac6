"""Keeping, refreshing and revoking tokens."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.authorization_server import CLIENT_ID
from tests.support.emulator import aws_client
from tests.support.hosted import tool
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.people import Person
from threadwire.core.linking.ports import NotLinked, TokenRefused
from threadwire.core.linking.records import Link
from threadwire.usecases.linking.disconnect import disconnect, revoke_unlinked
from threadwire_sandbox.slack import ENGINEER, LEAD

THREAD = ThreadId("C0PAYMENTS/1.1")
REGISTERED = {"clientId": CLIENT_ID, "clientSecretRef": {"name": "idp"}}
EXPIRED = TokenRefused(401, 'Bearer error="invalid_token"')


def http_tool(issuer, name="tickets", **oauth):
    login = {"as": "person", "issuer": issuer.url, "scopes": ["tickets"]} | REGISTERED | oauth
    return tool(name, http={"url": "https://tickets.invalid/", "oauth": login})


def link_of(site, user, name="orders"):
    return site.store.get(Link, Link.key_of(user, site.server(name).fingerprint))


def test_no_token_is_stored_queued_or_logged_in_the_clear(site, issuer):
    site.link(ENGINEER)
    credential = site.credential(ENGINEER)
    credential.token()
    credential.token(EXPIRED)
    disconnect(site, THREAD, ENGINEER, "")
    everything = repr([site.items(), site.items("audit"), site.queued, site.telemetry.lines])
    assert len(issuer.tokens) == 4
    assert "ciphertext" in everything
    assert not [token for token in issuer.tokens if token in everything]


def test_tokens_that_are_copied_to_another_person_or_server_do_not_open(site, issuer):
    site.deploy(http_tool(issuer))
    site.link(ENGINEER)
    link = link_of(site, ENGINEER)
    for change in ({"owner": LEAD}, {"server": site.server("tickets")}):
        site.store.commit(Save(link.model_copy(update=change), overwrite=True))
    for user, name in ((LEAD, "orders"), (ENGINEER, "tickets")):
        with pytest.raises(NotLinked):
            site.credential(user, name).token()


def test_a_deploy_that_points_a_tool_elsewhere_does_not_send_it_the_tokens(site):
    site.link(ENGINEER)
    site.deploy(url="https://elsewhere.invalid/mcp")
    with pytest.raises(NotLinked):
        site.credential(ENGINEER).token()


def test_a_turn_makes_two_aws_calls_however_many_tools_and_calls_it_has(site, issuer):
    site.deploy(http_tool(issuer), **REGISTERED)
    site.link(ENGINEER)
    site.link(ENGINEER, name="tickets")
    site.secrets.stored.clear()
    calls, accounts = [], site.accounts(ENGINEER)

    def record(model, **_):
        calls.append(model.name)

    for service in ("dynamodb", "kms"):
        aws_client(service).meta.events.register("before-call", record)
    tokens = {accounts.credential(site.server(name)).token() for name in ("orders", "tickets") * 3}
    for service in ("dynamodb", "kms"):
        aws_client(service).meta.events.unregister("before-call", record)
    assert (len(tokens), calls) == (2, ["Query", "Decrypt"])


def test_twenty_racing_turns_refresh_once(site, issuer):
    issuer.lifetime = 0.2
    site.link(ENGINEER)
    issuer.lifetime = 3600
    time.sleep(0.2)
    with ThreadPoolExecutor(20) as pool:
        [token] = set(pool.map(lambda _: site.credential(ENGINEER).token(), range(20)))
    assert issuer.introspect(token)
    assert issuer.refreshes == 1


def test_a_revoked_grant_asks_for_a_sign_in_and_an_outage_does_not(site, issuer):
    site.link(ENGINEER)
    site.link(LEAD)
    issuer.is_down = True
    with pytest.raises(AgentError) as raised:
        site.credential(LEAD).token(EXPIRED)
    assert raised.value.fault is Fault.UNREACHABLE
    issuer.is_down, issuer.grants[0].is_revoked = False, True
    with pytest.raises(NotLinked):
        site.credential(ENGINEER).token(EXPIRED)
    site.link(ENGINEER)
    assert issuer.introspect(site.credential(ENGINEER).token())


def test_a_scope_that_is_missing_is_asked_for_beside_the_old_ones(site, issuer):
    site.link(ENGINEER)
    with pytest.raises(NotLinked) as raised:
        site.credential(ENGINEER).token(TokenRefused(403, 'Bearer error="insufficient_scope", scope="write"'))
    site.link(ENGINEER, missing=raised.value)
    assert set(issuer.introspect(site.credential(ENGINEER).token())["scope"].split()) >= {"read", "write"}


@pytest.mark.parametrize("resource", [None, "https://tickets.invalid/api"])
def test_another_than_an_mcp_server_names_a_resource_only_if_the_config_does(site, issuer, resource):
    site.deploy(http_tool(issuer, resource=resource, audience="tickets-api"))
    site.link(ENGINEER, name="tickets")
    assert issuer.introspect(site.credential(ENGINEER, "tickets").token(EXPIRED))["aud"] == resource
    assert any("audience=tickets-api" in request.path for request in issuer.requests)
    assert {request.path for request in issuer.requests if request.method == "POST"} == {"/token"}


@pytest.mark.parametrize(
    ("user", "person", "words"),
    [
        ("", None, "alerts, schedules and bots"),
        (ENGINEER, Person(is_human=False, is_guest=False, is_external=False), "deactivated"),
        (ENGINEER, Person(is_human=True, is_guest=False, is_external=True), "other organisations"),
    ],
)
def test_only_an_active_person_of_the_workspace_has_a_token(site, user, person, words):
    site.link(ENGINEER)
    site.people[user] = person
    with pytest.raises(AgentError, match=words) as raised:
        site.credential(user).token()
    assert raised.value.fault is Fault.REJECTED


def test_a_link_that_is_not_renewed_runs_out(site):
    site.link(ENGINEER)
    site.runtime.ahead = limits.LINK_IDLE + 1
    with pytest.raises(NotLinked):
        site.credential(ENGINEER).token()


def test_a_shared_tool_that_is_not_linked_names_the_command(site):
    site.deploy(**{"as": "shared"})
    with pytest.raises(AgentError, match="threadwire connect default/orders"):
        site.credential(ENGINEER).token()


@pytest.mark.parametrize("client", [{}, REGISTERED], ids=["registers itself", "is registered"])
def test_disconnect_takes_effect_at_once_and_the_sweep_revokes_when_the_issuer_is_up(site, issuer, client):
    site.deploy(**client)
    site.link(ENGINEER)
    site.link(LEAD)
    browser = site.browser(ENGINEER)
    under_way = browser.up_to_callback(site.invite(ENGINEER))
    for _ in range(2):
        disconnect(site, THREAD, ENGINEER, "")
    assert [sentence.split(".")[0] for _, sentence in site.whispers] == [
        "Disconnected from orders",
        "You have no linked account",
    ]
    assert browser.get(under_way).status_code == 400
    with pytest.raises(NotLinked):
        site.credential(ENGINEER).token()

    issuer.is_down = True
    assert revoke_unlinked(site, math.inf) == 0
    issuer.is_down = False
    assert revoke_unlinked(site, math.inf) == 1
    assert [grant.is_revoked for grant in issuer.grants] == [True, False]
    assert ENGINEER not in repr(site.items())
    assert [(entry.event, entry.outcome) for entry in site.audit()[2:]] == [
        ("account_unlinked", ""),
        ("tokens_erased", "revoked"),
    ]


def test_tokens_that_cannot_be_revoked_are_erased_all_the_same(site, issuer):
    site.link(ENGINEER)
    issuer.metadata = {"revocation_endpoint": None}
    site.link(LEAD)
    for user in (ENGINEER, LEAD):
        disconnect(site, THREAD, user, "")
    issuer.is_down, site.runtime.ahead = True, limits.REVOCATION_TIME
    assert revoke_unlinked(site, math.inf) == 2
    assert not site.items()
    assert "revoked" not in [entry.outcome for entry in site.audit()]


def test_a_stored_link_cannot_choose_which_secret_its_issuer_is_sent(site, issuer):
    site.deploy(**REGISTERED)
    site.link(ENGINEER)
    link = link_of(site, ENGINEER)
    link.server.client_secret_path = "default/slack/clientSecret"
    site.store.commit(Save(link))
    site.deploy()
    disconnect(site, THREAD, ENGINEER, "")
    assert revoke_unlinked(site, math.inf) == 1
    assert not [request for request in issuer.requests if b"sandbox-client-secret" in request.body]
