"""What each framework must do with the scripted model of `tests/interop/model.py`.

`make interop` plays these against the real servers. `make test` plays them against recordings of the same.
"""

import uuid

from tests.support.a2a_client import answer, hear, request

ANSWER = "Checkout is slow because db1 is at 97% disk.\n\n- p99 is 2.4 s\n- began 09:12"


def _send(client, text, context_id=None):
    heard = hear(client.send(request(text, context_id=context_id or str(uuid.uuid4()))))
    assert heard.error is None
    return heard


def _paused(client, text):
    """As the runner does, check that the stored task asks exactly what its stream did."""
    asked = _send(client, text)
    assert asked.pause
    assert not asked.pause.unusable
    assert client.waiting_on(asked.task) == asked.pause
    return asked


def _resume(client, asked, **reply):
    heard = hear(client.answer(asked.task, asked.pause, answer(**reply)), asked.output.resumed())
    assert (heard.error, heard.state) == (None, "completed")
    assert "Let me check" not in heard.text  # it was shown before the pause
    return heard


def answers(client):
    client.probe()
    heard = _send(client, "why is checkout slow?")
    assert (heard.state, heard.text) == ("completed", ANSWER)
    assert all(ANSWER.startswith(text) for text in heard.texts)
    followed = hear(client.follow(heard.task))
    assert (followed.state, followed.text) == ("completed", ANSWER)
    assert client.remembers(heard.task)
    assert not client.remembers(heard.task.model_copy(update={"id": str(uuid.uuid4())}))


def streams(client):
    assert len(set(_send(client, "why is checkout slow?").texts)) > 3


def uses_a_tool(client):
    heard = _send(client, "disk")
    assert heard.text.endswith("The tool said: db1 97% full")
    return heard


def shows_a_tool_card(client):
    assert [(step.name, step.state) for step in uses_a_tool(client).output.steps] == [("disk", "done")]


def _asks_to_restart(client):
    asked = _paused(client, "restart")
    assert [(tool.name, tool.arguments) for tool in asked.pause.tools] == [("restart", '{"host": "db1"}')]
    return asked


def approve(client):
    asked = _asks_to_restart(client)
    assert hear(client.follow(asked.task)).pause == asked.pause  # as after a crash
    assert _resume(client, asked, approved=True).text == "The tool said: restarted db1"


def deny(client):
    asked = _asks_to_restart(client)
    assert "restarted" not in _resume(client, asked, reason="Not during the sale.").text
    assert _send(client, "why?", asked.task.context_id).text == ANSWER


def cancel_a_pause(client):
    asked = _asks_to_restart(client)
    client.cancel(asked.task)
    assert client.waiting_on(asked.task) is None


def asks_in_text(client):
    asked = _paused(client, "ask")
    assert (asked.pause.text, asked.pause.data) == ("Which host?", "")
    assert _resume(client, asked, text="db2").text == "The tool said: db2"


def asks_with_choices(client):
    asked = _paused(client, "ask")
    assert [(each.text, each.choices) for each in asked.pause.questions] == [("Which host?", ("db1", "db2"))]
    assert not asked.pause.data
    assert "db2" in _resume(client, asked, choices=[["db2"]]).text


def asks_inside_a_tool(client):
    asked = _paused(client, "confirm")
    assert '"host": "db1"' in asked.pause.data
    reply = {"choices": [["surely"]]} if asked.pause.questions else {"text": '`{"ok": "surely"}`'}
    assert _resume(client, asked, **reply).text == "The tool said: confirmed: surely"


def gives_typed_output(client):
    assert _send(client, "report").text == '```json\n{\n  "host": "db1"\n}\n```'


def cannot_take_a_decision(client):
    heard = _send(client, "restart")
    assert (heard.state, heard.pause) == ("completed", None)
    assert "restarted" not in heard.text
    assert _send(client, "why?", heard.task.context_id).text == ANSWER
    return heard


def names_the_call_that_did_not_run(client):
    text = cannot_take_a_decision(client).text
    assert "did not run" in text
    assert '"tool": "restart"' in text


_APPROVALS = [answers, streams, shows_a_tool_card, approve, deny]
SCENARIOS = {
    "langgraph": [*_APPROVALS, cancel_a_pause, asks_in_text, asks_inside_a_tool],
    "agno": [*_APPROVALS, cancel_a_pause, asks_with_choices, asks_inside_a_tool],
    "mastra": [*_APPROVALS, cancel_a_pause, asks_inside_a_tool],
    "kagent": [*_APPROVALS, asks_with_choices],
    "microsoft": [answers, uses_a_tool, cannot_take_a_decision],
    "microsoft-streaming": [answers, streams, uses_a_tool],
    "pydantic-ai": [answers, streams, uses_a_tool, gives_typed_output, names_the_call_that_did_not_run],
    "javascript": [answers, streams, asks_in_text],
}
CASES = {f"{name}/{scenario.__name__}": (name, scenario) for name, each in SCENARIOS.items() for scenario in each}
