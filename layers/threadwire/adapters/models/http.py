"""The HTTP client that every provider's SDK is given.

An SDK reads keys, headers and proxies from the environment. So it gets only a placeholder key, and this client replaces
its headers with the config's as each request leaves.
"""

import functools
from typing import Any

import httpx2

from threadwire.adapters.http.client import trust
from threadwire.core.base import limits

PLACEHOLDER_KEY = "replaced-on-each-request"
_SDK_HEADERS = ("host", "accept", "content-type", "content-length", "user-agent", "anthropic-version", "anthropic-beta")


def http_client(headers: dict[str, str]) -> httpx2.AsyncClient:
    """For one request. It is never closed, since its connections are shared. `response` limits the wait to read."""

    async def set_headers(request: httpx2.Request) -> None:
        kept = {name: request.headers[name] for name in _SDK_HEADERS if name in request.headers}
        sent = kept | headers
        if "anthropic-beta" in kept and "anthropic-beta" in headers:  # a list, of which the request needs both parts
            sent["anthropic-beta"] += f",{kept['anthropic-beta']}"
        request.headers = httpx2.Headers(sent)
        request.extensions["timeout"] = {"connect": limits.AGENT_CONNECT_TIME}

    hooks: dict[str, list[Any]] = {"request": [set_headers], "response": [_refuse_what_is_no_stream]}
    return httpx2.AsyncClient(transport=_connections(), trust_env=False, follow_redirects=False, event_hooks=hooks)


async def _refuse_what_is_no_stream(response: httpx2.Response) -> None:
    """An SDK would read it as an empty stream, which hides its text and is tried again in vain."""
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if response.status_code == 200 and media_type == "text/html":
        response.status_code = 404  # a web page: the address is not that of an API
    elif response.status_code == 200 and media_type == "application/json":
        # An error with the wrong status, unless it is a stream with the wrong label. That is then read at its end.
        body = await response.aread()
        if body.lstrip().startswith((b"{", b"[")):
            response.status_code = 400


@functools.cache
def _connections() -> httpx2.AsyncHTTPTransport:
    return httpx2.AsyncHTTPTransport(verify=trust(""), trust_env=False)
