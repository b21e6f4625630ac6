"""A newcomer follows docs/getting-started.md with an installed wheel, then operates the stack that it leaves."""

import json
import os
import shlex
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.commands import examples, on_a_terminal, threadwire
from tests.support.deployed import Account, Stack, cdk_command
from tests.support.installed import installed_wheel
from tests.support.sandbox import wait_for
from tests.support.slack import slack_api
from threadwire.core.base import resources
from threadwire_cdk import outputs, packaging
from threadwire_sandbox import loopback
from threadwire_sandbox.emulator import ACCOUNT, REGION
from threadwire_sandbox.slack import BOT_TOKEN, CHANNEL, ENGINEER, Workspace
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, Courier, encode, signature_headers

EXAMPLE_LINK = "https://example.slack.com/archives/C0123456789/p1700000000123456"


class Reader:
    """Types the page's commands in order, with their own values in place of the examples."""

    def __init__(self, folder, account, values):
        _install, *blocks = examples("getting-started.md")
        self.left = [line for block in blocks for line in block]
        self.values = values
        path = os.pathsep.join([str(installed_wheel().parent), str(cdk_command().parent), os.environ["PATH"]])
        self._where = {"cwd": folder, "env": account.environment | {"PATH": path}}

    def run(self, expected):
        done = subprocess.run(
            self._next(expected), stdin=subprocess.DEVNULL, capture_output=True, text=True, **self._where
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def answer(self, expected, answers):
        code, screen = on_a_terminal(self._next(expected), answers, **self._where)
        assert code == 0, screen
        return screen

    def _next(self, expected):
        line = self.left.pop(0)
        assert line.startswith(expected)
        return [self.values.get(word, word) for word in shlex.split(line)]


def point_at_stand_ins(cdk_json, slack_url):
    """All that is done besides the page: the functions run on this machine, and nobody is there to confirm."""
    settings = json.loads(cdk_json.read_text())
    settings["context"]["threadwire"] |= {"slackApi": slack_url, "architecture": packaging.host_architecture()}
    cdk_json.write_text(json.dumps(settings | {"requireApproval": "never"}))


@pytest.fixture(scope="module")
def journey(tmp_path_factory):
    folder, slack, seen = tmp_path_factory.mktemp("newcomer"), Workspace(), SimpleNamespace()
    with Account(bootstrap=False) as account, slack_api(slack) as slack_url:
        values = {
            "aws://123456789012/us-east-1": f"aws://{ACCOUNT}/{REGION}",
            "https://agents.example.com/sre": shared(sdk1_agent).url,
            "C0123456789": CHANNEL,
        }
        reader = Reader(folder, account, values)
        reader.run("cdk bootstrap")
        reader.run("threadwire init")
        reader.run("threadwire check")
        point_at_stand_ins(folder / "cdk.json", slack_url)
        deployed = reader.run("cdk deploy")
        seen.deploy = deployed.stdout + deployed.stderr  # the CDK logs to stdout where CI is set, else to stderr
        stack = Stack(account)
        seen.manifest = json.loads(reader.run("threadwire manifest").stdout)
        slack.scopes = set(seen.manifest["oauth_config"]["scopes"]["bot"])
        answers = [("Basic Information", SIGNING_SECRET), ("OAuth & Permissions", BOT_TOKEN)]
        seen.secret_set = reader.answer("threadwire secret set", answers)
        seen.doctor = reader.run("threadwire doctor").stdout
        with closing(Courier(stack.url("/slack/events"), retry_waits=(1, 5))) as courier:
            slack.listeners.append(courier)
            seen.root = slack.mention("hello")
            wait_for(lambda: is_answered(slack, seen.root), explain=lambda: stack.log("intake") + stack.log("turns"))
            values[EXAMPLE_LINK] = seen.link = permalink(slack, seen.root)
            seen.thread = reader.run("threadwire thread").stdout
            assert reader.left == []
            yield SimpleNamespace(folder=folder, slack=slack, account=account, stack=stack, **vars(seen))


def is_answered(slack, root):
    return any(ANSWER in m.visible_text and not m.streaming for m in slack.answers(root.channel, root.ts))


def permalink(slack, posted):
    return slack.call("chat.getPermalink", {"channel": posted.channel, "message_ts": posted.ts})["permalink"]


@pytest.fixture
def operator(journey, monkeypatch):
    """The test's own process, in the newcomer's folder and with their credentials."""
    monkeypatch.chdir(journey.folder)
    for name, value in journey.account.environment.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)


def test_the_page_ends_in_one_answer_with_only_the_manifests_scopes(journey):
    assert [message.visible_text for message in journey.slack.answers(CHANNEL, journey.root.ts)] == [ANSWER]
    assert [call.method for call in journey.slack.calls if call.error == "missing_scope"] == []
    assert journey.account.denials() == []


def test_each_step_says_what_the_reader_needs(journey):
    url = journey.stack.outputs[outputs.SLACK_REQUEST_URL]
    assert "threadwire secret set" in journey.deploy
    assert journey.manifest["settings"]["event_subscriptions"]["request_url"] == url
    assert journey.doctor.endswith("No problem found.\n")
    assert "config is what is deployed" in journey.doctor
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


def test_forget_erases_a_person_from_the_deployed_tables(journey, operator):
    wait_for(lambda: threadwire("forget", ENGINEER, "--audit", "--yes").code == 0)
    for table in resources.TABLES:
        name = journey.stack.variables[resources.table_variable(table)]
        assert ENGINEER not in str(journey.account.client("dynamodb").scan(TableName=name)["Items"])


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


def test_doctor_notices_a_config_that_is_not_deployed_yet(journey, operator, tmp_path):
    changed = (journey.folder / "config/threadwire.yaml").read_text().replace(CHANNEL, "C0OTHER")
    (tmp_path / "threadwire.yaml").write_text(changed)
    assert "differs from what is deployed. Run `cdk deploy`." in threadwire("doctor", "--config", tmp_path).out


def test_doctor_names_a_signing_secret_that_is_not_the_apps_until_it_is_replaced(journey, operator):
    body, content_type = encode({"type": "url_verification", "challenge": "x"})
    headers = {"Content-Type": content_type, **signature_headers(body, "regenerated", journey.slack.clock())}
    assert loopback.request(journey.stack.url("/slack/events"), body, headers).status == 401
    wait_for(lambda: "wrong signature" in threadwire("doctor").out, explain=lambda: journey.stack.log("slack_events"))
    threadwire("secret", "set", "slack/signingSecret", stdin="regenerated")
    assert threadwire("doctor").code == 0
