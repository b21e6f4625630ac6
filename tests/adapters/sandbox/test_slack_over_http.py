"""The stand-in over HTTP, with Slack's own SDK as the peer on both sides."""

import asyncio
import gc
import json
from urllib.parse import parse_qs

import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from tests.support.sandbox import wait_for
from tests.support.slack import serving, slack_api
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import BOT_TOKEN, CHANNEL, ENGINEER, TEAM, Workspace, delivery
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, Courier

EVENT = {"type": "event_callback", "event": {"text": "é"}}
PRESS = {"type": "block_actions"}


@pytest.fixture(scope="module")
def slack():
    workspace = Workspace()
    with slack_api(workspace) as workspace.url:
        workspace.client = WebClient(BOT_TOKEN, workspace.url, retry_handlers=[])
        yield workspace


def test_the_sdk_streams_and_reads_the_thread_back(slack):
    root = slack.post("hi").ts
    stream = slack.client.chat_stream(
        channel=CHANNEL, thread_ts=root, recipient_user_id=ENGINEER, recipient_team_id=TEAM, buffer_size=1
    )
    stream.append(markdown_text="one ")
    stream.append(markdown_text="two ")
    stream.stop(markdown_text="three")
    read = slack.client.conversations_replies(channel=CHANNEL, ts=root)
    assert [message["text"] for message in read["messages"]] == ["hi", "one two three"]


def test_the_sdk_uploads_a_file_into_a_thread(slack):
    root = slack.post("hi").ts
    slack.client.files_upload_v2(channel=CHANNEL, thread_ts=root, filename="a.md", content="é" * 10)
    [file] = slack.answers(CHANNEL, root)[0].extras["files"]
    assert slack.files[file["id"]]["content"] == "é" * 10


@pytest.mark.filterwarnings("ignore:Implicitly cleaning up <HTTPError 429")  # slack-sdk never closes that response
def test_a_rate_limit_is_a_429_with_retry_after_and_other_errors_are_200(slack):
    slack.fail_next("chat.postMessage", "ratelimited", retry_after=7)
    with pytest.raises(SlackApiError) as limited:
        slack.client.chat_postMessage(channel=CHANNEL, text="x")
    gc.collect()
    with pytest.raises(SlackApiError, match="channel_not_found") as refused:
        slack.client.chat_postMessage(channel="C0NONE", text="x")
    assert (limited.value.response.status_code, limited.value.response.headers["retry-after"]) == (429, "7")
    assert refused.value.response.status_code == 200


def test_a_read_method_ignores_a_json_body_and_no_method_takes_a_token_in_the_query(slack):
    headers = {"Authorization": f"Bearer {BOT_TOKEN}", "Content-Type": "application/json"}
    read = loopback.request(slack.url + "users.info", json.dumps({"user": ENGINEER}).encode(), headers)
    assert json.loads(read.body)["error"] == "invalid_arguments"
    assert json.loads(loopback.request(f"{slack.url}auth.test?token={BOT_TOKEN}").body)["error"] == "not_authed"


def deliveries(payload, *answers):
    """The requests that an app gets if it gives these answers in turn. None is no answer."""
    requests, pending = [], list(answers)

    async def receive(request):
        requests.append((request.headers, await request.body()))
        return pending.pop(0) or await asyncio.sleep(60)

    with serving(Starlette(routes=[Route("/", receive, methods=["POST"])])) as url:
        courier = Courier(url + "/", retry_waits=[0] * len(delivery.RETRY_WAITS))
        courier(payload)
        wait_for(lambda: not courier.in_flight)
    return requests


def test_an_event_is_signed_and_tried_four_times_in_all():
    requests = deliveries(EVENT, *[Response(status_code=503)] * 5)
    assert [headers.get("x-slack-retry-num") for headers, _ in requests] == [None, "1", "2", "3"]
    assert {headers["x-slack-retry-reason"] for headers, _ in requests[1:]} == {"http_error"}
    for headers, body in requests:
        assert SignatureVerifier(SIGNING_SECRET).is_valid_request(body, dict(headers))
        assert json.loads(body) == EVENT


def test_a_late_answer_is_a_failure(monkeypatch):
    monkeypatch.setattr(delivery, "PATIENCE", 0.5)
    assert deliveries(EVENT, None, *[Response()] * 3)[1][0]["x-slack-retry-reason"] == "http_timeout"


def test_an_app_can_decline_retries():
    assert len(deliveries(EVENT, Response(status_code=500, headers={"x-slack-no-retry": "1"}), Response())) == 1


def test_a_press_is_a_form_and_is_never_retried():
    [(_, body)] = deliveries(PRESS, Response(status_code=503), Response())
    assert json.loads(parse_qs(body.decode())["payload"][0]) == PRESS
