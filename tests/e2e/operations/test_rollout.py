"""A company's first day, on one stack in an emulated account that enforces IAM.

A newcomer with an installed wheel runs `threadwire setup`, and another takes the manual's steps by hand. Then the stack
is operated. Each test starts where the one before it ended.
"""

import json
import os
import re
import shlex
import subprocess
from contextlib import ExitStack, closing

import pytest
import yaml

from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.commands import examples, on_a_terminal, threadwire
from tests.support.deployed import Account, Stack, cdk_command
from tests.support.installed import installed_wheel
from tests.support.sandbox import Thread, resource, wait_for, write_config
from tests.support.slack import slack_api
from threadwire.adapters.aws import config_bucket, file_bucket
from threadwire.core.base import resources
from threadwire.core.base.bucket import file_key
from threadwire_cdk import outputs, packaging
from threadwire_sandbox import loopback
from threadwire_sandbox.emulator import ACCOUNT, REGION
from threadwire_sandbox.slack import (
    ALERTS,
    BOT_TOKEN,
    BOT_USER,
    CHANNEL,
    CONFIGURATION_TOKEN,
    ENGINEER,
    LEAD,
    Workspace,
)
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, Courier, encode, signature_headers

EXAMPLE_LINK = "https://example.slack.com/archives/C0123456789/p1700000000123456"
SECOND = resource("Binding", "second", {"agent": {"backendRef": {"name": "assistant"}}, "chat": {"channel": ALERTS}})
SILENT_DEPLOY = 240  # seconds for which the CDK may print nothing

pytestmark = pytest.mark.timeout(900)


class Reader:
    """Types the page's commands in order, with their own values in place of the examples."""

    def __init__(self, account, values):
        _install, *blocks = examples("getting-started.md")
        self.left = [line for block in blocks for line in block]
        self.values = values
        path = os.pathsep.join([str(installed_wheel().parent), str(cdk_command().parent), os.environ["PATH"]])
        self._environment = account.environment | {"PATH": path}
        self.folder = None

    def run(self, expected):
        options = {"cwd": self.folder, "env": self._environment, "stdin": subprocess.DEVNULL}
        done = subprocess.run(self._next(expected), capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def answer(self, expected, answers, *options):
        command = [*self._next(expected), *options]
        code, screen = on_a_terminal(command, answers, SILENT_DEPLOY, cwd=self.folder, env=self._environment)
        assert code == 0, screen[-4000:]
        return screen

    def _next(self, expected):
        line = self.left.pop(0)
        assert line.startswith(expected)
        return [self.values.get(word, word) for word in shlex.split(line)]


class Journey:
    def __init__(self, account, slack, slack_url, cleanup):
        self.account, self.slack, self._cleanup = account, slack, cleanup
        # All that is done besides the page: the functions run on this machine, and call the stand-in.
        self.settings = {"slackApi": slack_url, "architecture": packaging.host_architecture()}
        values = {
            "aws://123456789012/us-east-1": f"aws://{ACCOUNT}/{REGION}",
            "https://agents.example.com/sre": shared(sdk1_agent).url,
            "C0123456789": CHANNEL,
        }
        self._reader = Reader(account, values)

    def set_up(self, folder):
        self.folder = self._reader.folder = folder
        answers = [
            ("A2A agent", shared(sdk1_agent).url),
            ("bearer token", ""),
            ("Slack channel", CHANNEL),
            ("alarms go", "oncall@example.com"),
            ("Go ahead?", "y"),
            ("Configuration token (", "xoxe.xoxp-1-expired"),
            ("Configuration token (", CONFIGURATION_TOKEN),
            ("OAuth & Permissions", self._install_the_app),
            ("/invite", ""),
            ("say hello", self._say_hello),
        ]
        options = [f"--setting={key}={value}" for key, value in self.settings.items()]
        self.setup = self._reader.answer("threadwire setup", answers, *options)

    def _install_the_app(self):
        [self.app] = self.slack.apps.values()
        self.slack.scopes = set(self.app["oauth_config"]["scopes"]["bot"])
        self.stack = Stack(self.account)
        courier = Courier(self.stack.url("/slack/events"), retry_waits=[1] * 20)
        self.slack.listeners.append(self._cleanup.enter_context(closing(courier)))
        return BOT_TOKEN

    def _say_hello(self):
        self.first = self.slack.mention("hello")
        return ""

    def by_hand(self, folder):
        """The stack is there already, which saves a second one. Its secrets are taken away, to be stored again."""
        reader = self._reader
        reader.folder = folder
        for key in ("signingSecret", "botToken"):
            self.account.client("secretsmanager").delete_secret(SecretId=f"Threadwire/default/slack/{key}")
        reader.run("cdk bootstrap")
        reader.run("threadwire init")
        reader.run("threadwire check")
        written = json.loads((folder / "cdk.json").read_text())
        written["context"]["threadwire"] |= self.settings | {"alarmEmail": "oncall@example.com"}
        (folder / "cdk.json").write_text(json.dumps(written | {"requireApproval": "never"}))
        deployed = reader.run("cdk deploy")
        self.deploy = deployed.stdout + deployed.stderr  # the CDK logs to stdout where CI is set, else to stderr
        self.manifest = json.loads(reader.run("threadwire manifest").stdout)
        answers = [("Basic Information", SIGNING_SECRET), ("OAuth & Permissions", BOT_TOKEN)]
        self.secret_set = reader.answer("threadwire secret set", answers)
        self.doctor = reader.run("threadwire doctor").stdout
        self.root = self.answered(CHANNEL)
        reader.values[EXAMPLE_LINK] = self.slack.link_to(self.root)
        self.thread = reader.run("threadwire thread").stdout
        assert reader.left == []

    def answered(self, channel):
        root = self.slack.mention("hello", channel=channel)
        Thread(self, root.channel, root.ts).wait_for_answer(ANSWER)
        return root

    def report(self):
        return "\n".join([*(self.stack.log(name)[-2000:] for name in resources.WORKERS), *self.account.denials()])


@pytest.fixture(scope="module")
def journey(tmp_path_factory):
    slack = Workspace(rate_limits=False)
    with Account(bootstrap=False) as account, slack_api(slack) as slack_url, ExitStack() as cleanup:
        journey = Journey(account, slack, slack_url, cleanup)
        journey.set_up(tmp_path_factory.mktemp("setup"))
        journey.by_hand(tmp_path_factory.mktemp("by-hand"))
        yield journey
        assert account.denials() == []


@pytest.fixture
def operator(journey, monkeypatch):
    """The test's own process, in the newcomer's folder and with their credentials."""
    monkeypatch.chdir(journey.folder)
    for name, value in journey.account.environment.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)


