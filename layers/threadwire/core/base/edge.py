"""Requests from the internet, and the message that they become on the intake queue.

Like all that the edge functions import, this stays clear of pydantic.
"""

import json
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.formats import FORMAT, check_format

# Each press and each `stop` has a FIFO group of its own under this prefix, so that no other event holds it up.
URGENT_GROUPS = "urgent/"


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
    except ValueError, RecursionError:
        raise Refusal(400, "the body is not JSON") from None
    if not isinstance(value, dict):
        raise Refusal(400, "the body is not a JSON object")
    return value


class Source(StrEnum):
    """Where an event on the intake queue comes from."""

    MESSAGE = "message"
    PRESS = "press"
    ALERT = "alert"
    ALARM = "alarm"
    SCHEDULE = "schedule"  # an operator starts a schedule's run
    SHORTCUT = "shortcut"
    CHANNEL = "channel"  # a channel was made, joined, renamed, shared or left
    SIGNED_IN = "signed_in"  # a person has linked an account
    GRAPH = "graph"  # a card is owed its graph
    POSTED = "posted"  # a post of our own has reached the channel


class QueuedEvent(NamedTuple):
    """A message on the intake queue."""

    source: Source
    payload: dict[str, Any]
    correlation_id: str
    at: float

    def dumps(self) -> str:
        message = {
            "v": FORMAT,
            "source": self.source,
            "id": self.correlation_id,
            "at": self.at,
            "payload": self.payload,
        }
        return json.dumps(message, separators=(",", ":"))  # ASCII only: SQS refuses some code points that JSON allows

    @classmethod
    def loads(cls, body: str) -> QueuedEvent:
        message = json.loads(body)
        if "detail-type" in message:  # EventBridge writes its event to the queue as it is
            at = datetime.fromisoformat(message["time"]).timestamp()
            return cls(Source.ALARM, message, message["id"].replace("-", ""), at)
        check_format(message["v"], "a message")
        return cls(Source(message["source"]), message["payload"], message["id"], float(message["at"]))
