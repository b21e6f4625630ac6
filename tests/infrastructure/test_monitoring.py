"""The dashboard and the alarms name what the code emits. `test_deployed.py` checks that on a running stack too."""

import ast
import json

import pytest

from tests.infrastructure.idle_cost import BUDGET, standing_charges
from tests.infrastructure.templates import default, everything
from tests.infrastructure.watched import emitted_series, watched_series
from tests.support.deployed import ROOT
from threadwire.adapters.aws.telemetry import CloudWatch
from threadwire.core.base.metrics import Metric


def counts_in_the_code():
    """For each call that is given a `Metric.X` first: the metric, the dimensions that it passes, and where it is."""
    for file in [*ROOT.glob("layers/**/*.py"), *ROOT.glob("functions/**/*.py")]:
        for call in ast.walk(ast.parse(file.read_text())):
            match call:
                case ast.Call(args=[ast.Attribute(ast.Name("Metric"), name), *rest]):
                    yield Metric[name], dimensions_of(call, Metric[name], rest), f"{file.name}:{call.lineno}"


def dimensions_of(call, metric, rest):
    given = [*rest, *(keyword.value for keyword in call.keywords if keyword.arg != "value")]
    if ast.unparse(call.func) == "Count":  # its label, if it has one, goes under the metric's own dimension
        return [metric.dimension] if given else []
    keys = [key for argument in given if isinstance(argument, ast.Dict) for key in argument.keys]
    return [eval(ast.unparse(key), {"Metric": Metric}) for key in keys]


def test_each_metric_that_is_watched_is_emitted_with_the_same_dimensions_and_none_goes_unwatched(capsys):
    telemetry = CloudWatch(everything().name)
    for metric, dimensions, _ in counts_in_the_code():
        telemetry.count(metric, 1, dict.fromkeys(dimensions, "any"))
    assert emitted_series(capsys.readouterr().out) == watched_series(everything())


def test_each_count_in_the_code_passes_its_metrics_own_dimension():
    wrong = [where for metric, given, where in counts_in_the_code() if given != [*filter(None, [metric.dimension])]]
    assert wrong == []


@pytest.mark.parametrize(
    "title",
    [
        "Acknowledgement time",
        "Time to first text",
        "Turns by outcome",
        "Trigger decisions",
        "Votes",
        "Approvals",
        "Outbox age",
        "Slack 429s",
        "Dead letters",
        "Bindings not ready",
        "Model tokens",
        "Spend",
        "tokens by section",
        "trims",
    ],
)
def test_the_dashboard_has_a_graph_of(title):
    [graph] = [widget["properties"] for widget in default().dashboard() if title in widget["properties"]["title"]]
    assert graph["metrics"]


def test_every_dead_letter_queue_has_an_alarm():
    alarms = json.dumps([alarm["Dimensions"] for alarm in default().all("CloudWatch::Alarm")])
    dead = [id for id in default().resources if "DeadLetters" in id or "Undelivered" in id]
    queues = [id for id in dead if default().resources[id]["Type"] == "AWS::SQS::Queue"]
    assert len(queues) == 5
    assert all(queue in alarms for queue in queues)


def test_only_a_silent_sweep_alarms_for_lack_of_data():
    alarms = default().all("CloudWatch::Alarm")
    assert [each["AlarmName"] for each in alarms if each["TreatMissingData"] != "notBreaching"] == [
        "Threadwire-SweepsFailing"
    ]


def test_the_daily_token_alarm_comes_with_a_hosted_agent():
    def has_it(stack):
        return any(alarm["MetricName"] == Metric.TOKEN_CAP_REACHED.label for alarm in stack.all("CloudWatch::Alarm"))

    assert (has_it(default()), has_it(everything())) == (False, True)


def test_cloudwatch_may_publish_to_the_topic():
    [policy] = default().all("SNS::TopicPolicy")
    allowed = [each for each in policy["PolicyDocument"]["Statement"] if each["Effect"] == "Allow"]
    assert [(each["Principal"], each["Action"]) for each in allowed] == [
        ({"Service": "cloudwatch.amazonaws.com"}, "sns:Publish")
    ]


def test_the_manual_lists_every_alarm():
    manual = (ROOT / "docs/guides/deployment.md").read_text()
    names = [alarm["AlarmName"].partition("-")[2] for alarm in everything().all("CloudWatch::Alarm")]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_what_merely_exists_leaves_a_dollar_of_the_idle_budget_for_the_sweeps():
    assert sum(standing_charges(default().resources, secrets=2).values()) <= BUDGET - 1
