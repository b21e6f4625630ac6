"""The real Prometheus Alertmanager, through its Slack receiver and its webhook receiver, into the sandbox."""

import json
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from tests.support import alerts
from tests.support.agents import sdk1_agent, shared
from tests.support.commands import threadwire
from tests.support.sandbox import BINDING, running_sandbox, wait_for
from tests.support.slack import serving
from threadwire.core.base import resources
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import CHANNEL

TOKEN = "a-token-for-the-hook"


@pytest.fixture(scope="module")
def box():
    chat = {"triggers": [alerts.preset(), alerts.hook(), {"type": "alert", "source": "cloudwatch"}]}
    with running_sandbox(shared(sdk1_agent), binding={"chat": chat}, secrets={"default/hook": {"token": TOKEN}}) as box:
        yield box


@pytest.fixture(scope="module")
def alertmanager(box, tmp_path_factory):
    async def incoming_webhook(request):
        box.slack.post_as_bot(channel=CHANNEL, attachments=(await request.json())["attachments"])
        return PlainTextResponse("ok")

    with serving(Starlette(routes=[Route("/", incoming_webhook, methods=["POST"])])) as slack_url:
        authorized = {"authorization": {"credentials": TOKEN}}
        receivers = [
            {"name": "slack", "slack_configs": [{"api_url": f"{slack_url}/", "send_resolved": True}]},
            {"name": "webhook", "webhook_configs": [{"url": f"{box.url}/hooks/{BINDING}", "http_config": authorized}]},
        ]
        route = {"receiver": "slack", "group_by": ["alertname", "service"], "group_wait": "0s", "group_interval": "1s"}
        route["routes"] = [{"receiver": "webhook", "matchers": ["way = webhook"]}]
        with running(tmp_path_factory.mktemp("alertmanager"), {"route": route, "receivers": receivers}) as client:
            yield client


@contextmanager
def running(folder, config):
    (folder / "config.yml").write_text(json.dumps(config))
    with loopback.listen() as listener:
        url = loopback.url_of(listener)
    options = [f"--config.file={folder}/config.yml", f"--storage.path={folder}", "--cluster.listen-address="]
    options += [f"--web.listen-address={url.removeprefix('http://')}", "--log.level=warn"]

    def is_ready():
        with suppress(httpx.TransportError):
            return client.get("/-/ready").is_success

    with subprocess.Popen(["prometheus-alertmanager", *options]) as process, httpx.Client(base_url=url) as client:
        try:
            wait_for(is_ready)
            yield client
        finally:
            process.terminate()


def runs_about(name):
    return [run for run in shared(sdk1_agent).runs if name in run.text]


@pytest.mark.parametrize(("way", "name"), [("slack", "HighErrorRate"), ("webhook", "Latence élevée [eu]")])
def test_fire_grow_and_resolve_give_one_investigation_and_the_right_notes(box, alertmanager, way, name):
    def send(*instances, **times):
        labels = {"alertname": name, "service": "payments", "severity": "critical", "way": way}
        body = [{"labels": labels | {"instance": instance}, **times} for instance in instances]
        alertmanager.post("/api/v2/alerts", json=body).raise_for_status()

    def roots():
        return [root for root in box.slack.roots(CHANNEL) if name in json.dumps(root.wire(), ensure_ascii=False)]

    send("api-1")
    thread = box.thread(box.wait_for(roots)[0])
    thread.wait_for_button("Useful")
    send("api-2")
    thread.wait_for_text("Fired again at")
    send("api-1", "api-2", endsAt=datetime.now(UTC).isoformat())
    thread.wait_for_text("Resolved at")
    box.settle()
    [run] = runs_about(name)
    assert "api-1" in run.text
    assert [message.visible_text.split(" at ")[0] for message in thread.answers[1:]] == ["Fired again", "Resolved"]
    assert len(roots()) == (3 if way == "slack" else 1)
    assert "[RESOLVED]" in json.dumps(roots()[-1].wire())


def test_a_webhook_is_refused_before_anything_is_stored(box):
    body = alerts.webhook("Refused")
    statuses = [box.webhook(*request).status for request in ((body, "no"), (b"{", TOKEN), (b" " * (2**20 + 1), TOKEN))]
    box.settle()
    assert (statuses, runs_about("Refused")) == ([401, 400, 413], [])


def test_an_alarm_as_eventbridge_queues_it_is_posted_and_investigated(box):
    queue = box.environment()[resources.queue_variable("intake")]
    event = alerts.alarm_event("queue-depth", at=time.time(), account="000000000000")
    message = {"MessageBody": json.dumps(event), "MessageGroupId": "cloudwatch", "MessageDeduplicationId": event["id"]}
    box.emulator.call("sqs", "SendMessage", QueueUrl=queue, **message)
    [card] = box.wait_for(lambda: [root for root in box.slack.roots(CHANNEL) if "queue-depth" in root.text])
    box.thread(card).wait_for_button("Useful")
    assert len(runs_about("queue-depth")) == 1


def test_a_dry_run_reads_the_channel_and_writes_nothing_and_votes_are_counted(box):
    thread = box.thread(box.slack.post_as_bot(channel=CHANNEL, **alerts.alertmanager("Replayed")))
    thread.press("Useful")
    box.settle()
    before = box.slack.revision, box.rows("audit")
    result = threadwire("dry-run", "--config", box.options.config, "--sandbox", box.url, "--json")
    assert json.loads(result.out)["messages"][-1]["values"]["alertname"] == "Replayed"
    assert (box.slack.revision, box.rows("audit")) == before
    assert threadwire("votes", "--sandbox", box.url).out.split()[-4:] == [BINDING, "Replayed", "1", "0"]
