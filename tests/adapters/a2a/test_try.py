"""`threadwire try`, against the real a2a-sdk server and scripted ones."""

import io

import pytest

from tests.support.a2a_stub import TASK, artifact, scripted, status, streamed
from tests.support.agents import ANSWER, bearer_gateway, sdk1_agent, shared
from tests.support.http_stub import result, rpc_error
from threadwire_cli.main import main


@pytest.fixture
def agent():
    agent = shared(sdk1_agent)
    agent.forget()
    return agent


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        monkeypatch.setattr("threadwire.adapters.a2a.rpc._cards", {})
        code = main(["try", *arguments])
        out, err = capsys.readouterr()
        return code, out, " ".join(err.split())

    return run


def test_it_prints_the_answer_and_says_what_the_agent_supports(run, agent):
    code, out, err = run(agent.url)
    assert (code, out, len(agent.runs)) == (0, ANSWER + "\n", 1)
    for row in ("Protocol A2A 1.0", "Live text yes", "Approvals not seen", "Stored tasks yes", "Finding a message yes"):
        assert row in err


@pytest.mark.parametrize(
    ("typed", "code", "ran"), [("y\n", 0, ["restart"]), ("\n", 0, []), ("ok\n", 0, []), ("", 1, [])]
)
def test_only_a_yes_runs_the_tool(run, agent, typed, code, ran):
    result = run(agent.url, "approve", typed=typed)
    assert 'restart {"host": "db1"}' in result[2]
    assert (result[0], agent.tool_runs, len(agent.cancels)) == (code, ran, code)


def test_an_answer_off_the_list_is_asked_for_again(run, agent):
    code, out, err = run(agent.url, "choose", typed="staging\n2\n")
    assert (code, "Using dev" in out, "one of its choices" in err) == (0, True, True)


def test_a_failed_task_fails_the_command(run, agent):
    assert run(agent.url, "fail")[0] == 1


def test_a_token_comes_from_the_environment(run, agent, monkeypatch):
    monkeypatch.setenv("SRE_TOKEN", "opensesame")
    with bearer_gateway(agent, "opensesame") as gateway:
        assert "--token-env" in run(gateway.url)[2]
        assert "is not set" in run(gateway.url, "--token-env", "opensesame")[2]
        assert run(gateway.url, "--token-env", "SRE_TOKEN")[0] == 0


def test_a_wrong_address_is_explained(run):
    assert run("127.0.0.1:9")[2].startswith("URL: ")
    with scripted(rpc_error(-32602, "must be a UUID", 400)) as server:
        code, _, err = run(server.url)
    assert (code, "must be a UUID" in err, server.calls) == (1, True, [])


def test_an_agents_text_cannot_drive_the_terminal(run):
    with scripted(
        SendStreamingMessage=streamed(status("working", "\x1b[2J"), artifact("a\x1b[2J\nb"), status("completed"))
    ) as server:
        code, out, err = run(server.url)
    assert (code, out.count("\n"), "\x1b" in out + err) == (0, 2, False)
    assert "Stored tasks no" in err


def test_an_agents_files_are_named(run, agent):
    code, out, err = run(agent.url, "draw")
    assert (code, out) == (0, "Here it is.\n") and "[file] hosts.csv, text/csv, 17 bytes" in err


def test_a_sign_in_link_is_shown_and_the_task_goes_on_after_enter(run):
    asks = status("auth_required", "Sign in at https://login.example.com/authorize?client_id=1")
    replies = [streamed(asks), streamed(artifact("Done."), status("completed"))]
    stored = result({"id": TASK.id, "contextId": TASK.context_id, "status": asks["statusUpdate"]["status"]})
    with scripted(SendStreamingMessage=replies, GetTask=stored) as server:
        code, out, err = run(server.url, typed="\n")
    assert (code, out) == (0, "Done.\n") and "https://login.example.com/authorize?client_id=1" in err
