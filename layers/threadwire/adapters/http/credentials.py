"""Proof of who is calling: secrets as header values, OAuth2 client credentials, and SigV4."""

import base64
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from ipaddress import ip_address
from urllib.parse import quote_plus, urlencode, urlsplit

from threadwire.adapters.http.client import Exchange, Hangup, HttpRequest, trust
from threadwire.core.agents.a2a.values import as_object, as_text, parse
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.ports import Json, SecretMissing, Secrets
from threadwire.core.config.backend import Header, OAuth2, SigV4
from threadwire.core.config.resource import SecretRef

_TOKEN_LIFE_UNSTATED = 5 * limits.MINUTE
_TOKEN_MARGIN = limits.MINUTE

# By what was asked for, the client's secret included: a rotated one gets a new token.
_tokens: dict[tuple[str, ...], tuple[str, float]] = {}


def require_private_if_cleartext(url: str) -> None:
    """Call it before sending credentials. The config allows plain http in a VPC, but cannot see where a name leads."""
    parts = urlsplit(url)
    if parts.scheme != "http":
        return
    try:
        found = socket.getaddrinfo(parts.hostname, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise AgentError(Fault.UNREACHABLE, "could not connect") from None
    if any(is_public(str(address[0])) for *_, address in found):
        raise AgentError(Fault.REJECTED, "credentials would go to a public address over plain http; use https")


def is_public(address: str) -> bool:
    # Not `is_private`, which leaves out 100.64.0.0/10, where many clusters put their pods.
    return ip_address(address).is_global


def read_secret(secrets: Secrets, path: str, *, fresh: bool) -> str:
    try:
        return secrets.get(path, fresh=fresh)
    except SecretMissing:
        raise AgentError(Fault.UNAUTHORIZED, "a secret has no value") from None
    except Exception as error:  # whatever the store raised, no request has left
        raise AgentError(Fault.UNREACHABLE, "a secret could not be read") from error


def header_value(secret: str) -> str:
    if not (secret.isascii() and secret.isprintable()):
        raise AgentError(Fault.UNAUTHORIZED, "a secret is not one line of ASCII text")
    return secret


def configured_headers(headers: Sequence[Header], secret: Callable[[SecretRef], str]) -> dict[str, str]:
    return {
        header.name.lower(): header_value(secret(header.value_secret_ref))
        if header.value_secret_ref
        else header.value or ""
        for header in headers
    }


def oauth2_token(oauth2: OAuth2, secret: str, ca_pem: str, hangup: Hangup, *, fresh: bool) -> str:
    key = (oauth2.token_url, oauth2.client_id, secret, oauth2.audience or "", *oauth2.scopes)
    token, good_until = _tokens.get(key, ("", 0.0))
    asked_at = time.time()
    if fresh or asked_at >= good_until:
        granted = _grant(oauth2, secret, ca_pem, hangup)
        token = header_value(as_text(granted.get("access_token")).strip())
        if not token:
            raise AgentError(Fault.UNAUTHORIZED, "the token endpoint gave no token")
        try:
            life = float(granted["expires_in"])  # a string, from some servers
        except KeyError, TypeError, ValueError, OverflowError:
            life = _TOKEN_LIFE_UNSTATED
        _tokens[key] = (token, asked_at + life - min(_TOKEN_MARGIN, life / 2))
    return token


def _grant(oauth2: OAuth2, secret: str, ca_pem: str, hangup: Hangup) -> Json:
    require_private_if_cleartext(oauth2.token_url)
    asked = {"grant_type": "client_credentials", "scope": " ".join(oauth2.scopes), "audience": oauth2.audience}
    form = {name: value for name, value in asked.items() if value}
    basic = base64.b64encode(f"{quote_plus(oauth2.client_id)}:{quote_plus(secret)}".encode()).decode()
    # Every server must take Basic (RFC 6749, 2.3.1), but some clients are registered for the form only.
    ways = [({"Authorization": f"Basic {basic}"}, {}), ({}, {"client_id": oauth2.client_id, "client_secret": secret})]
    for header, fields in ways:
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json", **header}
        request = HttpRequest("POST", oauth2.token_url, headers, urlencode(form | fields).encode(), repeatable=True)
        try:
            with Exchange(request, limits.AGENT_CALL_TIME, trust(ca_pem, public=True), hangup) as exchange:
                status = exchange.status
                if status == 200:
                    return as_object(parse(exchange.read(limits.TOKEN_RESPONSE_BYTES)))
        except AgentError as error:
            raise AgentError(Fault.UNREACHABLE, f"the token endpoint: {error.detail}") from None
        if status not in (400, 401):
            break
    passing = status in (408, 429) or status >= 500
    raise AgentError(Fault.UNREACHABLE if passing else Fault.UNAUTHORIZED, f"HTTP {status} from the token endpoint")


def signed(request: HttpRequest, sigv4: SigV4) -> HttpRequest:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError

    from threadwire.adapters.aws.clients import session

    try:
        credentials = session().get_credentials()
        frozen = credentials and credentials.get_frozen_credentials()
    except BotoCoreError, ClientError:
        raise AgentError(Fault.UNREACHABLE, "AWS credentials could not be read") from None
    if not frozen:
        raise AgentError(Fault.UNAUTHORIZED, "no AWS credentials")
    # AWS's front ends may rewrite the trace header, so it stays out of the signature.
    covered = {name: value for name, value in request.headers.items() if name != "traceparent"}
    to_sign = AWSRequest(request.method, request.url, covered, request.body)
    SigV4Auth(frozen, sigv4.service, sigv4.region).add_auth(to_sign)
    return replace(request, headers={**request.headers, **dict(to_sign.headers.items())})
