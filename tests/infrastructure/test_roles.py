"""What the roles allow. `test_deployed.py` shows that it is enough."""

import json
import re

import pytest

from tests.infrastructure.templates import KEY, default, everything, synthesize, text
from tests.support.deployed import ROOT, config_with_tokens
from threadwire.adapters.aws import config_bucket
from threadwire.core.base import resources
from threadwire_cdk.faults import CannotDeploy
from threadwire_cdk.settings import Settings

LOG = {"logs:CreateLogStream", "logs:PutLogEvents"}
READ_SECRET = {"secretsmanager:GetSecretValue"}
TRACE = {"xray:PutTelemetryRecords", "xray:PutTraceSegments"}
SEND = {"sqs:SendMessage"}


def secret(name):
    return f"arn:AWS::Partition:secretsmanager:AWS::Region:AWS::AccountId:secret:{name}-??????"


def holders(stack, resource, action=None):
    grants = {function: stack.grants(function).get(resource, set()) for function in stack.functions}
    return {function for function, actions in grants.items() if (action in actions if action else actions)}


@pytest.mark.parametrize("stack", [default, everything])
def test_each_function_has_a_role_of_its_own_with_no_policy_of_awss(stack):
    assert len({text(function["Role"]) for function in stack().functions.values()}) == len(stack().functions)
    assert not any("ManagedPolicyArns" in role for role in stack().all("IAM::Role"))


def test_slack_events_reads_the_signing_secret_and_sends_to_intake_and_turns():
    assert default().grants("slack_events") == {
        "SlackEventsLogs": LOG,
        secret("Threadwire/default/slack/signingSecret"): READ_SECRET,
        "IntakeQueue": SEND,
        "TurnsQueue": SEND,
    }


def test_webhooks_reads_hook_tokens_and_sends_to_intake():
    assert everything().grants("webhooks") == {
        "WebhooksLogs": LOG,
        secret("Staging/default/hook/token"): READ_SECRET,
        "IntakeQueue": SEND,
        KEY: {"kms:Decrypt", "kms:GenerateDataKey"},
        "*": TRACE,
    }


@pytest.mark.parametrize("function", ["intake", "turns", "outbox"])
def test_a_worker_reaches_items_by_key_and_only_adds_to_the_audit_log(function):
    by_key = {"dynamodb:GetItem", "dynamodb:Query", "dynamodb:PutItem", "dynamodb:DeleteItem"}
    consume = {"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", "sqs:GetQueueAttributes"}
    deploy = default().functions[function]["Environment"]["Variables"][config_bucket.DEPLOY]
    grants = default().grants(function)
    assert {resource: grants[resource] for resource in grants if not re.search("Files|/index/", resource)} == {
        f"{function.title()}Logs": LOG,
        secret("Threadwire/default/slack/botToken"): READ_SECRET,
        "StateTable": by_key,
        "RatesTable": by_key,
        "AuditTable": {"dynamodb:PutItem"},
        "IntakeQueue": SEND,
        "TurnsQueue": SEND,
        "OutboxQueue": SEND,
        "UrgentQueue": SEND,
        f"ConfigArchiveBucket/{deploy}/applied.json": {"s3:GetObjectVersion"},
    } | {f"{name.title()}Queue": SEND | consume for name, it in resources.QUEUES.items() if it.function == function}


def test_turns_writes_files_outbox_reads_them_and_only_sweeps_deletes_them():
    grants = {function: default().grants(function).get("Files/threads/*") for function in default().functions}
    assert {function: actions for function, actions in grants.items() if actions} == {
        "turns": {"s3:GetObject", "s3:PutObject"},
        "outbox": {"s3:GetObject"},
        "sweeps": {"s3:DeleteObject"},
    }
    assert holders(default(), "Files") == holders(default(), "Files", "s3:ListBucket") == {"turns", "outbox", "sweeps"}


def test_of_the_workers_only_turns_reads_an_index_which_is_that_of_a_bindings_spend():
    indexes = [(name, it) for name in resources.WORKERS for it in default().grants(name) if "/index/" in it]
    assert indexes == [("turns", "AuditTable/index/binding")]


def test_outbox_draws_graphs_only_where_alarms_are_watched():
    assert holders(everything(), "*", "cloudwatch:GetMetricWidgetImage") == {"outbox"}
    assert holders(default(), "*", "cloudwatch:GetMetricWidgetImage") == set()


def test_only_sweeps_deletes_from_the_audit_log_reads_what_is_due_or_takes_dead_letters():
    assert holders(everything(), "AuditTable", "dynamodb:DeleteItem") == {"sweeps"}
    assert holders(everything(), "StateTable/index/due") == {"sweeps"}
    assert holders(everything(), "IntakeDeadLetters") == {"sweeps"}


