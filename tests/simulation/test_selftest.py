"""`threadwire selftest`: each check fails when its assumption is broken, and real work then falls back."""

import dataclasses
import json
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from tests.simulation.posting import hand_over
from tests.simulation.queues import Client as QueueClient
from tests.simulation.world import World
from tests.support.commands import threadwire
from threadwire.core.base import resources
from threadwire.core.base.assumptions import Assumption
from threadwire.core.chat.content import Notice, Persona
from threadwire.core.slack.methods import POST, SET_STATUS, SET_STATUS_LINE, SHARE, STAGE, START
from threadwire.usecases.operations import selftest
from threadwire.usecases.sweeps import sweep
from threadwire_cli import deployment
from threadwire_cli.commands import selftest as command
from threadwire_cli.reports.fallbacks import fallback_lines
from threadwire_sandbox.slack import BOT_TOKEN, BOT_USER, CHANNEL, blocks, files, rich_text, streams
from threadwire_sandbox.slack.arguments import Arguments, Refusal
from threadwire_sandbox.slack.methods import METHODS

TRIGGERS = [{"type": "mention"}, {"type": "alert", "source": "cloudwatch"}]
EVERYTHING = {"binding": {"chat": {"displayName": "Helper", "triggers": TRIGGERS}}, "connection": {"agentView": {}}}


class CloudWatch:
    """With the stack's rule behind it."""

    def __init__(self):
        self.alarms, self.has_rule, self.queues = set(), True, None

    def put_metric_alarm(self, **alarm):
        self.alarms.add(alarm["AlarmName"])

    def delete_alarms(self, **named):
        self.alarms -= set(named["AlarmNames"])

    def set_alarm_state(self, **change):
        event = {"id": "1", "source": "aws.cloudwatch", "detail-type": "CloudWatch Alarm State Change"}
        event |= {"time": "2027-01-15T08:00:00Z", "account": "1", "detail": {"alarmName": change["AlarmName"]}}
        if self.has_rule:
            self.queues.send("intake", json.dumps(event), "cloudwatch")


@pytest.fixture
def world():
    with World(**EVERYTHING) as world:
        world.slack.declare_agent()
        world.cloudwatch = CloudWatch()
        yield world


@pytest.fixture
def run(world, monkeypatch, tmp_path):
    """Runs the command inside the simulation. Gives its result, and each check's outcome and code from its report."""

    def in_function(services, deadline, arguments):
        world.cloudwatch.queues = services.queues
        target = SimpleNamespace(
            **{name: getattr(services, name) for name in ("store", "queues", "bucket", "runtime", "config")},
            label="the simulation",
            is_local=False,
            environment={resources.queue_variable("intake"): "sqs/1/intake"},
            client=lambda service: world.cloudwatch,
            ask_sweeps=lambda event: json.loads(json.dumps(sweep(services, event, deadline))),
        )
        monkeypatch.setattr(deployment, "connect", lambda args: nullcontext(target))
        return threadwire("selftest", "--report", tmp_path / "report.json", *arguments)

    def run(*arguments, channel=CHANNEL):
        results = []
        world.invoke("sweeps", lambda *given: in_function(*given, ["--channel", channel, *arguments]), results.append)
        [result] = world.run_until(lambda: results)
        assert result, world.report()
        report = json.loads(path.read_text()) if (path := tmp_path / "report.json").exists() else {"checks": []}
        return result, {check["check"]: (check["outcome"], check["code"]) for check in report["checks"]}

    return run


def noted(world):
    return {fallback.assumption: fallback.code for fallback in selftest.fallbacks(world.store, world.clock.now)}


def is_clean(world):
    return not (world.slack.messages or world.slack.file_bytes or world.cloudwatch.alarms)


def test_where_all_holds_it_says_so_and_leaves_nothing_behind(world, run, tmp_path):
    result, outcomes = run("--status-drawn", "yes")
    assert (result.code, outcomes) == (0, dict.fromkeys(Assumption, ("held", "")))
    world.settle()
    assert is_clean(world) and not noted(world) and not world.slack.notified and not world.agent.runs
    assert not [item for item in world.items() if item["kind"]["S"] in ("post", "alarm_arrival")]
    report = (tmp_path / "report.json").read_text()
    assert not any(private in report for private in (CHANNEL, BOT_TOKEN, BOT_USER, "sample", "Sample"))


def test_what_the_config_does_not_use_is_skipped(world, run):
    world.deploy(binding={"chat": {"files": {"receive": False}}})
    result, outcomes = run()
    skipped = {name for name, (outcome, _) in outcomes.items() if outcome == "skipped"}
    assert (result.code, skipped) == (0, {"file_in", "image", "persona", "status", "session", "alarm"})


