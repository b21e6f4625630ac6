"""A hosted agent in a thread: the real handlers in their own processes, a real MCP server, and a scripted model."""

import base64
import threading

import pytest

from tests.support.hosted import agent, documents, tool
from tests.support.hosted_files import picture
from tests.support.mcp_server import mcp_server
from tests.support.models import PROVIDERS, call, refuse, say, use
from threadwire.core.base.metrics import Metric
from threadwire.core.chat import sentences
from threadwire_sandbox.slack import LEAD


@pytest.fixture(scope="module")
def fleet():
    with mcp_server() as running:
        running.may_finish = threading.Event()

        @running.server.tool()
        def drain(host: str) -> str:
            """Takes a host out of service, slowly."""
            running.runs.append(("drain", host))
            running.may_finish.wait(60)
            return "drained"

        yield running


@pytest.fixture
def deploy(box, model, fleet):
    def configure(provider="bedrock", name="helper", **limits):
        helper = agent(name, model=model.spec(provider), guidance="Use @fleet.", limits=limits)
        server = tool("fleet", mcp={"url": fleet.url, "readOnlyTools": ["disk_usage"]})
        binding = {"interactions": {"toolApprovals": True}, "escalation": {"users": [LEAD]}}
        box.configure(config=documents(helper, server, binding=binding | {"agent": {"agentRef": {"name": name}}}))

    fleet.runs.clear()
    fleet.may_finish.clear()
    yield configure
    fleet.may_finish.set()


def counted(box, metric):
    return sum(sum(record.get(metric.label, ())) for record in box.logged())


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_answer_streams_with_a_card_for_its_tool_and_a_reply_goes_on_from_it(box, model, fleet, deploy, provider):
    deploy(provider)
    goes_on, tokens = threading.Event(), counted(box, Metric.MODEL_TOKENS)
    model.script(use("fleet_disk_usage", host="db1"), say("Nearly full, at 93%.", hold=goes_on), say("Vacuum it."))

    thread = box.mention("How is db1?")
    assert thread.wait_for_text("Nearly").streaming
    goes_on.set()
    answer = thread.wait_for_answer("Nearly full, at 93%.")
    thread.reply("What now?")
    thread.wait_for_answer("Vacuum it.")

    assert [("fleet_disk_usage" in card["title"], card["status"]) for card in answer.cards] == [(True, "complete")]
    assert (fleet.runs, model.results()) == ([("disk_usage", "db1")], ["db1 is 93% full"])
    assert all(words in model.conversation() for words in ("How is db1?", "Nearly full", "What now?"))
    box.wait_for(lambda: counted(box, Metric.MODEL_TOKENS) - tokens == 3 * 110)


def test_only_the_call_that_was_approved_runs(box, model, fleet, deploy):
    deploy()
    model.script(say("", call("fleet_restart", host="db1"), call("fleet_restart", host="db2")), say("One is done."))

    thread = box.mention("Restart both.")
    assert "db1" in thread.wait_for_button("Approve")[0].visible_text
    assert fleet.runs == []
    thread.press("Approve", user=LEAD)
    thread.wait_for(lambda: [m for m in thread.answers if "db2" in m.visible_text and m.buttons])
    thread.press("Deny", user=LEAD)
    thread.wait_for_answer("One is done.")

    assert fleet.runs == [("restart", "db1")]
    assert model.results() == ["db1 restarted", "[The call was not run: A person denied it.]"]


def test_stop_ends_a_turn_whose_model_is_silent_and_its_call_never_runs(box, model, fleet, deploy):
    deploy()
    goes_on = threading.Event()
    model.script(say("Looking now.", call("fleet_disk_usage", host="db1"), hold=goes_on), say("Still here."))

    thread = box.mention("How is db1?")
    thread.wait_for_text("Looking")
    thread.reply("stop")
    thread.wait_for_text("Stopped by")
    goes_on.set()
    thread.reply("Are you there?")
    thread.wait_for_answer("Still here.")

    assert fleet.runs == []
    assert sentences.CANCEL_UNCONFIRMED not in thread.text


