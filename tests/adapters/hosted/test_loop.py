"""Approvals, stops, take-overs and the bounds of a turn."""

import json
import threading

import pytest

from tests.support.a2a_client import hear
from tests.support.hosted import HOST, Hosted, agent, tool
from tests.support.http_stub import Response
from tests.support.models import call, refuse, say, use
from tests.support.sandbox import wait_for
from threadwire.core.agents.measurement import Note
from threadwire.core.agents.messages import Fault, Task, ToolResult
from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.metrics import Metric
from threadwire.core.thread.head import Head
from threadwire.usecases.hosted.ledger import Ledger


def resources(model, server, path="", read_only=False, **spec):
    helper = agent(model=model.spec(), guidance="Use @restart or @ask-user.", **spec)
    return helper, tool("restart", server.url + path, "POST", inputSchema=HOST, readOnly=read_only)


def slow(server):
    release = threading.Event()
    server.respond = lambda request: release.wait(60) and Response(200, b"restarted")
    return release


def in_background(stream):
    heard = []
    threading.Thread(target=lambda: heard.append(hear(stream)), daemon=True).start()
    return heard


def test_a_tool_runs_only_once_approved_and_with_exactly_what_was_shown(model, server):
    hosted = Hosted(*resources(model, server))
    model.script(use("restart", '{"host": "db9", "host": "db1"}'), say("Done."))

    paused = hosted.ask()
    assert [(each.name, each.arguments) for each in paused.pause.tools] == [("restart", '{"host": "db1"}')]
    assert hosted.agent.waiting_on(hosted.task) == hosted.follow().pause == paused.pause
    assert not server.requests

    assert hosted.decide(paused, approved=True).text == "Done."
    assert hosted.decide(paused, approved=True).state == "completed"
    assert [request.body for request in server.requests] == [b'{"host": "db1"}']


def test_each_call_needs_its_own_approval_and_a_denial_goes_back_to_the_model(model, server):
    hosted = Hosted(*resources(model, server))
    model.script(say("", call("restart", host="db1"), call("restart", host="db1")), say("Once."))

    first = hosted.ask()
    second = hosted.decide(first, approved=True)
    assert hosted.decide(first, approved=True).pause == second.pause != first.pause
    hosted.decide(second, approved=False, reason="A person denied it.")

    assert len(server.requests) == 1
    assert model.results() == ["93% full", "[The call was not run: A person denied it.]"]


def test_an_approval_does_not_outlive_a_deploy_that_changes_the_tool(model, server):
    hosted = Hosted(*resources(model, server, "/staging"))
    model.script(use("restart", host="db1"), say("Done."))
    paused = hosted.ask()

    hosted.deploy(*resources(model, server, "/production"))
    again = hosted.decide(paused, approved=True)

    assert "changed" in again.pause.text
    assert not server.requests
    assert hosted.decide(again, approved=True).text == "Done."


def test_nobody_is_asked_to_approve_what_is_invalid_or_too_long_to_show(model, server):
    model.script(say("", call("restart", host=5), call("restart", host="x" * limits.PAUSE_BYTES)), say("Sorry."))

    assert Hosted(*resources(model, server)).ask().text == "Sorry."
    assert "5 is not of type 'string'" in model.results()[0]
    assert "too large to show" in model.results()[1]


def test_the_built_in_question_waits_for_its_answer_unless_questions_are_off(model, server):
    hosted = Hosted(*resources(model, server))
    question = use("ask-user", question="Which cluster?", choices=["prod", "dev"])
    model.script(question, say("Using dev."), question, say("Guessing."))

    paused = hosted.ask()
    hosted.decide(paused, choices=(("dev",),))
    hosted.deploy(*resources(model, server), binding={"interactions": {"askUser": False}})
    hosted.ask()

    assert paused.pause.questions[0].choices == ("prod", "dev")
    assert model.results() == ["dev", "[The call was not run: questions are off in this channel.]"]


