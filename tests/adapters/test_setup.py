"""`threadwire setup` when a step fails, and when it is run again. `test_rollout.py` takes it through a real deploy.

Here AWS is the emulator and Slack the stand-in, but `cdk` is a script, and the stack is only its name and its URL.
"""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.commands import threadwire
from tests.support.slack import slack_api
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.core.base import resources
from threadwire_cli.deployment.stack import session_in
from threadwire_sandbox.emulator import ACCOUNT, REGION, Emulator
from threadwire_sandbox.slack import BOT_TOKEN, CONFIGURATION_TOKEN, Workspace
from threadwire_sandbox.slack.delivery import SIGNING_SECRET

ANSWERS = ("--agent-url", "https://a.test", "--channel", "C0OPS", "--yes")
TOKEN = ("--configuration-token-file", "../configuration")
BOT = ("--secret", "slack/botToken=../bot")


@pytest.fixture(scope="module")
def servers():
    slack = Workspace(rate_limits=False)
    with Emulator() as emulator, slack_api(slack) as url:
        yield emulator, slack, url


@pytest.fixture
def here(servers, tmp_path, monkeypatch):
    emulator, slack, url = servers
    slack.apps.clear()
    for name, value in emulator.aws_environment().items():
        monkeypatch.setenv(name, value)
    for name, value in {"configuration": CONFIGURATION_TOKEN, "bot": BOT_TOKEN, "signing": SIGNING_SECRET}.items():
        (tmp_path / name).write_text(f"{value}\n")
    (tmp_path / "cdk").write_text('#!/bin/sh\necho "$AWS_REGION $*" >> ../cdk.log\ntest ! -e "../$1-fails"\n')
    (tmp_path / "cdk").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    client = session_in(None, None)[0].client("secretsmanager", REGION)
    stack = SimpleNamespace(
        name=tmp_path.name,
        slack_request_url="https://one.test/slack/events",
        environment={resources.SLACK_API: url},
        is_local=True,
        runtime=SystemRuntime(),
        client=lambda _: client,
    )
    monkeypatch.setattr("threadwire_cli.commands.setup.Stack", lambda *_: stack)
    monkeypatch.setattr("threadwire_cli.reports.checkup.passes", lambda *_: True)

    def stored(key):
        return client.get_secret_value(SecretId=f"{stack.name}/default/slack/{key}")["SecretString"]

    return SimpleNamespace(slack=slack, stack=stack, stored=stored)


def setup(*options):
    return threadwire("setup", *ANSWERS, *options)


def settings():
    return json.loads(Path("cdk.json").read_text())["context"]["threadwire"]


def test_a_script_is_told_each_thing_that_is_missing_and_goes_on_from_there(here):
    Path("../deploy-fails").touch()
    assert "`cdk deploy` failed" in setup("--region", "eu-west-1").refusal
    assert Path("../cdk.log").read_text().splitlines() == [
        f"eu-west-1 bootstrap aws://{ACCOUNT}/eu-west-1",
        "eu-west-1 deploy --require-approval=never",
    ]
    Path("../deploy-fails").unlink()
    assert "--configuration-token-file" in setup().refusal
    assert "--secret default/slack/botToken=FILE" in setup(*TOKEN).refusal
    assert "Nobody hears the stack's own alarms" in setup(*BOT).out
    assert setup(*TOKEN, *BOT, "--new-app", "--alarm-email", "a@example.com").code == 0
    assert settings() == {"stack": "Threadwire", "alarmEmail": "a@example.com"}
    assert (len(here.slack.apps), here.stored("signingSecret"), here.stored("botToken")) == (
        1,
        SIGNING_SECRET,
        BOT_TOKEN,
    )


def test_an_app_whose_making_got_no_answer_is_not_made_twice(here):
    here.slack.fail_next("apps.manifest.create", "fatal_error", after_effect=True)
    assert "did not answer" in setup(*TOKEN).refusal
    assert "may have created the app" in setup(*TOKEN).refusal
    assert setup(*TOKEN, *BOT, "--secret", "slack/signingSecret=../signing").code == 0
    assert len(here.slack.apps) == 1


