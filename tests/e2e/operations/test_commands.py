"""An operator's commands on a running sandbox."""

import json
import re
import shlex
import subprocess
import time

import pytest

from tests.support.agents import ANSWER, bearer_gateway, sdk1_agent, shared
from tests.support.commands import examples, on_a_terminal, threadwire
from tests.support.http_stub import Response, as_json, stub
from tests.support.sandbox import running_sandbox
from tests.support.sandbox_command import THREADWIRE
from threadwire.core.base import resources
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import Save
from threadwire.core.chat import sentences
from threadwire.core.slack.requests import worth_queueing
from threadwire.core.thread.routing import STARTS, Meaning
from threadwire_cli.commands.thread import REASONS
from threadwire_cli.deployment.sandbox import Sandbox
from threadwire_sandbox.slack import ALERT_BOT, ALERTS, BOT_TOKEN, BOT_USER, CHANNEL, DEVELOPER, LEAD


@pytest.fixture(scope="module")
def box():
    with running_sandbox(shared(sdk1_agent), scheduled_sweeps=False) as box:
        box.slack.rate_limits = False
        yield box


@pytest.fixture
def run(box):
    return lambda *arguments, **options: threadwire(*arguments, "--sandbox", box.url, **options)


def answered(box, text="hello", **options):
    thread = box.mention(text, **options)
    thread.wait_for_answer(ANSWER)
    box.settle()
    return thread


def test_thread_tells_what_became_of_each_message_and_quotes_none(box, run):
    thread = answered(box, "a private matter")
    aside = thread.reply(f"<@{LEAD}> what do you think?")
    box.settle()
    link = f"{thread.permalink.rpartition('/')[0]}/p{aside.ts.replace('.', '')}?thread_ts={thread.ts}&cid=C1"
    shown = run("thread", link).out
    assert [entry["event"] for entry in run("thread", link, "--json").json_lines] == [
        "message_accepted",
        "turn_ended",
        "message_ignored",
    ]
    assert f"message={aside.ts}  It opens with a mention of someone else." in shown
    assert "Now: nothing is unfinished." in shown
    assert "private" not in shown


def test_thread_shows_a_running_turn_and_what_waits_behind_it(box, run):
    thread = box.mention("hold timeline")
    box.wait_for(lambda: "a turn is running" in run("thread", thread.permalink).out)
    queued = thread.reply("say next")
    box.wait_for(lambda: f"message {queued.ts} has waited for its turn" in run("thread", thread.permalink).out)
    shared(sdk1_agent).release("timeline")
    thread.wait_for_answer("next")


def test_thread_explains_a_message_that_started_nothing(box, run):
    unmentioned, unbound, unseen = box.post("hello"), box.mention("hi", channel=ALERTS), box.post("hi", channel=ALERTS)
    box.settle()
    assert "It does not mention the app" in run("thread", unmentioned.permalink).out
    assert "No Binding has this channel" in run("thread", unbound.permalink).out
    assert f"No Binding has channel {ALERTS}" in run("thread", unseen.permalink).refusal


def test_thread_explains_a_bots_post_that_matched_no_trigger(box, run):
    trigger = {"type": "botMessage", "preset": "alertmanager", "from": {"id": ALERT_BOT}}
    box.configure(shared(sdk1_agent), binding={"chat": {"triggers": [{"type": "mention"}, trigger]}})
    thread = box.thread(box.slack.post_as_bot("Deploy finished", channel=CHANNEL))
    box.settle()
    assert "No trigger takes this" in run("thread", thread.permalink).out


def test_every_reason_to_ignore_a_message_has_its_sentence():
    assert set(Meaning) - set(REASONS) == {*STARTS, Meaning.STOP}


@pytest.fixture(scope="module")
def old_entries(box):
    """Twelve hourly entries from midnight on 1 March 2020, in as many threads."""
    store = Sandbox(box.url).store
    for hour in range(12):
        entry = AuditEntry(
            at=1583020800 + hour * 3600,
            event="approval_decided" if hour % 4 == 0 else "turn_ended",
            thread=f"C0OLD/{1583020800 + hour}.000100",
            binding="default/even" if hour % 2 == 0 else "team/odd",
            person=f"U0OLD{hour % 3}",
            details={"hour": hour, "tools": ["\x1b[2J\u202e\nrm"], "reason": "\x1b]0;x\x07"},
        )
        store.commit(Save(entry))


