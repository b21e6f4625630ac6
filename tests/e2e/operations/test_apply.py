"""`threadwire apply` on a stack that real `cdk deploy` put in an emulated account, with IAM enforced.

The tests share the stack, and each starts where the one before it ended.
"""

import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.commands import threadwire
from tests.support.deployed import ROOT, Account
from tests.support.sandbox import Thread, config_for, resource, write_config
from tests.support.slack import slack_api
from threadwire.adapters.aws import config_bucket
from threadwire_sandbox.slack import ALERTS, BOT_TOKEN, CHANNEL, Workspace
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, Courier

SECOND = resource("Binding", "second", {"agent": {"backendRef": {"name": "agent"}}, "chat": {"channel": ALERTS}})


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    slack = Workspace(rate_limits=False)
    with Account() as account, slack_api(slack) as api, pytest.MonkeyPatch.context() as monkeypatch:
        account.act_as_administrator(monkeypatch)

        def folder(**parts):
            return write_config(tmp_path_factory.mktemp("config"), config_for(shared(sdk1_agent), **parts))

        def deploy(config, **settings):
            return account.deploy(ROOT, config=config, slackApi=api, concurrency=3, **settings)

        def report():
            return "\n".join([*(stack.log(name)[-2000:] for name in ("intake", "turns")), *account.denials()])

        stack = deploy(folder())
        stack.put_secret("default/slack/signingSecret", SIGNING_SECRET)
        stack.put_secret("default/slack/botToken", BOT_TOKEN)
        with closing(Courier(stack.url("/slack/events"), retry_waits=[1] * 10)) as courier:
            slack.listeners.append(courier)
            yield SimpleNamespace(
                account=account, stack=stack, slack=slack, folder=folder, deploy=deploy, report=report
            )
        assert account.denials() == []


def apply(*arguments):
    result = threadwire("apply", *arguments)
    assert result.code == 0, result
    return result.out


def answers(live, channel):
    posted = live.slack.mention("hello", channel=channel)
    Thread(live, posted.channel, posted.ts).wait_for_answer(ANSWER)


def live_bindings():
    return [each["binding"] for each in threadwire("status", "--json").json_lines]


def test_a_diff_and_a_refused_or_faulty_config_change_nothing(live):
    assert "+ Binding default/second\n" in apply("--diff", "--config", live.folder(extra=[SECOND]))
    with_secret = live.folder(extra=[SECOND], binding={"identity": {"tokenSecretRef": {"name": "new"}}})
    refused = threadwire("apply", "--config", with_secret)
    assert (refused.code, "needs a grant to read the secret default/new/token" in refused.err) == (1, True)
    assert threadwire("apply", "--config", live.folder(binding={"chat": {"channel": "#ops"}})).code == 2
    assert "nothing to roll back" in threadwire("apply", "--rollback").refusal
    assert "is already live" in apply("--config", live.folder())
    assert live_bindings() == ["default/payments"]


def test_a_new_channel_is_served_by_functions_that_were_already_running(live):
    answers(live, CHANNEL)
    assert "Applied 1 change" in apply("--config", live.folder(extra=[SECOND]))
    answers(live, ALERTS)


def test_a_rollback_undoes_the_latest_apply_and_both_are_audited(live):
    third = resource("Binding", "third", SECOND["spec"] | {"chat": {"channel": "C0THIRD"}})
    apply("--config", live.folder(extra=[SECOND, third]))
    assert "default/third" in live_bindings()
    assert "- Binding default/third\n" in apply("--rollback")
    assert live_bindings() == ["default/payments", "default/second"]
    entries = [entry for entry in threadwire("audit", "--json").json_lines if entry["event"].startswith("config_")]
    assert [(entry["event"], entry["details"]["resources"]) for entry in entries] == [
        ("config_applied", ["Binding default/second"]),
        ("config_applied", ["Binding default/third"]),
        ("config_rolled_back", ["Binding default/third"]),
    ]
    assert all(entry["details"]["operator"].startswith("arn:") for entry in entries)


def test_a_deploy_from_an_old_copy_fails_and_leaves_the_applied_config_live_until_it_is_told_to(live):
    old_copy = live.folder(binding={"feedback": {"enabled": True}})
    with pytest.raises(AssertionError, match=r"(?s)would undo.*Binding default/second") as failure:
        live.deploy(old_copy)
    answers(live, ALERTS)

    stack = live.deploy(old_copy, discardApplied=re.search(r"discardApplied=(\w+)", str(failure.value))[1])
    assert live_bindings() == ["default/payments"]
    assert "nothing to roll back" in threadwire("apply", "--rollback").refusal
    kept = live.account.client("s3").list_object_versions(Bucket=stack.variables[config_bucket.BUCKET])["Versions"]
    assert [each["Key"] for each in kept] == [f"{stack.variables[config_bucket.DEPLOY]}/deployed.json"]


def test_an_apply_from_an_old_copy_is_refused_until_it_is_forced(live):
    refused = threadwire("apply", "--config", live.folder())
    assert "undo what a deploy changed in Binding default/payments: spec.feedback.enabled" in refused.err
    assert "Applied 1 change" in apply("--force", "--config", live.folder())
