"""Following, finding and cancelling a task."""

import threading

import pytest

from tests.support.a2a_client import hear
from tests.support.a2a_stub import CARD_0_3, TASK, artifact, message, scripted, status, streamed, task, then_silence
from tests.support.http_stub import Response, result, rpc_error
from threadwire.core.agents.a2a.reader import ALIVE
from threadwire.core.agents.messages import AgentError, Fault, Snapshot
from threadwire.core.base import limits

DONE = result(task("completed", "one two"))
TOO_LARGE = Response(200, b" " * (limits.TASK_BYTES + 1))


def fault_of(call, *arguments):
    with pytest.raises(AgentError) as caught:
        call(*arguments)
    return caught.value.fault


def test_the_stored_task_settles_a_follow_that_overlapped():
    overlap = streamed({"task": task(text="one ")}, artifact("one two", append=True), status("completed"))
    with scripted(SubscribeToTask=overlap, GetTask=DONE) as server:
        assert hear(server.client.follow(TASK)).text == "one two"


@pytest.mark.parametrize(
    "refusal", [rpc_error(-32004), rpc_error(-32001), rpc_error(-32603), Response(500), streamed()]
)
def test_a_follow_of_a_task_that_has_just_finished_gets_its_answer(refusal):
    with scripted(SubscribeToTask=refusal, GetTask=DONE) as server:
        heard = hear(server.client.follow(TASK))
    assert (heard.state, heard.text) == ("completed", "one two")


def test_a_task_too_large_for_one_event_is_polled():
    huge = streamed({"task": task(history=[message("x" * limits.EVENT_BYTES)])})
    with scripted(SubscribeToTask=huge, GetTask=[result(task(text="one")), DONE]) as server:
        assert hear(server.client.follow(TASK)).text == "one two"


def test_a_broken_follow_of_a_running_task_gives_the_stored_text_and_is_lost():
    with scripted(SubscribeToTask=streamed({"task": task()}), GetTask=result(task(text="one"))) as server:
        heard = hear(server.client.follow(TASK))
    assert (heard.text, heard.fault) == ("one", Fault.LOST)


def test_a_polled_task_that_never_changes_is_given_once_and_then_lost(monkeypatch):
    monkeypatch.setattr(limits, "STREAM_SILENCE", 0.3)
    with scripted(CARD_0_3, **{"tasks/get": result(task(text="one", said=["Looking"]))}) as server:
        heard = hear(server.client.follow(TASK))
    assert heard.output.progress == "Looking"
    assert ([type(each) for each in heard.events], heard.text, heard.fault) == ([Snapshot], "one", Fault.LOST)


def test_a_task_that_moves_without_anything_to_show_gives_signs_of_life():
    ticks = [result(task(status={"state": "working", "timestamp": time})) for time in ("1", "2")]
    with scripted(CARD_0_3, **{"tasks/get": [*ticks, DONE]}) as polled:
        assert hear(polled.client.follow(TASK)).events.count(ALIVE) == 1
    updates = streamed(status("working"), status("working", " token"), status("completed"))
    with scripted(SubscribeToTask=updates, GetTask=DONE) as subscribed:
        assert hear(subscribed.client.follow(TASK)).events.count(ALIVE) == 2


@pytest.mark.parametrize("subscription", [lambda _: then_silence({"task": task()}), rpc_error(-32004)])
def test_closing_from_another_thread_ends_a_silent_follow(subscription):
    with scripted(SubscribeToTask=subscription, GetTask=result(task())) as server:
        stream = server.client.follow(TASK)
        heard = hear(stream, until=lambda _: threading.Timer(0.05, stream.close).start())
    assert heard.error.detail == "closed"


@pytest.mark.parametrize(
    "methods",
    [
        {"CancelTask": result(task("canceled"))},
        {"CancelTask": rpc_error(-32002), "GetTask": DONE},
        {"CancelTask": rpc_error(-32001), "GetTask": rpc_error(-32001)},
        {"CancelTask": result(task()), "GetTask": result(task("canceled"))},
        {"CancelTask": TOO_LARGE},
    ],
)
def test_a_cancel_returns_once_the_task_is_over_or_gone(methods):
    with scripted(**methods) as server:
        server.client.cancel(TASK)
    assert server.calls == list(methods)


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (result(task()), Fault.LOST),
        (rpc_error(-32001), Fault.LOST),
        (rpc_error(-32002), Fault.REJECTED),
        (Response(503), Fault.UNREACHABLE),
    ],
)
def test_a_cancel_that_left_the_task_running_says_so(response, fault):
    with scripted(CancelTask=response, GetTask=result(task())) as server:
        assert fault_of(server.client.cancel, TASK) == fault


def page(*message_ids, token=""):
    tasks = [task(id=f"task-{each}", history=[message(role="ROLE_USER", messageId=each)]) for each in message_ids]
    return result({"tasks": tasks, "nextPageToken": token})


def test_a_lookup_walks_every_page():
    with scripted(ListTasks=lambda call: page("b") if call.params.get("pageToken") else page("a", token="2")) as server:
        assert server.client.find("c1", "b").id == "task-b"
        assert server.client.find("c1", "c") is None


def test_a_page_that_is_too_large_is_asked_for_at_half_the_size():
    with scripted(ListTasks=lambda call: TOO_LARGE if call.params["pageSize"] > 3 else page("a")) as server:
        assert server.client.find("c1", "a").id == "task-a"
    assert [call.params["pageSize"] for call in server.requests[1:]] == [50, 25, 12, 6, 3]


@pytest.mark.parametrize(
    "listing",
    [
        TOO_LARGE,
        page("a", token="the same again"),
        lambda call: page("a", token=call.params.get("pageToken", "") + "+"),
        result({"tasks": [task()]}),
        result({"tasks": "none"}),
        result(task()),
        rpc_error(-32004),
        Response(400),
    ],
)
def test_a_lookup_that_did_not_see_everything_never_says_absent(listing):
    with scripted(ListTasks=listing) as server:
        assert fault_of(server.client.find, "c1", "b") == Fault.LOOKUP_INCOMPLETE
    assert len(server.calls) <= limits.LOOKUP_PAGES


@pytest.mark.parametrize(("listing", "fault"), [(Response(503), Fault.UNREACHABLE), (rpc_error(-32603), Fault.LOST)])
def test_a_lookup_that_failed_in_passing_can_be_tried_again(listing, fault):
    with scripted(ListTasks=listing) as server:
        assert fault_of(server.client.find, "c1", "b") == fault
