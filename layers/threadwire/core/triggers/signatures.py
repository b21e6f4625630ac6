"""How each sender proves that a webhook is its own. All signatures are HMAC-SHA256."""

import base64
import binascii
import hmac
from collections.abc import Callable
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.edge import HttpRequest


class Scheme(NamedTuple):
    header: str  # a request without it is refused with no read of the secret
    verifies: Callable[[HttpRequest, str, float], bool]  # given the secret and the time


def _is_among(expected: str, given: list[str]) -> bool:
    return any(hmac.compare_digest(expected.encode(), each.strip().encode(errors="replace")) for each in given)


def _bearer(request: HttpRequest, secret: str, now: float) -> bool:
    scheme, _, token = request.headers["authorization"].partition(" ")
    return scheme.lower() == "bearer" and _is_among(secret, [token])


def _hex_digest(header: str, prefix: str) -> Scheme:
    """Of the body alone. The header may list several, while the sender changes its secret."""

    def verifies(request: HttpRequest, secret: str, now: float) -> bool:
        digest = hmac.digest(secret.encode(), request.body, "sha256")
        return _is_among(prefix + digest.hex(), request.headers[header].split(","))

    return Scheme(header, verifies)


def _standard(request: HttpRequest, secret: str, now: float) -> bool:
    id, timestamp = request.headers.get("webhook-id", ""), request.headers.get("webhook-timestamp", "")
    try:
        key = base64.b64decode(secret.removeprefix("whsec_") + "==")
        is_recent = abs(now - int(timestamp)) <= limits.SIGNATURE_AGE
    except binascii.Error, ValueError, OverflowError:
        return False
    digest = hmac.digest(key, f"{id}.{timestamp}.".encode(errors="replace") + request.body, "sha256")
    expected = f"v1,{base64.b64encode(digest).decode()}"
    return bool(key and id) and is_recent and _is_among(expected, request.headers["webhook-signature"].split())


BEARER = Scheme("authorization", _bearer)
STANDARD = Scheme("webhook-signature", _standard)
_GITHUB = _hex_digest("x-hub-signature-256", "sha256=")

# The signatures that each source accepts.
SIGNATURES = {
    "pagerduty": [_hex_digest("x-pagerduty-signature", "v1=")],
    "github": [_GITHUB],
    "sentry": [_hex_digest("sentry-hook-signature", "")],
    "standard": [STANDARD],
    "webhook": [STANDARD, _GITHUB, _hex_digest("x-hub-signature", "sha256=")],
}
