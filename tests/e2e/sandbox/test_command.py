"""`threadwire sandbox`, run as a person or a script runs it."""

import json
import signal

import boto3
import psutil
import pytest

from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.sandbox import config_for, wait_for, write_config
from tests.support.sandbox_command import refusal, sandbox_command
from tests.support.slack import slack_api
from threadwire.core.base import resources
from threadwire.core.chat import sentences
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import CHANNEL, Workspace
from threadwire_sandbox.slack.delivery import Courier


def running(processes):
    def runs(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if runs(process)]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_it_listens_on_loopback_only_and_leaves_no_child_even_in_the_middle_of_a_turn(ending):
    with sandbox_command() as sandbox:
        assert loopback.request(f"{sandbox.url}/healthz").status == 200
        sandbox.wait_for_text(sandbox.say("@Threadwire watch the rollout"), "Watching")
        children = sandbox.children()
        [turn, *_] = [each for each in sandbox.get("/sandbox/workers") if each["function"] == "turns" and each["busy"]]
        assert turn.keys() == {"function", "pid", "busy"} and turn["pid"] in [child.pid for child in children]
        sockets = [
            each for process in (psutil.Process(sandbox.process.pid), *children) for each in process.net_connections()
        ]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}

        sandbox.process.send_signal(ending)
        status = sandbox.process.wait()
        if ending == signal.SIGKILL:
            wait_for(lambda: not running(children))
        else:
            assert (status, running(children)) == (0, [])
            assert "Traceback" not in sandbox.output


def test_a_script_can_bring_its_own_slack_config_secrets_and_time_limit(tmp_path):
    slack = Workspace(token="xoxb-own")
    secrets = tmp_path / "secrets.yaml"
    secrets.write_text("default/slack:\n  botToken: xoxb-own\n  signingSecret: own-secret\n")
    config = write_config(tmp_path / "config", config_for(shared(sdk1_agent)))
    options = ["--config", config, "--secrets", secrets, "--turn-timeout", "20"]
    with slack_api(slack) as api, sandbox_command(*options, "--slack-api", api) as sandbox:
        slack.listeners.append(courier := Courier(f"{sandbox.url}/slack/events", "own-secret"))
        root = slack.mention("hello").ts
        sandbox.wait_for(lambda: [message.visible_text for message in slack.answers(CHANNEL, root)] == [ANSWER])
        courier.close()
        environment = sandbox.get("/sandbox/environment")
        sqs = boto3.client("sqs", endpoint_url=environment["AWS_ENDPOINT_URL"])
        queue = sqs.get_queue_attributes(QueueUrl=environment["THREADWIRE_TURNS_QUEUE"], AttributeNames=["All"])
        assert int(queue["Attributes"]["VisibilityTimeout"]) == resources.visibility_timeout(20)
        assert api in loopback.request(sandbox.url + "/").body.decode()
        assert "own-secret" not in sandbox.output and "xoxb-own" not in sandbox.output


def test_a_changed_config_is_taken_up_and_a_broken_one_leaves_the_last_good_one(tmp_path):
    def channels():
        return [channel["id"] for channel in sandbox.get("/sandbox/chat/changes")["workspace"]["channels"]]

    agent = shared(sdk1_agent)
    write_config(tmp_path, config_for(agent, binding={"chat": {"channel": "C0ELSEWHERE"}}))
    with sandbox_command("--config", tmp_path) as sandbox:
        assert channels() == ["C0ELSEWHERE"]
        write_config(tmp_path, config_for(agent))
        sandbox.wait_for(lambda: "Reloaded" in sandbox.output)
        write_config(tmp_path, config_for(agent, binding={"chat": {"channel": "C0ELSEWHERE", "outptu": "final"}}))
        sandbox.wait_for(lambda: "The last good version stays in force." in sandbox.output)
        assert "threadwire.yaml:5: spec.chat.outptu" in sandbox.output
        assert channels() == [CHANNEL]
        sandbox.wait_for_text(sandbox.say("@Threadwire say still here"), "still here")


def test_state_carries_a_conversation_and_a_running_turn_over_a_restart_and_holds_no_secret(tmp_path):
    agent, state, secrets = shared(sdk1_agent), tmp_path / "state", tmp_path / "secrets.json"
    secrets.write_text(json.dumps({"default/slack": {"botToken": "xoxb-private"}}))
    options = ["--config", write_config(tmp_path / "config", config_for(agent)), "--state", state, "--secrets", secrets]
    earlier = len(agent.runs)
    with sandbox_command(*options) as sandbox:
        thread = sandbox.say("@Threadwire hold restart")
        sandbox.wait_for(lambda: sandbox.answers(thread))
        assert refusal(*options) == (1, f"Another sandbox is using {state}. Stop it, or name another folder.\n")
    assert not [path for path in state.rglob("*") if path.is_file() and b"xoxb-private" in path.read_bytes()]

    agent.release("restart")
    with sandbox_command(*options) as sandbox:
        sandbox.say("say once more", thread)
        sandbox.wait_for_text(thread, "once more")
        assert sandbox.answers(thread).count(ANSWER[-10:]) == 1
    first, second = agent.runs[earlier:]
    assert first.context_id == second.context_id


def test_a_task_of_the_demo_that_a_restart_cuts_ends_in_a_true_sentence_and_its_thread_goes_on(tmp_path):
    with sandbox_command("--state", tmp_path) as sandbox:
        thread = sandbox.say("@Threadwire watch the rollout")
        sandbox.wait_for_text(thread, "Pod 1 of")
    with sandbox_command("--state", tmp_path) as sandbox:
        sandbox.say("echo after the restart", thread)
        sandbox.wait_for_text(thread, "<p>after the restart")
        shown = sandbox.answers(thread)
    assert sentences.ENDINGS["task_gone"] in shown and "Pod 1 of" in shown
    assert "was changed" not in shown and "**" not in shown


def test_an_agents_url_is_all_that_the_page_needs():
    with sandbox_command("--agent", shared(sdk1_agent).backend["url"]) as sandbox:
        sandbox.wait_for_text(sandbox.say("@Threadwire say with no config"), "with no config")
        channels = sandbox.get("/sandbox/chat/changes")["workspace"]["channels"]
    assert [(each["name"], each["prompts"]) for each in channels] == [("payments", []), ("alerts", [])]


def test_a_port_in_use_is_named():
    with loopback.listen() as taken:
        port = taken.getsockname()[1]
        status, said = refusal("--port", str(port))
    assert status == 1 and said.startswith(f"Port {port} cannot be used") and "--port" in said


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--config", "absent"], "absent: No such file or directory"),
        (["--secrets", "absent.yaml"], "absent.yaml: cannot be read"),
        (["--turn-timeout", "0"], "from 1 to 1800"),
        (["--slack-api", "slack.com"], "must be a URL"),
        (["--agent", "localhost:9000"], "argument --agent: must be"),
        (["--agent", "http://127.0.0.1:9", "--config", "."], "not allowed with"),
    ],
)
def test_a_bad_option_ends_it_with_a_clear_line(arguments, said):
    status, error = refusal(*arguments)
    assert status == 2 and said in error
