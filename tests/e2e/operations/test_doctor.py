"""Broken set-ups, each with the cause that `doctor` must name and no other."""

import time

import pytest

from tests.support.agents import bearer_gateway, sdk1_agent, shared
from tests.support.commands import on_a_terminal, threadwire
from tests.support.http_stub import Response, as_json, stub
from tests.support.sandbox import resource, running_sandbox
from tests.support.sandbox_command import THREADWIRE
from threadwire.core.base import limits
from threadwire.core.base.conditions import ProbePass
from threadwire.core.base.records import Save
from threadwire_cli.deployment.sandbox import Sandbox
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import APPROVERS, BOT_TOKEN, BOT_USER, CHANNEL, ENGINEER, LEAD
from threadwire_sandbox.slack.methods import SCOPES

APPROVALS = {"interactions": {"toolApprovals": True, "approverGroups": [APPROVERS]}}
WITH_TOKEN = {"identity": {"tokenSecretRef": {"name": "agent"}}}


@pytest.fixture(scope="module")
def running():
    with running_sandbox(shared(sdk1_agent), scheduled_sweeps=False) as box:
        box.slack.rate_limits = False
        yield box


@pytest.fixture
def box(running):
    running.configure(shared(sdk1_agent), binding=APPROVALS, secrets={})
    running.slack.scopes = set(SCOPES)
    running.slack.groups[APPROVERS] = [ENGINEER, LEAD]
    running.slack.add_channel(CHANNEL)
    return running


def failure(box):
    result = threadwire("doctor", "--sandbox", box.url)
    failures = [line for line in result.out.splitlines() if line.startswith("FAIL")]
    assert (result.code, len(failures)) == (1, 1), result
    return failures[0]


def test_a_sound_deployment_passes_and_its_agent_runs_nothing(box):
    shared(sdk1_agent).forget()
    result = threadwire("doctor", "--sandbox", box.url)
    assert (result.code, result.out.count("\nok ")) == (0, 6), result
    assert shared(sdk1_agent).runs == []


def test_an_agents_secret_is_not_set(box):
    box.configure(shared(sdk1_agent), binding=WITH_TOKEN)
    assert "Run `threadwire secret set default/agent/token`" in failure(box)


def test_a_secret_exists_but_gives_the_function_no_value(box):
    box.configure(shared(sdk1_agent), binding=WITH_TOKEN, secrets={"default/agent": {"token": "\n"}})
    assert "The function finds no value for default/agent/token" in failure(box)


def test_the_bot_token_is_not_set(box):
    box.configure(shared(sdk1_agent), connection={"credentialsSecretRef": {"name": "new"}})
    box.emulator.delete_secret("default/new/botToken")
    try:
        assert "Run `threadwire secret set default/new/botToken`" in failure(box)
    finally:
        box.emulator.put_secret("default/new/botToken", BOT_TOKEN)


def test_the_bot_token_is_revoked(box):
    box.slack.token = "xoxb-another"
    assert "Slack refuses the token (invalid_auth). Store the app's Bot User OAuth Token" in failure(box)


@pytest.mark.parametrize("scope", ["chat:write", "channels:read", "usergroups:read"])
def test_a_scope_is_missing(box, scope):
    box.slack.scopes.remove(scope)
    assert f"lacks the scope {scope}. Paste the output of `threadwire manifest`" in failure(box)


def test_an_app_from_before_files_is_told_what_to_add_and_is_no_failure(box):
    box.slack.scopes.remove("files:read")
    result = threadwire("doctor", "--sandbox", box.url)
    [note] = [line for line in result.out.splitlines() if line.startswith("note")]
    assert (result.code, "lacks the scope files:read, so agents get no files. Paste" in note) == (0, True)


def test_slack_cannot_be_reached(box):
    box.slack.fail_next("auth.test", "service_unavailable")
    assert "give its subnets a route to slack.com" in failure(box)


def test_the_app_was_not_invited(box):
    box.slack.channels[CHANNEL].members.remove(BOT_USER)
    assert f"The app is not in channel {CHANNEL}. Type /invite" in failure(box)


def test_the_channel_is_private_or_its_id_is_wrong(box):
    box.slack.add_channel(CHANNEL, members=[ENGINEER], private=True)
    assert f"no channel {CHANNEL}. Check the id" in failure(box)


