"""Pauses that no recording has: odd ones in a known dialect, and those of frameworks that we do not know."""

import copy
import json

import pytest

from tests.support.a2a_client import answer
from tests.support.a2a_stub import message
from tests.support.http_stub import result
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.dialects.langgraph import interrupts_artifact
from threadwire.core.agents.a2a.pauses import phrase, read_pause
from threadwire.core.agents.messages import AgentError
from threadwire.core.base import limits

ARGS = {"host": "db1"}
ACTION = {"name": "restart", "args": ARGS}
REVIEW = {"action_requests": [ACTION], "review_configs": [{"allowed_decisions": ["approve", "reject"]}]}
AGNO_CALL = {"tool_call_id": "c1", "tool_name": "restart", "tool_args": ARGS, "requires_confirmation": True}
MASTRA_CALL = {"toolCallId": "c1", "toolName": "restart", "args": ARGS}


def paused(*parts, **fields):
    return {"status": {"state": "input-required", "message": message(*parts, **fields)}}


def langgraph(*values, **fields):
    interrupts = [{"id": f"i{index}", "value": value, **fields} for index, value in enumerate(values)]
    return {"status": {"state": "input-required"}, "artifacts": [interrupts_artifact(interrupts)]}


def agno(*calls):
    requirements = [{"id": f"r{index}", "tool_execution": call} for index, call in enumerate(calls)]
    return paused("Run is paused and requires input to continue", {"data": {"requirements": requirements}})


def mastra(call, *more):
    return paused("Additional input is required.", {"data": {"suspendPayload": call}}, *more)


def kagent_adk(*calls, **payload):
    arguments = [{"originalFunctionCall": call, "toolConfirmation": {"payload": payload}} for call in calls]
    data = [
        {"id": f"c{index}", "name": "adk_request_confirmation", "args": each} for index, each in enumerate(arguments)
    ]
    return paused(*({"data": each, "metadata": {"kagent_type": "function_call"}} for each in data))


def without(fields, key):
    return {name: value for name, value in fields.items() if name != key}


def parsed(task):
    return wire.result(result(task).body)


def read(task):
    return read_pause(parsed(task))


def sent(task, **reply):
    content = phrase(read(task), answer(**reply), parsed(task))
    return content and json.loads(json.dumps(content.parts))


@pytest.mark.parametrize(
    "task",
    [
        langgraph(),
        langgraph(REVIEW, id=None),
        *(langgraph(without(REVIEW, key)) for key in REVIEW),
        *(langgraph(REVIEW | {"action_requests": [without(ACTION, key)]}) for key in ACTION),
        langgraph(REVIEW | {"action_requests": "restart"}),
        langgraph(REVIEW | {"review_configs": [{"allowed_decisions": ["edit", "reject"]}]}),
        agno(),
        agno(None),
        *(agno(without(AGNO_CALL, key)) for key in AGNO_CALL),
        agno(AGNO_CALL | {"tool_args": "db1"}),
        agno(AGNO_CALL, AGNO_CALL),
        agno(AGNO_CALL | {"external_execution_required": True}),
        agno(AGNO_CALL, {"requires_user_input": True, "user_input_schema": [{"name": "why"}]}),
        paused("Go on?", {"data": {"step_requirements": [{}]}}),
        mastra(None),
        *(mastra(without(MASTRA_CALL, key)) for key in MASTRA_CALL),
        mastra(MASTRA_CALL, {"data": {"other": 1}}),
        kagent_adk(ACTION, {"name": "ask_user", "args": {"questions": [{"question": "Which?"}]}}),
        kagent_adk(ACTION, hitl_parts=None),
        paused("Sign in", {"data": {"name": "adk_request_credential"}, "metadata": {"adk_type": "function_call"}}),
        paused("Run it?", {"data": {"script": "x" * limits.PAUSE_BYTES}}),
    ],
)
def test_a_pause_with_missing_or_odd_fields_fails_closed(task):
    assert read(task).unusable
    with pytest.raises(AgentError):
        sent(task, approved=True, text="yes")


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from _places(inner)


