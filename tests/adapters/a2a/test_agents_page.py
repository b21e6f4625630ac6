"""The examples of docs/guides/agents.md."""

import json
import re
from pathlib import Path

import pytest

from tests.support.a2a_client import answer, hear, request
from tests.support.a2a_stub import scripted, streamed, task
from tests.support.sandbox import resource, write_config
from threadwire.adapters.config.files import load_config
from threadwire.core.agents.a2a.wire import HITL
from threadwire.core.agents.messages import Actor, Place

PAGE = (Path(__file__).parents[3] / "docs" / "guides/agents.md").read_text()


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("example", examples("yaml"))
def test_each_backend_loads(example, tmp_path):
    rest = [resource("ChatConnection", "slack", {"platform": "slack", "credentialsSecretRef": {"name": "slack"}})]
    if "kind: Binding" not in example:
        rest.append(
            resource("Binding", "b", {"agent": {"backendRef": {"name": "sre"}}, "chat": {"channel": "C0123456789"}})
        )
    config = load_config(write_config(tmp_path, "\n---\n".join([example, *map(json.dumps, rest)])))
    assert [backend.id for backend in config.backends()] == ["default/sre"]


def test_the_messages_are_those_on_the_wire():
    asking, decision, turn = map(json.loads, examples("json"))
    actor = Actor(id="U0123456789", name="On-call engineer", email="oncall@example.com")
    place = Place(channel="C0123456789", channel_name="payments", thread="1800000000.000100")
    place.permalink = "https://slack.com/archives/C0123456789/p1800000000000100"
    paused = streamed({"task": task(status={"state": "TASK_STATE_INPUT_REQUIRED", "message": asking})})
    with scripted(SendStreamingMessage=paused) as server:
        sent = request(
            turn["parts"][0]["text"],
            message_id=turn["messageId"],
            context_id=turn["contextId"],
            actor=actor,
            place=place,
        )
        asked = hear(server.client.send(sent))
        hear(server.client.answer(asked.task, asked.pause, answer(approved=True)))
    first, second = (call.params["message"] for call in server.requests[1:])
    assert (first, second["metadata"][HITL]) == (turn, decision)
