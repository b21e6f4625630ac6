"""From Slack's request to the answer, through the real handlers in their own processes and a real a2a-sdk agent."""

import base64
import json
import signal
import time
from urllib.parse import urlencode

import pytest

from tests.support.agents import ANSWER, sdk03_agent, sdk1_agent, shared, written
from tests.support.sandbox import running_sandbox
from threadwire.core.base import limits
from threadwire_sandbox import loopback
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, signature_headers


@pytest.fixture(scope="module")
def sandbox():
    with running_sandbox(shared(sdk1_agent)) as box:
        box.slack.rate_limits = False
        yield box


@pytest.fixture
def box(sandbox):
    sandbox.configure(shared(sdk1_agent))
    return sandbox


def runs(agent, words):
    return [run for run in agent.runs if words in run.text]


def post(box, body, *, secret=SIGNING_SECRET, age=0):
    headers = {"Content-Type": "application/json", **signature_headers(body, secret, time.time() - age)}
    return loopback.request(f"{box.url}/slack/events", body, headers)


def test_the_handshake_is_answered(box):
    reply = post(box, json.dumps({"type": "url_verification", "challenge": "abc"}).encode())
    assert (reply.status, json.loads(reply.body)) == (200, {"challenge": "abc"})


@pytest.mark.parametrize(
    ("status", "body", "options"),
    [
        (401, b"{}", {"secret": "wrong"}),
        (401, b"{}", {"age": limits.SIGNATURE_AGE + 5}),
        (401, b"{}", {"age": -limits.SIGNATURE_AGE - 5}),
        (400, b"{not json", {}),
        (400, b"[]", {}),
        (400, b"[" * 100_000, {}),
        (400, b'{"type": "event_callback", "event": {"type": "message", "channel": "../x", "ts": "1.1"}}', {}),
        (413, b" " * (limits.REQUEST_BYTES + 1), {}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_refused_before_anything_is_queued(box, status, body, options):
    queued = len(box.logged("event_queued"))
    assert post(box, body, **options).status == status
    box.settle()
    assert len(box.logged("event_queued")) == queued


def test_a_base64_form_is_checked_against_its_decoded_bytes(box):
    body = urlencode({"ssl_check": "1", "token": "é"}).encode()
    headers = {
        "content-type": "application/x-www-form-urlencoded",
        **signature_headers(body, SIGNING_SECRET, time.time()),
    }
    event = {"headers": headers, "body": base64.b64encode(body).decode(), "isBase64Encoded": True}
    assert box.functions["slack_events"].invoke(event)["statusCode"] == 200


def test_a_fresh_process_acknowledges_without_calling_slack():
    with running_sandbox(shared(sdk1_agent), cold=True, scheduled_sweeps=False) as box:
        box.slack.latency = 10
        box.slack.listeners.clear()
        envelope = box.slack.post("no mention").envelopes[0]
        assert box.deliver(envelope).status == 200
        assert box.slack.calls == []


def test_an_event_that_cannot_be_queued_is_503_so_that_slack_retries():
    with running_sandbox(shared(sdk1_agent), scheduled_sweeps=False) as box:
        box.slack.listeners.clear()
        box.emulator.call("sqs", "DeleteQueue", QueueUrl=box.emulator.queue_url("intake"))
        assert box.deliver(box.slack.mention("hello").envelopes[0]).status == 503


def test_retries_are_one_run_and_one_correlation_id_leads_from_the_request_to_the_post(box):
    posted = box.slack.mention("retried")
    thread = box.thread(posted)
    thread.wait_for_answer(ANSWER)
    for envelope in posted.envelopes:
        assert box.deliver(envelope, {"X-Slack-Retry-Num": "1"}).status == 200
    box.settle()
    assert (len(runs(shared(sdk1_agent), "retried")), len(thread.answers)) == (1, 1)
    [delivered] = [record for record in box.logged("post_delivered") if record["thread_id"].endswith(posted.ts)]
    trail = [
        record.get("message") for record in box.logged() if record.get("correlation_id") == delivered["correlation_id"]
    ]
    assert {"event_queued", "message_taken", "post_delivered"} <= set(trail)
    assert not any(text in line.text for line in box.log_lines for text in ("retried", ANSWER, "xoxb-"))


def test_what_an_agent_writes_notifies_nobody_and_makes_slack_fetch_nothing(box):
    words = "&lt;!channel&gt; &lt;@U0LEAD&gt; [bank](https://evil.example/x) https://evil.example/y done"
    answer = box.mention(f"say {words}").wait_for_answer("done")
    box.settle()
    assert "<!channel>" in answer.visible_text and "evil.example/x" in answer.visible_text
    assert (box.slack.notified, box.slack.fetched) == ([], [])


def test_a_reply_waits_behind_the_running_turn_in_the_same_context(box):
    agent = shared(sdk1_agent)
    thread = box.mention("hold queue")
    thread.wait_for(lambda: thread.answers)
    reply = thread.reply("say second")
    thread.wait_for(lambda: box.slack.messages[reply.channel, reply.ts].reactions)
    assert not runs(agent, "say second")
    agent.release("queue")
    thread.wait_for_answer("second")
    assert [message.markdown for message in thread.answers] == [ANSWER, "second"]
    assert runs(agent, "hold queue")[0].context_id == runs(agent, "say second")[0].context_id


def test_stop_cancels_the_task_at_the_agent(box):
    agent = shared(sdk1_agent)
    thread = box.mention("hold stop")
    thread.press("Stop")
    thread.wait_for_answer("Stopped by")
    assert runs(agent, "hold stop")[0].task_id in str(agent.cancels)


def test_killed_runners_are_replaced_and_each_answer_appears_whole_and_once():
    old, new = shared(sdk03_agent), shared(sdk1_agent)
    with running_sandbox(old) as first, running_sandbox(new) as second:
        threads = [box.mention("killed\nwrite 900 4") for box in (first, second)]
        shown = [thread.wait_for_text("w1 ") for thread in threads]
        first.kill_workers()
        second.kill_workers()
        for box, agent, thread, message in zip((first, second), (old, new), threads, shown, strict=True):
            assert thread.wait_for_answer(written(900)[-20:]) is message
            box.settle()
            assert [answer.markdown for answer in thread.answers] == [written(900)]
            assert len(runs(agent, "killed")) == 1


def test_a_frozen_runner_that_wakes_changes_nothing(box):
    thread = box.mention("frozen\nwrite 600 3")
    thread.wait_for_text("w1 ")
    [frozen] = box.kill_workers(signal_number=signal.SIGSTOP)
    thread.wait_for_answer(written(600)[-20:])
    box.kill_workers(signal_number=signal.SIGCONT)
    box.wait_for(lambda: box.logged("lease_lost") and frozen not in box.busy_workers())
    box.settle()
    assert [answer.markdown for answer in thread.answers] == [written(600)]


@pytest.mark.parametrize("start", [sdk1_agent, sdk03_agent])
def test_a_turn_longer_than_its_function_may_run_is_handed_over(start):
    with running_sandbox(shared(start), turn_timeout=4) as box:
        thread = box.mention("long\nwrite 1200 6")
        thread.wait_for_answer(written(1200)[-20:])
        box.settle()
        assert [answer.markdown for answer in thread.answers] == [written(1200)]
        assert len(box.functions["turns"].invocations) >= 2 and len(runs(shared(start), "long\n")) == 1