@pytest.mark.parametrize(("error", "options"), [("ratelimited", ()), ("fatal_error", ("--new-app",))])
def test_an_app_that_was_not_made_is_made_by_the_next_run(here, error, options):
    here.slack.fail_next("apps.manifest.create", error)
    assert "Wait a minute" in setup(*TOKEN).refusal
    assert (setup(*TOKEN, *BOT, *options).code, len(here.slack.apps)) == (0, 1)


def test_a_stack_that_was_made_anew_gets_the_same_app_with_its_owners_changes(here):
    setup(*TOKEN, *BOT)
    [app] = here.slack.apps.values()
    app["display_information"]["description"] = "Ours"
    here.stack.slack_request_url = "https://two.test/slack/events"
    assert setup(*TOKEN).code == 0
    [app] = here.slack.apps.values()
    assert ("one.test" in str(app), str(app).count("two.test"), "Ours" in str(app)) == (False, 2, True)


@pytest.mark.parametrize(
    ("file", "value", "said"),
    [
        ("configuration", "xoxb-hunter2", "not a configuration token"),
        ("configuration", "xoxe.xoxp-hunter2", "One lasts 12 hours"),
        ("bot", "xoxb-hunter2", "Slack refuses that token"),
    ],
)
def test_a_wrong_token_is_refused_and_not_repeated(here, file, value, said):
    Path("..", file).write_text(value)
    refusal = setup(*TOKEN, *BOT).refusal
    assert (said in refusal, "hunter2" in refusal, here.slack.apps) == (True, False, {})


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--channel", "#ops"), "--channel must be the channel's id"),
        (("--alarm-email", "oncall"), "--alarm-email must be one email address"),
        (("--setting", "memroy=1024"), "Did you mean memory?"),
        (("--setting", "memory"), "KEY=VALUE"),
        (("--app-name", "a" * 36), "1 to 35 characters"),
        (("--wait", "-1"), "--wait takes"),
        (("--agent-url", "http://a.test", "--agent-needs-token"), "over plain http"),
        (("--secret", "slack/botToken=xoxb-hunter2"), "the name of a file"),
        (("--secret", "xoxb-hunter2"), "PATH=FILE"),
        (("--secret", "slack/botToken=../signing"), "not the Bot User OAuth Token"),
        (("--configuration-token-file", "xoxe.xoxp-hunter2"), "the name of a file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written_or_deployed(here, options, said):
    result = setup(*options)
    assert (result.code > 0, said in result.err, "hunter2" in result.err) == (True, True, False), result
    assert (os.listdir(), Path("../cdk.log").exists()) == ([], False)


def test_with_no_terminal_nothing_is_guessed_and_nothing_is_deployed_unasked(here, monkeypatch):
    assert "Pass --agent-url" in threadwire("setup").refusal
    assert f"to account {ACCOUNT} in {REGION}. Add --yes" in threadwire("setup", *ANSWERS[:-1]).refusal
    assert not Path("../cdk.log").exists()
    monkeypatch.setenv("PATH", "")
    assert "npm install --global aws-cdk" in setup().refusal


def test_it_takes_over_a_folder_from_init_and_overwrites_no_config(here):
    threadwire("init", *ANSWERS[:-1])
    written = Path("config/threadwire.yaml").read_text()
    assert "--channel differs from the config" in setup("--channel", "C0OTHER").refusal
    assert "deploys the stack Threadwire" in setup("--stack", "Other").refusal
    assert setup(*TOKEN, *BOT, "--setting", "memory=1024").code == 0
    assert (Path("config/threadwire.yaml").read_text(), int(settings()["memory"])) == (written, 1024)


def test_a_config_that_is_there_is_deployed_in_place_of_asking_for_an_agent(here):
    shutil.copytree(Path(__file__).parents[2] / "examples/cloudwatch-investigator", "config")
    before = os.listdir("config")
    assert threadwire("setup", "--yes", *TOKEN, *BOT).code == 0
    assert (os.listdir("config"), settings()) == (before, {"stack": "Threadwire"})


def test_it_does_not_deploy_somebody_elses_cdk_app(here):
    Path("cdk.json").write_text('{"app": "python app.py"}')
    assert "deploys another app" in setup().refusal
