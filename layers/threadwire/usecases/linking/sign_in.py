"""The pages of a sign-in.

1. `start` gives the browser a cookie, and sends it to Slack.
2. `slack` learns whose browser it is. If that is the person who was invited, it begins the issuer's flow for that
   cookie, and says what linking means.
3. `callback` takes the issuer's answer from that browser alone, stores the tokens, and wakes the threads that wait.

So a link that is forwarded at any step links nobody. Nothing is written for a browser that has not passed step 2.
An operator's link for a shared account skips Slack, and belongs to the first browser that opens it.
"""

import hmac
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

from threadwire.core.base import limits
from threadwire.core.base.audit import OPERATIONS, AuditEntry
from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.ports import Queues, Runtime, Store, Telemetry
from threadwire.core.base.records import Conflict, Save
from threadwire.core.linking import pages
from threadwire.core.linking.pages import Page, PageRequest
from threadwire.core.linking.ports import ChatSignIn, Linking, SignInFailed
from threadwire.core.linking.records import Invitation, Visit, digest
from threadwire.core.linking.servers import SHARED

_OWNER_AND_SECRET = re.compile(r"([A-Za-z0-9]{1,64})\.[0-9a-f]{32}")  # a ticket, or a cookie
_NOT_LINKED = "Nothing was linked"
_EXPIRED = "This link has expired or has been used. Ask the agent again in Slack, and it sends a new one if need be."
_OTHER_BROWSER = (
    "This sign-in has expired, or was begun in another browser. Open the link that you were sent, and stay in one "
    "browser that accepts cookies."
)
_OTHER_PERSON = (
    "This link was made for somebody other than the person who is signed in to Slack here. "
    "To link an account of your own, ask the agent yourself."
)
_SLACK_DECLINED = "Slack did not confirm who you are. Open the link again, and allow the sign-in."


@dataclass(frozen=True)
class Site:
    """All that the pages can reach."""

    linking: Linking
    chat: ChatSignIn
    store: Store
    queues: Queues
    runtime: Runtime
    telemetry: Telemetry

    @property
    def is_secure(self) -> bool:
        """Only the sandbox is not."""
        return self.linking.url.startswith("https:")

    @property
    def cookie_name(self) -> str:
        """With this prefix, a browser lets no neighbouring host plant the cookie."""
        return "__Host-threadwire-link" if self.is_secure else "threadwire-link"

    @property
    def slack_callback(self) -> str:
        return f"{self.linking.url}/{pages.SLACK_CALLBACK}"


def serve(site: Site, request: PageRequest) -> Page:
    site.telemetry.correlate(site.runtime.new_id())
    step = request.page.partition("/")[0]
    if step not in _STEPS:
        return pages.notice(404, "There is no such page", "Open the link that you were sent.")
    if len(request.query) > limits.LINK_QUERY_BYTES:
        return pages.notice(414, _NOT_LINKED, "The address is too long. Open the link that you were sent.")
    try:
        return _STEPS[step](site, request, dict(parse_qsl(request.query)))
    except SignInFailed as failure:
        site.telemetry.log("sign_in_failed", error=failure, step=step)
        return pages.notice(400, _NOT_LINKED, str(failure))
    except Exception as error:
        site.telemetry.log("sign_in_failed", error=error, step=step)
        return pages.notice(503, "Something went wrong on our side", "Reload this page in a moment.")


def _start(site: Site, request: PageRequest, query: dict[str, str]) -> Page:
    ticket = query.get("ticket", "")
    invitation = _invitation(site, _owner_in(ticket), digest(ticket))
    browser = request.cookies.get(site.cookie_name, "")
    if _owner_in(browser) != invitation.owner:
        browser = f"{invitation.owner}.{site.runtime.new_id()}"
    if invitation.server.is_shared:
        _claim(site, invitation, browser)
        try:
            page = _ask_consent(site, invitation, browser)
        except SignInFailed as failure:  # the cookie must still be set, so that this browser can try again
            page = pages.notice(400, _NOT_LINKED, str(failure))
    else:
        state, nonce = _slack_proofs(browser, invitation.id)
        home = next((home for home in invitation.homes if home.startswith("T")), "")
        page = Page(302, location=site.chat.url(site.slack_callback, state, nonce, home))
    # Lax, since the browser comes back from other sites. It ends with the browser's session.
    secure = "; Secure" if site.is_secure else ""
    return page._replace(cookie=f"{site.cookie_name}={browser}; Path=/; HttpOnly; SameSite=Lax{secure}")


