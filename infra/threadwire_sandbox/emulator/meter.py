"""For benchmarks: the time that DynamoDB takes to answer, and a record of the calls that the functions make."""

import asyncio
import json
import os
import time
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

CALLS_PATH = "/_threadwire/calls"
_SETTINGS = "THREADWIRE_SANDBOX_METER"
ACCESS_KEY = "sandbox"
SERVICES = {
    "DynamoDB_20120810": "dynamodb",
    "AmazonSQS": "sqs",
    "secretsmanager": "secretsmanager",
    "TrentService": "kms",
}


class AwsCall(NamedTuple):
    at: float
    service: str
    action: str
    request: str  # JSON; empty for S3
    response_bytes: int


def settings(*, dynamodb_delay: float, record: bool) -> dict[str, str]:
    """The variables that switch the meter on in the emulator's process."""
    return {_SETTINGS: json.dumps([dynamodb_delay, record])} if dynamodb_delay or record else {}


def metered(app: ASGIApp) -> ASGIApp:
    return Meter(app, *json.loads(os.environ[_SETTINGS])) if _SETTINGS in os.environ else app


class Meter:
    """It sees only calls signed with the functions' key, so neither the sandbox's polling nor a test's own reads."""

    def __init__(self, app: ASGIApp, dynamodb_delay: float, record: bool) -> None:
        self._app = app
        self._dynamodb_delay = dynamodb_delay
        self._record = record
        self._calls: list[AwsCall] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == CALLS_PATH:
            await send({"type": "http.response.start", "status": 200})
            return await send({"type": "http.response.body", "body": json.dumps(self._calls).encode()})
        headers = dict(scope.get("headers", ()))
        if f"Credential={ACCESS_KEY}/".encode() not in headers.get(b"authorization", b""):
            return await self._app(scope, receive, send)

        target, _, action = headers.get(b"x-amz-target", b"").decode().partition(".")
        service, at, request = SERVICES.get(target, "s3"), time.time(), bytearray()
        action = action or scope["method"]  # S3's calls have no target
        if service == "dynamodb":
            await asyncio.sleep(self._dynamodb_delay)

        async def reading() -> Message:
            message = await receive()
            request.extend(message.get("body", b"") if target else b"")
            return message

        async def writing(message: Message) -> None:
            if self._record and message["type"] == "http.response.body":
                self._calls.append(AwsCall(at, service, action, request.decode(), len(message.get("body", b""))))
            await send(message)

        return await self._app(scope, reading, writing)
