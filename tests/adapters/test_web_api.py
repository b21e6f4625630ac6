"""Slack's Web API over HTTP: each failure says whether the call may have taken effect."""

import httpx
import pytest

from tests.support.emulator import aws_client, emulator, new_stack
from tests.support.slack import slack_api
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.aws.secrets import SecretsManager
from threadwire.adapters.slack.web_api import WebApi
from threadwire.core.base import limits, resources
from threadwire.core.chat.errors import Remedy
from threadwire.core.slack.errors import SlackError
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import BOT_TOKEN, CHANNEL, Workspace

TOKEN = "default/slack/botToken"


@pytest.fixture
def stack():
    return new_stack({TOKEN: BOT_TOKEN + "\n"})[resources.STACK]


@pytest.fixture
def workspace():
    return Workspace()


def web_api(client, url, stack):
    return WebApi(client, url, SecretsManager(aws_client("secretsmanager"), stack, SystemRuntime()), TOKEN)


@pytest.fixture
def slack(workspace, stack):
    with slack_api(workspace) as url, httpx.Client() as client:
        yield web_api(client, url, stack)


def failure(slack):
    with pytest.raises(SlackError) as raised:
        slack.call("chat.postMessage", channel=CHANNEL, text="hello")
    return raised.value


def test_a_429_says_how_long_to_wait(slack, workspace):
    workspace.fail_next("chat.postMessage", "ratelimited", retry_after=17)
    error = failure(slack)
    assert (error.remedy, error.retry_after) == (Remedy.RETRY, 17)


def test_a_call_that_times_out_is_not_resent_and_may_have_taken_effect(slack, workspace, monkeypatch):
    monkeypatch.setattr(limits, "SLACK_CALL_TIME", 0.5)
    workspace.delay_next("chat.postMessage", 1.5)
    assert failure(slack).remedy is Remedy.LOOK_FIRST
    assert len(workspace.roots(CHANNEL)) == 1


@pytest.mark.parametrize("broken", [httpx.RemoteProtocolError("cut"), ConnectionResetError(), httpx.Response(502)])
def test_a_call_is_never_resent(stack, broken):
    requests = []

    def serve(request):
        requests.append(request)
        if isinstance(broken, Exception):
            raise broken
        return broken

    with httpx.Client(transport=httpx.MockTransport(serve)) as client, pytest.raises((SlackError, ConnectionError)):
        web_api(client, "http://127.0.0.1:9/", stack).call("chat.postMessage", channel=CHANNEL, text="hello")
    assert len(requests) == 1


def test_a_refusal_carries_slacks_own_details(slack):
    with pytest.raises(SlackError, match=r"^invalid_blocks: \[ERROR\] unsupported block type: new$"):
        slack.call("chat.postMessage", channel=CHANNEL, blocks=[{"type": "new"}])


def test_a_call_that_never_connected_had_no_effect(stack):
    with loopback.listen() as listener:
        closed = loopback.url_of(listener)
    with httpx.Client() as client:
        assert failure(web_api(client, closed, stack)).remedy is Remedy.RETRY


def test_an_outage_of_the_secret_store_is_a_call_that_had_no_effect(slack, monkeypatch):
    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(SecretsManager, "get", unreachable)
    assert failure(slack).remedy is Remedy.RETRY


def test_a_rotated_token_is_used_as_soon_as_the_old_one_is_refused(slack, workspace, stack):
    slack.call("auth.test")
    workspace.token = "xoxb-rotated"
    assert failure(slack).remedy is Remedy.OPERATOR
    emulator().put_secret(TOKEN, workspace.token, stack)
    slack.call("chat.postMessage", channel=CHANNEL, text="hello")
    assert len(workspace.roots(CHANNEL)) == 1


def test_a_file_arrives_whole(slack, workspace):
    root = workspace.post("root")
    slot = slack.call("files.getUploadURLExternal", filename="answer.md", length=2000)
    slack.send_bytes(slot["upload_url"], ("é" * 1000).encode())
    slack.call("files.completeUploadExternal", files=[{"id": slot["file_id"]}], channel_id=CHANNEL, thread_ts=root.ts)
    assert [file["content"] for file in workspace.files.values()] == ["é" * 1000]
