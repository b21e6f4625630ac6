"""Slack over HTTP, as its adapters need it. The simulation puts the stand-in behind this."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from threadwire.core.base.ports import Json


class Body(NamedTuple):
    media_type: str
    chunks: Iterator[bytes]


class Slack(Protocol):
    def call(self, method: str, **arguments: Any) -> Json:
        """One Web API call, never resent. Raises `SlackError`."""

    def send_bytes(self, upload_url: str, content: bytes) -> None:
        """The middle step of an upload, which shows nothing to anybody. Raises `SlackError`."""

    def respond(self, response_url: str, message: Json) -> None:
        """Answer an interaction at the address that came with it. Raises `SlackError`."""

    def fetch(self, url: str) -> AbstractContextManager[Body]:
        """What is at a file's private address. Opening and reading raise `FileUnusable`."""
