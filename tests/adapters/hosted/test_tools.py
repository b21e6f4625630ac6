"""HTTP tools, Lambda functions, CloudWatch and a real MCP server."""

import io
import json
import threading
import time
import uuid
import zipfile
from datetime import UTC, datetime

import pytest

from tests.support.emulator import aws_client
from tests.support.hosted import HOST, Hosted, agent, tool
from tests.support.http_stub import Cut, Response
from tests.support.mcp_server import mcp_server
from tests.support.models import call, refuse, say, use
from threadwire.core.agents.measurement import Note
from threadwire.core.agents.messages import AgentError
from threadwire.core.base import limits
from threadwire.core.hosted.arguments import BadArguments, checked

TOKEN = {"default/api/token": "s3cret"}


def run(model, the_tool, *calls, **spec):
    """What the model is told of each call."""
    helper = agent(model=model.spec(), guidance=f"Use @{the_tool['metadata']['name']}.", **spec)
    model.script(say("", *calls), say("Done."))
    assert Hosted(helper, the_tool, secrets=TOKEN).ask().text == "Done."
    return model.results()


def test_arguments_fill_the_path_and_the_query_and_change_nothing_else(model, server):
    http = {"url": f"{server.url}/hosts/{{host}}/disk", "query": {"env": "dev"}, "tokenSecretRef": {"name": "api"}}
    schema = HOST | {"properties": {"host": {"type": "string"}, "tag": {}}}
    disk = tool(
        "disk", http=http | {"headers": [{"name": "X-Team", "value": "pay"}]}, inputSchema=schema, readOnly=True
    )
    refused = [call("disk", host=bad) for bad in ("..", "a/b", "", "%2e%2e", "a\r\nX-Team: x")] + [
        call("disk", host="a", env="prod")
    ]

    results = run(model, disk, call("disk", host="a b?x=1#@é", tag=["1&env=prod", True]), *refused)

    (request,) = server.requests
    assert request.path == "/hosts/a%20b%3Fx%3D1%23%40%C3%A9/disk?env=dev&tag=1%26env%3Dprod&tag=true"
    assert (request.headers["Authorization"], request.headers["X-Team"]) == ("Bearer s3cret", "pay")
    assert all(result.startswith("[The call was not run") for result in results[1:])


def cut(request):
    raise Cut


@pytest.mark.parametrize(
    ("respond", "expected"),
    [
        (lambda _: Response(404, b"no such host"), "[The call failed: HTTP 404.]\nno such host"),
        (lambda _: Response(302, b"", {"Location": "/elsewhere"}), "[The call failed: HTTP 302.]"),
        (lambda _: Response(200, b"password=hunter2 \xff"), "password=[redacted] \ufffd"),
        (lambda _: Response(200, b" "), "[The result is empty.]"),
        (cut, "[The outcome is unknown: the connection broke."),
        (lambda _: threading.Event().wait(3) or Response(), "[The outcome is unknown: timed out."),
    ],
)
def test_a_failure_goes_back_marked_and_is_not_tried_again(model, server, respond, expected):
    server.respond = respond
    timeout = "1s" if "timed out" in expected else "30s"

    (result,) = run(model, tool("disk", server.url, readOnly=True, timeout=timeout), call("disk"))

    assert result.startswith(expected)
    assert len(server.requests) == 1


@pytest.mark.parametrize("more", [0, 1, None])
def test_a_result_past_its_size_is_cut_and_marked(model, server, more):
    endless = iter(lambda: b"x" * 4096, b"")
    server.respond = lambda _: Response(200, endless if more is None else b"x" * (limits.TOOL_RESULT_BYTES + more))

    (result,) = run(model, tool("disk", server.url, readOnly=True), call("disk"))

    text, _, mark = result.partition("\n")
    assert (len(text), "was cut" in mark) == (limits.TOOL_RESULT_BYTES, more != 0)


def test_a_schema_never_makes_threadwire_fetch_anything(server):
    with pytest.raises(BadArguments):
        checked('{"a": 1}', {"type": "object", "properties": {"a": {"$dynamicRef": f"{server.url}/schema"}}})
    assert not server.requests


def test_a_lambda_function_gets_the_arguments_as_its_event(model, aws):
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr("index.py", "def handler(event, context):\n    return {'db1': '93%'}[event['host']]\n")
    arn = aws_client("lambda").create_function(
        FunctionName=f"disk-{uuid.uuid4().hex}",
        Runtime="python3.15",
        Handler="index.handler",
        Role="arn:aws:iam::000000000000:role/disk",
        Code={"ZipFile": code.getvalue()},
    )["FunctionArn"]

    def function(arn):
        return tool("disk", inputSchema=HOST, readOnly=True, **{"lambda": {"arn": arn}})

    good, raised = run(model, function(arn), call("disk", host="db1"), call("disk", host="db2"))
    (missing,) = run(model, function(arn + "x"), call("disk", host="db1"))

    assert good == '"93%"'
    assert raised.startswith("[The call failed: the function raised an error.]")
    assert missing.startswith("[The call failed: AWS answered ResourceNotFoundException.]")


