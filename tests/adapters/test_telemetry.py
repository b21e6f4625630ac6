"""What the log says of an error, and which errors count as bugs."""

import io
import json
import re
from types import SimpleNamespace

import httpx
import pytest
from botocore.exceptions import ClientError

from threadwire.adapters.aws import telemetry
from threadwire.adapters.aws.invocation import entry_point
from threadwire.core.base import resources
from threadwire.core.base.ports import SecretMissing
from threadwire.core.base.text import size


@pytest.fixture
def written(capsys, monkeypatch):
    """Returns the log's lines, and the names of the metrics that were counted."""
    log = io.StringIO()
    monkeypatch.setattr(telemetry.logger().registered_handler, "stream", log)

    def read():
        counts = map(json.loads, capsys.readouterr().out.splitlines())
        names = [count["_aws"]["CloudWatchMetrics"][0]["Metrics"][0]["Name"] for count in counts]
        return [json.loads(line) for line in log.getvalue().splitlines()], names

    return read


def test_an_event_is_one_line_with_its_fields_and_correlation_id(written):
    port = telemetry.CloudWatch("Stack")
    port.correlate("abc")
    port.log("turn_ended", thread="C1/1.2", seconds=3)
    [line], counted = written()
    expected = {"level": "INFO", "message": "turn_ended", "thread_id": "C1/1.2", "seconds": 3, "correlation_id": "abc"}
    assert (expected.items() <= line.items(), counted) == (True, [])
    assert re.fullmatch(r"[\d-]{10}T[\d:.]{12}\+00:00", line["timestamp"])  # Lambda's level filter needs RFC 3339


def test_a_bug_is_an_error_with_its_file_and_line_and_is_counted_and_raised(written, monkeypatch):
    monkeypatch.setenv(resources.STACK, "Stack")
    with pytest.raises((AttributeError, TypeError)):
        entry_point(lambda event, _: size(event))({"text": "hunter2"}, SimpleNamespace(aws_request_id="r1"))
    [line], counted = written()
    assert (line["level"], line["requestId"], counted) == ("ERROR", "r1", ["Bugs"])
    assert re.fullmatch(r"threadwire/core/base/text\.py:\d+ size", line["where"][-1])


@pytest.mark.parametrize(
    "error", [KeyError("hunter2"), ValueError("hunter2"), ExceptionGroup("hunter2", [OSError(), KeyError("hunter2")])]
)
def test_a_bug_never_quotes_its_input(written, error):
    telemetry.CloudWatch("Stack").log("message_failed", error=error)
    [line], counted = written()
    assert (line["level"], counted, "hunter2" in str(line)) == ("ERROR", ["Bugs"], False)


@pytest.mark.parametrize(
    "error",
    [
        ClientError({"Error": {"Code": "ThrottlingException"}}, "PutItem"),
        httpx.ConnectError("refused"),
        TimeoutError(),
        SecretMissing("Stack/default/slack/botToken"),
        ExceptionGroup("several", [OSError()]),
    ],
)
def test_a_failure_of_something_else_is_a_warning(written, error):
    telemetry.CloudWatch("Stack").log("message_failed", error=error)
    [line], counted = written()
    assert (line["level"], counted) == ("WARNING", [])