@pytest.mark.parametrize(
    ("options", "hours"),
    [
        ([], list(range(12))),
        (["--since", "2020-03-01T03:00", "--until", "2020-03-01T07:00+02:00"], [3, 4, 5]),
        (["--binding", "even"], [0, 2, 4, 6, 8, 10]),
        (["--person", "U0OLD1"], [1, 4, 7, 10]),
        (["--person", "U0OLD1", "--binding", "team/odd"], [1, 7]),
        (["--event", "approval_decided"], [0, 4, 8]),
        (["--binding", "absent"], []),
    ],
)
def test_audit_filters_and_exports_oldest_first(run, old_entries, options, hours):
    result = run("audit", "--json", "--since", "2020-03-01", "--until", "2020-03-02", *options)
    assert (result.code, [entry["details"]["hour"] for entry in result.json_lines]) == (0, hours)


def test_audit_covers_a_day_unless_told_otherwise(run, old_entries):
    assert "C0OLD" not in run("audit").out
    assert "C0OLD" in run("audit", "--since", "36500d").out


def test_what_an_agent_named_cannot_steer_the_terminal(run, old_entries):
    for shown in (run("audit", "--since", "2020-03-01").out, run("thread", "C0OLD/1583020800.000100").out):
        assert r"\x1b" in shown
        assert shown.replace("\n", "").isprintable()


