"""An A2A 1.0 server that says exactly what a test scripts, and the pieces to script it with."""

import time
from contextlib import contextmanager

from tests.support.a2a_client import connect
from tests.support.http_stub import as_json, event, event_stream, rpc_error, stub
from threadwire.core.agents.messages import Task

TASK = Task(id="t1", context_id="c1")
CARD = {
    "capabilities": {"streaming": True},
    "supportedInterfaces": [{"url": "http://127.0.0.1:9/", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
}
CARD_0_3 = {"capabilities": {"streaming": True}, "url": "http://127.0.0.1:9/", "protocolVersion": "0.3.0"}
_IDS = {"taskId": TASK.id, "contextId": TASK.context_id}


def message(*parts, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"messageId": "m1", "role": "ROLE_AGENT", "parts": parts, **fields}


def _status(state, parts):
    return {"state": f"TASK_STATE_{state.upper()}", **({"message": message(*parts)} if parts else {})}


def task(state="working", text="", said=(), **fields):
    artifacts = [{"artifactId": "a", "parts": [{"text": text}]}] if text else []
    body = {"id": TASK.id, "contextId": TASK.context_id, "status": _status(state, said), "artifacts": artifacts}
    return body | fields


def status(state, *parts, **fields):
    return {"statusUpdate": {**_IDS, "status": _status(state, parts), **fields}}


def artifact(*parts, append=False):
    return {
        "artifactUpdate": {**_IDS, "artifact": {"artifactId": "a", "parts": message(*parts)["parts"]}, "append": append}
    }


def streamed(*results):
    return event_stream([event(each) for each in results])


def then_silence(*results):
    """A stream that goes on with nothing but keep-alives."""

    def chunks():
        yield from map(event, results)
        while True:
            yield b": ping\n\n"
            time.sleep(0.02)

    return event_stream(chunks())


@contextmanager
def scripted(card=CARD, **methods):
    """Yields a server with a `client` and the `calls` that it got.

    A method's script is a `Response`, a function of the request, or a list of them whose last one repeats.
    """
    scripts = {"card": as_json(card) if isinstance(card, dict) else card, **methods}
    calls = []

    def respond(request):
        if request.rpc:
            calls.append(request.rpc)
        script = scripts.get(request.rpc or "card", rpc_error(-32601))
        if isinstance(script, list):
            script = script.pop(0) if len(script) > 1 else script[0]
        return script(request) if callable(script) else script

    with stub(respond) as server:
        server.calls, server.backend = calls, {"url": server.url}
        server.client = connect(server.backend)
        yield server
