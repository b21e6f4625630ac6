"""Starting, filling and stopping the emulator."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from threadwire.adapters.aws.file_bucket import BUCKET
from threadwire.core.base import resources
from threadwire.core.base.resources import QueueName
from threadwire_sandbox import loopback
from threadwire_sandbox.child import Child, bare_environment
from threadwire_sandbox.emulator import meter
from threadwire_sandbox.emulator.layout import queue_attributes, table_definition

ACCOUNT = "000000000000"
REGION = "us-east-1"
STACK = "sandbox"

_SERVER = "threadwire_sandbox.emulator.server"
_SAVE_TIME = 60
_TARGETS = {service: target for target, service in meter.SERVICES.items()}


class EmulatorError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


class Emulator:
    """The constructor returns at once; the first request waits for the process. `state` keeps what is stored."""

    def __init__(self, state: Path | None = None, *, server: str = _SERVER, variables: Mapping[str, str] = {}) -> None:
        listener = loopback.listen()
        self.url = loopback.url_of(listener)
        # Left to its defaults, ministack opens further ports and removes Docker containers that bear its label.
        settings = {
            "MINISTACK_HOST": loopback.HOST,
            "GATEWAY_PORT": str(listener.getsockname()[1]),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "DOCKER_HOST": f"unix://{os.devnull}/absent",
            "LOG_LEVEL": "ERROR",
        }
        if state:
            settings |= {"PERSIST_STATE": "1", "STATE_DIR": str(state)}
            settings |= {"S3_PERSIST": "1", "S3_DATA_DIR": str(state / "files")}
        self._patience = _SAVE_TIME if state else 0
        environment = bare_environment() | self.aws_environment() | settings | dict(variables)
        self.process = Child(server, listener, environment)

    def aws_calls(self) -> list[meter.AwsCall]:
        """What the functions have asked so far, if `meter.settings` said to record it."""
        return [meter.AwsCall(*call) for call in json.loads(loopback.request(self.url + meter.CALLS_PATH).body)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stop(self._patience)

    def call(self, service: str, action: str, **parameters: Any) -> dict[str, Any]:
        """The emulator checks no signature, so the sandbox needs no SDK, which would read the user's AWS settings."""
        headers = {"X-Amz-Target": f"{_TARGETS[service]}.{action}", "Content-Type": "application/x-amz-json-1.0"}
        reply = loopback.request(self.url + "/", json.dumps(parameters).encode(), headers)
        if reply.status >= 500:  # as for a long poll that the emulator's end cut short
            raise EmulatorError("InternalFailure", reply.body.decode(errors="replace"))
        answer: dict[str, Any] = json.loads(reply.body or "{}")
        if reply.status != 200:
            raise EmulatorError(answer.get("__type", "").rpartition("#")[2], answer.get("message", ""))
        return answer

    def aws_environment(self) -> dict[str, str]:
        """Variables that point an AWS SDK here and nowhere else."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": meter.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": "sandbox",
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def environment(self, stack: str = STACK) -> dict[str, str]:
        """`aws_environment`, and the names of a stack's tables, queues and bucket."""
        tables = {resources.table_variable(table): f"{stack}-{table}" for table in resources.TABLES}
        queues = {
            resources.queue_variable(queue, dead=dead): self.queue_url(queue, stack, dead=dead)
            for queue in resources.QUEUES
            for dead in (False, True)
        }
        return self.aws_environment() | {resources.STACK: stack, BUCKET: _bucket_name(stack)} | tables | queues

    def queue_url(self, queue: QueueName, stack: str = STACK, *, dead: bool = False) -> str:
        return f"{self.url}/{ACCOUNT}/{_queue_name(queue, stack, dead)}"

    def queue_arn(self, queue: QueueName, stack: str = STACK, *, dead: bool = False) -> str:
        return f"arn:aws:sqs:{REGION}:{ACCOUNT}:{_queue_name(queue, stack, dead)}"

    def provision(self, stack: str = STACK, timeouts: Mapping[str, int] = resources.FUNCTION_TIMEOUTS) -> None:
        """Create the stack's tables, queues and bucket, unless the saved state has them."""
        # In us-east-1, creating a bucket that one has already succeeds, and leaves it as it is.
        if (made := loopback.request(f"{self.url}/{_bucket_name(stack)}", b"", method="PUT")).status != 200:
            raise EmulatorError("CreateBucket", made.body.decode(errors="replace"))
        existing = self.call("dynamodb", "ListTables")["TableNames"]
        for table in resources.TABLES:
            if f"{stack}-{table}" not in existing:
                self.call("dynamodb", "CreateTable", **table_definition(table, f"{stack}-{table}"))
        # ministack keys a queue by its URL, port included: created again, an empty one would replace the saved one.
        saved = {url.rpartition("/")[2] for url in self.call("sqs", "ListQueues").get("QueueUrls", ())}
        for queue in resources.QUEUES:
            for name in {_queue_name(queue, stack, dead) for dead in (True, False)} - saved:
                self.call("sqs", "CreateQueue", QueueName=name, Attributes={"FifoQueue": "true"})
            attributes = queue_attributes(
                queue, timeouts[resources.QUEUES[queue].function], self.queue_arn(queue, stack, dead=True)
            )
            self.call("sqs", "SetQueueAttributes", QueueUrl=self.queue_url(queue, stack), Attributes=attributes)

    def send(self, queue: QueueName, body: str, *, group: str) -> None:
        order = {"MessageGroupId": group, "MessageDeduplicationId": uuid4().hex}
        self.call("sqs", "SendMessage", QueueUrl=self.queue_url(queue), MessageBody=body, **order)

    def put_secret(self, path: str, value: str, stack: str = STACK) -> None:
        name = resources.secret_id(stack, path)
        try:
            self.call("secretsmanager", "CreateSecret", Name=name, SecretString=value)
        except EmulatorError as error:
            if error.code != "ResourceExistsException":
                raise
            self.call("secretsmanager", "PutSecretValue", SecretId=name, SecretString=value)

    def delete_secret(self, path: str, stack: str = STACK) -> None:
        self.call(
            "secretsmanager", "DeleteSecret", SecretId=resources.secret_id(stack, path), ForceDeleteWithoutRecovery=True
        )


def _bucket_name(stack: str) -> str:
    return f"{stack}-files"


def _queue_name(queue: QueueName, stack: str, dead: bool) -> str:
    return f"{stack}-{queue}{'-dead' if dead else ''}.fifo"