def test_a_message_that_is_sent_twice_runs_once_and_can_be_found(model):
    hosted = Hosted(agent(model=model.spec()))
    model.script(say("Hello."))
    request = hosted.request()
    assert hosted.agent.find(hosted.context, request.message_id) is None

    assert [hear(hosted.agent.send(request)).text for _ in range(2)] == ["Hello."] * 2
    assert hosted.agent.find(hosted.context, request.message_id) == hosted.task
    assert hear(hosted.agent.follow(Task(id="other", context_id=hosted.context))).fault is Fault.TASK_GONE


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("fatal_write", range(1, 8))
def test_a_crash_at_any_write_resumes_from_the_table_and_runs_no_call_twice(model, server, fatal_write, is_stored):
    hosted, writes = Hosted(*resources(model, server, read_only=True)), []

    def commit(*changes):
        writes.append(changes)
        if len(writes) != fatal_write or is_stored:
            hosted.store.commit(*changes)
        if len(writes) == fatal_write:
            raise ConnectionError

    def reply(body):
        has_results = body["messages"][-1]["role"] == "tool"
        return say("Done.") if has_results else say("On it.", call("restart", host="a"), call("restart", host="b"))

    hosted.commit = commit
    model.script(otherwise=reply)
    request = hosted.request()
    crashed = hear(hosted.agent.send(request))
    hosted.host.transcripts.clear()  # the successor is another process
    is_found = hosted.agent.find(hosted.context, request.message_id)
    heard = hosted.follow(crashed.output) if is_found else hear(hosted.agent.send(request))

    assert (crashed.fault, heard.state, heard.text) == (Fault.LOST, "completed", "On it.\n\nDone.")
    ran = [request.body for request in server.requests]
    assert len(ran) == len(set(ran))
    for host, result in zip("ab", model.results(), strict=True):
        has_run = f'{{"host": "{host}"}}'.encode() in ran
        assert "outcome is unknown" in result or (has_run and result == "93% full")


def test_a_take_over_during_a_call_tells_the_model_and_silences_the_old_loop(model, server):
    hosted, release = Hosted(*resources(model, server, read_only=True)), slow(server)
    model.script(use("restart", host="db1"), say("I cannot tell."))
    old = in_background(hosted.agent.send(hosted.request()))
    wait_for(lambda: server.requests)

    heard = hosted.follow()
    release.set()

    assert (heard.text, len(server.requests)) == ("I cannot tell.", 1)
    assert "outcome is unknown" in model.results()[0]
    assert wait_for(lambda: old)[0].fault is Fault.LOST
    assert len(hosted.transcript) == 4


def test_a_stop_ends_the_stream_at_once_and_runs_no_further_call(model, server):
    hosted, release = Hosted(*resources(model, server, read_only=True)), slow(server)
    model.script(say("", call("restart", host="a"), call("restart", host="b")), say("Hello again."))
    stream = hosted.agent.send(hosted.request())
    heard = in_background(stream)
    wait_for(lambda: server.requests)

    stream.close()
    wait_for(lambda: heard)
    done = hosted.agent.cancel(hosted.task)
    release.set()

    assert [part.unknown for part in done.parts if isinstance(part, ToolResult)] == [True, False]
    assert hosted.follow().state == "canceled"
    assert hosted.ask().text == "Hello again."
    assert ["unknown" in model.results()[0], "not run" in model.results()[1], len(server.requests)] == [True, True, 1]


@pytest.mark.parametrize("turn_began", [0, 848])
def test_a_call_that_the_hand_over_would_cut_is_left_to_the_successor(model, server, turn_began):
    hosted = Hosted(*resources(model, server, read_only=True))
    model.script(use("restart", host="db1"), say("Done."))
    hosted.runner_began_at = hosted.runtime.now()
    hosted.leaves_at, hosted.runtime.ahead = hosted.runtime.now() + 860, turn_began
    stream = hosted.agent.send(hosted.request())
    hosted.runtime.ahead = 850
    heard = in_background(stream)
    wait_for(lambda: len(hosted.transcript) == 2)

    stream.close()
    wait_for(lambda: heard)
    assert not server.requests
    hosted.leaves_at += 900

    assert (hosted.follow().text, model.results()) == ("Done.", ["93% full"])


@pytest.mark.parametrize(
    ("cuts", "state"), [(limits.FRUITLESS_RESUMES, "completed"), (limits.FRUITLESS_RESUMES + 1, "failed")]
)
def test_a_step_that_keeps_being_interrupted_is_given_up(model, cuts, state):
    hosted, hold = Hosted(agent(model=model.spec())), threading.Event()
    model.script(*[say("Half way", hold=hold)] * cuts, say("Done."))
    stream = hosted.agent.send(hosted.request())
    for _ in range(cuts):
        hear(stream, until=lambda heard: heard.text)
        stream.close()
        stream = hosted.agent.follow(hosted.task)

    heard = hear(stream)
    hold.set()

    assert (heard.state, "Half" in heard.text) == (state, False)


@pytest.mark.parametrize(
    ("steps", "state"), [(limits.TURN_STEPS, "completed"), (limits.TURN_STEPS + 1, "out_of_steps")]
)
def test_a_turn_has_only_so_many_steps(model, server, steps, state):
    hosted = Hosted(*resources(model, server, read_only=True))
    model.script(*[use("restart", host="a")] * (steps - 1), say("Done."))

    assert (hosted.ask().state, len(model.bodies)) == (state, limits.TURN_STEPS)


@pytest.mark.parametrize("calls", [limits.TOOL_CALLS_A_STEP, limits.TOOL_CALLS_A_STEP + 1])
def test_a_step_has_only_so_many_calls(model, server, calls):
    model.script(say("", *[call("restart", host="a")] * calls), say("Done."))

    Hosted(*resources(model, server, read_only=True)).ask()

    assert len(server.requests) == len(model.results()) == limits.TOOL_CALLS_A_STEP