def test_a_kill_in_the_middle_of_a_call_never_runs_it_again(box, model, fleet, deploy):
    deploy()
    model.script(say("Draining it.", call("fleet_drain", host="db1")), say("I cannot tell whether it is drained."))

    thread = box.mention("Drain db1.")
    thread.press("Approve", user=LEAD)
    thread.wait_for(lambda: fleet.runs)
    box.kill_workers()
    thread.wait_for_answer("I cannot tell")

    assert fleet.runs == [("drain", "db1")]
    assert model.results()[0].startswith("[The outcome is unknown")
    assert (thread.text.count("Draining it."), thread.text.count("I cannot tell")) == (1, 1)


def test_past_the_runtime_limit_people_are_pinged_once_and_can_start_fresh(box, model, fleet, deploy):
    deploy(maxToolResultBytes=256_000)
    model.script(use("fleet_disk_usage", host="x" * 130_000), say("A fresh start."))

    def offers():
        return [message for message in thread.answers if "Start fresh" in [b.label for b in message.buttons]]

    thread = box.mention("How is that host?")
    thread.wait_for(offers)
    thread.reply("Try again.")
    thread.wait_for(lambda: len(offers()) == 2)
    assert len(model.bodies) == 1
    assert thread.text.count(sentences.ENDINGS["context_limit"]) == 2
    assert [who for who, ts in box.slack.notified if ts in {message.ts for message in thread.answers}] == [LEAD]
    recorded = [row["doc"]["S"] for row in box.rows("audit") if "runtime_context_limit_exceeded" in str(row)]
    assert ['"tool_results":' in each and '"allowed":64000' in each for each in recorded] == [True, True]

    thread.press("Start fresh", user=LEAD)
    thread.wait_for_answer("A fresh start.")
    assert "Try again." in model.conversation()
    assert model.results() == []


def test_once_the_days_tokens_are_used_no_thread_reaches_the_model_and_the_alarm_has_its_metric(box, model, deploy):
    deploy(name="thrifty", maxTokensPerDay=10_000)
    model.script(say("A long think.", usage=(9000, 1000)))

    box.mention("First.").wait_for_answer("A long think.")
    assert counted(box, Metric.TOKEN_CAP_REACHED) == 0
    box.mention("Second.").wait_for_answer(sentences.ENDINGS["out_of_tokens"])

    assert len(model.bodies) == 1
    box.wait_for(lambda: counted(box, Metric.TOKEN_CAP_REACHED) == 1)


def test_throttling_is_waited_out_and_a_refusal_ends_in_a_plain_sentence(box, model, deploy):
    deploy()
    model.script(refuse(429, "ThrottlingException"), refuse(403, "AccessDeniedException"))

    thread = box.mention("Hello.")
    thread.wait_for_answer("The model refused Threadwire's credentials.")

    assert len(model.bodies) == 2
    assert "secret-detail" not in thread.text + box.report()


def test_a_screenshot_reaches_the_model_also_on_the_next_turn_and_its_file_reaches_the_thread(box, model):
    box.configure(config=documents(agent(model=model.spec("bedrock"), guidance="Use @attach-file.")))
    model.script(use("attach-file", name="rows.csv", content="a,1"), say("Here are the rows."), say("Blue."))

    thread = box.mention("Put this in a CSV", files=[box.slack.file("shot.png", picture())])
    (shared,) = thread.wait_for(lambda: [file for each in thread.answers for file in each.extras.get("files", ())])
    thread.reply("What colour was it?")
    thread.wait_for_answer("Blue.")

    assert (shared["name"], box.slack.file_bytes[shared["id"]]) == ("rows.csv", b"a,1")
    assert all(base64.b64encode(picture()).decode() in model.conversation(number) for number in range(3))
