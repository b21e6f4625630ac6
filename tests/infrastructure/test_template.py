import json
import subprocess
import sys
from pathlib import Path

import pytest
from aws_cdk import App, Stack, aws_sqs

from tests.infrastructure.templates import KEY, check_and_synthesize, default, everything, example, synthesize, text
from tests.support.deployed import ROOT
from threadwire.adapters.aws import invocation
from threadwire.core.base import capacity, resources
from threadwire_cdk import outputs, packaging
from threadwire_cdk.settings import Settings
from threadwire_sandbox.emulator import table_definition

both = pytest.mark.parametrize("stack", [default, everything])


@pytest.mark.parametrize("stack", [default, everything, example])
def test_cdk_nag_and_the_cdks_own_validator_find_nothing(stack):
    report = stack().folder / "validation-report.json"
    plugins = json.loads(report.read_text())["pluginReports"] if report.exists() else []
    assert [violation for plugin in plugins for violation in plugin["violations"]] == []


def test_cdk_nag_does_run(tmp_path):
    app = App(outdir=str(tmp_path))
    aws_sqs.Queue(Stack(app, "Careless"), "Queue")
    with pytest.raises(RuntimeError):
        check_and_synthesize(app)
    assert "AwsSolutions-SQS3" in (tmp_path / "validation-report.json").read_text()


