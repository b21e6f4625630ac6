"""Handing work to hosted and A2A children."""

import pytest

from tests.support.a2a_client import hear
from tests.support.a2a_stub import artifact, scripted, status, streamed
from tests.support.a2a_stub import task as a2a_task
from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.hosted import HOST, Hosted, agent, tool
from tests.support.http_stub import Response
from tests.support.models import say, use
from tests.support.sandbox import resource, wait_for
from threadwire.core.hosted.transcript import HostedSession
from threadwire.usecases.hosted.ledger import Ledger


def team(model, server, **parent):
    children = [{"name": "dba", "agent": {"agentRef": {"name": "databases"}}}]
    return Hosted(
        agent(model=model.spec(), guidance="Ask @dba.", children=children, **parent),
        agent("databases", model=model.spec(), description="Knows the databases.", guidance="Use @restart."),
        tool("restart", server.url, "POST", inputSchema=HOST),
    )


def with_remote(model, backend):
    child = {"name": "sre", "description": "Runs the fleet.", "agent": {"backendRef": {"name": "sre"}}}
    return Hosted(agent(model=model.spec(), children=[child]), resource("AgentBackend", "sre", backend))


def test_a_child_sees_only_its_task_and_its_approvals_reach_the_thread(model, server):
    hosted = team(model, server)
    model.script(use("dba", task="Restart db1."), use("restart", host="db1"), say("Restarted."), say("All done."))

    paused = hosted.ask("my private question")
    assert (paused.pause.tools[0].name, server.requests) == ("restart", [])
    heard = hosted.decide(paused, approved=True)

    assert (heard.text, model.results(), len(server.requests)) == ("All done.", ["Restarted."], 1)
    assert (model.conversation(1), model.tools(1)) == ("user\nRestart db1.", ["restart"])
    assert "Knows the databases." in model.bodies[0]["tools"][0]["function"]["description"]
    assert [(step.name, step.state) for step in heard.output.steps] == [("dba", "done"), ("dba: restart", "done")]


def test_a_childs_tokens_count_toward_its_parents_cap(model, server):
    hosted = team(model, server, limits={"maxTokensPerDay": 10_000})
    model.script(use("dba", task="Look."), say("Costly.", usage=(9000, 890)))

    assert hosted.ask().state == "out_of_tokens"
    spent = [Ledger(hosted.store).spent(id, hosted.runtime.now()) for id in ("default/helper", "default/databases")]
    assert spent == [10_000, 9890]


def test_a_stop_cancels_the_child_too(model, server):
    hosted = team(model, server)
    model.script(use("dba", task="Restart db1."), use("restart", host="db1"))
    hosted.ask()

    hosted.agent.cancel(hosted.task)

    assert [session.run.outcome for session in hosted.store.scan([HostedSession], "state")] == ["canceled"] * 2


@pytest.mark.parametrize(
    ("task", "told"), [("hello", ANSWER), ("fail", "[The call failed: the agent ended as failed.]")]
)
def test_an_a2a_childs_answer_or_failure_is_the_result(model, task, told):
    model.script(use("sre", task=task), say("Done."))

    assert with_remote(model, shared(sdk1_agent).backend).ask().text == "Done."
    assert model.results() == [told]


def test_an_a2a_childs_approval_reaches_the_thread(model):
    hosted = with_remote(model, shared(sdk1_agent).backend)
    model.script(use("sre", task="approve"), say("Done."))

    hosted.decide(hosted.ask(), approved=True)

    assert "Restarted db1." in model.results()[0]


def test_a_successor_follows_an_a2a_childs_task_and_does_not_send_it_again(model):
    remote = shared(sdk1_agent)
    hosted = with_remote(model, remote.backend)
    model.script(use("sre", task="hold child"), say("Done."))
    stream = hosted.agent.send(hosted.request())
    next(iter(stream))
    wait_for(
        lambda: hosted.store.get(HostedSession, HostedSession.key_of(hosted.thread, hosted.context)).run.child_task
    )

    stream.close()
    remote.release("child")

    assert hear(hosted.agent.follow(hosted.task)).text == "Done."
    assert model.results() == [ANSWER]
    assert [run.text for run in remote.runs].count("hold child") == 1


def test_a_child_that_is_down_is_a_marked_result(model, server):
    server.respond = lambda request: Response(503)
    model.script(use("sre", task="hello"), say("It is down."))

    assert with_remote(model, {"url": server.url}).ask().text == "It is down."
    assert model.results()[0].startswith("[The call was not run")


def test_an_a2a_childs_file_reaches_the_thread_and_is_kept_for_a_successor(model):
    rows = {"raw": "YSwx", "mediaType": "text/csv", "filename": "rows.csv"}
    events = streamed({"task": a2a_task()}, artifact(rows), status("completed"))
    with scripted(SendStreamingMessage=events, GetTask=a2a_task("completed")) as child:
        hosted = with_remote(model, child.backend)
        model.script(use("sre", task="list"), say("Done."))

        (file,) = hosted.ask().output.files.values()

    assert (file.name, file.read(hosted.bucket)) == ("rows.csv", b"a,1")
    assert list(hosted.follow().output.files.values()) == [file]
