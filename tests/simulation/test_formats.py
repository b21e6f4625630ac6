"""What an earlier release stored opens whole and its work is finished. What a later one stored is left alone."""

import bz2
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.cases.formats import snapshot as snapshots
from tests.cases.formats.snapshot import MARK, HostedIn, restore
from tests.support.a2a_client import answer, hear
from tests.support.alerts import alertmanager, webhook
from tests.support.models import say, scripted_model
from tests.support.records import KINDS
from threadwire.adapters.aws import items
from threadwire.core.agents.messages import Ended, Task, Text
from threadwire.core.base import limits
from threadwire.core.base.formats import FORMAT
from threadwire.core.chat import sentences
from threadwire.usecases.operations.switches import paused_bindings
from threadwire.usecases.triggers.votes import Tally, tallies
from threadwire_sandbox.slack import ENGINEER, LEAD

# A message is no longer sent again, so what counted its attempts has no meaning.
RETIRED = ["work.turn.request_ended", "work.turn.resends"]


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def snapshot(request):
    return snapshots.loads(Path(snapshots.__file__).with_name(f"{request.param}.json").read_text())


@pytest.fixture
def world(snapshot):
    with restore(snapshot) as world:
        yield world


@pytest.fixture
def threads(snapshot):
    return {name: SimpleNamespace(channel=channel, ts=ts) for name, (channel, ts) in snapshot["threads"].items()}


def lost(stored, read, path=""):
    """The places in a document that did not survive being read."""
    if isinstance(stored, dict) and isinstance(read, dict):
        return [at for name in stored for at in lost(stored[name], read.get(name, KeyError), f"{path}.{name}")]
    if isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        pairs = (
            zip(stored, read, strict=True)
            if "shown_calls" not in path
            else zip(sorted(stored), sorted(read), strict=True)
        )
        return [at for one, other in pairs for at in lost(one, other, f"{path}[]")]
    return [] if stored == read else [path]


def without(item, *names):
    return {name: value for name, value in item.items() if name not in names}


def run_of(world, thread):
    [ended] = [entry for entry in world.audit("turn_ended") if entry.thread.endswith(thread.ts)][:1]
    return world.agent.runs[int(ended.details["task"][1:])]


def end_running_tasks(world):
    world.run(30)
    for run in world.agent.runs:
        if run.state == "working" and not run.request.text:
            world.agent.emit(run, Text("a", " The end.", append=True))
            world.agent.emit(run, Ended("completed"))
    world.run(180)


def test_every_item_is_read_whole_and_would_be_written_to_the_same_place(snapshot):
    stored = [item for table in snapshot["tables"].values() for item in table]
    assert {"S", "B"} == {form for item in stored for form in item["doc"]}
    for item in stored:
        record = items.decode(list(KINDS.values()), item)
        document = json.loads(item["doc"].get("S") or bz2.decompress(item["doc"]["B"]))
        assert lost(document, record.model_dump(mode="json"), record.kind) in ([], RETIRED)
        assert without(items.encode(record, record.revision), "doc", "format") == without(item, "doc", "format")


def test_running_turns_finish_whole_and_once_and_the_queued_reply_follows(world, threads):
    end_running_tasks(world)
    for name in ("running", "handed over"):
        run, message = run_of(world, threads[name]), world.answers(threads[name])[0]
        assert run.text.endswith("The end.") and message.markdown == run.text and not message.buttons
    assert len(world.answers(threads["handed over"])) == 1
    assert world.texts(threads["running"])[1:] == [f"{MARK} queued"]


def test_a_posted_stop_button_stops_its_turn(world, threads):
    world.press(threads["running"], "Stop")
    world.run(30)
    assert run_of(world, threads["running"]).state == "canceled"


def test_an_approval_runs_its_tool_once_whether_it_is_pressed_before_the_upgrade_or_after(world, threads):
    world.press(threads["approval"], "Approve")
    world.run(30)
    assert sorted(entry.person for entry in world.audit("approval_decided")) == sorted([ENGINEER, LEAD])
    for name in ("approval", "pressed"):
        run = run_of(world, threads[name])
        before, prompt, after = world.texts(threads[name])
        assert (before, after) == (f"{run.task.id}before", f"{run.task.id}after.") and "Approved by" in prompt
        assert len(run.tool_runs) == 1


def test_a_form_that_was_submitted_reaches_the_agent(world, threads):
    world.run(30)
    assert [given.choices for given in run_of(world, threads["question"]).answers] == [(("dev",), (MARK,))]


def test_an_undelivered_answer_is_posted_whole_and_its_agent_does_not_run_again(snapshot, world, threads):
    assert world.texts(threads["undelivered"]) == []
    end_running_tasks(world)
    run = run_of(world, threads["undelivered"])
    assert " ".join(world.texts(threads["undelivered"])).split() == run.text.split()
    assert [other.request.message_id for other in world.agent.runs].count(run.request.message_id) == 1


@pytest.mark.parametrize("snapshot", range(2, FORMAT + 1), indirect=True)
def test_a_waiting_edit_is_what_runs_and_a_follow_up_is_asked_when_it_is_due(world, threads):
    end_running_tasks(world)
    assert world.texts(threads["edited"])[-1] == f"{MARK} corrected"
    assert f"{MARK} later" not in world.texts(threads["later"])
    world.skip(2 * limits.DAY)
    world.run(120)
    assert world.texts(threads["later"]).count(f"{MARK} later") == 1