def test_the_cloudwatch_tools_read_alarms_metrics_and_only_the_listed_logs(model, aws):
    name, now, cloudwatch, logs = uuid.uuid4().hex, time.time(), aws_client("cloudwatch"), aws_client("logs")
    metric = {"MetricName": "Errors", "Dimensions": [{"Name": "Service", "Value": "pay"}]}
    point = metric | {"Value": 42, "Timestamp": datetime.fromtimestamp(now - 300, UTC)}
    cloudwatch.put_metric_data(Namespace=name, MetricData=[point])
    rule = {"Statistic": "Sum", "Period": 60, "EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold"}
    cloudwatch.put_metric_alarm(AlarmName=name, Namespace=name, Threshold=5, **metric, **rule)
    cloudwatch.set_alarm_state(AlarmName=name, StateValue="ALARM", StateReason="42 is over 5")
    stream = {"logGroupName": f"/pay/{name}", "logStreamName": "one"}
    logs.create_log_group(logGroupName=stream["logGroupName"])
    logs.create_log_stream(**stream)
    lines = [(-7200, "ERROR long ago"), (-90, "ERROR first"), (-60, "INFO fine"), (-30, "ERROR token=abcd1234efgh")]
    logs.put_log_events(**stream, logEvents=[{"timestamp": int(now + at) * 1000, "message": m} for at, m in lines])

    def read(what, *arguments, **more):
        return run(model, tool(what, cloudwatch={"read": what, **more}), *(call(what, **each) for each in arguments))

    alarm, firing, unknown = read("alarms", {"name": name}, {}, {"name": "other"})
    query = {"namespace": name, "metric": "Errors", "dimensions": {"Service": "pay"}, "statistic": "Sum"}
    series, untimely = read("metrics", query, query | {"end": "yesterday"})
    errors, denied = read("logs", {"group": f"/pay/{name}", "filter": "ERROR"}, {"group": "/hr"}, logGroups=["/pay/*"])

    assert json.loads(alarm).items() >= {"Threshold": 5, "Dimensions": metric["Dimensions"]}.items()
    assert json.loads(alarm)["LatestChanges"]
    assert name in firing
    assert unknown == "[The call failed: there is no alarm of that name.]"
    assert series.startswith("Sum for each 60 s\n") and series.endswith("Z 42")
    assert [line.partition(" ")[2] for line in errors.splitlines()] == ["ERROR token=[redacted]", "ERROR first"]
    assert untimely.startswith("[The call was not run") and denied.startswith("[The call was not run")


@pytest.fixture(scope="module")
def fleet():
    with mcp_server(token="s3cret") as running:
        yield running


def mcp(server, **more):
    return tool("fleet", mcp={"url": server.url, "tokenSecretRef": {"name": "api"}, **more})


def with_fleet(model, fleet, limits=None, secrets=TOKEN, **more):
    return Hosted(agent(model=model.spec(), guidance="Use @fleet.", limits=limits), mcp(fleet, **more), secrets=secrets)


def test_an_mcp_servers_tools_are_offered_checked_and_run(model, fleet):
    calls = [call("fleet_disk_usage", host=host) for host in ("db1", "unknown", 7)]

    good, failed, invalid = run(model, mcp(fleet, readOnlyTools=["disk_usage"]), *calls)

    assert [name[:15] for name in model.tools()] == ["fleet_disk_usag", "fleet_logs_dump", "fleet_restart"]
    assert good == "db1 is 93% full"
    assert failed.startswith("[The call failed") and "no such host" in failed
    assert invalid.startswith("[The call was not run")


def test_only_allowed_mcp_tools_exist_and_the_servers_word_spares_no_approval(model, fleet):
    hosted = with_fleet(model, fleet, allowedTools=["restart"])
    fleet.runs.clear()
    model.script(say("", call("fleet_disk_usage", host="a"), call("fleet_restart", host="db1")), say("Done."))

    paused = hosted.ask()
    assert (model.tools(), fleet.runs) == (["fleet_restart"], [])
    hosted.decide(paused, approved=True)

    assert fleet.runs == [("restart", "db1")]


