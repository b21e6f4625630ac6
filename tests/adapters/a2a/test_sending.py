"""What each way of failing says about a message: above all, whether the agent may have run it."""

import json
import time

import pytest

from tests.support.a2a_client import answer, connect, hear, request
from tests.support.a2a_stub import (
    CARD,
    CARD_0_3,
    TASK,
    artifact,
    message,
    scripted,
    status,
    streamed,
    task,
    then_silence,
)
from tests.support.http_stub import Cut, Response, as_json, event, event_stream, result, rpc_error, stub
from threadwire.core.agents.messages import Actor, AgentError, Fault, Pause
from threadwire.core.base import limits
from threadwire_sandbox import loopback

ANSWERED = streamed({"task": task()}, artifact("Done."), status("completed"))
UNARY = CARD | {"capabilities": {}}
ENVOY = b"upstream connect error or disconnect/reset before headers. reset reason: "


def cut(_):
    raise Cut


def sent(response, **fields):
    with scripted(SendStreamingMessage=response) as server:
        heard = hear(server.client.send(request(**fields)))
    assert server.calls == ["SendStreamingMessage"]
    assert "secret-detail" not in str(heard.error)
    return heard


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (Response(401, b"secret-detail"), Fault.UNAUTHORIZED),
        (Response(403), Fault.UNAUTHORIZED),
        (Response(404), Fault.UNREACHABLE),
        (Response(503), Fault.UNREACHABLE),
        (Response(503, ENVOY + b"connection failure"), Fault.UNREACHABLE),
        (Response(429), Fault.BUSY),
        (rpc_error(-32004), Fault.BUSY),
        (rpc_error(-32004, status=500), Fault.BUSY),
        (Response(413), Fault.REJECTED),
        (rpc_error(-32005), Fault.REJECTED),
        (rpc_error(-32602), Fault.CONTEXT_GONE),
    ],
)
def test_a_refusal_says_that_the_agent_did_not_act(response, fault):
    with scripted(SendStreamingMessage=response) as server:
        heard = hear(server.client.send(request()))
    assert heard.fault == fault
    assert "secret-detail" not in str(heard.error)


@pytest.mark.parametrize(
    "response",
    [
        cut,
        Response(500, b"secret-detail"),
        Response(502),
        Response(504),
        Response(503, ENVOY + b"connection termination"),
        rpc_error(-32603),
        rpc_error(12345),
        event_stream([]),
        event_stream([event({"task": task()})[:-1]]),
        streamed({"task": task()}, artifact("Half")),
        event_stream([event({"task": task()}), b"data: " + rpc_error(-32004).body + b"\n\n"]),
        event_stream([event({"task": task()}), b"data: " + rpc_error(-32601).body + b"\n\n"]),
    ],
)
def test_an_unknown_outcome_is_lost_and_is_never_sent_again(response):
    assert sent(response).fault == Fault.LOST


@pytest.mark.parametrize(
    "response",
    [
        Response(200, b"<html>secret-detail</html>", {"Content-Type": "text/html"}),
        Response(200, b"\xff\xfe\x00"),
        as_json([]),
        as_json({"result": "secret-detail"}),
        result({"unheard": "of"}),
        result({"task": {"status": {}}}),
        result({"task": task(id="x" * 2000)}),
        event_stream([b"data: secret-detail\n\n"]),
        event_stream([b"data: " + b"[" * 100_000 + b"\n\n"]),
        event_stream([b"data: " + b"9" * 100_000 + b"\n\n"]),
    ],
)
def test_garbage_is_named_as_garbage(response):
    assert sent(response).fault == Fault.GARBAGE


def test_an_error_in_a_plain_body_to_a_streaming_call_is_read_as_that_error():
    assert str(sent(rpc_error(-32602), context_id=None).error) == "rejected: JSON-RPC error -32602"


def test_a_whole_task_in_a_plain_body_to_a_streaming_call_is_the_answer():
    assert sent(result({"task": task("completed", "Done.")})).text == "Done."


def test_events_of_an_unknown_kind_are_passed_over():
    assert sent(streamed({"task": task()}, {"novelty": {}}, status("completed", "Done."))).text == "Done."


def test_a_message_that_ends_a_tasks_stream_is_its_answer():
    heard = sent(streamed({"task": task()}, {"message": message("Done.")}))
    assert (heard.state, heard.text) == ("completed", "Done.")


def test_an_agent_that_is_down_is_unreachable():
    with loopback.listen(0) as listener:
        url = loopback.url_of(listener)
    assert hear(connect({"url": url}).send(request())).fault == Fault.UNREACHABLE


def test_a_stream_sends_nothing_until_it_is_read_and_only_once():
    with scripted(SendStreamingMessage=ANSWERED) as server:
        stream = server.client.send(request())
        assert server.requests == []
        hear(stream), hear(stream)
        assert server.calls == ["SendStreamingMessage"]


def test_a_stream_closed_before_it_is_read_sends_nothing():
    with scripted(SendStreamingMessage=ANSWERED) as server:
        stream = server.client.send(request())
        stream.close()
        assert (hear(stream).fault, server.requests) == (Fault.UNREACHABLE, [])


