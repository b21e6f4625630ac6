"""A pause is read exactly or refused, and an answer says no more than the person did."""

import pytest

from tests.support.a2a_client import answer
from tests.support.a2a_stub import message
from tests.support.http_stub import result
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.pauses import phrase, read_pause
from threadwire.core.agents.a2a.wire import HITL
from threadwire.core.agents.messages import AgentError, ToolRequest
from threadwire.core.base import limits

TOOL = {"id": "t1", "name": "restart", "args": {"host": "db1"}}
QUESTION = {"question": "Which?", "choices": ["prod", "dev"]}
INTERRUPTS = {"data": {"interrupts": [{"interruptId": "i1", "name": "restart", "reason": {"host": "db1"}}]}}


def confirmation(request_id="c1", call=TOOL):
    data = {"id": request_id, "name": "adk_request_confirmation", "args": {"originalFunctionCall": call}}
    return {"data": data, "metadata": {"adk_type": "function_call"}}


def kagent(*parts, **payload):
    return message(*parts, metadata={HITL: payload})


def approval(*tools, **more):
    return kagent(type="tool_approval_request", tools=list(tools), **more)


def questions(*asked, **more):
    return kagent(type="ask_user_request", id="q1", questions=list(asked), **more)


def read(said):
    return read_pause(wire.result(result({"status": {"message": said}}).body))


@pytest.mark.parametrize(
    "said",
    [
        None,
        message(" "),
        message("x" * limits.PAUSE_BYTES),
        message(confirmation(), INTERRUPTS),
        message(confirmation(call={})),
        message(confirmation(), confirmation()),
        message({"data": {"interrupts": []}}),
        kagent(type="novel"),
        kagent(INTERRUPTS, type="tool_approval_request", tools=[TOOL]),
        approval(),
        approval(TOOL | {"args": "x" * limits.PAUSE_BYTES}),
        message(*[confirmation()] * 999),
        approval(TOOL | {"id": ""}),
        approval(TOOL | {"name": "a\ud800"}),
        approval(TOOL, questions=[QUESTION]),
        approval(*(TOOL | {"id": str(n)} for n in range(limits.APPROVAL_TOOLS + 1))),
        questions(),
        questions({"question": ""}),
        questions(QUESTION, tools=[TOOL]),
        questions(QUESTION, nested={"tools": [TOOL]}),
        questions(QUESTION | {"choices": [1]}),
        questions(QUESTION | {"choices": list(map(str, range(limits.CHOICES + 1)))}),
        questions(*[QUESTION] * (limits.QUESTIONS + 1)),
    ],
)
def test_a_pause_that_cannot_be_shown_exactly_is_unusable_and_takes_no_answer(said):
    pause = read(said)
    assert pause.unusable
    with pytest.raises(AgentError):
        phrase(pause, answer(approved=True, text="yes"))


def test_a_sub_agents_request_is_the_one_that_is_shown_and_answered():
    pause = read(approval({"id": "outer", "name": "helper"}, nested={"tools": [TOOL]}))
    assert pause.tools == (ToolRequest(id="t1", name="restart", arguments='{"host": "db1"}'),)
    assert phrase(pause, answer(approved=True)).hitl["approvals"] == [{"id": "t1", "approved": True}]


def test_a_decision_covers_every_tool_and_a_denial_gives_its_reason():
    content = phrase(read(approval(TOOL, TOOL | {"id": "t2"})), answer(reason="Too late."))
    assert content.hitl["approvals"] == [
        {"id": id, "approved": False, "rejection_reason": "Too late."} for id in ("t1", "t2")
    ]


def test_a_typed_yes_approves_nothing():
    yes = answer(text="yes")
    assert phrase(read(approval(TOOL)), yes).hitl["approvals"][0]["approved"] is False
    assert phrase(read(message(confirmation())), yes).parts[0]["data"]["response"] == {"confirmed": False}
    assert phrase(read(message(INTERRUPTS)), yes) is None  # the task is cancelled


def test_other_arguments_make_another_pause_and_another_order_does_not():
    first, reordered, changed = (
        read(approval(TOOL | {"args": args})) for args in ({"a": 1, "b": 2}, {"b": 2, "a": 1}, {"a": 1, "b": 3})
    )
    assert first == reordered
    assert first.arguments_sha256 != changed.arguments_sha256


def test_the_same_strands_interrupt_raised_again_is_another_pause():
    assert read(message(INTERRUPTS, messageId="1")) != read(message(INTERRUPTS, messageId="2"))


@pytest.mark.parametrize(
    "choices", [[], [["prod"]], [["staging"], ["x"]], [[], ["x"]], [["prod"], [""]], [["prod", "dev"], ["x"]]]
)
def test_an_answer_that_does_not_fit_the_questions_is_never_sent(choices):
    with pytest.raises(AgentError):
        phrase(read(questions(QUESTION, {"question": "Why?"})), answer(choices=choices))


def test_several_questions_get_their_answers_in_order():
    pause = read(questions(QUESTION | {"multiple": True}, {"question": "Why?"}))
    content = phrase(pause, answer(choices=[["prod", "dev"], ["It is slow"]]))
    assert [list(each["answer"]) for each in content.hitl["answers"]] == [["prod", "dev"], ["It is slow"]]
