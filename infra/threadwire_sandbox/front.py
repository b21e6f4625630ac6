"""All that the sandbox serves on its port."""

import asyncio

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from threadwire.core.base.resources import HOOK_ROUTE, LINK_PATH, LINK_ROUTE, SLACK_PATH
from threadwire.core.linking.pages import SLACK_CALLBACK
from threadwire_sandbox.functions import gateway
from threadwire_sandbox.functions.workers import InvocationFailed
from threadwire_sandbox.pages import files, frame, reports
from threadwire_sandbox.pages.actions import Actions
from threadwire_sandbox.pages.chat import Chat
from threadwire_sandbox.running import Running
from threadwire_sandbox.slack.server import api_routes
from threadwire_sandbox.slack.sign_in import SignInWithSlack


def app(sandbox: Running) -> Starlette:
    async def health(_: Request) -> Response:
        ready = sandbox.ready.is_set()
        return JSONResponse({"ok": ready}, 200 if ready else 503)

    async def workers(_: Request) -> Response:
        return JSONResponse(sandbox.workers())

    async def environment(_: Request) -> Response:
        return JSONResponse(sandbox.environment())

    async def sweeps(request: Request) -> Response:
        try:
            return JSONResponse(await asyncio.to_thread(sandbox.functions["sweeps"].invoke, await request.json()))
        except ValueError:
            return JSONResponse({"error": "the body is not JSON"}, 400)
        except InvocationFailed as error:
            return JSONResponse({"error": str(error)}, 502)

    return Starlette(
        routes=[
            gateway.route(SLACK_PATH, sandbox.functions["slack_events"]),
            gateway.route(HOOK_ROUTE, sandbox.functions["webhooks"]),
            gateway.route(LINK_ROUTE, sandbox.functions["link_pages"], "GET"),
            *SignInWithSlack(sandbox.slack, f"{sandbox.url}{LINK_PATH}/{SLACK_CALLBACK}").routes(),
            *api_routes(sandbox.slack),
            Route("/healthz", health),
            Route("/sandbox/workers", workers),
            Route("/sandbox/environment", environment),
            Route("/sandbox/sweeps", sweeps, methods=["POST"]),
            *Chat(sandbox).routes(),
            *Actions(sandbox).routes(),
            *files.routes(sandbox.slack),
            *reports.routes(sandbox),
            frame.static_files(),
        ]
    )
