"""The Slack stand-in on a loopback port, served from a thread of the test's own process."""

from contextlib import contextmanager

from starlette.applications import Starlette

import threadwire_sandbox.serving
from threadwire_sandbox import loopback
from threadwire_sandbox.slack.server import API_PATH, api_routes


@contextmanager
def serving(app):
    """Serve any ASGI app, and yield its URL."""
    with loopback.listen() as listener, threadwire_sandbox.serving.serving(app, listener):
        yield loopback.url_of(listener)


@contextmanager
def slack_api(workspace):
    """Yields the URL that a method's name is added to."""
    with serving(Starlette(routes=api_routes(workspace))) as url:
        workspace.origin = url
        yield url + API_PATH
