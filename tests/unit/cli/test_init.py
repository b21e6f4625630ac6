import json
import sys

import jsonschema
import pytest
import yaml

from tests.support.commands import on_a_terminal, threadwire
from tests.support.sandbox import config_for, write_config
from tests.support.sandbox_command import THREADWIRE
from threadwire.adapters.config.files import load_config

URL = "https://bot.example.com/slack/events"
BASE = {"chat:write", "files:read", "files:write", "users:read", "users:read.email"}
CHANNELS = {"app_mentions:read", "channels:history", "channels:read", "groups:history", "groups:read", "commands"}
CHANNEL_EVENTS = ["app_mention", "message.channels", "message.groups"]
NO_DMS = {"directMessages": {"defaultBindingRef": None}}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["sre", "no", "1.0"])
def test_init_writes_a_config_that_loads_and_fits_its_schema(tmp_path, name):
    url = "https://a.test/{x}:'\"y"
    assert threadwire("init", "--agent-url", url, "--channel", "C0OPS", "--name", name).code == 0
    config = load_config(tmp_path / "config")
    [binding] = config.bindings_by_id("C0OPS")
    assert (binding.id, config.backend(binding).spec.url) == (f"default/{name}", url)
    assert binding.spec.chat.recent_messages == 50
    for document in yaml.safe_load_all((tmp_path / "config/threadwire.yaml").read_text()):
        jsonschema.validate(document, json.loads((tmp_path / "threadwire.schema.json").read_text()))


def test_the_commented_token_works_once_it_is_uncommented(tmp_path):
    threadwire("init")
    file = tmp_path / "config/threadwire.yaml"
    file.write_text(file.read_text().replace("# identity", "identity").replace("#   token", "  token"))
    assert load_config(file.parent).agent_secret_paths() == ["default/assistant/token"]


def test_a_script_that_gives_no_values_is_told_which_examples_to_replace():
    assert "Replace the example https://agents.example.com/a2a and C0123456789" in threadwire("init", "new").out


def test_on_a_terminal_init_asks_until_it_gets_a_usable_value(tmp_path):
    answers = [("A2A agent", "https://a.test"), ("Slack channel", "#ops"), ("fill it in later", "C0OPS")]
    code, screen = on_a_terminal([THREADWIRE, "init"], answers)
    assert (code, "not its name" in screen) == (0, True)
    assert load_config(tmp_path / "config").bindings_by_id("C0OPS")


@pytest.mark.parametrize(
    "option", [("--channel", "#ops"), ("--agent-url", "a.test"), ("--name", "A"), ("--stack", "a b")]
)
def test_a_wrong_value_is_named_and_nothing_is_written(tmp_path, option):
    assert threadwire("init", *option).refusal.startswith(f"{option[0]} must")
    assert list(tmp_path.iterdir()) == []


def test_init_overwrites_nothing(tmp_path):
    for name in ("cdk.json", ".gitignore"):
        (tmp_path / name).write_text("mine")
    assert "cdk.json exists" in threadwire("init").refusal
    assert not (tmp_path / "config").exists()
    (tmp_path / "cdk.json").unlink()
    threadwire("init")
    assert (tmp_path / ".gitignore").read_text() == "mine"


def test_a_folder_that_cannot_be_made_is_one_line(tmp_path):
    (tmp_path / "file").touch()
    assert "Not a directory" in threadwire("init", "file").refusal


def test_an_environment_inside_the_folder_is_named_so_that_a_clone_works(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / ".venv/bin/python"))
    threadwire("init")
    assert json.loads((tmp_path / "cdk.json").read_text())["app"] == '".venv/bin/python" -m threadwire_cdk'


def test_manifest_prints_what_init_wrote_with_the_real_url(tmp_path):
    threadwire("init")
    written = (tmp_path / "slack-manifest.json").read_text()
    assert threadwire("manifest", "--url", URL).out == written.replace("threadwire.invalid", "bot.example.com")


class Agent:
    backend = {"url": "https://a.test"}  # noqa: RUF012


@pytest.mark.parametrize(
    ("binding", "connection", "scopes", "events"),
    [
        ({}, NO_DMS, CHANNELS | {"reactions:write"}, CHANNEL_EVENTS),
        ({"chat": {"acknowledgment": {"enabled": False}}}, NO_DMS, CHANNELS, CHANNEL_EVENTS),
        ({"interactions": {"toolApprovals": True}}, NO_DMS, CHANNELS | {"reactions:write"}, CHANNEL_EVENTS),
        (
            {"interactions": {"toolApprovals": True, "approverGroups": ["S0OPS"]}},
            {},
            CHANNELS | {"reactions:write", "usergroups:read", "im:history"},
            [*CHANNEL_EVENTS, "message.im"],
        ),
        (
            {"chat": {"channel": None}},
            {"directMessages": {"allowedGroups": ["S0OPS"]}},
            {"reactions:write", "usergroups:read", "im:history"},
            ["message.im"],
        ),
    ],
)
def test_the_manifest_asks_for_just_what_the_config_needs(tmp_path, binding, connection, scopes, events):
    slack, backend, bound = config_for(Agent, binding=binding, connection=connection)
    if connection is NO_DMS:
        del slack["spec"]["directMessages"]
    bound["spec"]["chat"] |= binding.get("chat", {})
    write_config(tmp_path / "config", [slack, backend, bound])
    manifest = json.loads(threadwire("manifest", "--url", URL).out)
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == BASE | scopes
    assert manifest["settings"]["event_subscriptions"]["bot_events"] == events
    assert manifest["features"]["app_home"]["messages_tab_enabled"] == ("message.im" in events)
