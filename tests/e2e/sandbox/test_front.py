"""What the sandbox's port accepts and refuses, and what it gives a benchmark."""

import json
import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.sandbox import demo_sandbox
from threadwire_sandbox import loopback
from threadwire_sandbox.options import MODELLED_NETWORK
from threadwire_sandbox.slack import ALERTS, CHANNEL, DM, ENGINEER, LEAD

POST = {"user": ENGINEER, "channel": CHANNEL, "text": "hello"}
PRESS = {"user": ENGINEER, "channel": CHANNEL, "ts": "1.0", "action_id": "a", "value": "v"}


@pytest.fixture(scope="module")
def box():
    with demo_sandbox(cold=True, record_aws_calls=True, delays=MODELLED_NETWORK) as running:
        running.workers_at_start = running.workers()
        yield running


@pytest.mark.parametrize("path", ["/", "/sandbox/workers", "/sandbox/environment", "/reports/slack-calls"])
def test_a_page_is_served_only_under_a_local_name(box, path):
    hosts = ["localhost:8750", "127.0.0.1", "other.example", "localhost.other.example", "127.0.0.1.other.example:80"]
    assert [loopback.request(box.url + path, None, {"Host": host}).status for host in hosts] == [
        200,
        200,
        403,
        403,
        403,
    ]


def test_only_the_sandboxs_own_page_can_write(box):
    def status(origin):
        body = json.dumps(POST | {"text": f"from {origin}"}).encode()
        return loopback.request(f"{box.url}/sandbox/chat/messages", body, {"Origin": origin}).status

    assert [status(origin) for origin in ("https://other.example", "null", "http://127.0.0.1:1")] == [403] * 3
    assert status(box.url) == 200
    assert [root.text for root in box.slack.roots(CHANNEL) if root.text.startswith("from")] == [f"from {box.url}"]


def test_the_emulator_that_holds_the_secrets_has_the_same_guard(box):
    foreign = ({"Host": "other.example"}, {"Origin": "https://other.example"})
    assert [loopback.request(box.emulator.url + "/", b"{}", headers).status for headers in foreign] == [403, 403]


@pytest.mark.parametrize(
    ("what", "body", "status"),
    [
        ("messages", "{", 400),
        ("messages", POST | {"text": " "}, 400),
        ("messages", POST | {"text": "x" * 40_001}, 400),
        ("messages", POST | {"text": "x" * 2**20}, 413),
        ("messages", POST | {"user": "U0NOBODY"}, 404),
        ("messages", POST | {"user": LEAD, "channel": DM}, 404),
        ("messages", POST | {"thread_ts": "1.0"}, 404),
        ("edits", POST | {"ts": "1.0"}, 404),
        ("deletions", POST | {"ts": "1.0"}, 404),
        ("presses", PRESS, 409),
        ("alerts", {"channel": CHANNEL, "step": "fire"}, 404),
    ],
)
def test_a_bad_request_of_the_page_is_refused_and_changes_nothing(box, what, body, status):
    before = len(box.slack.messages)
    raw = body if isinstance(body, str) else json.dumps(body)
    assert loopback.request(f"{box.url}/sandbox/chat/{what}", raw.encode()).status == status
    assert len(box.slack.messages) == before


@pytest.mark.parametrize("what", ["edits", "deletions"])
def test_only_its_author_can_change_a_message(box, what):
    theirs = box.post("the lead's own words", user=LEAD)
    body = json.dumps(POST | {"ts": theirs.ts}).encode()
    assert loopback.request(f"{box.url}/sandbox/chat/{what}", body).status == 403
    assert theirs.root.text == "the lead's own words"


def test_a_script_can_run_a_sweep(box):
    bodies = (b'{"sweep": "due"}', b'{"sweep": "none"}', b"{")
    replies = [loopback.request(f"{box.url}/sandbox/sweeps", body) for body in bodies]
    assert [reply.status for reply in replies] == [200, 502, 400]
    assert "woken" in json.loads(replies[0].body)


def test_a_benchmark_gets_cold_workers_and_a_record_of_the_functions_aws_calls(box):
    box.mention("echo measured").wait_for_answer("measured")
    box.settle()
    assert box.workers_at_start == []
    assert all(
        any(each.cold for each in box.functions[name].invocations) for name in ("slack_events", "intake", "turns")
    )
    calls = box.emulator.aws_calls()
    assert {call.service for call in calls} == {"dynamodb", "sqs", "secretsmanager"}
    assert any(
        "echo measured" in call.request and call.response_bytes for call in calls if call.action == "SendMessage"
    )
    assert "ReceiveMessage" not in {call.action for call in calls}  # the sandbox's own polling


def test_the_manuals_webhook_starts_an_investigation(box):
    manual = (Path(__file__).parents[3] / "docs" / "guides/sandbox.md").read_text(encoding="utf-8")
    _, url, _, token, _, form, _, body = shlex.split(re.search(r"```sh\n(curl.*?)```", manual, re.DOTALL)[1])
    headers = dict(header.split(": ") for header in (token, form))
    assert loopback.request(box.url + urlsplit(url).path, body.encode(), headers).status < 300
    [root] = box.wait_for(lambda: box.slack.roots(ALERTS))
    box.thread(root).wait_for_answer("database connections")
