"""The stand-in's Web API over HTTP."""

import asyncio
import json
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from threadwire_sandbox.slack import files
from threadwire_sandbox.slack.api import RESPONSE_PATH
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.methods import METHODS
from threadwire_sandbox.slack.workspace import Workspace

API_PATH = "/slack/api/"


def api_routes(workspace: Workspace) -> list[Route]:
    async def call(request: Request) -> Response:
        method, here = request.path_params["method"], str(request.url.replace(path="", query=""))
        workspace.origin = here
        try:
            arguments = await _arguments(request, method)
        except ValueError, TypeError:
            return JSONResponse({"ok": False, "error": "invalid_json"})
        token = _bearer(request) or arguments.get("token")
        arguments.pop("token", None)
        delay = workspace.take_delay(method)
        answer = workspace.call(method, arguments, token)
        await asyncio.sleep(delay)
        if method.startswith("files."):
            answer = json.loads(json.dumps(answer).replace(files.ORIGIN, here))
        if answer.get("error") == "ratelimited":
            wait = str(answer.pop("retry_after"))
            return JSONResponse(answer, 429, {"retry-after": wait})
        return JSONResponse(answer, headers={"x-oauth-scopes": ",".join(sorted(workspace.scopes))})

    async def upload(request: Request) -> Response:
        accepted = workspace.upload(request.url.path, await request.body())
        return PlainTextResponse("OK") if accepted else PlainTextResponse("No such upload, or another length", 400)

    async def download(request: Request) -> Response:
        await asyncio.sleep(workspace.take_delay("download"))
        if not (served := workspace.download(request.url.path, _bearer(request))):
            return PlainTextResponse("No such file", 404)
        if served.content is files.SIGN_IN_PAGE:
            return RedirectResponse(files.SIGN_IN_PATH, 302)
        return Response(served.content, media_type=served.media_type, headers={"content-disposition": "attachment"})

    async def respond(request: Request) -> Response:
        accepted = workspace.respond(request.url.path, await request.json())
        return PlainTextResponse("ok") if accepted else PlainTextResponse("expired_url", 404)

    return [
        Route(RESPONSE_PATH + "{id}", respond, methods=["POST"]),
        Route(files.DOWNLOAD_PATH + "{file:path}", download),
        Route(files.SIGN_IN_PATH, lambda request: Response(files.SIGN_IN_PAGE, media_type="text/html")),
        Route(API_PATH + "{method}", call, methods=["GET", "POST"]),
        Route(files.UPLOAD_PATH + "{file}", upload, methods=["POST"]),
    ]


def _bearer(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


async def _arguments(request: Request, method: str) -> Json:
    body = await request.body()
    # Slack takes no token from a query string, where any page's <img> could put one.
    arguments: Json = {name: value for name, value in request.query_params.items() if name != "token"}
    if not request.headers.get("content-type", "").startswith("application/json"):
        return arguments | dict(parse_qsl(body.decode(), keep_blank_values=True))
    # Slack's read methods ignore a JSON body, and then complain of what is missing.
    return arguments | json.loads(body or "{}") if method in METHODS and METHODS[method].takes_json else arguments
