"""MCP tools whose schemas are unusual or wrong, and `doctor`'s round trip with an Agent's own tools."""

import json

import pytest
from mcp.types import Tool as McpTool

from tests.support.hosted import HOST, Hosted, agent, tool
from tests.support.mcp_server import mcp_server
from tests.support.models import CURRENT, call, refuse, say, use

TEXT = {"type": "string"}
SCHEMAS = {
    "attach": {
        "type": "object",
        "anyOf": [{"properties": {name: TEXT}, "required": [name]} for name in ("text", "url")],
    },
    "find_team": {"type": "object", "properties": {"name": TEXT | {"pattern": r"^[\p{L}\d -]+$"}, "pattern": TEXT}},
    "label": {"type": "object", "patternProperties": {r"^\p{L}+$": TEXT}, "additionalProperties": False},
    "broken": {"type": "object", "properties": {"size": {"type": "huge"}}},
    "remote": {"type": "object", "properties": {"pod": {"$ref": "https://schemas.example.com/pod.json"}}},
}


@pytest.fixture(scope="module")
def ops():
    async def listed():
        return [McpTool(name=name, description="A tool.", input_schema=schema) for name, schema in SCHEMAS.items()]

    with mcp_server() as running:
        running.server.list_tools = listed
        yield tool("ops", mcp={"url": running.url})


def findings(hosted):
    return {each.subject.removeprefix("Agent default/helper, "): each for each in hosted.examine()}


@pytest.mark.parametrize("provider", CURRENT)
def test_odd_schemas_are_offered_and_wrong_ones_are_named_in_the_log(model, ops, provider):
    hosted = Hosted(agent(model=model.spec(provider), guidance="Use @ops."), ops)
    model.script(say("", call("ops_attach"), call("ops_find_team", name="Zoë")))

    paused = hosted.ask()

    assert model.tools() == ["ops_attach", "ops_find_team", "ops_label"]
    assert "p{L}" not in json.dumps(model.bodies)
    assert hosted.transcript[-1].text.startswith("[The call was not run")  # it has neither text nor url
    assert [each.arguments for each in paused.pause.tools] == ['{"name": "Zoë"}']
    assert [fields["tool"] for event, _, fields in hosted.telemetry.lines if event == "tool_left_out"] == [
        "broken",
        "remote",
    ]


def test_doctor_names_the_tools_that_are_left_out_and_the_binding_stays_ready(model, ops):
    hosted = Hosted(agent(model=model.spec(), guidance="Use @ops."), ops)
    model.script(use("ops_attach", text="x"), say("Yes"))

    (fault,) = [each.detail for each in hosted.examine() if not each.ok]

    assert "broken is left out: its schema is not a JSON Schema: correct properties.size.type." in fault
    assert "remote is left out: its schema refers to another document" in fault
    hosted.agent.probe()


@pytest.mark.parametrize("provider", CURRENT)
@pytest.mark.parametrize("calls", [True, False])
def test_doctor_offers_the_agents_tools_sends_a_result_and_runs_nothing(model, server, provider, calls):
    helper = agent(model=model.spec(provider), guidance="Use @restart.")
    hosted = Hosted(helper, tool("restart", server.url, inputSchema=HOST, readOnly=True))
    model.script(say("", call("restart", host="a"), thinking="hm") if calls else say("No."), say("Yes"))

    finding = findings(hosted)[f"model {helper['spec']['model']['name']}"]

    assert finding.ok and ("made no call" in finding.detail) != calls
    assert model.tools(0) == model.tools(1) == ["restart"] and len(model.results(1)) == 1
    assert not server.requests


def test_doctor_quotes_a_refusal_that_comes_only_with_the_second_request(model, server):
    helper = agent(model=model.spec("bedrock"), guidance="Use @restart.")
    hosted = Hosted(helper, tool("restart", server.url, inputSchema=HOST))
    model.script(use("restart", host="a"), refuse(400, "ValidationException", "The signature is missing."))

    (fault,) = [each.detail for each in hosted.examine() if not each.ok]

    assert fault.startswith("after a tool's result") and "The signature is missing" in fault
