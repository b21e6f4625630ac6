"""Files to and from real servers, and servers that turn them away."""

import json

import pytest

from tests.cases.agents.harness import CHART, CSV_CHUNKS, seen
from tests.support.a2a_client import answer, connect, hear, request
from tests.support.a2a_stub import TASK, artifact, scripted, status, streamed, task
from tests.support.agents import ANSWER, adk_agent, sdk03_agent, sdk1_agent, shared, strands_agent
from tests.support.http_stub import Response, rpc_error, stub
from tests.support.pictures import PDF, screenshot
from threadwire.core.agents.files import File, FileKind
from threadwire.core.agents.messages import Fault, Pause, Place, Question

SHOT = screenshot(3_400_000)  # its echo is over the bounds on an event, a task and a page of tasks
IMAGE = File(id="F1", name="shot.png", media_type="image/png", size=len(SHOT), kind=FileKind.IMAGE, content=SHOT)
REPORT = File(id="F2", name="a_b.v2.pdf", media_type="application/pdf", size=9, kind=FileKind.DOCUMENT, content=PDF)
LOG = File(id="F3", name="a.log", media_type="text/plain", size=9, kind=FileKind.TEXT, excerpt="the log")
DONE = streamed(artifact("Fine."), status("completed"))


def sent_parts(server):
    return [each.params["message"]["parts"] for each in server.requests if (each.rpc or "").startswith("Send")]


@pytest.mark.parametrize(
    ("server", "image", "document"),
    [((adk_agent, "stream"), "image/png", "application/pdf"), ((strands_agent,), "png", "a b v2 F2")],
    ids=["adk", "strands"],
)
def test_an_image_and_a_pdf_reach_the_model_behind_a_real_server(server, image, document):
    client = connect(shared(*server).backend)
    heard = hear(client.send(request("look", files=(IMAGE, REPORT))))
    assert (heard.text, heard.state) == (f"{seen(image, SHOT)} {seen(document, PDF)}", "completed")
    assert (heard.files, heard.notices) == ([], [])
    assert hear(client.follow(heard.task)).state == "completed"


def test_a_task_is_found_although_the_list_repeats_its_upload():
    client, sent = connect(shared(sdk1_agent).backend), request(files=(IMAGE,))
    heard = hear(client.send(sent))
    assert heard.text == ANSWER and client.find(sent.context_id, sent.message_id) == heard.task


@pytest.mark.parametrize("server", [(sdk1_agent,), (sdk03_agent,), (sdk1_agent, "unary")], ids=["1.0", "0.3", "unary"])
def test_a_real_servers_files_are_the_same_from_its_stream_and_from_its_stored_task(server):
    client = connect(shared(*server).backend)
    heard = hear(client.send(request("draw")))
    assert (heard.text, heard.files) == ("Here it is.", [("chart.png", CHART), ("hosts.csv", b"".join(CSV_CHUNKS))])
    assert hear(client.follow(heard.task)).output.files == heard.output.files


def test_a_real_server_that_refuses_one_type_runs_once_with_the_other_files():
    with sdk1_agent("strict") as agent:
        heard = hear(connect(agent.backend).send(request(files=(IMAGE, REPORT, LOG))))
        [run], [notice] = agent.runs, heard.notices
    assert heard.text == ANSWER and "`a_b.v2.pdf`" in notice and "shot.png" not in notice
    assert "the log" in run.text and "a_b.v2.pdf (F2): your server does not take" in run.text


@pytest.mark.parametrize("refusal", [rpc_error(-32005), rpc_error(-32602), Response(413), Response(415)])
def test_a_refused_upload_is_sent_again_without_the_file_in_the_same_context(refusal):
    with scripted(SendStreamingMessage=[refusal, DONE]) as server:
        heard = hear(server.client.send(request(files=(REPORT, LOG))))
        assert len({each.params["message"]["contextId"] for each in server.requests if each.rpc}) == 1
    assert [["raw" in part for part in parts] for parts in sent_parts(server)] == [[False, True, False], [False] * 3]
    assert heard.text == "Fine." and len(heard.notices) == 1


def test_files_are_not_blamed_for_a_refusal_that_stands_without_them():
    with scripted(SendStreamingMessage=Response(400)) as server:
        heard = hear(server.client.send(request(files=(REPORT,))))
    assert (heard.fault, heard.notices) == (Fault.REJECTED, [])


@pytest.mark.parametrize("failure", [Response(502), rpc_error(-32603), streamed({"task": task()}, status("failed"))])
def test_an_upload_that_may_have_run_is_never_sent_again(failure):
    with scripted(SendStreamingMessage=[failure, DONE]) as server:
        heard = hear(server.client.send(request(files=(REPORT,))))
    assert len(sent_parts(server)) == 1 and len(heard.notices) == (heard.state == "failed")


def test_a_file_given_by_url_is_named_and_never_fetched():
    with stub(lambda _: Response()) as host:
        reply = streamed(artifact({"url": f"{host.url}/a.png", "filename": "a.png"}), status("completed"))
        with scripted(SendStreamingMessage=reply) as server:
            heard = hear(server.client.send(request()))
    assert f"a.png {host.url}/a.png" in heard.text and (heard.files, host.requests) == ([], [])


def test_the_agent_is_told_where_it_is():
    place = Place(channel="C1", channel_name="ops", thread="1.2", permalink="https://slack.com/archives/C1/p12")
    with scripted(SendStreamingMessage=DONE) as server:
        hear(server.client.send(request(place=place)))
    told = server.requests[-1].params["message"]["metadata"]["threadwire.dev/place"]
    assert told == {"channel": "C1", "channelName": "ops", "thread": "1.2", "permalink": place.permalink}


def test_the_files_of_an_answer_go_as_parts_or_else_as_text_inside_the_frameworks_own_form():
    asked = Pause(dialect="kagent", request_id="q1", questions=(Question(text="The log?"),))
    with scripted(SendStreamingMessage=DONE) as server:
        plain = hear(server.client.answer(TASK, Pause(dialect="text", text="?"), answer(files=(REPORT, LOG))))
        formed = hear(server.client.answer(TASK, asked, answer(choices=(("here",),), files=(REPORT, LOG))))
    assert ["raw" in part for part in sent_parts(server)[0]] == [False, True, False] and not plain.notices
    form = json.dumps(server.requests[-1].params["message"]["metadata"])
    assert "here\\nthe log" in form and "a_b.v2.pdf" in form and "`a_b.v2.pdf`" in formed.notices[0]
