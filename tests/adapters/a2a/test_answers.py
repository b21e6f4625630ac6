"""Wherever a framework that we do not know puts its answer, it is shown: from the stream, and from the stored task."""

import pytest

from tests.support.a2a_client import hear, request
from tests.support.a2a_stub import TASK, artifact, message, scripted, status, streamed, task
from tests.support.http_stub import result
from threadwire.core.agents.messages import Fault
from threadwire.core.base import limits

DONE = status("completed")
ASKED = message("why?", role="ROLE_USER")
DATA = {"data": {"p99": [2.5], "tags": {}}}
AS_JSON = '```json\n{\n  "p99": [\n    2.5\n  ],\n  "tags": {}\n}\n```'
REASONING = {"artifactId": "r", "parts": [{"text": "hmm"}], "metadata": {"agno_content_category": "reasoning"}}


@pytest.mark.parametrize(
    ("events", "stored", "text"),
    [
        ([status("working", "Reading logs"), status("working", "It is\nfull."), DONE], None, "It is\nfull."),
        ([status("working"), {"message": message("Full.")}, DONE], None, "Full."),
        ([*(status("working", token) for token in ("It", " is", " full", ".")), DONE], None, "It is full."),
        ([status("working", DATA), DONE], None, AS_JSON),
        ([status("completed", DATA)], None, AS_JSON),
        ([{"message": message(DATA)}], None, AS_JSON),
        ([artifact("See:", DATA), DONE], None, f"See:\n\n{AS_JSON}"),
        ([{"task": task("completed", history=[message("Old."), ASKED, message("Full.")])}], None, "Full."),
        ([artifact("Full."), status("working", "Tidying up"), DONE], None, "Full."),
        ([status("working", "Reading logs"), DONE], task("completed", "Full."), "Full."),
        ([DONE], task("completed", history=[ASKED, message("Full.")]), "Full."),
        ([DONE], task("completed", history=[message("Old."), ASKED]), ""),
        ([{"task": task(artifacts=[REASONING])}, artifact("Full."), DONE], None, "Full."),
    ],
)
def test_an_answer_that_is_on_the_wire_is_shown(events, stored, text):
    with scripted(SendStreamingMessage=streamed(*events), **({"GetTask": result(stored)} if stored else {})) as server:
        heard = hear(server.client.send(request()))
    assert (heard.state, heard.text) == ("completed", text)


def test_an_answer_that_is_stored_as_tokens_is_put_together():
    history = [ASKED, *map(message, ("It", " is", " full", "."))]

    def get_task(got):
        return result(task("completed", history=history[-got.params.get("historyLength", 0) :]))

    with scripted(GetTask=get_task) as server:
        assert hear(server.client.follow(TASK)).text == "It is full."


def test_data_that_indentation_would_make_huge_is_refused_as_too_large():
    deep = [0] * limits.KIB
    for _ in range(30):
        deep = [deep]
    with scripted(SendStreamingMessage=streamed(artifact(*[{"data": deep}] * 500), DONE)) as server:
        assert hear(server.client.send(request())).fault == Fault.TOO_LARGE
