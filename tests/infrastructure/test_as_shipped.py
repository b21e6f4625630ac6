"""The functions on their own layer and interpreter: what a trace holds, and the benchmarks' set-up."""

import json
import os
import socket
import subprocess

import pytest

from tests.benchmarks.kit import contenders
from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.http_stub import as_json, stub
from tests.support.sandbox import running_sandbox
from threadwire.adapters.aws import invocation
from threadwire.core.base import resources
from threadwire_cdk import packaging

TRACED = """
import os, httpx
from threadwire.adapters.aws import clients
from threadwire.adapters.aws.invocation import entry_point

@entry_point
def handler(event, _context):
    text = event["text"]
    clients.client("dynamodb").put_item(TableName="State", Item={"pk": {"S": text}})
    clients.client("sqs").send_message(QueueUrl="queue", MessageBody=text)
    httpx.post(os.environ["AWS_ENDPOINT_URL"] + "/" + text, content=text)
    raise ValueError(text)

try:
    handler({"text": "marzipan"}, None)
except ValueError:
    pass
"""


@pytest.fixture(scope="module")
def folders():
    return [packaging.build_code({}), packaging.build_layer(packaging.host_architecture()) / "python"]


def test_a_trace_holds_the_calls_to_aws_and_none_of_their_text(folders, tmp_path):
    with stub(lambda _: as_json({})) as aws, socket.socket(type=socket.SOCK_DGRAM) as daemon:
        daemon.bind(("127.0.0.1", 0))
        variables = {
            "PYTHONPATH": ":".join(map(str, folders)),
            "AWS_ENDPOINT_URL": aws.url,
            "AWS_XRAY_DAEMON_ADDRESS": f"127.0.0.1:{daemon.getsockname()[1]}",
            "LAMBDA_TASK_ROOT": str(tmp_path),
            "_X_AMZN_TRACE_ID": "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1",
            invocation.TRACING: "true",
            resources.STACK: "Stack",
        }
        command = [packaging.lambda_python(), "-S", "-B", "-c", TRACED]
        ran = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        daemon.setblocking(False)
        sent = [daemon.recv(65536).decode() for _ in range(2)]
        with pytest.raises(BlockingIOError):
            daemon.recv(1)
    assert [json.loads(each.partition("\n")[2])["aws"]["operation"] for each in sent] == ["PutItem", "SendMessage"]
    assert "marzipan" not in "".join(sent) + ran.stdout + ran.stderr


def test_the_benchmarks_run_the_layer_on_lambdas_python_whichever_runs_them(folders, tmp_path, monkeypatch):
    """The interpreter is a script that leaves a mark, so that it differs from this one even where this is Lambda's."""
    python, mark = tmp_path / "python", tmp_path / "ran"
    python.write_text(f'#!/bin/sh\ntouch "{mark}"\nexec "{packaging.lambda_python()}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(packaging, "lambda_python", lambda: str(python))
    with running_sandbox(shared(sdk1_agent), **contenders.shipped(folders)) as box:
        box.mention("hello").wait_for_answer(ANSWER)
    assert mark.exists()
