"""API Gateway's HTTP API events (payload version 2.0)."""

import base64
import json

from threadwire.core.base.edge import HttpRequest, HttpResponse
from threadwire.core.base.ports import Json


def read_request(event: Json) -> HttpRequest:
    body = event.get("body") or ""
    return HttpRequest(
        headers={name.lower(): value for name, value in (event.get("headers") or {}).items()},
        body=base64.b64decode(body) if event.get("isBase64Encoded") else body.encode(errors="replace"),
        path_parameters=event.get("pathParameters") or {},
    )


def write_response(response: HttpResponse) -> Json:
    if response.body is None:
        return {"statusCode": response.status, "body": ""}
    headers = {"content-type": "application/json"}
    return {"statusCode": response.status, "headers": headers, "body": json.dumps(response.body)}
