"""The examples of docs/guides/context.md on a running sandbox, and the three views in a terminal and in Chromium."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.manual.pages import yaml_blocks
from tests.support.alerts import alertmanager, preset
from tests.support.browser import chromium
from tests.support.commands import DOCS, examples, threadwire
from tests.support.configs import loaded
from tests.support.hosted import agent
from tests.support.models import say
from tests.support.sandbox import resource, running_sandbox
from threadwire.core.usage import reports
from threadwire_sandbox.slack import ALERTS, CHANNEL, ENGINEER

BUDGETED, FLOW, REMOTE = yaml_blocks((DOCS / "guides/context.md").read_text())
CONNECTION, BINDING, _ = BUDGETED.split("---\n")
NOTES = say(json.dumps({"facts": ["owns the ledger"], "conversation": "the disk was full"}))


@pytest.fixture(scope="module")
def box(model):
    first = {"binding": {"agent": {"agentRef": {"name": "helper"}}}, "extra": [agent(model=model.spec())]}
    with running_sandbox(**first, scheduled_sweeps=False) as box:
        box.slack.rate_limits = False
        (box.options.config / "runbooks").mkdir()
        (box.options.config / "runbooks/disk.md").write_text("# Disk full\nVacuum the table.")
        box.configure(config=BUDGETED.replace("http://127.0.0.1:8080", model.url))
        yield box


@pytest.fixture(scope="module")
def thread(box, model):
    model.script(say("Vacuum it."), NOTES, say("That is a long log."), NOTES)
    thread = box.mention("I own the ledger, and its disk is full")
    thread.wait_for_answer("Vacuum it.")
    thread.reply("disk log: " + "line " * 7000)
    thread.wait_for_answer("long log")
    box.settle()
    assert all(text in model.system(2) for text in ("the payments team", "Vacuum the table.", "owns the ledger"))
    return thread


@pytest.fixture
def run(box):
    return lambda *arguments: threadwire(*arguments, "--sandbox", box.url)


def test_the_pages_commands_draw_bars_and_give_json(thread, run):
    [lines] = examples("guides/context.md")
    commands = [shlex.split(re.sub(r"https://\S+", thread.permalink, line))[1:] for line in lines]
    knew, reads, tools = (run(*command).out for command in commands)
    assert re.search(r"This conversation +8,\d{3}  █{30}\n", knew) and re.search(r"Knowledge base +\d+  █\n", knew)
    assert "1 request was still over the budget" in knew and "the provider counted 200 tokens in" in knew
    assert "last 30 days" in reads and "Keep within a budget in 1 conversation." in reads and "█" in reads
    [ask_user] = json.loads(tools)["tools"]
    assert json.loads(tools)["measured"]["largest"] == ask_user["tokens"]
    assert "█" * 30 in run("context", "tools", "payments").out

    [as_json] = json.loads(run(*commands[0], "--json").out)
    summary = json.loads(run("context", "agent", "payments", "--json").out)
    assert {name: size["largest"] for name, size in summary["sections"].items()} == as_json["sections"]
    assert list(as_json["sections"]) == [
        "instructions",
        "remembered_facts",
        "screen",
        "knowledge",
        "conversation",
        "tools",
    ]


def test_the_sizes_and_trims_are_emitted_for_the_dashboard(box, thread):
    assert {line["Section"] for line in box.logged() if "ContextTokens" in line} >= {"instructions", "conversation"}
    assert [line["Trim"] for line in box.logged() if "ContextTrims" in line] == ["over"]


def test_a_wrong_name_or_link_is_told_what_to_give(run):
    assert "Name one of Agent/default/helper" in run("context", "agent", "nobody").refusal
    assert "Copy link" in run("context", "thread", "hello").refusal
    unknown = "https://example.slack.com/archives/C0123456789/p1700000000123456"
    assert run("context", "thread", unknown).out.strip() == reports.NOTHING_IN_THREAD
    assert json.loads(run("context", "thread", unknown, "--json").out) == []


def test_the_pages_draw_the_same(box, thread, tmp_path):
    def bar(label):
        return page.get_by_role("row", name=label).last.locator(".bar span").first.bounding_box()["width"]

    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 720})
        page.goto(f"{box.url}/reports/agent-knew?channel={thread.channel}&ts={thread.ts}")
        page.screenshot(path=tmp_path / "knew.png")
        assert bar("This conversation") > 10 * bar("Agent instructions") > 0
        command = shlex.split(page.locator(".command code").inner_text())
        assert page.locator(".sheet p").first.inner_text() in threadwire(*command[1:]).out

        page.goto(f"{box.url}/reports/agent-reads")
        page.get_by_role("link", name="30 days").click()
        expect(page.get_by_role("heading", level=2)).to_have_text("Agent/default/helper, last 30 days")
        page.set_viewport_size({"width": 380, "height": 720})
        page.screenshot(path=tmp_path / "reads.png")
        assert page.evaluate("document.documentElement.scrollWidth") == 380

        page.goto(f"{box.url}/reports/agent-tools")
        page.screenshot(path=tmp_path / "tools.png")
        assert bar("built-in") > 0


def test_an_edited_runbook_is_reloaded_and_forget_erases_the_memory(box, model, thread, run):
    reloads = len(box.told)
    (box.options.config / "runbooks/disk.md").write_text("# Disk full\nAdd a volume.")
    box.wait_for(lambda: any("Reloaded" in line for line in box.told[reloads:]))
    model.script(say("Add one."), NOTES)
    box.mention("the disk is full again").wait_for_answer("Add one.")
    box.settle()
    assert "Add a volume." in model.system(0) and "the disk was full" in model.system(0)
    assert run("forget", ENGINEER, "--yes").code == 0
    assert not {row["kind"]["S"] for row in box.rows()} & {
        "memory",
        "measurement",
        "turn_measurement",
        "hosted_message",
    }


def test_the_screen_follows_the_threads_alert(box, model):
    binding = {"agent": {"agentRef": {"name": "helper"}}, "chat": {"triggers": [preset()]}}
    box.configure(binding=binding, extra=[agent(model=model.spec(), identity="Look into {{alertname}}.")])
    model.script(say("Looking."), say("It is over."))
    thread = box.thread(box.slack.post_as_bot(channel=CHANNEL, **alertmanager()))
    thread.wait_for_answer("Looking.")
    box.slack.post_as_bot(channel=CHANNEL, **alertmanager(fires=False))
    thread.wait_for_text("Resolved")
    thread.reply("is it over?")
    thread.wait_for_answer("It is over.")
    assert "Look into HighErrorRate." in model.system(1) and "- channel: #payments" in model.system(1)
    # A request only grows, so the new state comes with the new turn.
    requests = [model.system(turn) + model.conversation(turn) for turn in (0, 1)]
    assert [re.findall(r"alert's state: (\w+)", each) for each in requests] == [["firing"], ["firing", "resolved"]]


def test_a_binding_that_shares_its_agent_reports_only_its_own_conversations(box, model, run):
    def conversations(name):
        return json.loads(run("context", "agent", name, "--json").out)["conversations"]

    served = {"agent": {"agentRef": {"name": "shared"}}}
    other = resource("Binding", "other", served | {"chat": {"channel": ALERTS}})
    shared = resource("Agent", "shared", {"model": model.spec()})
    box.configure(binding=served, extra=[other, shared])
    model.script(*[say("Done.")] * 3)
    for thread in (box.mention("one"), box.direct_message("two"), box.mention("three", channel=ALERTS)):
        thread.wait_for_answer("Done.")
    box.settle()
    assert [conversations(name) for name in ("payments", "other", "shared")] == [2, 1, 3]


def test_the_other_examples_load():
    backend = json.dumps(resource("AgentBackend", "sre", {"url": "https://agents.example.com/sre"}))
    [flowing] = loaded("---\n".join([CONNECTION, BINDING, FLOW])).bindings()
    [remote] = loaded("---\n".join([CONNECTION, REMOTE, backend])).bindings()
    assert flowing.spec.agent.agent_ref and remote.spec.context.roll_over
