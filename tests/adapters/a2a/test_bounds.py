"""Every read from an agent has a size, and stops at it."""

import gzip
import json

import pytest

from tests.support.a2a_client import hear, request
from tests.support.a2a_stub import CARD, TASK, artifact, scripted, status, streamed, task
from tests.support.http_stub import Response, event, event_stream, result
from threadwire.core.agents.messages import Fault
from threadwire.core.base import limits

DONE = streamed({"task": task("completed", "Done.")})


def padded(value, size):
    return json.dumps(value).encode().ljust(size)


@pytest.mark.parametrize(("extra", "fault"), [(0, None), (1, Fault.CARD_TOO_LARGE)])
def test_a_card_is_read_up_to_its_bound(extra, fault):
    with scripted(Response(200, padded(CARD, limits.CARD_BYTES + extra)), SendStreamingMessage=DONE) as server:
        assert hear(server.client.send(request())).fault == fault
    assert bool(server.calls) == (fault is None)


@pytest.mark.parametrize(("extra", "fault"), [(0, None), (1, Fault.TOO_LARGE)])
def test_an_event_is_read_up_to_its_bound(extra, fault):
    line = event(status("completed")).rstrip().ljust(limits.EVENT_BYTES + extra)
    with scripted(SendStreamingMessage=event_stream([line + b"\n\n"])) as server:
        assert hear(server.client.send(request())).fault == fault


@pytest.mark.parametrize(("extra", "fault"), [(0, None), (1, Fault.TOO_LARGE)])
def test_a_stored_task_is_read_up_to_its_bound(extra, fault):
    with scripted(GetTask=Response(200, result(task("completed")).body.ljust(limits.TASK_BYTES + extra))) as server:
        assert hear(server.client.follow(TASK)).fault == fault


@pytest.mark.parametrize("media_type", ["text/event-stream", "application/json"])
def test_64_mib_are_refused_without_being_read(media_type):
    written = []

    def flood():
        yield b"data: "
        for mebibyte in range(64):
            written.append(mebibyte)
            yield b"x" * limits.MIB

    with scripted(SendStreamingMessage=Response(200, flood(), {"Content-Type": media_type})) as server:
        assert hear(server.client.send(request())).fault == Fault.TOO_LARGE
    assert len(written) < 32  # the bound, and what the sockets' buffers hold


def test_a_compressed_response_is_refused_unread():
    headers = {"Content-Type": "text/event-stream", "Content-Encoding": "gzip"}
    with scripted(SendStreamingMessage=Response(200, gzip.compress(b"".join(DONE.body)), headers)) as server:
        assert hear(server.client.send(request())).fault == Fault.TOO_LARGE
    assert server.requests[-1].headers["Accept-Encoding"] == "identity"


def test_a_stream_may_be_far_longer_than_one_event():
    chatter = [status("working", metadata={"padding": "x" * limits.MIB})] * 10
    with scripted(SendStreamingMessage=streamed(*chatter, status("completed", "Done."))) as server:
        assert hear(server.client.send(request())).text == "Done."


def test_a_reply_past_its_bound_keeps_what_came_before():
    chunks = [artifact("x" * limits.KIB, append=True)] * 400
    with scripted(SendStreamingMessage=streamed(*chunks, status("completed"))) as server:
        heard = hear(server.client.send(request()))
    assert (heard.fault, len(heard.text)) == (Fault.TOO_LARGE, limits.REPLY_BYTES)
