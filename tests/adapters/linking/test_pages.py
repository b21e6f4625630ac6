"""The pages of a sign-in, with the real OAuth library, a real MCP server, and the emulator's DynamoDB and KMS."""

import re

import pytest

from tests.support.authorization_server import CLIENT_ID
from tests.support.http_stub import as_json, stub
from tests.support.linking import PAGES
from threadwire.core.base import limits
from threadwire.core.base.edge import Source
from threadwire.core.linking import pages
from threadwire.core.linking.ports import Authorization, NotLinked
from threadwire.core.linking.records import Invitation
from threadwire.usecases.linking.invitations import invite_operator
from threadwire_sandbox.slack import ENGINEER, EXTERNAL, LEAD

REGISTERED = {"clientId": CLIENT_ID, "clientSecretRef": {"name": "idp"}}


def refused(site, browser, url, words):
    page = browser.get(url)
    assert (page.status_code, words in page.text) == (400, True), page.text
    assert "link" not in site.kinds()
    assert not site.queued


@pytest.mark.parametrize("client", [{}, REGISTERED], ids=["registers itself", "is registered"])
def test_a_person_links_and_each_thread_that_waits_for_it_is_woken(site, issuer, client):
    site.deploy(**client)
    other_link = site.invite(ENGINEER, thread="C0PAYMENTS/2.2")
    site.invite(LEAD, thread="C0PAYMENTS/3.3")
    site.link(ENGINEER)

    assert issuer.introspect(site.credential(ENGINEER).token())["sub"] == "u0oncall"
    woken = sorted((event.source, event.payload["thread"], event.payload["user"]) for event in site.queued)
    assert woken == [(Source.SIGNED_IN, f"C0PAYMENTS/{ts}", ENGINEER) for ts in ("1.1", "2.2")]
    assert [(entry.event, entry.person) for entry in site.audit()] == [("account_linked", ENGINEER)]
    assert "has been used" in site.browser(ENGINEER).get(other_link).text
    with pytest.raises(NotLinked):
        site.credential(LEAD).token()


def test_the_page_says_who_will_act_and_who_will_see_before_the_issuer_is_opened(site, issuer):
    browser = site.browser(ENGINEER)
    to_slack = browser.open_link(site.invite(ENGINEER))
    assert re.fullmatch(r"__Host-[^;]+; Path=/; HttpOnly; SameSite=Lax; Secure", browser.page.headers["set-cookie"])
    assert not issuer.requests
    to_issuer = browser.read_consent(browser.sign_in_to_slack(to_slack))
    assert "<b>payments</b> will act as you" in browser.page.text
    assert "show in the Slack thread" in browser.page.text
    assert "frame-ancestors 'none'" in browser.page.headers["content-security-policy"]
    assert browser.consent(to_issuer).startswith(pages.redirect_uri(PAGES, issuer.url) + "?")


def test_a_link_that_is_forwarded_at_any_step_links_nobody(site, issuer):
    owner, other = site.browser(ENGINEER), site.browser(LEAD)
    link = site.invite(ENGINEER)
    refused(site, other, other.sign_in_to_slack(other.open_link(link)), "made for somebody other")
    assert site.kinds() == ["link_invitation"]
    assert [(entry.event, entry.details["opened_by"]) for entry in site.audit()] == [("link_refused", LEAD)]

    to_slack = owner.open_link(link)
    refused(site, other, other.sign_in_to_slack(to_slack), "another browser")
    to_issuer = owner.read_consent(owner.sign_in_to_slack(to_slack))
    refused(site, other, other.consent(to_issuer), "another browser")
    refused(site, site.browser(LEAD), owner.consent(to_issuer), "another browser")
    assert not issuer.grants
    owner.link(link)


def test_slacks_answer_to_another_browser_is_refused(site):
    link, owner, other = site.invite(ENGINEER), site.browser(ENGINEER), site.browser(LEAD)
    code = re.search(r"code=\w+", owner.sign_in_to_slack(owner.open_link(link)))[0]
    callback = other.sign_in_to_slack(other.open_link(link))
    refused(site, other, re.sub(r"code=\w+", code, callback), "did not confirm")


def test_the_same_id_in_another_workspace_is_refused(site):
    browser = site.browser(EXTERNAL)
    refused(site, browser, browser.sign_in_to_slack(browser.open_link(site.invite(EXTERNAL))), "somebody other")


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        (r"state=", "state=x", "another browser"),
        (r"&state=[^&]+", "", "another browser"),
        (r"iss=[^&]+", "iss=https://other.invalid", "iss mismatch"),
        (r"&iss=[^&]+", "", "iss missing"),
        (r"callback/\w+", "callback/" + "0" * 32, "redirect uri mismatch"),
        (r"code=", "code=x", "token request refused"),
        (r"code=\w+", "error=server_error&error_description=<script>", "authorization refused"),
    ],
)
def test_a_changed_callback_stores_nothing(site, pattern, replacement, words):
    browser = site.browser(ENGINEER)
    refused(site, browser, re.sub(pattern, replacement, browser.up_to_callback(site.invite(ENGINEER))), words)
    assert "script" not in browser.page.text


def test_after_declining_at_slack_or_at_the_issuer_the_link_still_works(site):
    link, browser = site.invite(ENGINEER), site.browser("", "someone")
    refused(site, browser, browser.sign_in_to_slack(browser.open_link(link)), "allow the sign-in")
    browser.slack_user, browser.login = ENGINEER, ""
    refused(site, browser, browser.up_to_callback(link), "You declined")
    browser.login = "someone"
    browser.link(link)


