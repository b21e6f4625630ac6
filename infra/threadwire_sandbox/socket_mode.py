"""Joining a real workspace with no public URL: Slack's Socket Mode, relayed to the sandbox's own request URL."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from threadwire_sandbox import loopback
from threadwire_sandbox.options import SandboxError
from threadwire_sandbox.slack.delivery import encode, signature_headers

_CALL_TIME = 10
_ADVICE = {
    "botToken": "It is the xoxb- token under OAuth & Permissions, once the app is installed.",
    "appToken": "It is an xapp- token with connections:write, under Basic Information, and Socket Mode must be on.",
}


class Relay:
    """Hands each envelope to the `slack_events` function, signed as a request from Slack would be."""

    def __init__(self, request_url: str, signing_secret: Callable[[], str], tell: Callable[[str], None]) -> None:
        self._request_url = request_url
        self._signing_secret = signing_secret
        self._tell = tell
        self._greeted = False

    def on_envelope(self, client: BaseSocketModeClient, envelope: SocketModeRequest) -> None:
        """An envelope is acknowledged only once the function has queued it. Slack sends any other event again."""
        body, content_type = encode(envelope.payload)
        headers = {"Content-Type": content_type, **signature_headers(body, self._signing_secret(), time.time())}
        if loopback.request(self._request_url, body, headers).status < 300:
            client.send_socket_mode_response(SocketModeResponse(envelope.envelope_id))

    def on_message(self, text: str) -> None:
        """slack-sdk reconnects by itself. This tells the person of the two things that only they can mend."""
        message = json.loads(text)
        if message.get("reason") == "link_disabled":
            self._tell("Socket Mode was switched off in the app's settings. No events arrive until it is on again.")
        # After the first greeting, the other connection is our own, which is being replaced.
        if message.get("type") == "hello" and not self._greeted:
            self._greeted = True
            if message.get("num_connections", 1) > 1:
                self._tell(
                    "This app has another Socket Mode connection, which gets some of its events. Close that one."
                )


@contextmanager
def connected(api: str, bot_token: str, app_token: str, relay: Relay) -> Iterator[None]:
    """Raises `SandboxError` if Slack cannot be reached or refuses a token."""
    for name, token in (("botToken", bot_token), ("appToken", app_token)):
        if not re.fullmatch(r"[!-~]+", token):  # an HTTP library would quote the token in its own error
            raise SandboxError(f"The {name} has a space or a character that no token has. {_ADVICE[name]}")
    web = WebClient(bot_token, base_url=api, timeout=_CALL_TIME)
    with _explained(api, "botToken"):
        web.auth_test()
    with closing(SocketModeClient(app_token, web_client=web, on_message_listeners=[relay.on_message])) as client:
        client.socket_mode_request_listeners.append(relay.on_envelope)
        with _explained(api, "appToken"):
            client.wss_uri = web.apps_connections_open(app_token=app_token)["url"]
        client.connect()
        if not client.is_connected():
            raise SandboxError("Slack's WebSocket could not be opened. Check that this network allows WebSockets.")
        yield


@contextmanager
def _explained(api: str, secret: str) -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise SandboxError(f"Slack refused the {secret}: {error.response['error']}. {_ADVICE[secret]}") from None
    except OSError as error:
        raise SandboxError(f"Slack cannot be reached at {api}: {getattr(error, 'reason', error)}.") from None