def refusing(method, error):
    return lambda world, patch: world.slack.fail_next(method, error, times=100)


def setting(module, name, value):
    return lambda world, patch: patch.setattr(module, name, value)


def without_scope(scope):
    return lambda world, patch: world.slack.scopes.remove(scope)


def serving(method, serve):
    """`serve` also gets the stand-in's own way of serving the method."""

    def change(world, patch):
        usual = METHODS[method]
        patch.setitem(METHODS, method, usual._replace(serve=lambda *given: serve(usual.serve, *given)))

    return change


def ignoring(method, argument):
    def serve(usual, slack, arguments):
        return usual(slack, Arguments({name: value for name, value in arguments._given.items() if name != argument}))

    return serving(method, serve)


def drops_buttons_from_streams(world, patch):
    apply = streams._apply
    patch.setattr(streams, "_apply", lambda held, chunk, folds: chunk["type"] == "blocks" or apply(held, chunk, folds))


def knows_no_plan(world, patch):
    patch.delitem(blocks._BLOCKS, "plan")


def cuts_long_messages(world, patch):
    stored = rich_text.of_markdown
    patch.setattr(rich_text, "of_markdown", lambda markdown: stored(markdown[:4000]))


def shares_again(usual, slack, arguments):
    for file in slack.files.values():
        file["complete"] = False
    return usual(slack, arguments)


def shares_with_nobody(usual, slack, arguments):
    return usual(slack, Arguments({"files": arguments._given["files"]}))


def serves_a_sign_in_page(world, patch):
    patch.setattr(world.slack, "download", lambda url: files.Served(files.SIGN_IN_PAGE, "text/html"))


def recompresses_images(world, patch):
    patch.setattr(world.slack, "download", lambda url: files.Served(b"\x89PNG, but smaller", "image/png"))


def forgets_metadata(world, patch):
    wire = type(message := world.slack.draft(CHANNEL, None)).wire
    patch.setattr(type(message), "wire", lambda self, **_: wire(dataclasses.replace(self, metadata={})))


def claims_that_it_threaded(usual, slack, arguments):
    answer = usual(slack, arguments)
    answer["message"]["thread_ts"] = arguments.text("thread_ts")
    return answer


def refuses_orphans_in_new_words(usual, slack, arguments):
    if "thread_ts" in arguments and (CHANNEL, arguments.text("thread_ts")) not in slack.messages:
        raise Refusal("parent_is_gone")
    return usual(slack, arguments)


def warns_of_no_subscription(usual, slack, arguments):
    return {"warning": "missing_agent_session_stopped_event_subscription"}


def has_no_rule(world, patch):
    world.cloudwatch.has_rule = False


@pytest.mark.parametrize(
    ("check", "breaks", "code"),
    [
        ("stream", refusing(START, "unknown_method"), "unknown_method"),
        ("stream", drops_buttons_from_streams, "no_button"),
        ("stream", refusing("chat.update", "block_mismatch"), "block_mismatch"),
        ("layouts", knows_no_plan, "steps,answer"),
        ("long_answer", setting(blocks, "MESSAGE_UNITS", 8000), "msg_blocks_too_long"),
        ("long_answer", cuts_long_messages, "text_differs"),
        ("table", setting(blocks, "TABLE_ROWS", 50), "invalid_blocks"),
        ("table", setting(rich_text, "of_markdown", lambda markdown: [rich_text.of_text(markdown)]), "not_a_table"),
        ("file_out", refusing(STAGE, "file_uploads_disabled"), "file_uploads_disabled"),
        ("file_out", serving(SHARE, shares_with_nobody), "not_in_thread"),
        ("file_out", serving(SHARE, shares_again), "shared_twice"),
        ("file_in", without_scope("files:read"), "no_scope"),
        ("file_in", serves_a_sign_in_page, "sign_in_page"),
        ("file_in", recompresses_images, "bytes_differ"),
        ("image", setting(files, "PROCESSING_TIME", 30), "invalid_blocks"),
        ("persona", without_scope("chat:write.customize"), "persona_refused"),
        ("persona", ignoring(POST, "username"), "name_ignored"),
        ("metadata", forgets_metadata, "not_read_back"),
        ("deleted_parent", serving(POST, claims_that_it_threaded), "reply_accepted"),
        ("deleted_parent", serving(POST, refuses_orphans_in_new_words), "parent_is_gone"),
        ("status", refusing(SET_STATUS_LINE, "not_authorized"), "not_authorized"),
        ("session", without_scope("assistant:write"), "not_authorized"),
        ("session", serving(SET_STATUS, warns_of_no_subscription), "no_stop_event"),
        ("take_over", setting(QueueClient, "hide", lambda *_: None), "wake_up_stayed_hidden"),
        ("alarm", has_no_rule, "no_event"),
    ],
)
def test_a_check_fails_when_its_assumption_is_broken_and_doctor_says_so(world, run, monkeypatch, check, breaks, code):
    breaks(world, monkeypatch)
    result, outcomes = run("--only", check)
    assert (result.code, outcomes) == (1, {check: ("failed", code)})
    assert is_clean(world)
    [(gets_by, line)] = fallback_lines(SimpleNamespace(store=world.store, runtime=world._services().runtime))
    assert line.startswith(f"{check} failed") and code in line and gets_by == (check != "alarm")


