"""Two stacks, put by real `cdk deploy` into one emulated account that enforces IAM and has a Lambda quota of 10."""

import io
import json
import time
import zipfile
from contextlib import contextmanager

import pytest

from tests.infrastructure.templates import Template
from tests.infrastructure.watched import emitted_series, watched_series
from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.commands import threadwire
from tests.support.deployed import ROOT, Account
from tests.support.http_stub import as_json, event_stream, stub
from tests.support.sandbox import Thread, config_for, resource, wait_for, write_config
from tests.support.slack import slack_api
from threadwire.adapters.aws import audit_stream, file_bucket, items
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.core.base import limits, resources
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import Save
from threadwire.core.chat.ids import ThreadId
from threadwire.core.slack import requests
from threadwire.core.thread.head import Head
from threadwire_cdk import outputs
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import BOT_TOKEN, CHANNEL, LEAD, Workspace
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, Courier, encode, signature_headers

HOSTED_ANSWER = "The order has shipped."

# A function that makes one call with the role that it is given.
CALLER = """
import botocore.session
from botocore.exceptions import ClientError

def handler(event, _context):
    try:
        getattr(botocore.session.get_session().create_client(event["service"]), event["call"])(**event["with"])
    except ClientError as error:
        return error.response["Error"]["Code"]
    return "allowed"
"""


class Deployment:
    """A stack, and the Slack workspace that it serves."""

    def __init__(self, stack, slack):
        self.stack, self.slack = stack, slack

    def thread(self, posted):
        return Thread(self, posted.channel, posted.ts)

    def table(self, name):
        return self.stack.variables[resources.table_variable(name)]

    def report(self):
        logs = [f"{name}:\n{self.stack.log(name)[-3000:]}" for name in self.stack.functions]
        return "\n".join([*logs, *self.stack.account.denials()])


@contextmanager
def deployment(account, folder, config, secrets, **settings):
    slack = Workspace(rate_limits=False)
    with slack_api(slack) as api:
        stack = account.deploy(ROOT, config=write_config(folder, config), slackApi=api, **settings)
        deployed = Deployment(stack, slack)
        body, content_type = encode({"type": "url_verification", "challenge": "hello"})
        headers = {"Content-Type": content_type} | signature_headers(body, SIGNING_SECRET, time.time())
        deployed.reply_without_secrets = loopback.request(stack.url("/slack/events"), body, headers)
        deployed.refuses_until = time.monotonic() + limits.MISSING_SECRET_CACHE
        deployed.log_without_secrets = wait_for(lambda: stack.log("slack_events"))
        for path, value in {"slack/signingSecret": SIGNING_SECRET, "slack/botToken": BOT_TOKEN, **secrets}.items():
            stack.put_secret(f"default/{path}", value)
        courier = Courier(stack.url("/slack/events"), retry_waits=[1] * 10)
        slack.listeners.append(courier)
        yield deployed
        courier.close()


@pytest.fixture(scope="module")
def account():
    with Account() as account:
        yield account


@pytest.fixture(scope="module")
def agent():
    return shared(sdk1_agent)


@pytest.fixture(scope="module")
def main(account, agent, tmp_path_factory):
    binding = {"interactions": {"toolApprovals": True}, "identity": {"tokenSecretRef": {"name": "agent"}}}
    binding["limits"] = {"maxCostPerDay": 100}  # so that each turn sums the day's spend, which needs a grant
    config, folder = config_for(agent, binding=binding), tmp_path_factory.mktemp("main")
    with deployment(account, folder, config, {"agent/token": "agents-token"}, auditRetention="400d") as deployed:
        yield deployed


def model_reply(request):
    if request.method == "GET":
        return as_json({"object": "list", "data": [{"id": "small"}]})
    choice = {"index": 0, "delta": {"role": "assistant", "content": HOSTED_ANSWER}, "finish_reason": "stop"}
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "small", "choices": [choice]}
    usage = {"usage": {"prompt_tokens": 90, "completion_tokens": 5, "total_tokens": 95}}
    return event_stream([b"data: %b\n\n" % json.dumps(chunk | usage).encode(), b"data: [DONE]\n\n"])


@pytest.fixture(scope="module")
def staging(account, tmp_path_factory):
    """A hosted agent, a webhook and CloudWatch alarms."""
    triggers = [
        {"type": "mention"},
        {"type": "alert", "source": "alertmanager", "tokenSecretRef": {"name": "hook"}},
        {"type": "alert", "source": "cloudwatch", "alarms": {"names": ["orders-*"]}},
    ]
    with stub(model_reply) as model:
        hosted = resource("Agent", "helper", {"model": {"provider": "openai", "url": model.url, "name": "small"}})
        binding = {"agent": {"agentRef": {"name": "helper"}}, "chat": {"triggers": triggers}}
        config, folder = config_for(binding=binding, extra=[hosted]), tmp_path_factory.mktemp("staging")
        with deployment(account, folder, config, {"hook/token": "hooks-token"}, stack="Staging") as deployed:
            yield deployed


