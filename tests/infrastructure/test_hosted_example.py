"""The worked example synthesizes with only the grants that it needs, and an agent that is too large does not."""

import shutil

from aws_cdk import App

from tests.infrastructure.templates import example
from tests.support.deployed import ROOT
from threadwire.core.base.metrics import Metric
from threadwire_cdk import app

MODEL = "anthropic.claude-sonnet-5-6"


def test_the_example_may_call_its_model_and_read_cloudwatch_and_nothing_more():
    here, converse = "AWS::Region:AWS::AccountId", {"bedrock:InvokeModelWithResponseStream"}
    services = ("bedrock:", "lambda:", "logs:Filter", "cloudwatch:")
    grants = example().grants("turns")
    assert {resource: actions for resource, actions in grants.items() if min(actions).startswith(services)} == {
        f"arn:AWS::Partition:bedrock:{here}:inference-profile/global.{MODEL}": converse,
        f"arn:AWS::Partition:bedrock:*::foundation-model/{MODEL}": converse,
        "*": {
            "cloudwatch:DescribeAlarmHistory",
            "cloudwatch:DescribeAlarms",
            "cloudwatch:GetMetricData",
            "cloudwatch:GetMetricWidgetImage",
        },
        **{
            f"arn:AWS::Partition:logs:{here}:log-group:{group}:*": {"logs:FilterLogEvents"}
            for group in ("/aws/lambda/*", "/ecs/*", "/aws/ecs/*")
        },
    }


def test_the_example_hears_of_alarms_and_shows_and_guards_its_token_use():
    stack = example()
    assert any("aws.cloudwatch" in str(rule.get("EventPattern")) for rule in stack.all("Events::Rule"))
    assert Metric.MODEL_TOKENS.label in str(stack.all("CloudWatch::Dashboard"))
    assert Metric.TOKEN_CAP_REACHED.label in [alarm["MetricName"] for alarm in stack.all("CloudWatch::Alarm")]


def test_an_agent_that_is_too_large_stops_the_synth(tmp_path, monkeypatch, capsys):
    config = shutil.copytree(ROOT / "examples/cloudwatch-investigator", tmp_path / "config")
    file = config / "investigator.yaml"
    file.write_text(file.read_text().replace("  tone:", "  limits: {maxTools: 2}\n  tone:"))
    monkeypatch.setattr(app, "App", lambda: App(outdir=str(tmp_path / "out"), context={"config": str(config)}))

    assert app.main() == 2
    assert "The agent has too many tools attached (3/2). Mention fewer" in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*.template.json"))
