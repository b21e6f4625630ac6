"""What an operator gets wrong ends in one line and a non-zero exit."""

import subprocess
import sys

import pytest

from tests.support.commands import threadwire
from tests.support.http_stub import Response, stub
from threadwire_cli.base.arguments import binding_among, thread_of
from threadwire_cli.base.errors import CommandError
from threadwire_cli.reports.checkup import concurrency_result
from threadwire_sandbox import loopback

LINK = "https://acme.slack.com/archives/C0123456789/p1700000000123456"
THREAD = "C0123456789/1700000000.123456"
COMMANDS = ["manifest", "secret set", "doctor", "status", f"thread {LINK}", "audit", "redrive", "pause a", "resume a"]
COMMANDS += ["forget U0123456789"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)  # between its retries


def closed_port():
    with loopback.listen() as listener:
        return loopback.url_of(listener)


@pytest.mark.parametrize("command", COMMANDS)
def test_no_credentials(monkeypatch, command):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert threadwire(*command.split()).refusal.startswith("No AWS credentials were found.")


def test_no_region(monkeypatch):
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    assert "Pass --region" in threadwire("status").refusal


def test_an_endpoint_that_does_not_answer(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", closed_port())
    assert "Check the spelling of the Region" in threadwire("status", "--region", "eu-wset-1").refusal


@pytest.mark.parametrize(
    ("code", "said"),
    [("ExpiredToken", "have expired"), ("InvalidClientTokenId", "Check --region"), ("AccessDenied", "not allowed")],
)
def test_credentials_that_aws_refuses(monkeypatch, code, said):
    body = f"<ErrorResponse><Error><Code>{code}</Code><Message>You are not\nallowed</Message></Error></ErrorResponse>"
    with stub(lambda _: Response(403, body.encode(), {"Content-Type": "text/xml"})) as aws:
        monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
        assert said in threadwire("status").refusal


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["status", "--region", "eu west"], "is not an AWS Region"),
        (["status", "--profile", "absent"], "There is no AWS profile 'absent'"),
        (["status", "--sandbox", "8750"], "--sandbox takes a URL on this machine"),
        (["audit", "--since", "yesterday"], "--since takes an age"),
        (["audit", "--until", ""], "--until takes an age"),
        (["audit", "--until", "3d"], "Give an earlier --since"),
        (["audit", "--person", "@ana"], "member id"),
        (["forget", "ana"], "member id"),
        (["manifest", "--url", "bot.example.com"], "must be an https URL"),
    ],
)
def test_a_mistyped_option(arguments, said):
    assert said in threadwire(*arguments).refusal


def test_no_sandbox_is_running():
    assert "Start one with `threadwire sandbox`" in threadwire("status", "--sandbox", closed_port()).refusal


@pytest.mark.parametrize(
    "link",
    ["", "hello/", LINK[:-1], LINK + "7", LINK.rpartition("/")[0], f"{LINK}?thread_ts=17000", "https://[x/", "C1/2.3"],
)
@pytest.mark.parametrize("command", ["thread", "forget"])
def test_a_mistyped_permalink(command, link):
    expected = "member id" if (command, link) == ("forget", "") else "not a link to a Slack message"
    assert expected in threadwire(command, link).refusal


@pytest.mark.parametrize(
    "link",
    [
        LINK,
        f" <{LINK}>\n",
        "https://acme.enterprise.slack.com/archives/C0123456789/p1700000099000001?thread_ts=1700000000.123456&cid=C01",
        "https://app.slack.com/client/T0123/C0999/thread/C0123456789-1700000000.123456",
        THREAD,
    ],
)
def test_each_form_of_link_names_the_same_thread(link):
    assert thread_of(link) == THREAD


def test_a_name_that_two_teams_use_is_not_guessed():
    assert binding_among("db", ["a/db", "b/web"]) == "a/db"
    with pytest.raises(CommandError, match="Name one of a/db, default/db"):
        binding_among("db", ["a/db", "default/db"])


@pytest.mark.parametrize(("quota", "turns", "verdict"), [(1000, 50, "ok"), (10, 3, "note"), (10, 6, "FAIL")])
def test_doctor_fails_a_concurrency_that_could_starve_the_webhook(quota, turns, verdict):
    assert concurrency_result(quota, turns).verdict == verdict


def test_help_loads_no_library():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import threadwire_cli.__main__"
    loaded = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True).stdout.split()
    assert "threadwire_cli.main" in loaded
    assert {"botocore", "pydantic", "yaml"}.isdisjoint(loaded)