@pytest.fixture(autouse=True)
def denials(account):
    """What IAM has refused during this test. Unless the test takes them, there must be none."""
    seen = len(account.denials())

    def take():
        nonlocal seen
        new = account.denials()[seen:]
        seen += len(new)
        return new

    yield take
    assert take() == []


def test_the_deploy_prints_slacks_request_url_and_what_is_next(main):
    url = main.stack.outputs[outputs.SLACK_REQUEST_URL]
    assert url.endswith("/slack/events")
    assert f"Threadwire.{outputs.SLACK_REQUEST_URL} = {url}" in main.stack.printed
    assert "`threadwire secret set`" in main.stack.printed


def test_before_the_secrets_are_set_slack_is_told_to_try_again(main):
    assert main.reply_without_secrets.status == 503


def test_a_secret_that_is_not_set_is_called_missing_though_iam_answers_first(main):
    assert "SecretMissing" in main.log_without_secrets


def test_the_queues_are_capped_to_fit_a_new_accounts_quota(account, main):
    def caps(function):
        name = main.stack.functions[function]["FunctionName"]
        mappings = account.client("lambda").list_event_source_mappings(FunctionName=name)["EventSourceMappings"]
        return sorted(int(mapping["ScalingConfig"]["MaximumConcurrency"]) for mapping in mappings)

    assert {name: caps(name) for name in resources.WORKERS} == {"intake": [2], "turns": [2, 3], "outbox": [2]}
    assert main.stack.variables[resources.CAPACITY] == "3"


def test_a_mention_and_a_reply_are_answered_in_one_context(main, agent):
    before = len(agent.runs)
    thread = main.thread(main.slack.mention("Why is checkout slow?"))
    thread.wait_for_answer(ANSWER)
    thread.reply("say Still here.")
    thread.wait_for_answer("Still here.")
    first, second = agent.runs[before:]
    assert first.context_id == second.context_id
    assert len(thread.answers) == 2


def subscriber(account, name, service):
    """The ARN of a new queue that the service may send to, and a call that gives its next message, if it has one."""
    sqs = account.client("sqs")
    queue = sqs.create_queue(QueueName=name)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    allowed = {"Effect": "Allow", "Principal": {"Service": f"{service}.amazonaws.com"}, "Action": "sqs:SendMessage"}
    policy = {"Statement": [allowed | {"Resource": arn}]}
    sqs.set_queue_attributes(QueueUrl=queue, Attributes={"Policy": json.dumps(policy)})

    def receive():
        messages = sqs.receive_message(QueueUrl=queue, WaitTimeSeconds=1).get("Messages")
        return messages and json.loads(messages[0]["Body"])

    return arn, receive


def test_an_approval_runs_the_tool_and_is_published_on_eventbridge(account, main):
    events, (arn, receive) = account.client("events"), subscriber(account, "siem", "events")
    pattern = {"source": [audit_stream.SOURCE], "detail": {"stack": ["Threadwire"], "person": [LEAD]}}
    events.put_rule(Name="subscriber", EventPattern=json.dumps(pattern))
    events.put_targets(Rule="subscriber", Targets=[{"Id": "queue", "Arn": arn}])

    thread = main.thread(main.slack.mention("approve"))
    # Slack does not retry a press, so it must not meet the worker that remembers the secret as missing.
    time.sleep(max(0, main.refuses_until - time.monotonic()))
    thread.press("Approve", user=LEAD)
    thread.wait_for_answer("Restarted db1.")

    event = thread.wait_for(receive)
    assert event["detail-type"] == audit_stream.DETAIL_TYPE
    assert thread.ts in event["detail"]["thread"]


def test_one_id_joins_a_mentions_log_lines_and_none_holds_its_text_or_a_secret(main):
    thread = main.thread(main.slack.mention("say Marzipan."))
    thread.wait_for_answer("Marzipan.")
    log = thread.wait_for(lambda: (log := main.stack.log("turns")) and thread.ts in log and log)
    lines = [json.loads(line) for line in log.splitlines() if thread.ts in line and line.startswith("{")]
    assert any(line["correlation_id"] in main.stack.log("slack_events") for line in lines if line["correlation_id"])
    whole = "\n".join(map(main.stack.log, main.stack.functions))
    assert not [text for text in ("Marzipan", BOT_TOKEN, SIGNING_SECRET, "agents-token") if text in whole]


