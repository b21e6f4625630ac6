"""examples/cloudwatch-investigator, as it is written, on the emulator's CloudWatch and a scripted Bedrock."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

import botocore.session

from tests.support.alerts import alarm_event
from tests.support.commands import threadwire
from tests.support.models import call, say, use
from threadwire_sandbox.emulator import REGION

EXAMPLE = Path(__file__).parents[3] / "examples/cloudwatch-investigator"
CHANNEL = "C0123456789"


def break_a_function(box, now):
    session = botocore.session.get_session()
    cloudwatch, logs = (session.create_client(n, REGION, endpoint_url=box.emulator.url) for n in ("cloudwatch", "logs"))
    metric = {"MetricName": "Errors", "Dimensions": [{"Name": "FunctionName", "Value": "pay"}]}
    point = metric | {"Value": 41, "Timestamp": datetime.fromtimestamp(now - 300, UTC)}
    cloudwatch.put_metric_data(Namespace="Shop", MetricData=[point])
    rule = {"Statistic": "Sum", "Period": 60, "EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold"}
    cloudwatch.put_metric_alarm(AlarmName="pay-errors", Namespace="Shop", Threshold=5, **metric, **rule)
    stream = {"logGroupName": "/aws/lambda/pay", "logStreamName": "one"}
    logs.create_log_group(logGroupName=stream["logGroupName"])
    logs.create_log_stream(**stream)
    logs.put_log_events(**stream, logEvents=[{"timestamp": int(now - 60) * 1000, "message": "ERROR pool exhausted"}])


def test_an_alarm_is_investigated_with_all_three_tools_and_no_approval(box, model):
    box.configure(config="\n---\n".join(path.read_text() for path in EXAMPLE.glob("*.yaml")))
    break_a_function(box, now := time.time())
    metric = {"namespace": "Shop", "metric": "Errors", "dimensions": {"FunctionName": "pay"}, "statistic": "Sum"}
    model.script(
        use("read-alarm", name="pay-errors"),
        say("", call("read-metric", **metric), call("read-logs", group="/aws/lambda/pay", filter="ERROR")),
        say("The pool is exhausted."),
    )

    queue = box.emulator.queue_url("intake")  # the sandbox has no EventBridge, so do what its rule does
    body = json.dumps(alarm_event("pay-errors", at=now, account=queue.split("/")[-2]))
    box.emulator.call(
        "sqs", "SendMessage", QueueUrl=queue, MessageBody=body, MessageGroupId="cloudwatch", MessageDeduplicationId="1"
    )
    (card,) = box.wait_for(lambda: box.slack.roots(CHANNEL))
    box.thread(card).wait_for_answer("The pool is exhausted.")

    alarm, series, events = model.results()
    assert "pay-errors" in model.conversation(0)
    assert json.loads(alarm)["Threshold"] == 5
    assert series.endswith("Z 41") and events.endswith("Z ERROR pool exhausted")

    model.script(use("read-alarm"), say("Ready."))
    doctor = threadwire("doctor", "--sandbox", box.url)
    assert doctor.code == 0, doctor
    said = (
        "calls one and reads the result",
        "can read alarms",
        "tokens today: 330/5000000",
        "Bedrock gives a canned reply",
    )
    assert all(words in doctor.out for words in said), doctor.out
