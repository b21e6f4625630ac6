import json
import os
import subprocess
import sys

import pytest

from tests.support.alerts import alertmanager, preset, rate
from tests.support.commands import threadwire
from tests.support.configs import AGENT
from tests.support.hooks import aws_event, pagerduty_event, signed_hook
from tests.support.sandbox import config_for, write_config

START = 1_800_000_000


def posted(second, message, **fields):
    return {"ts": f"{START + second}.000100", "bot_id": "B0ALERTS", **message, **fields}


HISTORY = [
    posted(0, alertmanager()),
    posted(10, alertmanager(count=2)),
    posted(20, alertmanager("DiskFull")),
    posted(30, alertmanager("Watchdog")),
    posted(40, {"text": "deployed \x1b[2J"}, bot_id="B0DEPLOYS"),
    posted(50, {"text": "looking"}, bot_id=None, user="U1"),
    posted(55, {"text": "joined"}, bot_id=None, user="U2", subtype="channel_join"),
    posted(60, alertmanager(fires=False)),
    posted(200, alertmanager("DiskFull")),
]


@pytest.fixture
def dry_run(tmp_path):
    trigger = preset(exclude={"title": "Watchdog"}, limits=rate(at_once=1))
    write_config(tmp_path, config_for(AGENT, binding={"chat": {"triggers": [trigger]}}))

    def run(saved, *options):
        (tmp_path / "saved.json").write_bytes(saved if isinstance(saved, bytes) else json.dumps(saved).encode())
        return threadwire("dry-run", "--config", tmp_path, "--messages", tmp_path / "saved.json", *options)

    return run


def test_each_message_has_its_sender_its_decision_and_the_values_or_the_regex_that_failed(dry_run):
    out = dry_run(HISTORY).out
    assert [line.split()[1:3] for line in out.splitlines() if line.startswith("2027")] == [
        *(["B0ALERTS", decision] for decision in ("started", "repeat", "limited", "unmatched")),
        *(["B0DEPLOYS", "no_trigger"], ["U1", "no_trigger"], ["B0ALERTS", "closed"], ["B0ALERTS", "started"]),
    ]
    assert "triggers[0]  state='FIRING' key='HighErrorRate payments' alertname='HighErrorRate'" in out
    assert "triggers[0]  exclude.title matches: Watchdog" in out
    assert out.endswith("would have stopped 1 start (1 by the concurrency limit).\n")
    assert "\x1b" not in out


def test_json_is_the_same_for_slacks_own_order_and_a_file_from_windows(dry_run):
    saved = json.dumps({"ok": True, "messages": HISTORY[::-1]}).encode("utf-8-sig")
    report = json.loads(dry_run(saved, "--json", "--duration", "5s").out)
    assert report == json.loads(dry_run(HISTORY, "--json", "--duration", "5s").out)
    assert (report["decisions"]["started"], report["decisions"]["repeat"], report["limited"]) == (2, 2, {})
    assert report["messages"][0]["prompt"].startswith("An alert is firing: HighErrorRate.")


def test_a_terminal_that_lacks_a_character_gets_its_escape(dry_run, tmp_path):
    dry_run([posted(0, alertmanager("Latence élevée"))])
    program = ["-c", "import sys, threadwire_cli.main as cli; sys.exit(cli.main())"]
    command = [sys.executable, *program, "dry-run", "--config", tmp_path, "--messages", tmp_path / "saved.json"]
    assert rb"Latence \xe9lev\xe9e" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})


@pytest.mark.parametrize(
    ("saved", "options", "said"),
    [
        (b"{", [], "is not JSON"),
        ({"ok": False}, [], "holds no messages"),
        ([HISTORY[0], {"ts": 1.5}], [], "message 2 needs a ts in quotes"),
        ([], ["paymnts"], "There is no Binding paymnts"),
        ([], ["--duration", "5"], "--duration takes a duration"),
    ],
)
def test_bad_input_is_one_line(dry_run, saved, options, said):
    assert said in dry_run(saved, *options).refusal


def test_saved_webhooks_and_aws_events_are_decided_as_they_would_be(tmp_path):
    triggers = [
        signed_hook("pagerduty", exclude={"title": "Drill"}),
        {"type": "alert", "source": "eventbridge", "preset": "ecs"},
    ]
    write_config(tmp_path, config_for(AGENT, binding={"chat": {"triggers": triggers}}))
    fire = pagerduty_event(at=START)
    saved = [
        fire,
        fire,
        pagerduty_event(False, at=START + 9),
        pagerduty_event(title="Drill"),
        aws_event("ecs", at=START),
    ]
    (tmp_path / "saved.json").write_text(json.dumps([*saved, {"detail-type": 1}, 7]))
    results = json.loads(threadwire("dry-run", "--config", tmp_path, "--events", tmp_path / "saved.json", "--json").out)
    assert [message["decision"] for message in results["messages"]] == [
        *("started", "duplicate", "closed", "unmatched", "started", "no_trigger", "no_trigger")
    ]
    assert "service: Checkout" in results["messages"][0]["prompt"]
    assert results["messages"][3]["misses"] == [{"trigger": 0, "entry": "exclude.title", "regex": "Drill"}]
