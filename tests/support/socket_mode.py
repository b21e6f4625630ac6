"""Slack's Socket Mode on loopback, in front of the stand-in's workspace. It keeps the documented rules:

`apps.connections.open` takes a POST with an app-level token in the header, and gives a URL that works once. A
connection is greeted with `hello`. Each payload goes to one connection, and an unacknowledged event is sent again.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http import HTTPStatus
from uuid import uuid4

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.slack import serving
from threadwire_sandbox import loopback
from threadwire_sandbox.slack.delivery import PATIENCE, RETRY_WAITS
from threadwire_sandbox.slack.server import API_PATH, api_routes

APP_TOKEN = "xapp-1-stand-in"


class SocketMode:
    def __init__(self, address):
        self.api = ""
        self.connections = []
        self.envelopes = []
        self.acknowledged = set()
        self.closed = threading.Event()
        self._address = address
        self._tickets = set()

    async def open(self, request):
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token != APP_TOKEN:
            error = "not_allowed_token_type" if token.startswith("xoxb-") else "invalid_auth"
            return JSONResponse({"ok": False, "error": error})
        self._tickets.add(ticket := f"/link/?ticket={uuid4()}")
        return JSONResponse({"ok": True, "url": self._address + ticket})

    def admit(self, connection, request):
        if request.path not in self._tickets:
            return connection.respond(HTTPStatus.UNAUTHORIZED, "That ticket is used or unknown.")
        return self._tickets.remove(request.path)

    def converse(self, connection):
        connection.send(json.dumps({"type": "hello", "num_connections": len(self.connections) + 1}))
        self.connections.append(connection)
        with suppress(ConnectionClosed):
            for text in connection:
                self.acknowledged.add(json.loads(text)["envelope_id"])
        self.connections.remove(connection)

    def disconnect(self, reason):
        for connection in [*self.connections]:
            connection.send(json.dumps({"type": "disconnect", "reason": reason}))

    def __call__(self, payload):
        """As a listener of a `Workspace`."""
        threading.Thread(target=self._deliver, args=[payload], daemon=True).start()

    def _deliver(self, payload):
        is_event = payload["type"] == "event_callback"
        for attempt, wait in enumerate((*RETRY_WAITS, 0) if is_event else (0,)):
            envelope = {"envelope_id": str(uuid4()), "payload": payload, "accepts_response_payload": False}
            envelope |= {"type": "events_api", "retry_attempt": attempt} if is_event else {"type": "interactive"}
            self.envelopes.append(envelope)
            with suppress(IndexError, ConnectionClosed):
                self.connections[-1].send(json.dumps(envelope))
            if self.closed.wait(PATIENCE) or envelope["envelope_id"] in self.acknowledged or self.closed.wait(wait):
                return


@contextmanager
def socket_mode(workspace):
    """Yields a `SocketMode`, whose `api` is the URL of the Web API."""
    listener = loopback.listen()
    slack = SocketMode(loopback.url_of(listener).replace("http", "ws"))
    workspace.listeners.append(slack)
    routes = [Route(API_PATH + "apps.connections.open", slack.open, methods=["POST"]), *api_routes(workspace)]
    with (
        serving(Starlette(routes=routes)) as url,
        serve(slack.converse, sock=listener, process_request=slack.admit) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        slack.api = url + API_PATH
        try:
            yield slack
        finally:
            slack.closed.set()