def test_the_sweep_gives_a_dead_letter_another_try(account, main):
    listeners, main.slack.listeners = main.slack.listeners, []
    posted = main.slack.mention("say Found again.")
    main.slack.listeners = listeners
    source, payload, group = requests.worth_queueing(posted.envelopes[0])
    account.client("sqs").send_message(
        QueueUrl=main.stack.variables[resources.queue_variable("intake", dead=True)],
        MessageBody=QueuedEvent(source, payload, "0" * 32, time.time()).dumps(),
        MessageGroupId=group,
        MessageDeduplicationId="dead",
    )
    main.stack.invoke("sweeps", {"sweep": "due"})
    main.thread(posted).wait_for_answer("Found again.")


def test_the_sweep_erases_audit_entries_past_their_retention(account, main):
    dynamodb, table = account.client("dynamodb"), main.table("audit")
    entries = [AuditEntry(at=time.time() - days * limits.DAY, event="turn", thread="C1/1.0") for days in (401, 399)]
    for entry in entries:
        dynamodb.put_item(TableName=table, Item=items.encode(entry, "revision"))
    main.stack.invoke("sweeps", {"sweep": "retention"})
    found = [dynamodb.get_item(TableName=table, Key=items.key_attributes(entry.key())) for entry in entries]
    assert ["Item" in reply for reply in found] == [False, True]


def test_the_probes_reach_slack_and_the_agent(main):
    main.stack.invoke("sweeps", {"sweep": "probes"})
    [status] = main.stack.invoke("sweeps", {"ask": "probes"})["statuses"]
    assert status["conditions"]["Ready"]["status"] == "True", status


def test_a_second_deployment_answers_with_a_hosted_agent(main, staging):
    assert "`threadwire secret set --stack Staging`" in staging.stack.printed
    staging.thread(staging.slack.mention("Where is order 7?")).wait_for_answer(HOSTED_ANSWER)
    assert not any(HOSTED_ANSWER in message.visible_text for message in main.slack.messages.values())


def test_a_file_is_kept_in_the_bucket_until_the_sweep_erases_its_thread(account, staging):
    def kept():
        listing = account.client("s3").list_objects_v2(Bucket=staging.stack.variables[file_bucket.BUCKET])
        return listing["KeyCount"]

    posted = staging.slack.mention("What is wrong?", files=[staging.slack.file("app.log", b"ERROR disk full\n")])
    staging.thread(posted).wait_for_answer(HOSTED_ANSWER)
    assert kept() == 1
    store = DynamoDb(account.client("dynamodb"), staging.stack.variables, SystemRuntime())
    key = Head.key_of(ThreadId.of(posted.channel, posted.ts))
    head = wait_for(lambda: (head := store.get(Head, key)).due is None and head)
    head.keep_until = 1
    store.commit(Save(head))
    staging.stack.invoke("sweeps", {"sweep": "retention"})
    assert (kept(), store.get(Head, key)) == (0, None)


def investigation_of(deployed, alert):
    def posted():
        return [root for root in deployed.slack.roots(CHANNEL) if root.ours and alert in root.visible_text]

    [root] = wait_for(posted, explain=deployed.report)
    return deployed.thread(root)


def test_a_webhook_with_its_token_becomes_an_investigation(staging):
    alert = {"status": "firing", "labels": {"alertname": "DiskFull"}, "startsAt": "2026-01-01T00:00:00Z"}
    group = {"version": "4", "groupKey": "disk", "status": "firing", "groupLabels": alert["labels"], "alerts": [alert]}
    url, body = (
        staging.stack.url("/hooks/default/payments"),
        json.dumps(group | {"commonLabels": alert["labels"]}).encode(),
    )
    assert loopback.request(url, body, {"Authorization": "Bearer wrong"}).status == 401
    assert loopback.request(url, body, {"Authorization": "Bearer hooks-token"}).status // 100 == 2
    investigation_of(staging, "DiskFull").wait_for_answer(HOSTED_ANSWER)


def test_a_hooks_old_token_works_after_secret_set_until_it_is_revoked(account, staging, monkeypatch):
    def store(value, *options):
        return threadwire("secret", "set", "hook/token", "--stack=Staging", *options, stdin=value).out

    def opens(token):
        url = staging.stack.url("/hooks/default/payments")
        return loopback.request(url, b"not an alert", {"Authorization": f"Bearer {token}"}).status != 401

    account.act_as_administrator(monkeypatch)
    assert "accepts the previous value for 24 hours" in store("second")
    wait_for(lambda: opens("second"))
    assert opens("hooks-token")
    assert "previous value" not in store("third", "--revoke")
    wait_for(lambda: opens("third"))
    assert not opens("second")