@pytest.mark.parametrize(
    "resource",
    [
        secret("Staging/default/sre/token"),
        secret("Staging/default/gateway/token"),
        "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/sre-AbCdEf1234",
        "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/sre-AbCdEf1234/runtime-endpoint/DEFAULT",
        "arn:AWS::Partition:execute-api:eu-west-1:AWS::AccountId:abc123/*",
        "arn:aws:lambda:us-east-1:123456789012:function:orders",
    ],
)
def test_only_turns_and_sweeps_can_call_an_agent(resource):
    assert holders(everything(), resource) == {"turns", "sweeps"}


def test_hosted_agents_reach_only_the_models_tools_and_knowledge_that_they_name():
    here = "AWS::Region:AWS::AccountId"
    converse = {"bedrock:InvokeModelWithResponseStream"}
    services = ("bedrock:", "lambda:", "logs:Filter", "cloudwatch:")
    grants = everything().grants("turns")
    assert {resource: actions for resource, actions in grants.items() if min(actions).startswith(services)} == {
        f"arn:AWS::Partition:bedrock:{here}:inference-profile/us.amazon.nova-pro-v1:0": converse,
        "arn:AWS::Partition:bedrock:*::foundation-model/amazon.nova-pro-v1:0": converse,
        "arn:AWS::Partition:bedrock:eu-west-1::foundation-model/amazon.nova-micro-v1:0": converse,
        f"arn:AWS::Partition:bedrock:{here}:knowledge-base/ABCDE12345": {"bedrock:Retrieve"},
        "arn:aws:lambda:us-east-1:123456789012:function:orders": {"lambda:InvokeFunction"},
        f"arn:AWS::Partition:logs:{here}:log-group:/ecs/orders-*:*": {"logs:FilterLogEvents"},
    }


def test_the_sweep_reads_no_index_by_person_and_takes_only_intakes_dead_letters():
    grants = default().grants("sweeps")
    assert {resource for resource in grants if "/index/" in resource or "DeadLetters" in resource} == {
        "StateTable/index/due",
        "StateTable/index/expiry",
        "RatesTable/index/expiry",
        "AuditTable/index/time",
        "IntakeDeadLetters",
    }


def test_code_in_a_vpc_cannot_use_the_network_actions_that_lambda_needs():
    statements = everything().statements(everything().functions["turns"]["Role"])
    [denied] = [statement for statement in statements if statement["Effect"] == "Deny"]
    assert set(denied["Action"]) == everything().grants("turns")["*"] - TRACE
    assert "lambda:SourceFunctionArn" in denied["Condition"]["ArnLike"]


def test_hundreds_of_secrets_are_each_named_and_stay_within_iams_quotas(tmp_path):
    stack = synthesize("Threadwire", config_with_tokens(tmp_path, 400), Settings())
    assert all(secret(f"Threadwire/default/team-{number}/token") in stack.grants("turns") for number in (0, 200, 399))
    policies = stack.all("IAM::ManagedPolicy")
    assert 1 < len(policies) <= 10
    for policy in policies:
        [statement] = policy["PolicyDocument"]["Statement"]
        document = policy["PolicyDocument"] | {
            "Statement": [statement | {"Resource": [*map(text, statement["Resource"])]}]
        }
        written = json.dumps(document, separators=(",", ":")).replace("AWS::Partition", "aws-us-gov")
        assert len(written.replace("AWS::Region", "ap-southeast-1").replace("AWS::AccountId", "1" * 12)) <= 6144


def test_more_secrets_than_a_role_can_list_are_refused_with_the_fix(tmp_path):
    with pytest.raises(CannotDeploy, match="Share secrets between Bindings"):
        synthesize("Threadwire", config_with_tokens(tmp_path, 700), Settings())


def test_a_signed_agent_that_iam_cannot_be_told_about_is_refused_with_the_fix(tmp_path):
    example = (ROOT / "config/threadwire.yaml").read_text()
    signed = example.replace("dialect: a2a", "auth: {sigv4: {service: execute-api, region: us-east-1}}")
    (tmp_path / "threadwire.yaml").write_text(signed)
    with pytest.raises(CannotDeploy, match=r"default/sre: spec\.auth\.sigv4\.resourceArn: is required"):
        synthesize("Threadwire", tmp_path, Settings())


def test_a_function_url_needs_only_its_functions_arn(tmp_path):
    arn = "arn:aws:lambda:eu-west-1:123456789012:function:sre"
    example = (ROOT / "config/threadwire.yaml").read_text()
    signed = example.replace("dialect: a2a", f'auth: {{sigv4: {{resourceArn: "{arn}"}}}}')
    (tmp_path / "threadwire.yaml").write_text(
        re.sub(r"url: \S+", "url: https://a1.lambda-url.eu-west-1.on.aws/", signed)
    )
    grants = synthesize("Threadwire", tmp_path, Settings()).grants("turns")
    assert grants[arn] == {"lambda:InvokeFunction", "lambda:InvokeFunctionUrl"}