def test_setup_ends_in_one_answer_from_one_app_that_has_the_deployed_url(journey):
    assert [message.visible_text for message in journey.slack.answers(CHANNEL, journey.first.ts)] == [ANSWER]
    assert list(journey.slack.apps.values()) == [journey.manifest]
    assert re.search(r"(?s)refuses the configuration token.*No problem found.*The agent has answered", journey.setup)


def test_setup_subscribes_the_address_to_the_alarms(journey):
    topic = journey.stack.outputs[outputs.ALARM_TOPIC]
    subscriptions = journey.account.client("sns").list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"]
    assert [each["Endpoint"] for each in subscriptions] == ["oncall@example.com"]


def test_setup_shows_no_secret_and_leaves_none_in_the_folder(journey):
    files = [path for path in journey.folder.rglob("*") if path.is_file() and "cdk.out" not in path.parts]
    everything = journey.setup + "".join(path.read_text() for path in files)
    assert [secret for secret in (CONFIGURATION_TOKEN, BOT_TOKEN, SIGNING_SECRET) if secret in everything] == []


def test_the_steps_by_hand_end_in_one_answer_with_only_the_manifests_scopes(journey):
    assert [message.visible_text for message in journey.slack.answers(CHANNEL, journey.root.ts)] == [ANSWER]
    assert [call.method for call in journey.slack.calls if call.error == "missing_scope"] == []
    assert journey.account.denials() == []


def test_each_step_says_what_the_reader_needs(journey):
    url = journey.stack.outputs[outputs.SLACK_REQUEST_URL]
    assert "threadwire secret set" in journey.deploy
    assert journey.manifest["settings"]["event_subscriptions"]["request_url"] == url
    assert journey.doctor.endswith("No problem found.\n")
    assert "config is what is live" in journey.doctor
    assert "3 turns run at once" in journey.doctor
    assert "message_accepted" in journey.thread


def test_a_typed_secret_never_shows(journey):
    assert journey.secret_set.count("Stored Threadwire/default/slack/") == 2
    assert BOT_TOKEN not in journey.secret_set
    assert SIGNING_SECRET not in journey.secret_set


def test_status_shows_what_the_deployed_sweep_found(journey, operator):
    journey.stack.invoke("sweeps", {"sweep": "probes"})
    result = threadwire("status", "--json")
    assert (result.code, result.json_lines[0]["conditions"]["Ready"]["status"]) == (0, "True")


