"""What a reader is shown of an agent's updates."""

import contextlib
import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.a2a_stub import artifact, message, status, task
from tests.support.http_stub import result
from tests.unit.a2a.test_pauses import INTERRUPTS, QUESTION, TOOL, approval, confirmation, questions
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.reader import TaskReader
from threadwire.core.agents.messages import AgentError, Ended
from threadwire.core.agents.output import Output


def shown(*results, midway=False):
    reader, output = TaskReader(midway=midway), Output()
    for kind, body in (wire.unwrap(wire.result(result(each).body)) for each in results):
        for event in reader.read(kind, body):
            output.apply(event)
        if isinstance(end := reader.ending(body), Ended):
            output.apply(end)
    return output


def tool(kind, key="adk_type", **data):
    return {"data": {"id": "c1", "name": "df", **data}, "metadata": {key: kind}}


def test_a_line_in_a_working_status_is_progress_and_not_the_answer():
    output = shown(status("working", "Reading logs"), status("working", "Checking the disk…"))
    assert (output.progress, output.text) == ("Checking the disk…", "")


def test_statuses_cut_like_tokens_are_text_from_their_first_one():
    output = shown(*(status("working", token) for token in ("The", " disk", " is", " full", ".")))
    assert (output.progress, output.text) == ("", "The disk is full.")


def test_tokens_joined_in_the_middle_of_a_passage_are_not_shown():
    assert shown(status("working", " is"), status("working", " full"), midway=True).text == ""


def test_the_persons_own_message_is_not_shown_back():
    echo = status("working")
    echo["statusUpdate"]["status"]["message"] = message("my words", role="ROLE_USER")
    assert shown(echo) == Output()


@pytest.mark.parametrize("key", ["adk_thought", "kagent_thought", "kagent.dev/a2a/thought"])
def test_reasoning_is_dropped_wherever_it_is(key):
    thought = {"text": "hmm", "metadata": {key: True}}
    assert shown(status("working", thought), artifact(thought), status("completed", thought)) == Output()


@pytest.mark.parametrize("key", ["adk_type", "kagent_type", "kagent.dev/a2a/part-type"])
@pytest.mark.parametrize("place", [artifact, lambda part: status("working", part)])
def test_tool_calls_are_steps_wherever_they_are(key, place):
    output = shown(place(tool("function_call", key, args={"a": 1})), place(tool("function_response", key, response=7)))
    assert [(step.name, step.arguments, step.result, step.state) for step in output.steps] == [
        ("df", '{"a": 1}', "7", "done")
    ]
    assert output.text == ""


@pytest.mark.parametrize("response", [{"error": "no"}, {"isError": True}])
def test_a_tools_error_fails_its_step(response):
    assert shown(artifact(tool("function_response", response=response))).steps[0].state == "failed"


def test_a_file_is_named_and_data_is_json_so_that_an_answer_is_never_silently_short():
    text = shown(artifact("See:", {"filename": "a.png", "url": "s3://a"}, {"data": {"a": 1}})).text
    assert text == 'See:\n\n(The agent refers to a file that is kept elsewhere: a.png)\n\n```json\n{\n  "a": 1\n}\n```'


def test_the_words_of_a_failure_are_not_shown():
    assert shown(status("failed", "Traceback: password=hunter2")) == Output()


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from _places(inner)


_WELL_FORMED = [
    artifact("a", tool("function_call", args={"a": 1}), {"file": {"name": "a", "uri": "https://a.example"}}),
    status("working", "a", tool("function_response", response={}), metadata={"adk_app_name": "a", "adk_event_id": "1"}),
    {"task": task("completed", "a", ["b"], history=[message("a", role="ROLE_USER"), message(tool("function_call"))])},
    *(
        {"task": task(status={"state": "input-required", "message": said})}
        for said in (
            approval(TOOL, nested={"tools": [TOOL]}),
            questions(QUESTION),
            message(confirmation()),
            message(INTERRUPTS),
        )
    ),
]


@settings(max_examples=400)
@given(st.sampled_from(_WELL_FORMED), st.data())
def test_a_value_of_the_wrong_type_anywhere_is_at_worst_an_agent_error(update, data):
    update = copy.deepcopy(update)
    holder, key = data.draw(st.sampled_from(list(_places(update))))
    holder[key] = data.draw(st.sampled_from([None, True, 1, 1.5, "", "\ud800", [], [None], [[1]], {}, {"a": {}}]))
    output = Output()
    with contextlib.suppress(AgentError):
        output = shown(update)
    assert Output.model_validate_json(output.model_dump_json()) == output


@pytest.mark.parametrize("key", ["toolResults", "tool_results"])
def test_langgraphs_tool_results_are_cards_under_either_name(key):
    output = shown(status("working", {"data": {key: [{"toolCallId": "c1", "name": "disk", "content": "full"}]}}))
    assert ([(step.name, step.state) for step in output.steps], output.text) == ([("disk", "done")], "")
