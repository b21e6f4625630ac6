"""The pages of a sign-in: their addresses, and their HTML. Whatever is put into one is escaped."""

import base64
import hashlib
from collections.abc import Sequence
from html import escape
from string.templatelib import Template
from typing import NamedTuple

from threadwire.core.linking.ports import Authorization
from threadwire.core.linking.records import Invitation
from threadwire.core.linking.servers import host_of

# Under `resources.LINK_PATH`.
START = "start"
SLACK_CALLBACK = "slack"
CALLBACK = "callback"

_STYLE = (
    ":root{color-scheme:light dark}body{font:1rem/1.5 system-ui,sans-serif;max-width:34rem;margin:4rem auto;"
    "padding:0 1rem;overflow-wrap:anywhere}h1{font-size:1.4rem}li{margin:.4rem 0}"
    "a{display:inline-block;padding:.6rem 1.2rem;border-radius:.4rem;background:#1558b0;color:#fff;"
    "text-decoration:none}"
)
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_HEADERS = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",  # the address can hold a code
    "x-content-type-options": "nosniff",
}


class PageRequest(NamedTuple):
    page: str  # the path under `resources.LINK_PATH`
    query: str
    cookies: dict[str, str]


class Page(NamedTuple):
    status: int
    html: str = ""
    location: str = ""
    cookie: str = ""  # the value of Set-Cookie

    @property
    def headers(self) -> dict[str, str]:
        return _HEADERS | ({"location": self.location} if self.location else {})


def redirect_uri(pages_url: str, issuer: str) -> str:
    """Each issuer has its own, so that one cannot pass off another's code. The OAuth library promises this hash."""
    return f"{pages_url}/{CALLBACK}/{hashlib.sha256(issuer.rstrip('/').encode()).hexdigest()[:32]}"


def consent(invitation: Invitation, authorization: Authorization) -> Page:
    """What linking means, and the way on to the issuer."""
    server, agents = invitation.server, invitation.agents
    if server.is_shared:
        points = [
            t"Every turn of {_listed(agents) or 'any agent with this Tool'} will use this account at {server.host}, "
            t"whoever asks. Alerts and schedules will too.",
            t"What it reads shows in Slack threads. Choose an account that is meant to be shared.",
        ]
    else:
        points = [
            t"<b>{agents[0]}</b> will act as you at {server.host}, only when it works on a message of yours.",
            *([t"So will {_listed(agents[1:])}, when you ask there."] if agents[1:] else []),
            t"Its answers show in the Slack thread. Everybody who can read the thread sees what they say of your data.",
            t"To undo this, mention the app in Slack with the word <b>disconnect</b>.",
        ]
    if authorization.scopes:
        points.append(t"It asks for: {', '.join(authorization.scopes)}.")
    items = "".join(f"<li>{_html(point)}</li>" for point in points)
    way_on = _html(t'<a href="{authorization.url}">Continue to {host_of(authorization.url)}</a>')
    title = f"Link {'a shared' if server.is_shared else 'your'} account for {server.name}"
    return _page(200, title, f"<ul>{items}</ul><p>{way_on}</p>")


def notice(status: int, title: str, sentence: str) -> Page:
    return _page(status, title, _html(t"<p>{sentence}</p>"))


def _page(status: int, title: str, body: str) -> Page:
    head = _html(t'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>')
    main = f"<main>{_html(t'<h1>{title}</h1>')}{body}</main>"
    return Page(status, f'<!doctype html><html lang="en">{head}<style>{_STYLE}</style>{main}</html>')


def _html(template: Template) -> str:
    return "".join(part if isinstance(part, str) else escape(str(part.value)) for part in template)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