def test_queued_events_are_each_handled_once(snapshot, world, threads):
    sources = {json.loads(message["body"])["source"] for message in snapshot["queues"]["intake"]}
    assert sources == {"message", "press", "alert", "posted", "aws.cloudwatch"}
    end_running_tasks(world)
    assert world.texts(threads["acknowledged"]) == [f"{MARK} acknowledged"]
    for name in ("Posted", "Queued", "-5xx"):
        [card] = [card for card in world.cards() if MARK + name in card.visible_text]
        assert len(world.answers(card)) == 1


def test_open_alerts_are_resolved_in_their_threads_and_their_limits_still_count(world, threads):
    world.webhook(webhook(f"{MARK}Errors", fires=False))
    world.bot_posts(alertmanager(f"{MARK}Latency", fires=False))
    world.bot_posts(alertmanager("Another"))
    world.run(700)
    for name in ("card", "alert"):
        assert [note.split()[0] for note in world.notes(threads[name])] == ["Resolved"]
    assert "RESOLVED" in world.slack.find(**vars(threads["card"])).visible_text
    assert [line.partition(" (")[0] for line in world.digests()] == [
        "2 alert messages not investigated in the last 10m"
    ]


def test_a_session_goes_on_in_its_context_and_its_old_messages_stay_claimed(snapshot, world, threads):
    world.deliver(snapshot["redelivery"])
    world.reply(threads["answered"], "say more")
    world.run(30)
    [later] = [run for run in world.agent.runs if run.request.words == "say more"]
    assert later.task.context_id == run_of(world, threads["answered"]).task.context_id
    assert world.texts(threads["answered"])[1:] == ["more"]


def test_run_again_votes_and_pauses_still_hold(world, threads):
    world.press(threads["unsent"], "Run again")
    world.press(threads["card"], "Not useful", user=LEAD)
    world.run(30)
    assert [run.request.words for run in world.agent.runs].count(f"{MARK} once more") == 1
    assert tallies(world.store) == [Tally("default/payments", f"{MARK}Errors", 1, 1)]
    assert paused_bindings(world.store) == ["default/retired"]


def test_a_hosted_agent_takes_its_answer_with_its_conversation_and_its_memory(snapshot, world):
    with scripted_model() as model:
        model.script(say("That one."), say('{"facts": []}'))
        hosted = HostedIn(world, model)
        hosted.thread = snapshot["hosted"]["thread"]
        task = Task(id=snapshot["hosted"]["task"], context_id=snapshot["hosted"]["context"])
        heard = hear(hosted.agent.answer(task, hosted.agent.waiting_on(task), answer(text="the ripe one")))
    assert heard.state == "completed" and heard.text.endswith("That one.")
    sent = json.dumps(model.bodies[0])
    assert all(words in sent for words in (f"I grow {MARK}", f"Noted, {MARK}.", f"Grows {MARK}.", "the ripe one"))


def test_in_the_end_nothing_is_left_but_what_is_kept_for_ever(snapshot, world):
    end_running_tasks(world)
    world.settle()
    world.skip(2 * limits.DAY)  # for the follow-up
    world.run(120)
    assert not any(queue.dead for queue in world.queues.values())
    world.skip(400 * limits.DAY)
    world.sweep("retention")
    world.run(60)
    # The snapshot's hosted conversation was held without a runner, so it has no session to go with.
    left = [item for item in world.items() if snapshot["hosted"]["thread"] not in item["pk"]["S"]]
    while_configured = {"binding_status", "applied_config", "channel_grant", "schedule", "stored_schedules"}
    assert {item["kind"]["S"] for item in left} - while_configured == {"vote", "switches", "probe_pass"}


def from_a_later_release(snapshot, keep=lambda item: False):
    for table in snapshot["tables"].values():
        for item in table:
            item["format"] = item["format"] if keep(item) else {"N": str(FORMAT + 1)}
    return snapshot


def test_items_of_a_later_release_are_left_exactly_as_they_are(snapshot, threads):
    with restore(from_a_later_release(snapshot)) as world:
        shown = {name: world.texts(thread) for name, thread in threads.items() if name != "acknowledged"}
        world.press(threads["approval"], "Approve")
        world.reply(threads["answered"], "say more")
        world.webhook(webhook(f"{MARK}Errors", fires=False))
        world.sweep("probes")
        world.run(120)
        world.skip(400 * limits.DAY)
        world.sweep("retention")
        world.run(10)
        for table, stored in snapshot["tables"].items():
            now = world.items(table)
            assert [item for item in stored if item not in now] == []
        assert {name: world.texts(threads[name]) for name in shown} == shown
        assert not any(run.answers for run in world.agent.runs)


def test_a_session_of_a_later_release_does_not_keep_the_sweep_from_erasing_the_rest(snapshot):
    with restore(from_a_later_release(snapshot | {"queues": {}}, lambda item: item["kind"]["S"] != "head")) as world:
        world.skip(400 * limits.DAY)
        world.sweep("retention")
        world.run(10)
        kinds = {item["kind"]["S"] for item in world.items()}
        assert "head" in kinds and not kinds & {"claim", "alert", "alert_post", "memory"}


def test_a_press_on_a_later_releases_button_is_kept_for_it(snapshot, world, threads):
    message, button = world.offered(threads["approval"], "Approve")
    world.slack.press(message, button._replace(value=f"{FORMAT + 1}:{button.value.partition(':')[2]}"))
    world.run(600)
    waiting = [*world.queues["intake"].messages, *world.queues["intake"].dead]
    assert [json.loads(message.body)["source"] for message in waiting] == ["press"]
    assert world.offered(threads["approval"], "Approve") and sentences.STALE_BUTTON not in world.whispers(ENGINEER)
