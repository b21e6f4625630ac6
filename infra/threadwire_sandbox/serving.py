"""Serving an ASGI app on a loopback socket, out of reach of other sites' pages."""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import uvicorn

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

_LOCAL_NAMES = (b"127.0.0.1", b"localhost")


class LocalOnly:
    """Refuses a request that names another host, as after DNS rebinding, or that another site's page sent."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_local(dict(scope["headers"])):
            await self._app(scope, receive, send)
        else:
            await send({"type": "http.response.start", "status": 403, "headers": [(b"content-type", b"text/plain")]})
            await send({"type": "http.response.body", "body": b"The sandbox answers only at 127.0.0.1 or localhost.\n"})


def _is_local(headers: dict[bytes, bytes]) -> bool:
    host = headers.get(b"host", b"")
    return host.partition(b":")[0] in _LOCAL_NAMES and headers.get(b"origin") in (None, b"http://" + host)


class Server(uvicorn.Server):
    """It ends, without waiting for long polls, when `should_exit` is set. Signals are its owner's business."""

    def __init__(self, app: ASGIApp, **options: Any) -> None:
        quiet: dict[str, Any] = {
            "log_config": None,
            "log_level": "error",
            "access_log": False,
            "ws": "none",
            "proxy_headers": False,
        }
        # A server that closes an idle connection races with the client's next request on it.
        super().__init__(uvicorn.Config(app, timeout_keep_alive=3600, **quiet, **options))

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.config.timeout_graceful_shutdown = 0
        uvicorn.server.logger.disabled = True  # or it reports each long poll that it cuts
        await super().shutdown(sockets)


@contextmanager
def serving(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Serve from a thread of this process."""
    server = Server(app)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def inherited_socket() -> socket.socket:
    """In a `Child`: the socket that its parent handed over."""
    return socket.socket(fileno=int(sys.argv[1]))


def serve_for_parent(app: ASGIApp, listener: socket.socket, **options: Any) -> None:
    """In a `Child`: serve until the parent lets go or dies."""
    server = Server(LocalOnly(app), **options)

    def watch() -> None:
        with open(0, "rb", buffering=0) as lifeline:
            lifeline.read()
        server.should_exit = True

    threading.Thread(target=watch, daemon=True).start()
    server.run([listener])