@pytest.mark.parametrize(("more", "state"), [(0, "completed"), (1, "out_of_tokens")])
def test_no_request_is_sent_that_would_pass_the_days_tokens(model, more, state):
    hosted = Hosted(agent(model=model.spec()))
    model.script(say("One.", usage=(0, 0)))
    hosted.ask()
    estimate, spent = hosted.measurement.largest, hosted.telemetry.counts[Metric.MODEL_TOKENS, "input"] + 1
    model.script(say("Two.", usage=(limits.TOKENS_PER_DAY - spent - estimate, more)), otherwise=say("Three."))
    hosted.new_thread()
    hosted.ask()

    hosted.new_thread()
    assert hosted.ask().state == state
    assert hosted.telemetry.counts[(Metric.TOKEN_CAP_REACHED,)] == more
    hosted.runtime.ahead = limits.DAY
    assert hosted.ask().state == "completed"


def test_turns_that_run_at_once_lose_no_tokens_from_the_count(model):
    hosted, now = Hosted(agent(model=model.spec())), 1e9
    writers = [threading.Thread(target=Ledger(hosted.store, "same").add, args=("a", now, 7)) for _ in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, writers))

    assert Ledger(hosted.store).spent("a", now) == 56


@pytest.mark.parametrize(("more", "state"), [(0, "completed"), (1, "context_limit")])
def test_exactly_64000_tokens_of_utf8_pass_and_one_byte_more_does_not(model, more, state):
    hosted = Hosted(agent(model=model.spec()))
    model.script(otherwise=say("Fine."))
    hosted.ask("", actor=None)
    system = len(model.system().encode()) - 2 * len("\n\n")  # between its three blocks, which is not counted
    room = 4 * 64_000 - system + more
    hosted.new_thread()

    heard = hosted.ask("é" * (room // 2) + "x" * (room % 2), actor=None)

    assert (heard.state, len(model.bodies)) == (state, 2 - more)
    assert (Note.LIMIT_EXCEEDED in hosted.measurement.notes) == bool(more)
    entries = list(hosted.store.scan([AuditEntry], "audit"))
    assert [(e.event, e.details["measured"], list(e.details["sections"])) for e in entries] == more * [
        ("runtime_context_limit_exceeded", 64_001, ["instructions", "screen", "conversation"])
    ]


def test_a_stop_that_comes_while_a_call_is_being_recorded_keeps_it_from_running(model, server):
    hosted = Hosted(agent(model=model.spec(), guidance="Use @disk."), tool("disk", server.url, readOnly=True))
    model.script(use("disk"))
    loops = []

    def commit(*writes):
        hosted.store.commit(*writes)
        if writes[0].record.run.started:
            loops.append(threading.current_thread())
            stream.close()

    hosted.commit = commit
    hear(stream := hosted.agent.send(hosted.request()))
    loops[0].join(10)

    assert not server.requests


def test_each_message_is_one_item_among_the_threads_own_so_that_it_is_erased_with_them(model, server):
    hosted = Hosted(agent(model=model.spec(), guidance="Use @disk."), tool("disk", server.url, readOnly=True))
    model.script(use("disk"), say("Full."))
    hosted.ask()

    keys = hosted.store.keys("state", Head.key_of(hosted.thread).pk)
    assert [message.role for message in hosted.transcript] == ["user", "assistant", "tool", "assistant"]
    assert sum("/message/" in key.sk for key in keys) == 5  # and one for what was looked up


def test_a_large_manifest_can_be_approved_and_is_sent_whole(model, server):
    hosted, manifest = Hosted(*resources(model, server)), "replicas: 3\n" * 3000
    model.script(use("restart", host=manifest), say("Done."))

    paused = hosted.ask()
    hosted.decide(paused, approved=True)

    assert json.loads(paused.pause.tools[0].arguments) == json.loads(server.requests[0].body) == {"host": manifest}


def test_a_result_keeps_its_cursors_and_loses_its_secrets(model, server):
    page = {"nextToken": "page2", "next_page_token": "page3", "password": "hunter2hunter2"}
    server.respond = lambda request: Response(200, json.dumps(page).encode())
    model.script(use("restart", host="db1"), say("Done."))

    Hosted(*resources(model, server, read_only=True)).ask()

    assert [value in model.results()[0] for value in page.values()] == [True, True, False]


@pytest.mark.parametrize("then", [say("All of it."), refuse(400)], ids=["retried", "refused"])
def test_half_a_reply_is_taken_back_and_never_stored(model, then):
    hosted = Hosted(agent(model=model.spec()))
    model.script(say("Half of it", cut=True), then)

    heard = hosted.ask()

    assert "Half" not in heard.text + str(hosted.transcript)
    assert (heard.state == "completed") == (heard.text == "All of it.")
