"""`threadwire sandbox --socket`, against the stand-in of Socket Mode."""

import json
from contextlib import ExitStack

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from tests.support.agents import sdk1_agent, shared
from tests.support.commands import threadwire
from tests.support.sandbox import config_for, wait_for, write_config
from tests.support.sandbox_command import refusal, sandbox_command
from tests.support.slack import serving
from tests.support.socket_mode import APP_TOKEN, socket_mode
from threadwire_sandbox import loopback
from threadwire_sandbox.options import SandboxError
from threadwire_sandbox.slack import BOT_TOKEN, CHANNEL, LEAD, Workspace
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, signature_headers
from threadwire_sandbox.socket_mode import Relay, connected


@pytest.fixture
def workspace():
    return Workspace(rate_limits=False)


@pytest.fixture
def slack(workspace):
    with socket_mode(workspace) as running:
        yield running


def options(folder, slack, **tokens):
    (folder / "secrets.json").write_text(json.dumps({"default/slack": tokens}))
    config = config_for(shared(sdk1_agent), binding={"interactions": {"toolApprovals": True}})
    files = ["--config", write_config(folder / "config", config), "--secrets", folder / "secrets.json"]
    return ["--socket", *files, "--slack-api", slack.api]


def test_a_mention_and_a_press_arrive_by_the_socket_also_after_slack_replaces_it(workspace, slack, tmp_path):
    def answers():
        return workspace.answers(CHANNEL, root)

    with sandbox_command(*options(tmp_path, slack, botToken=BOT_TOKEN, appToken=APP_TOKEN)) as sandbox:
        [first] = sandbox.wait_for(lambda: [*slack.connections])
        root = workspace.mention("approve").ts
        [prompt] = sandbox.wait_for(lambda: [m for m in answers() if "Approve" in [b.label for b in m.buttons]])

        slack.disconnect("refresh_requested")
        sandbox.wait_for(lambda: slack.connections and first not in slack.connections)
        workspace.press(prompt, "Approve", user=LEAD)
        sandbox.wait_for(lambda: [m for m in answers() if "Restarted db1." in m.visible_text])
        [press] = [each for each in slack.envelopes if each["type"] == "interactive"]
        sandbox.wait_for(lambda: press["envelope_id"] in slack.acknowledged)

        # The stand-in's signing secret is published, so it must not open a sandbox that acts in a real workspace.
        signed = signature_headers(b"{}", SIGNING_SECRET, workspace.clock())
        assert loopback.request(f"{sandbox.url}/slack/events", b"{}", signed).status == 401
        assert "Socket Mode" in loopback.request(sandbox.url + "/").body.decode()
        output = sandbox.output
    assert sandbox.process.returncode == 0
    assert not any(word in output for word in (APP_TOKEN, BOT_TOKEN, "Traceback", "needs a secret", "another Socket"))
    wait_for(lambda: not slack.connections)


def test_an_event_is_acknowledged_only_once_the_function_has_taken_it(workspace, slack):
    statuses = [500, 200]
    function = Starlette(routes=[Route("/", lambda _: Response(status_code=statuses.pop(0)), methods=["POST"])])
    with serving(function) as url, connected(slack.api, BOT_TOKEN, APP_TOKEN, Relay(f"{url}/", lambda: "s", print)):
        wait_for(lambda: slack.connections)
        workspace.post("hello")
        wait_for(lambda: slack.acknowledged)
    assert [each["envelope_id"] in slack.acknowledged for each in slack.envelopes] == [False, True]


def test_the_person_is_told_of_a_second_connection_and_of_socket_mode_being_switched_off(slack):
    told = []
    with ExitStack() as sandboxes:
        for count, tell in enumerate((lambda _: None, told.append), 1):
            sandboxes.enter_context(connected(slack.api, BOT_TOKEN, APP_TOKEN, Relay("", lambda: "", tell)))
            wait_for(lambda count=count: len(slack.connections) == count)
        slack.disconnect("link_disabled")
        wait_for(lambda: len(told) == 2)
    assert "another Socket Mode connection" in told[0] and "switched off" in told[1]


@pytest.mark.parametrize(
    ("bot_token", "app_token", "said"),
    [
        ("xoxb-wrong", APP_TOKEN, "refused the botToken: invalid_auth"),
        (BOT_TOKEN, "xapp-wrong", "refused the appToken: invalid_auth"),
        (BOT_TOKEN, BOT_TOKEN, "refused the appToken: not_allowed_token_type"),
        (BOT_TOKEN, "xapp-one\nline", "appToken has a space"),
    ],
)
def test_a_wrong_token_is_named(slack, bot_token, app_token, said):
    with pytest.raises(SandboxError, match=said), connected(slack.api, bot_token, app_token, Relay("", str, print)):
        pass


def test_a_slack_that_cannot_be_reached_is_named():
    with loopback.listen() as closed:
        api = loopback.url_of(closed) + "/"
    with pytest.raises(SandboxError, match="cannot be reached"), connected(api, "a", "b", Relay("", str, print)):
        pass


def test_a_missing_token_or_config_is_asked_for(slack, tmp_path):
    status, said = refusal(*options(tmp_path, slack, botToken=BOT_TOKEN))
    assert status == 2 and '{"default/slack": {"appToken": "…"}}' in said
    status, said = refusal("--socket", "--slack-api", slack.api)
    assert status == 2 and "--config" in said


def test_the_manifest_for_it_has_socket_mode_and_no_request_url(tmp_path):
    config = write_config(tmp_path, config_for(shared(sdk1_agent)))
    printed = threadwire("manifest", "--socket", "--config", str(config)).out
    settings = json.loads(printed)["settings"]
    assert settings["socket_mode_enabled"] and settings["interactivity"]["is_enabled"] and "request_url" not in printed
