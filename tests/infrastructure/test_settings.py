"""The settings as `cdk.json` and `-c` give them, and the construct in a team's own app."""

import json
import re
import shutil

import pytest
from aws_cdk import App, NestedStack, Stack

from tests.infrastructure.templates import Template, text
from tests.support.deployed import ROOT
from threadwire.core.config import ConfigError
from threadwire_cdk import app
from threadwire_cdk.construct import Threadwire
from threadwire_cdk.context import read_settings
from threadwire_cdk.faults import CannotDeploy
from threadwire_cdk.settings import AppSettings

MANUAL = ROOT / "docs/guides/deployment.md"


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)


def test_the_projects_cdk_json_holds_the_defaults():
    assert read_settings(json.loads((ROOT / "cdk.json").read_text())["context"]) == AppSettings()


def test_text_from_the_command_line_overrides_cdk_json():
    vpc = '{"subnetIds": ["subnet-0a"], "securityGroupIds": ["sg-0b"]}'
    given = {"memory": "1024", "snapStart": "true", "turnTimeout": "5m", "vpc": vpc}
    settings = read_settings({"threadwire": {"memory": 256, "stack": "Staging"}, **given})
    assert (settings.memory, settings.snap_start, settings.turn_timeout) == (1024, True, 300)
    assert (settings.stack, settings.vpc.subnet_ids) == ("Staging", ["subnet-0a"])


def test_the_cdks_own_context_is_left_alone():
    context = {"@aws-cdk/core:checkSecretUsage": True, "aws:cdk:bundling-stacks": ["**"], "cli-telemetry": False}
    assert read_settings(context | {"acknowledged-issue-numbers": [1]}) == AppSettings()


@pytest.mark.parametrize(
    ("context", "fault"),
    [
        ({"memroy": "1024"}, "memroy: is not a field here. Did you mean memory?"),
        ({"threadwire": {"turn_timeout": "5m"}}, "Did you mean turnTimeout?"),
        ({"memory": "lots"}, "memory: must be a whole number"),
        ({"memory": "128"}, "memory: must be at least 256"),
        ({"concurrency": "1"}, "concurrency: must be at least 2"),
        ({"turnTimeout": "16m"}, "turnTimeout: "),
        ({"logRetentionDays": "10"}, "periods that CloudWatch offers"),
        ({"kmsKeyArn": "alias/ours"}, "not an alias"),
        ({"stack": "my stack"}, "stack: "),
        ({"slackApi": "http://slack.example.com/api"}, "must be an https URL"),
        ({"slackApi": "http://localhost:80@slack.example.com/api"}, "slackApi: "),
        ({"vpc": '{"subnetIds": ["subnet-0a"]}'}, "vpc.securityGroupIds: is required"),
        ({"vpc": "{subnetIds"}, "vpc: must be a mapping"),
        ({"threadwire": "Staging"}, "must be an object"),
    ],
)
def test_a_wrong_setting_is_named_with_its_fix(context, fault):
    with pytest.raises((ConfigError, CannotDeploy), match=re.escape(fault)):
        read_settings(context)


def test_a_faulty_config_stops_the_synth_with_its_place_and_no_template(tmp_path, monkeypatch, capsys):
    example = (ROOT / "config/threadwire.yaml").read_text()
    (tmp_path / "threadwire.yaml").write_text(example.replace("C0123456789", '"#payments"'))
    monkeypatch.setattr(app, "App", lambda: App(outdir=str(tmp_path / "out"), context={"config": str(tmp_path)}))
    assert app.main() == 2
    assert re.search(r"threadwire\.yaml:\d+: spec\.chat\.channel", capsys.readouterr().err)
    assert not list(tmp_path.glob("out/*.template.json"))


def test_a_deployment_needs_a_top_level_stack_of_its_own():
    stack = Stack(App(context={"aws:cdk:disable-asset-staging": True}), "Chat")
    with pytest.raises(CannotDeploy, match="nested stack"):
        Threadwire(NestedStack(Stack(App(), "Outer"), "Inner"), "Threadwire", config=ROOT / "config")
    Threadwire(stack, "First", config=ROOT / "config")
    with pytest.raises(CannotDeploy, match="Give each its own stack"):
        Threadwire(stack, "Second", config=ROOT / "config")


def test_the_manual_lists_every_setting():
    listed = set(re.findall(r"^\| `(\w+)`", MANUAL.read_text().split("## Settings")[1].split("\n## ")[0], re.MULTILINE))
    assert listed == {field.alias for field in AppSettings.model_fields.values()}


def test_the_manuals_cdk_json_is_accepted():
    assert read_settings(json.loads(examples("json")[0])["context"]).vpc


def test_the_manuals_own_app_passes_its_key_and_network_to_the_construct(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "config", tmp_path / "config")
    [program] = examples("python")
    context = {"aws:cdk:disable-asset-staging": True}
    monkeypatch.setattr("aws_cdk.App", lambda: App(outdir=str(tmp_path), context=context))
    monkeypatch.chdir(tmp_path)
    exec(program, {})
    stack = Template("ChatOps", tmp_path)
    assert text(stack.one("StateTable")["SSESpecification"]["KMSMasterKeyId"]) == "Key"
    assert len(stack.functions["turns"]["VpcConfig"]["SubnetIds"]) == 2
