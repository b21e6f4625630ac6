"""Requests from the internet, and the message that they become on the intake queue.

Like all that the edge functions import, this stays clear of pydantic.
"""

import json
from datetime import datetime
from typing import Any, NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.formats import FORMAT


class HttpRequest(NamedTuple):
    headers: dict[str, str]  # names in lower case
    body: bytes
    path_parameters: dict[str, str]


class HttpResponse(NamedTuple):
    status: int
    body: dict[str, str] | None = None


class Refusal(Exception):
    """Ends a request before anything is stored."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.response = HttpResponse(status, {"error": reason})


def check_size(body: bytes | str) -> None:
    if len(body) > limits.REQUEST_BYTES:
        raise Refusal(413, "the body is over 1 MiB")


def json_object(raw: bytes | str) -> dict[str, Any]:
    try:
        value = json.loads(raw)
    except (ValueError, RecursionError):
        raise Refusal(400, "the body is not JSON") from None
    if not isinstance(value, dict):
        raise Refusal(400, "the body is not a JSON object")
    return value


def queued_message(body: str) -> dict[str, Any]:
    """A queue's message. EventBridge writes an alarm's event to the queue as it is, so that gets its envelope here."""
    message: dict[str, Any] = json.loads(body)
    if "detail-type" not in message:
        return message
    at = datetime.fromisoformat(message["time"]).timestamp()
    return {"v": FORMAT, "source": "alarm", "id": message["id"].replace("-", ""), "at": at, "payload": message}


def intake_message(source: str, payload: dict[str, Any], correlation_id: str, at: float) -> str:
    # ASCII only: SQS refuses some code points that JSON allows.
    message = {"v": FORMAT, "source": source, "id": correlation_id, "at": at, "payload": payload}
    return json.dumps(message, separators=(",", ":"))