def test_a_reader_that_leaves_early_causes_no_traceback(box, old_entries):
    command = [THREADWIRE, "audit", "--since", "2020-03-01", "--sandbox", box.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_the_operators_own_aws_settings_do_not_reach_the_sandbox(run, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with stub(lambda _: Response(502)) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert (run("audit").code, proxy.requests) == (0, [])


def outcome_of_a_mention(box):
    thread = box.mention("hello")
    box.settle()
    time.sleep(0.5)  # between tries
    return thread.text


def test_pause_and_resume_take_effect_with_no_deploy(box, run):
    assert run("pause", "payments").out.startswith("Paused default/payments.")
    assert "already paused" in run("pause", "default/payments").out
    box.wait_for(lambda: outcome_of_a_mention(box) == sentences.PAUSED)
    assert run("status", "--json").json_lines[0]["paused"]
    assert run("resume", "payments").out.startswith("Resumed")
    box.wait_for(lambda: outcome_of_a_mention(box) == ANSWER)


def test_pause_refuses_a_binding_that_does_not_exist(run):
    assert run("pause", "paymnts").refusal == "There is no Binding paymnts. There are: default/payments."


def test_a_redriven_event_is_answered_once_however_often_it_is_replayed(box, run):
    listeners, box.slack.listeners = box.slack.listeners, []
    posted = box.slack.mention("hello")
    box.slack.listeners = listeners
    source, payload, group = worth_queueing(posted.envelopes[0])
    letter = {"QueueUrl": box.emulator.queue_url("intake", dead=True), "MessageGroupId": group}
    letter["MessageBody"] = QueuedEvent(source, payload, "0" * 31 + "1", time.time() - 2 * 86400).dumps()
    for copy in range(25):
        box.emulator.call("sqs", "SendMessage", MessageDeduplicationId=str(copy), **letter)
    box.emulator.call("sqs", "ReceiveMessage", QueueUrl=letter["QueueUrl"], VisibilityTimeout=2)  # as the sweep does
    assert run("redrive", "--queue", "intake").out == "intake: replayed 25 dead letters.\n"
    assert box.queued("intake", dead=True) == 0
    box.settle()
    assert box.thread(posted).text == ANSWER


def test_forget_erases_one_thread_and_the_agent_then_starts_anew(box, run):
    agent, other, thread = shared(sdk1_agent), answered(box), answered(box)
    context = agent.runs[-1].context_id
    assert "Add --yes" in run("forget", thread.permalink).refusal
    assert run("forget", thread.permalink, "--yes").out.startswith("Erased")
    partitions = {row["pk"]["S"] for row in box.rows()}
    assert [f"thread#{each.channel}/{each.ts}" in partitions for each in (thread, other)] == [False, True]
    assert "no session" in run("thread", thread.permalink).out
    thread.mention("say again")
    thread.wait_for_answer("again")
    assert agent.runs[-1].context_id != context


def test_forget_leaves_a_thread_in_which_someone_is_waiting(box, run):
    thread = box.mention("hold forget")
    box.wait_for(lambda: thread.text)
    assert "a turn or a post is unfinished" in run("forget", thread.permalink, "--yes").refusal
    shared(sdk1_agent).release("forget")
    thread.wait_for_answer(ANSWER)


def test_forget_leaves_no_trace_of_a_person_once_it_is_confirmed(box, run):
    answered(box, user=DEVELOPER)
    joined = answered(box)
    joined.reply(f"<@{BOT_USER}> say second", user=LEAD)
    joined.reply(f"<@{BOT_USER}> say third", user=DEVELOPER)
    box.post("lunch?", user=DEVELOPER)
    joined.wait_for_answer("third")
    box.settle()
    command = [THREADWIRE, "forget", DEVELOPER, "--audit", "--sandbox", box.url]
    code, screen = on_a_terminal(command, [("[y/N]", "")])
    assert (code, "the 3 threads naming them" in screen, DEVELOPER in json.dumps(box.rows())) == (1, True, True)
    assert on_a_terminal(command, [("[y/N]", "y")])[0] == 0
    assert DEVELOPER not in json.dumps([box.rows(table) for table in ("state", "audit", "rates")])
    assert run("audit", "--event", "person_forgotten", "--json").json_lines[-1]["details"]["entries"] == 4


def test_a_secret_that_is_set_and_then_rotated_is_used_with_no_deploy(box, run):
    with bearer_gateway(shared(sdk1_agent), "first") as gateway:
        box.configure(gateway, binding={"identity": {"tokenSecretRef": {"name": "agent"}}})
        try:
            assert "Not set yet: default/agent/token." in run("secret", "set").refusal
            for gateway.token in ("first", "second"):
                result = run("secret", "set", "agent/token", stdin=f"\ufeff{gateway.token}\r\n")
                assert gateway.token not in result.out + result.err
                answered(box)
        finally:
            box.configure(shared(sdk1_agent))


def test_a_bot_token_is_checked_with_slack_and_its_bot_named(run):
    assert run("secret", "set", "slack/botToken", stdin=BOT_TOKEN).out.startswith("Slack accepts the token, as @")


@pytest.mark.parametrize(
    "reply", [Response(503), Response(200, b"<html>"), as_json({"ok": False, "error": "fatal_error"})]
)
def test_a_bot_token_that_cannot_be_checked_replaces_a_stored_one_only_when_told_to(box, run, monkeypatch, reply):
    with stub(lambda _: reply) as slack:
        target = Sandbox(box.url)
        target.environment = {**target.environment, resources.SLACK_API: slack.url}
        monkeypatch.setattr("threadwire_cli.deployment.Sandbox", lambda _: target)
        assert "--no-check" in run("secret", "set", "slack/botToken", stdin="xoxb-other").refusal
        assert target.secrets.get("default/slack/botToken") == BOT_TOKEN
        assert run("secret", "set", "slack/botToken", "--no-check", stdin=BOT_TOKEN).code == 0
        box.emulator.delete_secret("default/slack/botToken")
        assert "the token is unchecked" in run("secret", "set", "slack/botToken", stdin=BOT_TOKEN).out


def test_a_secret_that_is_due_for_deletion_can_be_set_again(box, run):
    box.emulator.call("secretsmanager", "DeleteSecret", SecretId="sandbox/default/slack/botToken")
    assert "Not set yet: default/slack/botToken." in run("secret", "set").refusal
    run("secret", "set", "slack/botToken", stdin=BOT_TOKEN)
    assert run("secret", "set").out.startswith("Every secret is set.")


@pytest.mark.parametrize(
    ("arguments", "value", "said"),
    [
        (["slack/botToken", "xoxb-hunter2"], "", "shell's history"),
        (["slack/botToken=xoxb-hunter2"], "", "shell's history"),
        (["xoxb-hunter2"], "", "names no such secret"),
        (["default/slack/bottoken"], "xoxb-hunter2", "Did you mean default/slack/botToken?"),
        (["slack/botToken"], " \n", "is empty"),
        (["slack/botToken"], "xapp-hunter2", "not the Bot User OAuth Token"),
        (["slack/botToken"], "xoxb-hunter2", "Slack refuses that token (invalid_auth)"),
        (["slack/signingSecret"], "xoxb-hunter2", "not the Signing Secret"),
        (["slack/botToken"], "xoxb-hunter2".encode("utf-16"), "not UTF-8"),
        pytest.param(["slack/signingSecret"], "hunter2" * 10_000, "over 64 KiB", id="too long"),
    ],
)
def test_a_wrong_secret_is_refused_and_not_repeated(box, run, arguments, value, said):
    line = run("secret", "set", *arguments, stdin=value).refusal
    assert said in line
    assert "hunter2" not in line
    assert Sandbox(box.url).secrets.get("default/slack/botToken") == BOT_TOKEN


def test_every_example_of_the_operations_page_works(box, run):
    link = answered(box, user=LEAD).permalink
    ours = {"https://example.slack.com/archives/C0123456789/p1700000000123456": link, "U0123456789": LEAD}
    box.sweep("probes")
    for line in (line for block in examples("guides/operations.md") for line in block):
        command, *arguments = (ours.get(word, word) for word in shlex.split(re.split(" [<>] ", line)[0]))
        if arguments[0] == "apply":  # test_apply.py runs it on a stack
            assert "A sandbox needs no apply" in run(*arguments).refusal
            continue
        result = run(*arguments, stdin=BOT_TOKEN if " < token.txt" in line else "")
        assert (command, result.code, bool(result.out)) == ("threadwire", 0, True), (line, result)