@pytest.mark.parametrize("task", [langgraph(REVIEW), agno(AGNO_CALL), mastra(MASTRA_CALL), kagent_adk(ACTION)])
def test_no_damage_to_an_approval_makes_it_a_question_that_anyone_may_answer(task):
    for index in range(len(list(_places(task)))):
        for odd in (None, True, 1.5, "", [], [None], {}, {"a": {}}):
            damaged = copy.deepcopy(task)
            holder, key = list(_places(damaged))[index]
            holder[key] = odd
            pause = read(damaged)
            assert pause.unusable or pause.tools or pause.data or "restart" not in json.dumps(damaged)
            if not pause.unusable:
                sent(damaged, text="no")


@pytest.mark.parametrize(
    ("task", "data"),
    [
        (paused("Run it?", {"data": {"sql": "DROP"}}), '{"sql": "DROP"}'),
        (paused({"data": {"a": 1}}, {"data": {"b": 2}}), '[{"a": 1}, {"b": 2}]'),
        (paused("Run it?", metadata={"urn:x": {"tool": "rm"}, "trace": "1"}), '{"urn:x": {"tool": "rm"}}'),
        (paused("Run it?", {"data": {"requirements": ["root"]}}), '{"requirements": ["root"]}'),
        (langgraph({"drop": "orders"}), '{"drop": "orders"}'),
        (paused("Which?", metadata={"trace": "1"}), ""),
    ],
)
def test_data_that_we_do_not_know_is_shown_whole_with_the_question(task, data):
    pause = read(task)
    assert (pause.data, pause.unusable, bool(pause.text)) == (data, "", True)


def test_a_reply_goes_as_json_only_where_data_was_asked_with_it():
    guarded = paused("Run it?", {"data": {"sql": "DROP"}})
    assert sent(guarded, text='`{"ok": true}`') == [{"data": {"ok": True}}]
    assert sent(guarded, text="go ahead") == [{"text": "go ahead"}]
    assert sent(paused("Which?"), text='{"ok": true}') == [{"text": '{"ok": true}'}]
    assert sent(langgraph({"drop": "orders"}), text="false") == [{"data": {"resume": {"i0": False}}}]
    assert sent(langgraph("Which port?"), text="80") == [{"data": {"resume": {"i0": "80"}}}]


def test_a_typed_yes_approves_nothing():
    assert sent(mastra(MASTRA_CALL), text="yes") == [{"data": {"approved": False}}]
    assert sent(kagent_adk(ACTION), text="yes")[0]["data"]["decision_type"] == "reject"
    assert sent(agno(AGNO_CALL), text="yes")[0]["data"]["requirements"][0]["confirmation"] is False
    assert sent(langgraph(REVIEW), text="yes")[0]["data"]["resume"]["i0"]["decisions"][0]["type"] == "reject"


def test_langgraph_is_answered_one_interrupt_at_a_time_and_cancelled_where_it_takes_no_rejection():
    assert sent(langgraph("Which?", REVIEW), text="db1") == [{"data": {"resume": {"i0": "db1"}}}]
    assert sent(langgraph(REVIEW | {"review_configs": [{"allowed_decisions": ["approve"]}]})) is None


def test_agno_is_sent_back_only_the_arguments_that_were_approved():
    changed = agno(AGNO_CALL | {"tool_args": {"host": "db2"}})
    with pytest.raises(AgentError):
        phrase(read(agno(AGNO_CALL)), answer(approved=True), parsed(changed))


def test_kagent_adk_shows_the_tools_of_the_agent_that_it_has_called():
    task = kagent_adk({"name": "helper"}, hitl_parts=[{"id": "n1", "originalFunctionCall": ACTION}])
    assert [tool.name for tool in read(task).tools] == ["restart"]
