"""Traffic recorded from real servers, played back to the client over HTTP."""

import json
import re
from pathlib import Path

import pytest

from tests.support.a2a_client import answer, hear, request
from tests.support.a2a_stub import TASK, scripted
from tests.support.http_stub import Response, event_stream
from threadwire.core.agents.messages import Fault, Question

CASES = Path(__file__).parents[2] / "cases" / "a2a"
ANSWER = "The disk is 91% full."


def cases(pattern):
    found = sorted(CASES.glob(pattern))
    assert found
    return pytest.mark.parametrize("path", found, ids=lambda path: str(path.relative_to(CASES)))


def recorded(path):
    if path.suffix == ".sse":
        return event_stream([path.read_bytes()])
    # The recorder resubscribed, which made a2a-sdk 0.3 store later chunks twice. This client never does, so the
    # doubles are taken out; `resume` checks that it did not.
    return Response(200, re.sub(rb'({"kind":"text","text":"t\d+ "}),\1', rb"\1", path.read_bytes()))


def replaying(path, send=None, get=None, subscribe=None):
    """The server that `path` was recorded from, with its own card."""
    card = recorded(CASES / path.relative_to(CASES).parts[0] / "card.json")
    methods = {"SendStreamingMessage": send, "GetTask": get, "SubscribeToTask": subscribe}
    if b"supportedInterfaces" not in card.body:
        methods = {"message/stream": send, "tasks/get": get, "tasks/resubscribe": subscribe}
    scripts = {name: list(map(recorded, files)) for name, files in methods.items() if files}
    return scripted(card, **scripts)


def play(path):
    with replaying(path, send=[path]) as server:
        return hear(server.client.send(request()))


@cases("**/expected.txt")
def test_every_recording_gives_its_expected_text(path):
    stream = path.with_name("stream.sse")
    heard = play(stream) if stream.exists() else resume(path.parent)
    assert (heard.state, heard.text) == ("completed", path.read_text().rstrip())


def resume(folder):
    gets = sorted(folder.glob("*-gettask.json"))
    with replaying(folder, [folder / "1-cut.sse"], gets, [folder / "3-subscribe.sse"]) as server:
        cut = hear(server.client.send(request()))
        assert cut.fault == Fault.LOST
        heard = hear(server.client.follow(cut.task), cut.output)
    assert "tasks/resubscribe" not in server.calls
    return heard


@cases("**/gettask.json")
def test_a_stored_task_reads_as_its_stream_did(path):
    live = play(path.with_name("stream.sse"))
    with replaying(path, get=[path]) as server:
        stored = hear(server.client.follow(TASK), until=lambda _: live.error)
    assert stored.pause == live.pause
    # After an answer, the stored task also holds what came before the pause.
    assert stored.text.endswith(live.text) if "answer" in path.parent.name else stored.text == live.text
    assert stored.state == live.state or live.error


@cases("*/think/stream.sse")
def test_reasoning_never_shows(path):
    assert b"adk_thought" in path.read_bytes()
    heard = play(path)
    assert all(ANSWER.startswith(text) for text in heard.texts)
    assert not heard.output.progress


@cases("*/fail/stream.sse")
def test_an_agents_exception_text_never_shows(path):
    heard = play(path)
    assert heard.state == "failed" or heard.fault == Fault.LOST
    assert "scripted" not in repr(heard.events) + str(heard.error)


@cases("*/preamble/stream.sse")
def test_words_before_a_tool_call_do_not_double_the_answer(path):
    heard = play(path)
    assert heard.text.endswith(ANSWER)
    assert all(text.count("91%") <= 1 for text in heard.texts)


@cases("adk*/stream.sse")
def test_adk_tool_calls_become_one_finished_step(path):
    [step] = play(path).output.steps
    assert (step.name, step.arguments, step.state) == ("disk_usage", '{"host": "db1"}', "done")
    assert "91" in step.result


@pytest.mark.parametrize("server", ["adk-streaming", "strands"])
def test_tokens_in_statuses_appear_live_and_the_answer_once(server):
    texts = play(CASES / server / "stream.sse").texts
    assert list(dict.fromkeys(filter(None, texts))) == ["The disk", "The disk is 91%", ANSWER]


@cases("a2a-sdk-*/input-required/stream.sse")
def test_a_plain_question_is_a_pause_with_its_text(path):
    pause = play(path).pause
    assert (pause.text, pause.tools, pause.questions) == ("Which cluster?", (), ())


def test_a_structured_question_keeps_its_choices():
    pause = play(CASES / "a2a-sdk-1/hitl/stream.sse").pause
    assert pause.questions == (Question(text="Which cluster?", choices=("prod", "dev")),)


@cases("adk*/input-required/stream.sse")
def test_an_adk_confirmation_names_the_real_tool(path):
    heard = play(path)
    assert [(tool.name, tool.arguments) for tool in heard.pause.tools] == [("restart", '{"host": "db1"}')]
    assert [(step.name, step.state) for step in heard.output.steps] == [("restart", "running")]


@pytest.mark.parametrize(
    ("pause", "reply", "given"),
    [
        ("adk/answer/pause.sse", "adk/answer", {"approved": True}),
        ("strands/answer/pause.sse", "strands/answer", {"approved": True}),
        ("a2a-sdk-1/hitl/stream.sse", "a2a-sdk-1/hitl-answer", {"choices": [["prod"]]}),
        ("a2a-sdk-1/input-required/stream.sse", "a2a-sdk-1/answer", {"text": "prod"}),
        ("a2a-sdk-0.3/input-required/stream.sse", "a2a-sdk-0.3/answer", {"text": "prod"}),
    ],
)
def test_an_answer_is_the_request_that_resumed_the_real_server(pause, reply, given):
    paused, folder = play(CASES / pause), CASES / reply
    with replaying(folder, send=[folder / "stream.sse"]) as server:
        heard = hear(server.client.answer(paused.task, paused.pause, answer(**given)))
    sent, real = server.requests[-1].params["message"], json.loads((folder / "request.json").read_text())
    assert sent == real["params"]["message"] | {"messageId": sent["messageId"]}
    assert heard.state == "completed"


@cases("*/errors/get-unknown.json")
def test_only_a_task_that_cannot_be_read_is_gone(path):
    with replaying(path, get=[path], subscribe=list(path.parent.glob("subscribe-unknown.*"))) as server:
        assert hear(server.client.follow(TASK)).fault == Fault.TASK_GONE


@cases("*/errors/subscribe-*")
def test_a_refused_follow_gets_the_answer_from_the_stored_task(path):
    with replaying(path, get=[path.parent.with_name("gettask.json")], subscribe=[path]) as server:
        assert hear(server.client.follow(TASK)).text == ANSWER


@cases("*/errors/send-to-finished.*")
def test_an_answer_to_a_finished_task_is_refused_and_not_taken_for_busy(path):
    pause = play(CASES / "a2a-sdk-1/input-required/stream.sse").pause
    with replaying(path, send=[path]) as server:
        assert hear(server.client.answer(TASK, pause, answer(text="prod"))).fault == Fault.REJECTED


def test_a_reply_in_the_other_version_is_read_all_the_same():
    assert play(CASES / "adk/errors/other-version.sse").text == ANSWER


@cases("*/listtasks.json")
def test_a_recorded_list_gives_the_task_that_holds_a_message(path):
    listed = json.loads(path.read_text())["result"]["tasks"][0]
    with scripted(ListTasks=recorded(path)) as server:
        assert server.client.find(listed["contextId"], listed["history"][0]["messageId"]).id == listed["id"]
        assert server.client.find(listed["contextId"], "another") is None