def test_a_check_that_holds_again_clears_the_note(world, run):
    world.slack.fail_next(START, "unknown_method")
    run("--only", "stream")
    assert noted(world) == {"stream": "unknown_method"}
    run("--only", "stream")
    assert noted(world) == {}


def test_on_a_terminal_it_asks_whether_the_status_is_drawn_while_it_shows(world, run, monkeypatch):
    answers, shown = iter(["what?", "N"]), []
    monkeypatch.setattr(command, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    monkeypatch.setattr(command, "ask", lambda _: shown.append(bool(world.slack.statuses)) or next(answers))
    assert run("--only", "status")[1] == {"status": ("failed", "not_drawn")} and shown == [True, True]
    world.skip(30 * 24 * 3600)
    assert noted(world) == {"status": "not_drawn"}


def test_an_outage_is_no_verdict_and_a_rate_limit_is_waited_out(world, run):
    world.slack.fail_next(START, "service_unavailable")
    world.slack.fail_next("blocks.validate", "ratelimited", retry_after=20)
    result, outcomes = run("--only", "stream", "--only", "layouts")
    assert outcomes == {"stream": ("unknown", "service_unavailable"), "layouts": ("held", "")}
    assert result.code == 1 and not noted(world)


@pytest.mark.parametrize(("channel", "advice"), [("C0NOWHERE", "/invite"), ("#payments", "takes an id")])
def test_a_channel_that_cannot_be_used_is_one_line(world, run, channel, advice):
    assert advice in run(channel=channel)[0].refusal and is_clean(world)


def test_the_next_test_deletes_what_one_that_was_cut_off_left_and_nothing_else(world, run):
    world.slack.fail_next("chat.delete", "service_unavailable")
    assert "did not delete" in run("--only", "long_answer")[0].err
    theirs = world.slack.post(world.slack.roots(CHANNEL)[0].text)
    world.run(16 * 60)
    run("--only", "layouts")
    assert list(world.slack.messages) == [(CHANNEL, theirs.ts)]


@pytest.mark.parametrize(
    ("breaks", "words", "expected"),
    [
        (refusing(START, "unknown_method"), "write 100 5", {"stream": "unknown_method"}),
        (setting(blocks, "MARKDOWN_UNITS", 4000), "write 2000 1", {"long_answer": "msg_blocks_too_long"}),
        (refusing(STAGE, "file_uploads_disabled"), "write 9000 1", {"file_out": "file_uploads_disabled"}),
        (without_scope("chat:write.customize"), "write 100 5", {"persona": "persona_refused"}),
        (without_scope("assistant:write"), "write 100 5", {"session": "not_authorized"}),
        (setting(blocks, "_BLOCKS", blocks._BLOCKS | {"markdown": lambda block: block["?"]}), "write 9 1", None),
    ],
)
def test_real_work_falls_back_by_itself_and_leaves_a_note(world, monkeypatch, breaks, words, expected):
    breaks(world, monkeypatch)
    root = world.slack.mention(words)
    world.settle()
    shown = [*world.texts(root), *(content.decode() for content in world.slack.file_bytes.values())]
    assert " ".join(shown).count("t0w") == int(words.split()[1])
    assert noted(world) == (expected or {"layouts": "invalid_blocks"})


def test_with_no_metadata_a_crash_neither_doubles_a_post_nor_overwrites_another(world, run, monkeypatch):
    forgets_metadata(world, monkeypatch)
    run("--only", "metadata")
    root = world.slack.mention("lines 3 20")
    hand_over(world, root, Notice(sentence="An earlier notice."), persona=Persona(name="Helper"))
    world.slack.fail_next(POST, "internal_error", after_effect=True)
    world.run(25)
    world.kill()
    world.settle()
    texts = world.texts(root)
    assert len(texts) == 2 and texts.count("An earlier notice.") == 1
    assert any(text.split() == world.agent.runs[0].text.split() for text in texts)
