"""API Gateway's HTTP API: a request becomes an event of payload version 2.0, and the result a response."""

import asyncio
import base64
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from threadwire.core.base import limits
from threadwire_sandbox.functions.function import Function
from threadwire_sandbox.functions.workers import InvocationFailed
from threadwire_sandbox.loopback import HOST

_LAMBDA_PAYLOAD_BYTES = 6 * limits.MIB


def route(path: str, function: Function, method: str = "POST") -> Route:
    threads = ThreadPoolExecutor(function.at_once)

    async def invoke(request: Request) -> Response:
        try:
            body = await read_body(request, _LAMBDA_PAYLOAD_BYTES)
            if body is None:
                return JSONResponse({"message": "Request Entity Too Large"}, 413)
            result = await asyncio.wrap_future(threads.submit(function.invoke, _event(path, request, body)))
        except InvocationFailed, ClientDisconnect:
            return JSONResponse({"message": "Internal Server Error"}, 500)
        response = Response(result.get("body"), result["statusCode"], result.get("headers"))
        for cookie in result.get("cookies", ()):
            response.headers.append("set-cookie", cookie)
        return response

    return Route(path.replace("+}", ":path}"), invoke, methods=[method])


async def read_body(request: Request, most: int) -> bytes | None:
    """None as soon as it is longer than `most`."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            return None
    return bytes(body)


def _event(path: str, request: Request, body: bytes) -> dict[str, Any]:
    http = {"method": request.method, "path": request.url.path, "sourceIp": HOST}
    return {
        "version": "2.0",
        "routeKey": f"{request.method} {path}",
        "rawPath": request.url.path,
        "rawQueryString": request.url.query,
        "headers": {name: ",".join(request.headers.getlist(name)) for name in request.headers if name != "cookie"},
        "cookies": [f"{name}={value}" for name, value in request.cookies.items()],
        "pathParameters": request.path_params,
        "requestContext": {"http": http, "stage": "$default", "timeEpoch": int(time.time() * 1000)},
        **_body(body, request.headers.get("content-type", "")),
    }


def _body(body: bytes, content_type: str) -> dict[str, Any]:
    """The gateway passes JSON on as text, and a form, such as a button's press, in base64."""
    if content_type.startswith(("application/json", "text/")):
        with suppress(UnicodeDecodeError):
            return {"body": body.decode(), "isBase64Encoded": False}
    return {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}