def test_cfn_lint_finds_nothing():
    # W3005 is a DependsOn that a reference implies, which the CDK writes for every function.
    command = [sys.executable, "-c", "from cfnlint.runner import main; main()"]
    command += [stack().file for stack in (default, everything, example)]
    result = subprocess.run([*command, "--ignore-checks", "W3005"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@pytest.mark.parametrize("stack", [default, everything, example])
def test_every_resource_of_the_last_release_keeps_its_logical_id(stack):
    """A new id would make an upgrade replace it. Versions are left out, since each change is meant to make one."""
    released = json.loads(Path(__file__).with_name("released_ids.json").read_text())[stack.__name__]
    now = {id: resource["Type"] for id, resource in stack().resources.items()}
    assert len(released) > 70
    assert {id: kind for id, kind in released.items() if now.get(id) != kind} == {}


def test_tables_outlive_the_stack_and_can_be_restored():
    tables = [resource for resource in default().resources.values() if resource["Type"] == "AWS::DynamoDB::Table"]
    assert len(tables) == len(resources.TABLES)
    for table in tables:
        assert (table["DeletionPolicy"], table["UpdateReplacePolicy"]) == ("RetainExceptOnCreate", "Retain")
        assert table["Properties"]["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}


@pytest.mark.parametrize("name", resources.TABLES)
def test_a_table_is_laid_out_as_in_the_sandbox(name):
    deployed, local = default().one(f"{name.title()}Table"), table_definition(name, "")
    for part in ("KeySchema", "AttributeDefinitions", "GlobalSecondaryIndexes", "BillingMode"):
        assert deployed[part] == local[part]


@both
@pytest.mark.parametrize("name", resources.QUEUES)
def test_a_queue_hides_a_message_for_longer_than_its_function_runs_and_keeps_what_fails(stack, name):
    queue = stack().one(f"{name.title()}Queue")
    assert queue["FifoQueue"]
    assert queue["VisibilityTimeout"] > stack().functions[resources.QUEUES[name].function]["Timeout"]
    assert stack().one(text(queue["RedrivePolicy"]["deadLetterTargetArn"]))["FifoQueue"]


@both
def test_every_queue_is_encrypted(stack):
    assert all(queue.get("SqsManagedSseEnabled") or queue["KmsMasterKeyId"] for queue in stack().all("SQS::Queue"))


def test_only_the_functions_that_wake_each_other_may_loop():
    looping = {name for name, function in default().functions.items() if function.get("RecursiveLoop") == "Allow"}
    assert looping == set(resources.WORKERS)


def test_each_sweep_has_its_schedule():
    rules = {rule["Targets"][0]["Input"]: rule["ScheduleExpression"] for rule in default().all("Events::Rule")}
    assert rules['{"sweep":"due"}'] == "rate(1 minute)"
    assert set(rules) == {'{"warm":true}', *(f'{{"sweep":"{sweep}"}}' for sweep in resources.SWEEPS)}


def test_the_functions_on_a_mentions_path_are_kept_warm():
    rules = [rule for rule in default().all("Events::Rule") if rule["Targets"][0]["Input"] == '{"warm":true}']
    assert [rule["ScheduleExpression"] for rule in rules] == ["rate(3 minutes)"] * 4


def test_the_api_is_throttled():
    [stage] = default().all("ApiGatewayV2::Stage")
    assert stage["DefaultRouteSettings"] == {"ThrottlingRateLimit": 100, "ThrottlingBurstLimit": 500}


def test_the_access_log_needs_no_room_in_the_accounts_log_policy():
    [stage] = default().all("ApiGatewayV2::Stage")
    group = default().one(text(stage["AccessLogSettings"]["DestinationArn"]))
    assert group["LogGroupName"].startswith("/aws/vendedlogs/")


def test_webhooks_face_the_internet_only_when_a_trigger_takes_them():
    def routes(stack):
        return {route["RouteKey"] for route in stack.all("ApiGatewayV2::Route")}

    assert routes(default()) == {"POST /slack/events"}
    assert routes(everything()) == {"POST /slack/events", "POST /hooks/{namespace}/{binding}"}


@both
def test_no_concurrency_is_reserved_since_a_new_account_refuses_that(stack):
    assert not any("ReservedConcurrentExecutions" in function for function in stack().functions.values())


@pytest.mark.parametrize("quota", [10, 11, 20, 50, 100, 104, 1000])
def test_with_every_queue_at_its_cap_the_account_has_room_for_the_webhook(quota):
    turns = capacity.turns_at_once(quota)
    assert quota - turns - (len(resources.QUEUES) - 1) * capacity.helpers_at_once(turns) >= 1


def test_two_deployments_share_no_name():
    def names(stack):
        keys = ("Name", "AlarmName", "DashboardName", "TableName", "QueueName", "TopicName", "RoleName", "LogGroupName")
        properties = [resource.get("Properties", {}) for resource in stack.resources.values()]
        given = {text(each[key]) for each in properties for key in keys if key in each}
        given |= {function["FunctionName"] for function in stack.functions.values() if "FunctionName" in function}
        return given - {"live"}  # an alias, which belongs to its function

    assert names(default())
    assert not names(default()) & names(everything())
    assert not any("Export" in output for output in default().outputs.values())


class TestSettings:
    def test_memory_and_timeout_are_those_of_turns(self):
        turns = everything().functions["turns"]
        assert (turns["MemorySize"], turns["Timeout"]) == (2048, 300)

    def test_by_default_no_function_is_larger_than_a_new_account_allows(self):
        assert max(function["MemorySize"] for function in default().functions.values()) == 512

    def test_event_memory_is_that_of_the_functions_that_take_events_in(self):
        larger = {name for name, function in everything().functions.items() if function["MemorySize"] == 1024}
        assert larger == {"slack_events", "webhooks", "intake"}

    def test_with_snap_start_a_new_layer_alone_makes_new_versions(self, tmp_path, monkeypatch):
        def versions():
            stack = synthesize("Threadwire", ROOT / "config", Settings(snap_start=True))
            return {id for id, resource in stack.resources.items() if resource["Type"] == "AWS::Lambda::Version"}

        before = versions()
        assert versions() == before
        (other := tmp_path / "layer-other").mkdir()
        monkeypatch.setattr(packaging, "build_layer", lambda *_: other)
        assert len(before) == len(versions() - before) == 3

    def test_tracing_is_off_unless_asked_for_and_the_edge_never_loads_its_sdk(self):
        assert not any("TracingConfig" in function for function in default().functions.values())
        functions = everything().functions
        assert all(function["TracingConfig"] == {"Mode": "Active"} for function in functions.values())
        with_sdk = {name for name, each in functions.items() if invocation.TRACING in each["Environment"]["Variables"]}
        assert with_sdk == {*resources.WORKERS, "sweeps"}

    def test_a_given_concurrency_replaces_the_look_at_the_quota(self):
        assert everything().one("TurnsQueueMapping")["ScalingConfig"] == {"MaximumConcurrency": 20}
        assert everything().functions["intake"]["Environment"]["Variables"][resources.CAPACITY] == "20"
        assert "quota" not in everything().functions

    @pytest.mark.parametrize(("stack", "days"), [(default, 30), (everything, 7)])
    def test_every_log_expires(self, stack, days):
        assert {group["RetentionInDays"] for group in stack().all("Logs::LogGroup")} == {days}
        assert all("LogGroup" in function["LoggingConfig"] for function in stack().functions.values())

    def test_the_audit_log_is_kept_for_ever_unless_told_otherwise(self):
        assert resources.AUDIT_RETENTION not in default().functions["sweeps"]["Environment"]["Variables"]
        assert everything().functions["sweeps"]["Environment"]["Variables"][resources.AUDIT_RETENTION] == "34560000"

    def test_the_key_covers_all_that_holds_message_text(self):
        assert {table["SSESpecification"]["KMSMasterKeyId"] for table in everything().all("DynamoDB::Table")} == {KEY}
        assert {queue["KmsMasterKeyId"] for queue in everything().all("SQS::Queue") if "FifoQueue" in queue} == {KEY}
        assert all(KEY in everything().grants(function) for function in everything().functions)

    def test_with_snap_start_callers_reach_the_version_that_has_the_snapshot(self):
        stack = everything()
        assert {name for name, function in stack.functions.items() if "SnapStart" in function} == {
            "slack_events",
            "intake",
            "turns",
        }
        assert text(stack.one("TurnsQueueMapping")["FunctionName"]).endswith(":live")
        assert "SlackEventsAliaslive" in {
            text(each["IntegrationUri"]) for each in stack.all("ApiGatewayV2::Integration")
        }

    def test_the_domain_is_in_every_printed_url(self):
        printed = {key: output["Value"] for key, output in everything().outputs.items()}
        assert printed[outputs.SLACK_REQUEST_URL] == "https://bot.example.com/slack/events"
        assert printed["HookUrl1"] == "https://bot.example.com/hooks/default/payments"
        assert outputs.DOMAIN_TARGET in printed

    def test_only_the_functions_that_call_agents_join_the_vpc_and_no_network_is_made(self):
        stack = everything()
        assert {name for name, function in stack.functions.items() if "VpcConfig" in function} == {"turns", "sweeps"}
        assert not any(resource["Type"].startswith("AWS::EC2::") for resource in stack.resources.values())

    def test_every_alarm_reaches_the_email(self):
        [subscription] = everything().all("SNS::Subscription")
        assert subscription["Endpoint"] == "oncall@example.com"
        assert all(
            alarm["AlarmActions"] == [subscription["TopicArn"]] for alarm in everything().all("CloudWatch::Alarm")
        )


@pytest.mark.parametrize(("stack", "algorithm", "key"), [(default, "AES256", None), (everything, "aws:kms", KEY)])
def test_the_bucket_of_files_is_private_and_encrypted_and_keeps_no_erased_version(stack, algorithm, key):
    bucket = stack().one("Files")
    [rule] = bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"]
    encryption = rule["ServerSideEncryptionByDefault"]
    assert (encryption["SSEAlgorithm"], encryption.get("KMSMasterKeyID")) == (algorithm, key)
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert "VersioningConfiguration" not in bucket