@pytest.mark.parametrize("json_response", [False, True])
def test_an_mcp_call_is_bounded_in_time_and_size(model, json_response):
    with mcp_server(json_response=json_response) as server:
        dump = tool("fleet", mcp={"url": server.url, "allowedTools": ["logs.dump"]}, readOnly=True, timeout="2s")
        run(model, dump, call("other"))
        (name,) = model.tools()
        sizes = [call(name, size=size) for size in (limits.TOOL_RESULT_BYTES + 1, limits.MCP_RESPONSE_BYTES)]
        large, huge, *late = run(model, dump, *sizes, *[call(name, seconds=30)] * json_response)

    assert "was cut" in large
    assert huge.startswith("[The outcome is unknown")
    assert all(each.startswith("[The outcome is unknown: timed out") for each in late)


@pytest.mark.parametrize(("allowed", "fits"), [(3, True), (2, False)])
def test_mcp_tools_are_held_to_the_limits_at_run_time_and_by_the_live_check(model, fleet, allowed, fits):
    hosted = with_fleet(model, fleet, {"maxTools": allowed})
    model.script(otherwise=say("Fine."))

    heard = hosted.ask()
    assert (heard.state, len(model.bodies)) == (("completed", 1) if fits else ("failed", 0))
    (size,) = [each for each in hosted.examine() if each.subject.endswith("size")]

    assert size.ok == fits
    assert fits or all("The agent has too many tools attached (3/2)." in text for text in (heard.text, size.detail))


def test_an_mcp_server_that_refuses_is_shown_to_the_model_as_unavailable(model, fleet):
    hosted = with_fleet(model, fleet, secrets={"default/api/token": "wrong"}, allowedTools=["restart", "disk_usage"])
    model.script(say("", call("fleet")), say("Fine."))

    assert (hosted.ask().text, model.tools()) == ("Fine.", ["fleet"])
    assert "Unavailable: its server" in str(model.bodies[0]["tools"])
    assert model.results() == ["[The call was not run: its server is unavailable.]"]
    assert hosted.measurement.notes == [Note.TOOLS_UNLISTED]
    with pytest.raises(AgentError, match="tool fleet"):
        hosted.agent.probe()


def test_the_live_checks_name_what_is_wrong_and_the_probe_spends_nothing(model, fleet):
    hosted = with_fleet(model, fleet)
    model.script(use("fleet_restart", host="x"), say("Yes"), refuse(403))
    hosted.agent.probe()
    assert not model.bodies
    assert all(each.ok for each in hosted.examine())

    hosted.deploy(agent(model=model.spec(), guidance="Use @fleet."), mcp(fleet, allowedTools=["reboot"]))
    faults = {each.subject: each.detail for each in hosted.examine() if not each.ok}

    assert faults["Agent default/helper, model scripted"].startswith("HTTP 403: secret-detail. Check its API key")
    assert faults["Agent default/helper, tool fleet"].startswith("the server has no tool named reboot.")


def test_the_live_check_passes_on_why_bedrock_refuses_a_model(model):
    hosted = Hosted(agent(model=model.spec("bedrock")))
    model.script(refuse(400, "ValidationException", "Use an inference profile."))
    (fault,) = [each.detail for each in hosted.examine() if not each.ok]
    assert fault.startswith("HTTP 400 ValidationException: Use an inference profile. Check its name")


@pytest.mark.parametrize(("most", "offered"), [(3, 3), (2, 1)])
def test_a_server_may_list_only_so_many_tools(model, fleet, monkeypatch, most, offered):
    monkeypatch.setattr(limits, "MCP_TOOLS", most)
    hosted = with_fleet(model, fleet)
    model.script(say("Fine."))
    hosted.ask()
    assert (len(model.tools()), Note.TOOLS_UNLISTED in hosted.measurement.notes) == (offered, offered == 1)


@pytest.mark.parametrize("more", [0, 1])
def test_a_read_of_logs_is_bounded_in_events_and_in_its_window_and_says_so(model, aws, more):
    stream, logs = {"logGroupName": f"/pay/{uuid.uuid4().hex}", "logStreamName": "one"}, aws_client("logs")
    logs.create_log_group(logGroupName=stream["logGroupName"])
    logs.create_log_stream(**stream)
    event = {"timestamp": int(time.time() - 60) * 1000, "message": "x" * (limits.CLOUDWATCH_EVENT_UNITS + more)}
    logs.put_log_events(**stream, logEvents=[event] * (limits.CLOUDWATCH_EVENTS + more))
    reader, group = tool("logs", cloudwatch={"read": "logs", "logGroups": ["/pay/*"]}), stream["logGroupName"]
    minutes = limits.CLOUDWATCH_WINDOW // limits.MINUTE + more

    events, widest = run(model, reader, call("logs", group=group), call("logs", group=group, minutes=minutes))

    assert len(events.splitlines()) == limits.CLOUDWATCH_EVENTS + more
    assert events.endswith("Narrow it or the filter.]" if more else event["message"])
    assert (event["message"] in events, widest.startswith("[The call was not run")) == (not more, bool(more))
