"""Exchanges with a real agent, kept as JSON lines, and a server that plays them back."""

import json
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from tests.support.gateways import forward
from tests.support.http_stub import Response, stub

FOLDER = Path(__file__).parents[1] / "cases" / "frameworks"


def _gist(request):
    """What must be the same when it is played back: everything but the ids that the client makes up."""
    sent = json.loads(request.body or "{}")
    message = sent.get("params", {}).get("message", {})
    return {"path": request.path, "rpc": request.rpc, "parts": message.get("parts"), "task": message.get("taskId")}


@contextmanager
def recording(url, name):
    """Yields an address that stands for `url`, and saves what passes through it."""
    exchanges = []

    def respond(request):
        response = forward(request, SimpleNamespace(url=url))
        body = b"".join(response.body)
        exchanges.append(
            {"request": _gist(request), "status": response.status, "headers": response.headers, "body": body.decode()}
        )
        return Response(response.status, body, response.headers)

    with stub(respond) as server:
        yield server.url + urlsplit(url).path
    file = FOLDER / f"{name}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(each) + "\n" for each in exchanges))


@contextmanager
def played_back(name):
    """Yields an address. The client must make exactly the recorded requests, in their order."""
    exchanges = list(map(json.loads, (FOLDER / f"{name}.jsonl").read_text().splitlines()))
    remaining = iter(exchanges)

    def respond(_):
        recorded = next(remaining)
        return Response(recorded["status"], recorded["body"].encode(), recorded["headers"])

    with stub(respond) as server:
        yield server.url + exchanges[0]["request"]["path"].removesuffix("/.well-known/agent-card.json")
    assert list(map(_gist, server.requests)) == [each["request"] for each in exchanges]
