"""Every payload that GitHub publishes as an example, signed by GitHub's own library."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.hooks import SECRET, call_hook, signed_hook

HERE = Path(__file__).parent / "github"
ALERTS = {
    ("issues", "opened"): True,
    ("issues", "reopened"): True,
    ("issues", "closed"): False,
    ("workflow_run", "failure"): True,
    ("workflow_run", "success"): False,
    ("deployment_status", "failure"): True,
    ("deployment_status", "success"): False,
}


@pytest.fixture(scope="module")
def examples():
    subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=HERE, check=True)
    return list(map(json.loads, subprocess.check_output(["node", "sign.mjs", SECRET], cwd=HERE).splitlines()))


def send(example, body=None):
    headers = {"x-hub-signature-256": example["signature"]}
    return call_hook([signed_hook("github")], (body or example["body"]).encode(), headers)


def outcome(name, payload):
    if name == "workflow_run" and payload["action"] == "completed":
        return payload["workflow_run"]["conclusion"]
    return payload["deployment_status"]["state"] if name == "deployment_status" else payload.get("action")


def test_each_is_accepted_and_only_workflows_deployments_and_issues_are_alerts(examples):
    read = set()
    for example in examples:
        status, alerts = send(example)
        kind = (example["name"], outcome(example["name"], json.loads(example["body"])))
        assert (status, [alert.fires for alert in alerts]) == (200, [ALERTS[kind]] if kind in ALERTS else []), kind
        for alert in alerts:
            read.add(example["name"])
            assert alert.link.startswith("https://")
            assert alert.at
            assert f"event: {example['name']}\nrepository: " in alert.body
    assert read == {"issues", "workflow_run", "deployment_status"}


def test_a_changed_body_is_refused(examples):
    assert send(examples[0], examples[0]["body"] + " ") == (401, [])