def test_a_pause_and_a_resume_are_audited_under_the_operators_aws_identity(journey, operator):
    assert [threadwire(command, "assistant").code for command in ("pause", "resume")] == [0, 0]
    identity = journey.account.client("sts").get_caller_identity()["Arn"]
    entries = threadwire("audit", "--binding", "assistant", "--json").json_lines[-2:]
    assert [(entry["event"], entry["details"]["operator"]) for entry in entries] == [
        ("binding_paused", identity),
        ("binding_resumed", identity),
    ]


def test_redrive_empties_a_deployed_dead_letter_queue(journey, operator):
    journey.account.client("sqs").send_message(
        QueueUrl=journey.stack.variables[resources.queue_variable("turns", dead=True)],
        MessageBody=json.dumps({"v": 1, "thread": f"{CHANNEL}/{journey.root.ts}", "repair": False}),
        MessageGroupId="group",
        MessageDeduplicationId="once",
    )
    assert "turns: replayed 1 dead letter." in threadwire("redrive").out
    assert "turns: no dead letters." in threadwire("redrive").out


def test_usage_counts_both_turns(operator):
    [row] = json.loads(threadwire("usage", "--json").out)
    assert (row["binding"], row["turns"], row["people"]) == ("default/assistant", 2, 1)


def test_forget_erases_a_person_from_the_deployed_tables_and_bucket(journey, operator):
    s3, bucket = journey.account.client("s3"), journey.stack.variables[file_bucket.BUCKET]
    s3.put_object(Bucket=bucket, Key=file_key(f"{CHANNEL}/{journey.root.ts}", "F1"), Body=b"a log")
    wait_for(lambda: threadwire("forget", ENGINEER, "--audit", "--yes").code == 0)
    for table in resources.TABLES:
        name = journey.stack.variables[resources.table_variable(table)]
        assert ENGINEER not in str(journey.account.client("dynamodb").scan(TableName=name)["Items"])
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--stack", "Treadwire"], f"There is no stack Treadwire in {REGION}."),
        (["--region", "eu-west-1"], "There is no stack Threadwire in eu-west-1."),
        (["--stack", "CDKToolkit"], "holds no Threadwire"),
    ],
)
def test_the_wrong_stack_or_region_is_one_line(operator, options, said):
    assert said in threadwire("doctor", *options).refusal


def test_doctor_notices_a_config_that_is_not_live_yet(journey, operator, tmp_path):
    changed = (journey.folder / "config/threadwire.yaml").read_text().replace(CHANNEL, "C0OTHER")
    (tmp_path / "threadwire.yaml").write_text(changed)
    assert "differs from what is live." in threadwire("doctor", "--config", tmp_path).out


def test_doctor_names_a_signing_secret_that_is_not_the_apps_until_it_is_replaced(journey, operator):
    body, content_type = encode({"type": "url_verification", "challenge": "x"})
    headers = {"Content-Type": content_type, **signature_headers(body, "regenerated", journey.slack.clock())}
    assert loopback.request(journey.stack.url("/slack/events"), body, headers).status == 401
    wait_for(lambda: "wrong signature" in threadwire("doctor").out, explain=lambda: journey.stack.log("slack_events"))
    threadwire("secret", "set", "slack/signingSecret", stdin="regenerated")
    assert threadwire("doctor").code == 0
    threadwire("secret", "set", "slack/signingSecret", stdin=SIGNING_SECRET)


@pytest.fixture
def edited(journey, operator, tmp_path_factory):
    """Makes a copy of the config that setup wrote, with more resources or with changes to its Binding."""

    def copy(extra=(), **spec):
        *others, binding = yaml.safe_load_all((journey.folder / "config/threadwire.yaml").read_text())
        binding["spec"] |= spec
        return write_config(tmp_path_factory.mktemp("config"), [*others, binding, *extra])

    return copy


def apply(*arguments):
    result = threadwire("apply", *arguments)
    assert result.code == 0, result
    return result.out


def live_bindings():
    return [each["binding"] for each in threadwire("status", "--json").json_lines]


def test_a_diff_and_a_refused_or_faulty_config_change_nothing(journey, edited):
    assert "+ Binding default/second\n" in apply("--diff", "--config", edited(extra=[SECOND]))
    with_secret = edited(extra=[SECOND], identity={"tokenSecretRef": {"name": "new"}})
    refused = threadwire("apply", "--config", with_secret)
    assert (refused.code, "needs a grant to read the secret default/new/token" in refused.err) == (1, True)
    assert threadwire("apply", "--config", edited(chat={"channel": "#ops"})).code == 2
    assert "nothing to roll back" in threadwire("apply", "--rollback").refusal
    assert "is already live" in apply("--config", edited())
    assert live_bindings() == ["default/assistant"]


