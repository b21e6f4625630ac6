"""Sockets and plain requests on 127.0.0.1."""

import socket
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPMessage
from typing import NamedTuple
from urllib.parse import urlsplit

HOST = "127.0.0.1"


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes


def listen(port: int = 0) -> socket.socket:
    """Clients can connect at once, and wait in the backlog until a server takes the socket over."""
    listener = socket.create_server((HOST, port), backlog=1024)
    # Accepted sockets inherit this. Without it, a reply written in two parts waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}"


def request(
    url: str, body: bytes | None = None, headers: Mapping[str, str] = {}, timeout: float = 30, *, method: str = "POST"
) -> Reply:
    """With no body it is a GET. It uses no proxy, follows no redirect, and raises only `OSError`."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=timeout)) as connection:
        try:
            connection.request(
                "GET" if body is None else method, parts._replace(scheme="", netloc="").geturl(), body, headers
            )
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except HTTPException as error:
            raise ConnectionError(type(error).__name__) from error