def test_the_configured_url_is_called_and_never_the_cards_or_a_redirects():
    with stub(lambda _: ANSWERED) as elsewhere:
        card = json.loads(json.dumps(CARD).replace("http://127.0.0.1:9", elsewhere.url))
        moved = Response(307, headers={"Location": elsewhere.url})
        with scripted(card, SendStreamingMessage=[ANSWERED, moved]) as server:
            assert hear(server.client.send(request())).text == "Done."
            assert hear(server.client.send(request())).fault == Fault.REJECTED
        assert elsewhere.requests == []


def test_a_message_carries_its_ids_its_author_and_the_cards_tenant():
    card = CARD | {"supportedInterfaces": [CARD["supportedInterfaces"][0] | {"tenant": "payments"}]}
    with scripted(card, SendStreamingMessage=ANSWERED) as server:
        hear(server.client.send(request("hi", message_id="m", context_id="c", actor=Actor(id="U1", name="Zoë"))))
    actor = {"agentkourier.dev/actor": {"id": "U1", "platform": "slack", "name": "Zoë"}}
    said = {"messageId": "m", "contextId": "c", "role": "ROLE_USER", "parts": [{"text": "hi"}], "metadata": actor}
    assert server.requests[-1].params == {"message": said, "tenant": "payments"}


@pytest.mark.parametrize(
    ("card", "fault"),
    [
        (cut, Fault.UNREACHABLE),
        (Response(500), Fault.UNREACHABLE),
        (Response(401), Fault.UNAUTHORIZED),
        (CARD_0_3 | {"preferredTransport": "GRPC"}, Fault.REJECTED),
        (CARD | {"capabilities": {"extensions": [{"uri": "urn:other", "required": True}]}}, Fault.REJECTED),
    ],
)
def test_trouble_with_the_card_never_counts_as_a_message_sent(card, fault):
    with scripted(card, SendStreamingMessage=ANSWERED) as server:
        assert (hear(server.client.send(request())).fault, server.calls) == (fault, [])


@pytest.mark.parametrize("card", [Response(403), Response(404), Response(200, b"<html>"), as_json({"ok": True})])
def test_an_agent_needs_no_card(card):
    with scripted(card, SendStreamingMessage=ANSWERED) as server:
        assert hear(server.client.send(request())).text == "Done."


def test_the_card_is_read_once_and_again_after_a_failed_send():
    with scripted(SendStreamingMessage=[ANSWERED, ANSWERED, Response(503), ANSWERED]) as server:
        for _ in range(4):
            hear(server.client.send(request()))
    assert [call.method for call in server.requests] == ["GET", "POST", "POST", "POST", "GET", "POST"]


def test_a_busy_agent_without_a_card_is_not_taken_for_one_that_cannot_stream():
    with scripted(
        Response(404), SendStreamingMessage=[rpc_error(-32004), ANSWERED], SendMessage=rpc_error(-32004)
    ) as s:
        assert hear(s.client.send(request())).fault == Fault.BUSY
        assert hear(s.client.send(request())).text == "Done."


def test_an_agent_that_does_not_stream_is_sent_to_and_then_polled():
    polls = [result(task(text="Do", said=["Looking"])), result(task("completed", "Done."))]
    with scripted(UNARY, SendMessage=result({"task": task("submitted")}), GetTask=polls) as server:
        heard = hear(server.client.send(request()))
    assert server.requests[1].params["configuration"]["returnImmediately"] is True
    assert (list(dict.fromkeys(heard.texts)), heard.output.progress) == (["", "Do", "Done."], "Looking")


def test_keep_alives_are_no_sign_of_life(monkeypatch):
    monkeypatch.setattr(limits, "STREAM_SILENCE", 0.3)
    heard = sent(then_silence({"task": task(text="So far")}))
    assert (heard.text, str(heard.error)) == ("So far", "lost: timed out")


def test_a_stream_that_keeps_talking_outlasts_the_time_to_start_a_call(monkeypatch):
    def slowly():
        yield event({"task": task()})
        time.sleep(1.2)
        yield event(status("completed", "Done."))

    monkeypatch.setattr(limits, "AGENT_CALL_TIME", 1)
    assert sent(event_stream(slowly())).text == "Done."


def test_the_pause_that_is_being_answered_is_not_asked_again():
    paused = {"task": task("input_required", said=["Which?"])}
    pause = Pause(dialect="text", request_id="m1", text="Which?")
    with scripted(SendStreamingMessage=streamed(paused, status("working"), paused)) as server:
        heard = hear(server.client.answer(TASK, pause, answer(text="prod")))
    assert [type(each).__name__ for each in heard.events] == ["Named", "Status", "Paused"]  # only once it has moved on


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        ({"GetTask": Response(401)}, Fault.UNAUTHORIZED),
        ({"card": Response(404), "GetTask": Response(404)}, "unreachable"),
    ],
)
def test_a_probe_is_not_satisfied_by_a_public_card_or_by_any_web_server(methods, fault):
    with scripted(**methods) as server, pytest.raises(AgentError) as caught:
        server.client.probe()
    assert caught.value.fault == fault
