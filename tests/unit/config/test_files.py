"""Configs as people save them, as Agent Kourier has them, and as editors check them."""

import json
import re

import jsonschema
import pytest
import yaml

from tests.manual.pages import yaml_blocks
from tests.support.commands import DOCS, threadwire
from tests.support.configs import faults, loaded
from threadwire.adapters.config.files import load_config
from threadwire.core.config import Config

EXAMPLE = (DOCS.parent / "config" / "threadwire.yaml").read_text()
KOURIER = """\
apiVersion: agentkourier.dev/v1alpha1
kind: ChatConnection
metadata: {name: workspace, namespace: platform, labels: {team: platform}}
spec:
  platform: slack
  mode: socket
  credentialsSecretRef: {name: workspace}
  allowedNamespaces: [storage]
---
apiVersion: agentkourier.dev/v1alpha1
kind: AgentBackend
metadata: {name: kagent, namespace: platform}
spec: {dialect: kagent-v1, url: "https://kagent.example.com", headers: [], allowedNamespaces: [storage]}
---
apiVersion: agentkourier.dev/v1alpha1
kind: Binding
metadata: {name: backups, namespace: storage}
spec:
  agent: {backendRef: {name: kagent, namespace: platform}, name: backup-doctor, namespace: agents}
  identity: {userId: backups, tokenSecretRef: {name: oidc}}
  chat:
    connectionRef: {name: workspace, namespace: platform}
    channel: C0BACKUPS
    triggers:
      - type: botMessage
        from: {botId: B0ALERTS}
        preset: alertmanager
        match: {titleLink: 'receiver=storage$'}
        limits: {maxRunsPerDay: 10}
      - type: botMessage
        from: {id: B0BACKUPS}
        exclude: {attachmentText: '(?i)drill'}
        extract:
          key: {field: title, regex: '^Backup of (?P<key>\\S+)'}
          state: {field: title, regex: '(?P<state>failed|succeeded)$'}
        thread: {by: key, cooldown: 1h30m, closeWhen: {state: succeeded}}
        limits: {rateLimit: {maxRuns: 2, per: 1h, maxConcurrent: 1}, maxRunsPerDay: 0}
        promptTemplate: |
          The backup of {{ .Key }} {{ .Fields.state }}: {{ .Link }}
  interactions: {askUser: true, approverGroups: []}
  session: {threadTTL: 720h}
status: {conditions: []}
"""


def test_agent_kouriers_files_load_once_socket_mode_is_removed():
    assert [fault.field for fault in faults(KOURIER)] == ["spec.mode"]
    preset, custom = loaded(KOURIER.replace("  mode: socket\n", "")).binding("storage/backups").spec.chat.triggers
    assert (preset.from_.id, preset.match, list(custom.exclude)) == (
        "B0ALERTS",
        {"link": "receiver=storage$"},
        ["body"],
    )
    assert (preset.limits.max_runs_per_day, preset.limits.rate_limit.max_runs, preset.thread.by) == (10, 5, "key")
    assert (custom.thread.cooldown, custom.thread.max_idle) == (5400, 86400)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.yaml", EXAMPLE.encode("utf-8-sig")),
        ("utf16.yaml", EXAMPLE.encode("utf-16")),
        ("crlf.YML", EXAMPLE.replace("\n", "\r\n").encode()),
        ("empty-documents.yml", f"---\n# nothing\n---\n{EXAMPLE}\n---\n...\n".encode()),
        ("spaces.yaml", EXAMPLE.replace("\n", "  \n").strip().encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_loads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "blank.yaml").touch()
    (tmp_path / ".#lock.yaml").write_text("[")
    assert load_config(tmp_path).dumps() == loaded(EXAMPLE).dumps()


def test_anchors_merge_and_empty_keys_take_their_defaults():
    added = "    triggers:\n      - &a {type: botMessage, preset: sentry, from: {id: B1}}\n"
    added += "      - {<<: *a, from: {id: B2}}\n    output:\n"
    chat = loaded(EXAMPLE + added).bindings()[0].spec.chat
    assert [(trigger.preset, trigger.from_.id) for trigger in chat.triggers] == [("sentry", "B1"), ("sentry", "B2")]
    assert chat.output == "live"


def test_what_ships_with_the_functions_is_the_config_that_was_checked():
    config = loaded(KOURIER.replace("  mode: socket\n", ""))
    shipped = Config.loads(config.dumps())
    assert (shipped.bindings(), shipped.backends()) == (config.bindings(), config.backends())


@pytest.fixture(scope="module")
def schema():
    printed = json.loads(threadwire("schema").out)
    jsonschema.Draft202012Validator.check_schema(printed)
    return jsonschema.Draft202012Validator(printed)


def test_the_schema_names_a_misspelt_key(schema):
    *_, binding = yaml.safe_load_all(EXAMPLE.replace("channel:", "chanel:"))
    assert [error.json_path for error in schema.iter_errors(binding)] == ["$.spec.chat"]


def _blocks(page):
    return yaml_blocks((DOCS / page).read_text())


def test_the_manuals_configs_load_and_fit_the_schema(schema):
    text = "---\n".join(_blocks("reference/configuration.md"))
    assert faults(text) == []
    assert [error.message for document in yaml.safe_load_all(text) for error in schema.iter_errors(document)] == []


def test_the_manuals_triggers_load():
    blocks = _blocks("guides/alerts.md") + _blocks("reference/triggers.md")
    lists = [yaml.safe_load(block) for block in blocks if block.startswith("triggers:")]
    assert lists
    assert [fault for chat in lists for fault in faults(binding={"chat": chat})] == []


def test_the_manual_names_every_field(schema):
    words = set(
        re.findall(
            r"\w+",
            "".join((DOCS / page).read_text() for page in ("reference/configuration.md", "reference/triggers.md")),
        )
    )
    definitions, pending, missing = schema.schema["$defs"], ["ChatConnection", "AgentBackend", "Binding"], set()
    for name in pending:
        missing |= definitions[name]["properties"].keys() - words
        pending += set(re.findall(r"#/\$defs/(\w+)", json.dumps(definitions[name]))) - set(pending)
    assert missing == set()