def _from_slack(site: Site, request: PageRequest, query: dict[str, str]) -> Page:
    browser, given = request.cookies.get(site.cookie_name, ""), query.get("state", "")
    id = given.partition(".")[0]
    state, nonce = _slack_proofs(browser, id)
    if not (_owner_in(browser) and len(id) == len(digest()) and hmac.compare_digest(given.encode(), state.encode())):
        raise SignInFailed(_OTHER_BROWSER)
    invitation = _invitation(site, _owner_in(browser), id)
    if not query.get("code"):
        raise SignInFailed(_SLACK_DECLINED)
    signed_in = site.chat.identify(query["code"], site.slack_callback, nonce)
    if signed_in.user != invitation.owner or signed_in.homes.isdisjoint(invitation.homes):
        site.store.commit(Save(_entry(site, invitation, "link_refused", opened_by=signed_in.user)))
        raise SignInFailed(_OTHER_PERSON)
    return _ask_consent(site, invitation, browser)


def _from_issuer(site: Site, request: PageRequest, query: dict[str, str]) -> Page:
    browser = request.cookies.get(site.cookie_name, "")
    owner = _owner_in(browser)
    visit = site.store.get(Visit, Visit.key_of(owner, digest(browser, query.get("state", "")))) if owner else None
    if not visit or visit.has_expired(site.runtime.now()):
        raise SignInFailed(_OTHER_BROWSER)
    if visit.is_done:
        return pages.notice(200, "This sign-in is already finished", "Nothing has changed. You can close this page.")
    server = visit.invitation.server
    callback_url = f"{site.linking.url}/{request.page}?{request.query}"
    site.linking.open_keyring(owner).finish(server, callback_url, browser)
    # Each step from here can be repeated, so after a failure a reload finishes the job.
    _wake_all_that_wait(site, visit.invitation)
    visit.is_done = True
    with suppress(Conflict):  # the browser asked twice at once
        site.store.commit(Save(visit), Save(_entry(site, visit.invitation, "account_linked")))
    then = "Agents can use it now." if server.is_shared else "Go back to Slack, where the agent carries on."
    return pages.notice(200, f"The account for {server.name} is linked", f"{then} You can close this page.")


_STEPS = {pages.START: _start, pages.SLACK_CALLBACK: _from_slack, pages.CALLBACK: _from_issuer}


def _owner_in(text: str) -> str:
    """Only a claim, which says where to look for the record that proves it."""
    found = _OWNER_AND_SECRET.fullmatch(text)
    return found[1] if found else ""


def _invitation(site: Site, owner: str, id: str) -> Invitation:
    invitation = site.store.get(Invitation, Invitation.key_of(owner, id)) if owner else None
    if not invitation or invitation.has_expired(site.runtime.now()):
        again = "This link has expired or has been used. Run threadwire connect again."
        raise SignInFailed(again if owner == SHARED else _EXPIRED)
    return invitation


def _slack_proofs(browser: str, id: str) -> tuple[str, str]:
    """The `state` and `nonce` for Slack. Only the holder of the cookie can derive them, so neither is stored."""
    return f"{id}.{digest('state', browser, id)}", digest("nonce", browser, id)


def _claim(site: Site, invitation: Invitation, browser: str) -> None:
    if not invitation.browser:
        invitation.browser = digest(browser)
        try:
            site.store.commit(Save(invitation))
        except Conflict:
            invitation.browser = ""
    if invitation.browser != digest(browser):
        raise SignInFailed("This link was already opened in another browser. Run threadwire connect again.")


def _ask_consent(site: Site, invitation: Invitation, browser: str) -> Page:
    owner, keep_until = invitation.owner, site.runtime.now() + limits.SIGN_IN_TIME
    authorization = site.linking.open_keyring(owner).begin(invitation.server, invitation.added_scopes, browser)
    visit = Visit(owner=owner, id=digest(browser, authorization.state), keep_until=keep_until, invitation=invitation)
    site.store.commit(Save(visit))
    return pages.consent(invitation, authorization)


def _wake_all_that_wait(site: Site, used: Invitation) -> None:
    """The person may have asked in several threads, and signs in once."""
    for invitation in list(site.store.query([Invitation], Invitation.key_of(used.owner))):
        if invitation.server.fingerprint != used.server.fingerprint:
            continue
        if invitation.thread:
            payload = {"thread": invitation.thread, "user": invitation.owner, "binding": invitation.binding}
            event = QueuedEvent(Source.SIGNED_IN, payload, site.runtime.new_id(), site.runtime.now())
            site.queues.send("intake", event.dumps(), invitation.thread)
        site.store.erase(invitation.key())


def _entry(site: Site, invitation: Invitation, event: str, **details: str) -> AuditEntry:
    by = {"operator": invitation.operator} if invitation.operator else {}
    return AuditEntry(
        at=site.runtime.now(),
        event=event,
        thread=invitation.thread or OPERATIONS,
        binding=invitation.binding,
        person="" if invitation.server.is_shared else invitation.owner,
        details={"server": invitation.server.id, **by, **details},
    )