def test_an_expired_link_or_callback_stores_nothing(site):
    link, browser = site.invite(ENGINEER), site.browser(ENGINEER)
    callback = browser.up_to_callback(link)
    site.runtime.ahead = limits.SIGN_IN_TIME + 1
    refused(site, browser, callback, "has expired")
    refused(site, browser, link, "has expired")


def test_a_repeated_callback_changes_nothing(site, issuer):
    browser = site.browser(ENGINEER)
    callback = browser.up_to_callback(site.invite(ENGINEER))
    browser.get(callback)
    stored = site.items()
    assert "already finished" in browser.get(callback).text
    assert (site.items(), len(site.queued), len(site.audit()), len(issuer.grants)) == (stored, 1, 1, 1)


def test_a_reload_wakes_the_thread_if_the_queue_was_down(site, monkeypatch):
    def down(*_):
        raise ConnectionError

    browser = site.browser(ENGINEER)
    callback = browser.up_to_callback(site.invite(ENGINEER))
    with monkeypatch.context() as patch:
        patch.setattr(site.queues, "send", down)
        assert browser.get(callback).status_code == 503
    assert " is linked" in browser.get(callback).text
    assert len(site.queued) == 1


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("start", 400),
        ("start?ticket=U0ONCALL." + "0" * 32, 400),
        ("start?ticket=%00%ff<b>", 400),
        ("slack?state=%c3%a9&code=1", 400),
        ("callback/x?state=%ff", 400),
        ("start?ticket=" + "x" * limits.LINK_QUERY_BYTES, 414),
        ("", 404),
        ("<b>", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_address_that_was_made_up_gets_a_plain_page(site, address, status):
    browser = site.browser(ENGINEER)
    browser.open_link(site.invite(ENGINEER))
    page = browser.get(f"{PAGES}/{address}")
    assert (page.status_code, "<b>" in page.text, site.kinds()) == (status, False, ["link_invitation"])


def test_a_page_holds_text_as_text(site):
    text = '"><script>alert(1)</script>'
    server = site.server().model_copy(update={"id": f"Tool/default/{text.replace('/', '')}"})
    invitation = Invitation(owner=ENGINEER, id="", keep_until=0, server=server, agents=(text, text))
    shown = pages.consent(invitation, Authorization(f"https://a.invalid/{text}", "", (text,))).html
    assert "<script" not in shown + pages.notice(400, text, text).html


@pytest.mark.parametrize("endpoint", ["authorization", "token", "revocation", "registration"])
def test_discovery_leads_only_to_hosts_that_the_config_names(site, issuer, endpoint):
    with stub(issuer.respond) as elsewhere:
        path = {"authorization": "authorize", "token": "token", "revocation": "revoke", "registration": "register"}
        issuer.metadata = {
            f"{endpoint}_endpoint": f"{elsewhere.url.replace('127.0.0.1', 'localhost')}/{path[endpoint]}"
        }
        browser = site.browser(ENGINEER)
        refused(site, browser, browser.sign_in_to_slack(browser.open_link(site.invite(ENGINEER))), "leads to localhost")
        assert not elsewhere.requests
        site.deploy(allowedHosts=["localhost"])
        site.link(ENGINEER)


def test_a_server_cannot_choose_an_issuer_on_another_host(site, issuer):
    def listing_an_issuer(request):
        named = issuer.url.replace("127.0.0.1", "localhost")
        return as_json({"resource": f"{server.url}/mcp", "authorization_servers": [named]})

    with stub(listing_an_issuer) as server:
        browser = site.browser(ENGINEER)
        for allowed in ([], ["localhost"]):
            site.deploy(url=f"{server.url}/mcp", allowedHosts=allowed)
            issuer.metadata = {"issuer": issuer.url.replace("127.0.0.1", "localhost")}
            callback = browser.sign_in_to_slack(browser.open_link(site.invite(ENGINEER)))
            refused(site, browser, callback, "which the config must name")
            assert [request.method for request in issuer.requests] == ["GET"] * len(allowed)
        issuer.metadata = {}
        site.deploy(url=f"{server.url}/mcp", issuer=issuer.url)
        site.link(ENGINEER)


def test_what_the_operator_left_undone_is_named(site, issuer):
    browser = site.browser(ENGINEER)

    def back_from_slack():
        return browser.sign_in_to_slack(browser.open_link(site.invite(ENGINEER)))

    issuer.metadata = {"registration_endpoint": None}
    refused(site, browser, back_from_slack(), pages.redirect_uri(PAGES, issuer.url))
    site.deploy(clientId=CLIENT_ID, clientSecretRef={"name": "unset"})
    refused(site, browser, back_from_slack(), "default/unset/token")
    del site.secrets.stored["default/slack/clientId"]
    refused(site, browser, site.invite(ENGINEER), "threadwire secret set default/slack/clientId")


def test_an_operators_link_belongs_to_the_first_browser_and_serves_every_turn(site, issuer):
    site.deploy(**{"as": "shared"})
    link, _ = invite_operator(site.store, site.runtime, site.config, site.server(), pages_url=PAGES, operator="arn:ops")
    first, second = site.browser("", "robot"), site.browser("", "other")
    to_issuer = first.read_consent(link)
    assert "whoever asks" in first.page.text
    refused(site, second, link, "another browser")
    refused(site, second, second.consent(to_issuer), "another browser")
    assert " is linked" in first.get(first.consent(to_issuer)).text
    assert {issuer.introspect(site.credential(user).token())["sub"] for user in (ENGINEER, "")} == {"robot"}
    assert [entry.details["operator"] for entry in site.audit()] == ["arn:ops"]