def test_the_channel_is_archived(box):
    box.slack.add_channel(CHANNEL, archived=True)
    assert "is archived. Unarchive it" in failure(box)


def test_the_agent_is_down(box):
    with loopback.listen() as listener:
        url = loopback.url_of(listener)
    box.configure(shared(sdk1_agent), backend={"url": url})
    assert "AgentBackend default/agent cannot be reached" in failure(box)


def test_the_agent_refuses_its_token(box):
    with bearer_gateway(shared(sdk1_agent), "current") as gateway:
        box.configure(gateway, binding=WITH_TOKEN, secrets={"default/agent": {"token": "expired-1234"}})
        line = failure(box)
    assert "refuses the credentials (HTTP 401" in line
    assert "expired-1234" not in line


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (Response(200, b"<h1>Welcome</h1>", {"Content-Type": "text/html"}), "JSON-RPC endpoint"),
        (Response(404), "JSON-RPC endpoint"),
        (as_json({"protocolVersion": "0.3", "preferredTransport": "GRPC"}), "no JSON-RPC interface"),
        (as_json({"description": "x" * limits.CARD_BYTES}), "has a card over 1 MiB"),
    ],
    ids=["a web page", "a wrong path", "gRPC only", "a huge card"],
)
def test_the_url_is_no_usable_agent(box, response, said):
    with stub(lambda _: response) as server:
        box.configure(shared(sdk1_agent), backend={"url": server.url})
        assert said in failure(box)


def test_a_hosted_agents_model_refuses_its_key_which_only_doctor_spends_a_call_on(box):
    with stub(lambda _: as_json({"error": {"message": "bad key"}}, 401)) as provider:
        model = {"provider": "openai", "url": provider.url, "name": "small"}
        agent = resource("Agent", "helper", {"model": model, "identity": "You help."})
        box.configure(binding={"agent": {"agentRef": {"name": "helper"}}}, extra=[agent])
        box.sweep("probes")
        assert provider.requests == []
        line = failure(box)
    assert "Agent default/helper, model small" in line
    assert "Check its API key" in line


def test_the_approver_group_does_not_exist(box):
    del box.slack.groups[APPROVERS]
    assert f"User group {APPROVERS} cannot be read (no_such_subteam). Check its id" in failure(box)


def test_the_approver_group_is_empty(box):
    box.slack.groups[APPROVERS] = []
    assert "has no members" in failure(box)


def test_the_binding_was_left_paused(box):
    threadwire("pause", "payments", "--sandbox", box.url)
    try:
        assert "Run `threadwire resume default/payments`" in failure(box)
    finally:
        threadwire("resume", "payments", "--sandbox", box.url)


def test_there_are_dead_letters(box):
    queue = {"QueueUrl": box.emulator.queue_url("outbox", dead=True)}
    box.emulator.call("sqs", "SendMessage", MessageBody="{}", MessageGroupId="g", MessageDeduplicationId="d", **queue)
    try:
        assert "1 message failed on the outbox queue" in failure(box)
    finally:
        box.emulator.call("sqs", "PurgeQueue", **queue)


def test_a_slow_check_shows_progress_on_a_terminal(box):
    box.slack.delay_next("auth.test", 1.5)
    code, screen = on_a_terminal([THREADWIRE, "doctor", "--sandbox", box.url], [])
    assert (code, "Checking probes… " in screen) == (0, True)


def test_status_says_when_the_probes_have_stopped(box):
    box.sweep("probes")
    Sandbox(box.url).store.commit(Save(ProbePass(at=time.time() - limits.HOUR), overwrite=True))
    result = threadwire("status", "--sandbox", box.url)
    assert (result.code, "so this is stale" in result.out) == (1, True)


def test_status_shows_what_the_sweep_stored_and_then_the_recovery(box):
    box.slack.channels[CHANNEL].members.remove(BOT_USER)
    box.sweep("probes")
    result = threadwire("status", "--sandbox", box.url)
    assert result.code == 1
    assert result.out.splitlines()[1].split() == ["default/payments", "False", "True", "True", "False", "True", "no"]
    assert "(NotInChannel)\n  The app is not in channel" in result.out
    box.slack.add_channel(CHANNEL)
    box.sweep("probes")
    assert threadwire("status", "--sandbox", box.url).code == 0
