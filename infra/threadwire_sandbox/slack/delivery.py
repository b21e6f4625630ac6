"""Delivering events and presses to an app, signed and retried as Slack does."""

import hashlib
import hmac
import json
import threading
import time
from collections.abc import Sequence
from urllib.parse import urlencode

from threadwire_sandbox import loopback
from threadwire_sandbox.slack.arguments import Json

SIGNING_SECRET = "sandbox-signing-secret"
PATIENCE = 3
RETRY_WAITS = (1, 60, 300)


def encode(payload: Json) -> tuple[bytes, str]:
    """The body and content type that Slack sends a payload with."""
    if payload.get("type") in ("block_actions", "message_action"):
        return urlencode({"payload": json.dumps(payload)}).encode(), "application/x-www-form-urlencoded"
    return json.dumps(payload).encode(), "application/json"


def signature_headers(body: bytes, secret: str, at: float) -> dict[str, str]:
    digest = hmac.new(secret.encode(), b"v0:%d:%b" % (at, body), hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": str(int(at)), "X-Slack-Signature": f"v0={digest}"}


class Courier:
    """A listener for a `Workspace`. Each payload travels on a thread of its own, so their order is not kept."""

    def __init__(self, url: str, secret: str = SIGNING_SECRET, retry_waits: Sequence[float] = RETRY_WAITS) -> None:
        self.url = url
        self.secret = secret
        self._retry_waits = retry_waits
        self._closed = threading.Event()
        self.in_flight: set[threading.Thread] = set()  # being sent, or waiting for a retry

    def __call__(self, payload: Json) -> None:
        waits = self._retry_waits if payload["type"] == "event_callback" else ()  # a press is never retried
        thread = threading.Thread(target=self._deliver, args=(*encode(payload), waits), daemon=True)
        self.in_flight.add(thread)
        thread.start()

    def close(self) -> None:
        self._closed.set()

    def _deliver(self, body: bytes, content_type: str, waits: Sequence[float]) -> None:
        headers = {"Content-Type": content_type}
        reason = self._attempt(body, headers)
        for number, wait in enumerate(waits, 1):
            if not reason or self._closed.wait(wait):
                break
            reason = self._attempt(body, headers | {"X-Slack-Retry-Num": str(number), "X-Slack-Retry-Reason": reason})
        self.in_flight.discard(threading.current_thread())

    def _attempt(self, body: bytes, headers: dict[str, str]) -> str | None:
        """The reason to try again, if there is one."""
        try:
            reply = loopback.request(
                self.url, body, headers | signature_headers(body, self.secret, time.time()), PATIENCE
            )
        except TimeoutError:
            return "http_timeout"
        except OSError:
            return "connection_failed"
        return None if reply.status < 300 or reply.headers["x-slack-no-retry"] == "1" else "http_error"