def test_a_watched_cloudwatch_alarm_becomes_an_investigation(account, staging):
    cloudwatch = account.client("cloudwatch")
    metric = {"Namespace": "Shop", "MetricName": "Errors", "Statistic": "Sum", "Period": 60}
    rule = {"EvaluationPeriods": 1, "Threshold": 1, "ComparisonOperator": "GreaterThanThreshold"}
    for name in ("search-errors", "orders-errors"):
        cloudwatch.put_metric_alarm(AlarmName=name, **metric, **rule)
        cloudwatch.set_alarm_state(AlarmName=name, StateValue="ALARM", StateReason="Threshold Crossed")
    investigation_of(staging, "orders-errors").wait_for_answer(HOSTED_ANSWER)
    assert not any("search-errors" in root.visible_text for root in staging.slack.roots(CHANNEL))


def test_an_alarm_of_the_stacks_own_reaches_a_subscriber_with_what_to_do(account, main):
    arn, receive = subscriber(account, "pager", "sns")
    account.client("sns").subscribe(TopicArn=main.stack.outputs[outputs.ALARM_TOPIC], Protocol="sqs", Endpoint=arn)
    alarm = {"AlarmName": "Threadwire-IntakeDeadLetters", "StateValue": "ALARM", "StateReason": "A drill"}
    account.client("cloudwatch").set_alarm_state(**alarm)
    assert "threadwire redrive" in wait_for(receive)["Message"]


def test_what_the_running_functions_count_is_what_the_dashboard_reads(account, main):
    main.thread(main.slack.mention("say Counted.")).wait_for_answer("Counted.")
    main.stack.invoke("sweeps", {"sweep": "probes"})

    def emitted():
        series = emitted_series("\n".join(map(main.stack.log, main.stack.functions)))
        return series if {"Turns", "TimeToFirstText", "BindingsNotReady"} <= {each[1] for each in series} else None

    assert wait_for(emitted, explain=main.report) <= watched_series(Template("Threadwire", account.assembly))


@pytest.fixture(scope="module")
def call_as(account, main):
    """Makes a call with the role of one of the main stack's functions. Gives "allowed", or the error's code."""
    lambda_, code = account.client("lambda"), io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr("caller.py", CALLER)
    for name in ("slack_events", "turns"):
        function = main.stack.functions[name]
        lambda_.create_function(
            FunctionName=f"as-{name}",
            Runtime=function["Runtime"],
            Role=function["Role"],
            Layers=[layer["Arn"] for layer in function["Layers"]],
            Handler="caller.handler",
            Code={"ZipFile": code.getvalue()},
            Timeout=60,
        )

    def call(function, service, call, **parameters):
        event = {"service": service, "call": call, "with": parameters}
        return json.load(lambda_.invoke(FunctionName=f"as-{function}", Payload=json.dumps(event))["Payload"])

    return call


def test_slack_events_reads_its_signing_secret_but_neither_the_bot_token_nor_a_table(main, staging, call_as, denials):
    def read_secret(name):
        return call_as("slack_events", "secretsmanager", "get_secret_value", SecretId=name)

    key = {"pk": {"S": "any"}, "sk": {"S": "any"}}
    assert read_secret("Threadwire/default/slack/signingSecret") == "allowed"
    refused = [
        *map(read_secret, ["Threadwire/default/slack/botToken", "Staging/default/slack/signingSecret"]),
        *(call_as("slack_events", "dynamodb", "get_item", TableName=main.table(t), Key=key) for t in resources.TABLES),
    ]
    assert refused == ["AccessDeniedException"] * 5
    assert len(denials()) == 5


def test_turns_deletes_from_its_state_but_not_from_the_audit_log_or_another_deployment(main, staging, call_as, denials):
    def delete_from(table):
        return call_as("turns", "dynamodb", "delete_item", TableName=table, Key={"pk": {"S": "a"}, "sk": {"S": "a"}})

    tables = [main.table("state"), main.table("audit"), staging.table("state")]
    assert [*map(delete_from, tables)] == ["allowed", "AccessDeniedException", "AccessDeniedException"]
    assert len(denials()) == 2


def test_removing_a_deployment_keeps_its_tables_and_leaves_the_other_working(account, main, staging):
    """It is last, since it takes `staging` away."""
    cloudformation = account.client("cloudformation")
    cloudformation.delete_stack(StackName="Staging")
    cloudformation.get_waiter("stack_delete_complete").wait(StackName="Staging", WaiterConfig={"Delay": 1})
    assert not account.client("sqs").list_queues(QueueNamePrefix="Staging").get("QueueUrls")
    assert set(map(staging.table, resources.TABLES)) <= set(account.client("dynamodb").list_tables()["TableNames"])
    main.thread(main.slack.mention("say Untouched.")).wait_for_answer("Untouched.")