def test_a_new_channel_is_served_by_functions_that_were_already_running(journey, edited):
    journey.answered(CHANNEL)
    assert "Applied 1 change" in apply("--config", edited(extra=[SECOND]))
    journey.answered(ALERTS)


def test_after_one_apply_an_incidents_channel_is_served_with_no_command_and_a_strangers_is_not(journey, edited):
    channels = {"names": ["incident-*"], "addedBy": {"users": [LEAD]}, "join": True}
    incidents = resource("Binding", "incidents", SECOND["spec"] | {"chat": {"channels": channels}})
    assert "The Slack app now also needs" in apply("--config", edited(extra=[SECOND, incidents]))
    journey.slack.scopes.add("channels:join")
    fake = journey.slack.create_channel("incident-fake", user=ENGINEER)
    journey.slack.invite(fake, user=ENGINEER)
    real = journey.slack.create_channel("incident-7", user=LEAD)
    wait_for(lambda: BOT_USER in journey.slack.channels[real].members, explain=journey.report)
    journey.slack.invite(real, ENGINEER, user=LEAD)
    journey.answered(real)
    serves = {each["binding"]: each["serves"] for each in threadwire("status", "--json").json_lines}[
        "default/incidents"
    ]
    assert [[each["id"] for each in serves[which]] for which in ("admitted", "refused")] == [[real], [fake]]


def test_a_rollback_undoes_the_latest_apply_and_both_are_audited(journey, edited):
    assert "- Binding default/incidents\n" in apply("--rollback")
    assert live_bindings() == ["default/assistant", "default/second"]
    entries = [entry for entry in threadwire("audit", "--json").json_lines if entry["event"].startswith("config_")]
    assert [(entry["event"], entry["details"]["resources"]) for entry in entries] == [
        ("config_applied", ["Binding default/second"]),
        ("config_applied", ["Binding default/incidents"]),
        ("config_rolled_back", ["Binding default/incidents"]),
    ]
    assert all(entry["details"]["operator"].startswith("arn:") for entry in entries)


def test_a_deploy_from_an_old_copy_fails_and_leaves_the_applied_config_live_until_it_is_told_to(journey, edited):
    triggers = [{"type": "mention"}, {"type": "alert", "source": "cloudwatch", "alarms": {"names": ["orders-*"]}}]
    old_copy = edited(feedback={"enabled": True}, chat={"channel": CHANNEL, "triggers": triggers})
    with pytest.raises(AssertionError, match=r"(?s)would undo.*Binding default/second") as failure:
        journey.account.deploy(journey.folder, config=old_copy)
    journey.answered(ALERTS)

    stack = journey.account.deploy(
        journey.folder, config=old_copy, discardApplied=re.search(r"discardApplied=(\w+)", str(failure.value))[1]
    )
    assert live_bindings() == ["default/assistant"]
    assert "nothing to roll back" in threadwire("apply", "--rollback").refusal
    kept = journey.account.client("s3").list_object_versions(Bucket=stack.variables[config_bucket.BUCKET])["Versions"]
    assert [each["Key"] for each in kept] == [f"{stack.variables[config_bucket.DEPLOY]}/deployed.json"]


def test_selftest_finds_that_all_holds_and_leaves_nothing_in_the_channel(journey, operator, tmp_path):
    before = journey.slack.roots(CHANNEL)
    result = threadwire("selftest", "--channel", CHANNEL, "--report", tmp_path / "report.json")
    assert result.code == 0, result.out
    outcomes = {each["check"]: each["outcome"] for each in json.loads((tmp_path / "report.json").read_text())["checks"]}
    assert (outcomes["take_over"], outcomes["alarm"]) == ("held", "held")
    assert {check: outcome for check, outcome in outcomes.items() if outcome != "held"} == {
        "persona": "skipped",
        "session": "skipped",
        "status": "skipped",  # it asks a person to look
    }
    assert journey.slack.roots(CHANNEL) == before


def test_an_apply_from_an_old_copy_is_refused_until_it_is_forced(journey, edited):
    refused = threadwire("apply", "--config", edited())
    assert "undo what a deploy changed in Binding default/assistant: spec.feedback.enabled" in refused.err
    assert "Applied 3 changes" in apply("--force", "--config", edited())
