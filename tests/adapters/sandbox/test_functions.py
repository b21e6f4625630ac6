"""Workers, the gateway and the queues' mappings behave as Lambda's do, shown with a handler made for the purpose."""

import base64
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from starlette.applications import Starlette

from tests.support.sandbox import wait_for
from tests.support.slack import serving
from threadwire_sandbox import loopback
from threadwire_sandbox.emulator import Emulator
from threadwire_sandbox.functions import gateway
from threadwire_sandbox.functions.event_sources import QueueMapping
from threadwire_sandbox.functions.fork_server import COLD, PYTHON
from threadwire_sandbox.functions.function import Function
from threadwire_sandbox.functions.workers import ForkServer, InvocationFailed

HANDLER = """
import json, logging, os, time

def handler(event, context):
    if "routeKey" in event:
        return {"statusCode": 202, "body": json.dumps(event)}
    for record in event.get("Records", ()):
        logging.info(record["body"], extra={"group": record["attributes"]["MessageGroupId"]})
        if record["body"] == "refuse":
            return {"batchItemFailures": [{"itemIdentifier": record["messageId"]}]}
        if record["body"] == "hang":
            time.sleep(600)
    time.sleep(event.get("sleep", 0))
    1 / event.get("divisor", 1)
    return {"pid": os.getpid(), "left": context.get_remaining_time_in_millis(), "colour": os.environ.get("COLOUR")}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    code = tmp_path_factory.mktemp("code")
    (code / "threadwire_functions").mkdir()
    (code / "threadwire_functions" / "scripted.py").write_text(HANDLER)
    running = ForkServer({COLD: str(code), PYTHON: sys.executable})
    yield running
    running.stop()


@pytest.fixture
def log():
    return []


@pytest.fixture
def function(server, log):
    made = Function("scripted", server, timeout=60, at_once=3, log=lambda line: log.append(json.loads(line.text)))
    yield made
    made.retire()


def test_a_warm_worker_is_reused_and_knows_its_deadline(function):
    first, second = function.invoke({}), function.invoke({})
    assert first["pid"] == second["pid"] != os.getpid()
    assert 0 < second["left"] <= 60_000
    assert [invocation.cold for invocation in function.invocations] == [True, False]


def test_a_handler_that_raises_fails_its_invocation_and_keeps_its_worker(function, log):
    pid = function.invoke({})["pid"]
    with pytest.raises(InvocationFailed, match="ZeroDivisionError"):
        function.invoke({"divisor": 0})
    assert function.invoke({})["pid"] == pid
    wait_for(lambda: any("stackTrace" in record for record in log))


def test_a_worker_is_killed_at_its_time_limit(server):
    function = Function("scripted", server, timeout=0.3, at_once=1, log=lambda _: None)
    function.warm_up()
    [worker] = function.workers()
    with pytest.raises(InvocationFailed, match=r"timed out after 0\.3 s"):
        function.invoke({"sleep": 600})
    wait_for(lambda: not psutil.pid_exists(worker.pid))


def test_a_killed_worker_fails_only_its_own_invocation(function):
    with ThreadPoolExecutor() as threads:
        doomed = threads.submit(function.invoke, {"sleep": 600})
        [worker] = wait_for(function.workers)
        assert function.invoke({})["pid"] != worker.pid
        os.kill(worker.pid, signal.SIGKILL)
        assert "its process ended" in str(doomed.exception())
    assert function.invoke({})["pid"] != worker.pid


def test_a_deploy_replaces_the_workers_and_no_variable_of_the_user_reaches_them(function):
    assert function.invoke({})["colour"] is None
    [old] = function.workers()
    assert "AWS_SECRET_ACCESS_KEY" in os.environ.keys() - psutil.Process(old.pid).environ().keys()
    function.deploy({"COLOUR": "green"})
    assert function.invoke({})["colour"] == "green"
    wait_for(lambda: not psutil.pid_exists(old.pid))


def test_the_gateway_passes_json_as_text_and_a_form_in_base64(function):
    with serving(Starlette(routes=[gateway.route("/hooks/{name}", function)])) as url:
        text = loopback.request(f"{url}/hooks/a", '"é"'.encode(), {"Content-Type": "application/json", "X-Up": "1"})
        form = loopback.request(f"{url}/hooks/a", b"a=1", {"Content-Type": "application/x-www-form-urlencoded"})
    event = json.loads(text.body)
    assert (text.status, event["body"], event["isBase64Encoded"]) == (202, '"é"', False)
    assert (event["pathParameters"], event["headers"]["x-up"]) == ({"name": "a"}, "1")
    assert base64.b64decode(json.loads(form.body)["body"]) == b"a=1"


def test_a_queue_holds_up_only_the_group_whose_message_is_running_or_failed(function, log):
    messages = [("a", "hang"), ("a", "a2"), ("b", "refuse"), ("b", "b2"), ("c", "c1"), ("c", "c2")]
    stopping = threading.Event()
    with Emulator() as emulator:
        emulator.provision()
        mapping = QueueMapping(emulator, "turns", function, hop=0, at_once=3)
        threading.Thread(target=mapping.run, args=[stopping], daemon=True).start()
        for group, body in messages:
            fields = {"MessageBody": body, "MessageGroupId": group, "MessageDeduplicationId": body}
            emulator.call("sqs", "SendMessage", QueueUrl=emulator.queue_url("turns"), **fields)
        wait_for(lambda: len(log) >= 4)
        stopping.set()
    assert sorted(record["message"] for record in log) == ["c1", "c2", "hang", "refuse"]
