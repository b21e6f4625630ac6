"""Real `cdk deploy` into an emulated AWS account, which enforces IAM and has a new account's Lambda quota."""

import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import botocore.session

from threadwire.core.base import resources
from threadwire_cdk import outputs, packaging
from threadwire_sandbox.emulator import ACCOUNT, REGION, Emulator

ROOT = Path(__file__).parents[2]
LAMBDA_QUOTA = 10


@cache
def cdk_command():
    """The pinned CDK command line, installed on first use."""
    command = ROOT / "node_modules/.bin/cdk"
    if not command.exists():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=ROOT, check=True, capture_output=True)
    return command


def config_with_tokens(folder, count):
    """The example config in `folder`, with this many more Bindings that each have a secret."""
    bindings = [
        {
            "apiVersion": "threadwire/v1",
            "kind": "Binding",
            "metadata": {"name": f"team-{number}"},
            "spec": {
                "agent": {"backendRef": {"name": "sre"}},
                "identity": {"tokenSecretRef": {"name": f"team-{number}"}},
                "chat": {"channel": f"C9{number:09}"},
            },
        }
        for number in range(count)
    ]
    (folder / "base.yaml").write_text((ROOT / "config/threadwire.yaml").read_text())
    (folder / "teams.yaml").write_text("\n---\n".join(map(json.dumps, bindings)))
    return folder


class Account:
    """A context manager. `environment` points any subprocess at the account, as its administrator."""

    def __init__(self, *, bootstrap=True):
        self._bootstrap = bootstrap

    def __enter__(self):
        with ExitStack() as started:
            self._scratch = Path(started.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            self.assembly = self._scratch / "cdk.out"  # where `deploy` leaves each stack's template
            (self._scratch / "denials").touch()
            variables = {
                "AUTH": "true",
                "LAMBDA_ACCOUNT_CONCURRENCY": str(LAMBDA_QUOTA),
                "PYTHONPATH": str(ROOT),
                "TMPDIR": str(self._scratch),
            }
            self._emulator = started.enter_context(
                Emulator(server="tests.support.deployed_server", variables=variables)
            )
            self.url = self._emulator.url
            self.environment = {
                **os.environ,
                **self._emulator.aws_environment(),
                "CDK_HOME": str(self._scratch / "cdk"),
                "CDK_NOTICES": "false",
                "CDK_DISABLE_CLI_TELEMETRY": "true",
                "CDK_DISABLE_VERSION_CHECK": "true",
                "CDK_S3_FORCE_PATH_STYLE": "true",
            }
            self._session = botocore.session.get_session()
            self.client("sts").get_caller_identity()
            if self._bootstrap:
                self.cdk(self._scratch, "bootstrap", f"aws://{ACCOUNT}/{REGION}")
            self._started = started.pop_all()
        return self

    def __exit__(self, *_):
        self._started.close()

    def client(self, service, credentials=None):
        """The administrator's client, or one with the `Credentials` of an assumed role."""
        keys = credentials or {
            "AccessKeyId": self.environment["AWS_ACCESS_KEY_ID"],
            "SecretAccessKey": self.environment["AWS_SECRET_ACCESS_KEY"],
        }
        return self._session.create_client(
            service,
            REGION,
            endpoint_url=self.url,
            aws_access_key_id=keys["AccessKeyId"],
            aws_secret_access_key=keys["SecretAccessKey"],
            aws_session_token=keys.get("SessionToken"),
        )

    def act_as_administrator(self, monkeypatch):
        """Points this process at the account, for commands that run in it."""
        for name, value in self._emulator.aws_environment().items():
            monkeypatch.setenv(name, value)

    def cdk(self, folder, *arguments):
        """Run the CDK command line, which must succeed. Returns all that it printed."""
        result = subprocess.run(
            [cdk_command(), *arguments],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == 0, result.stdout
        return result.stdout

    def deploy(self, folder, **settings):
        """`cdk deploy` in a folder that has a cdk.json. The functions run here, so they get this architecture."""
        settings = {"architecture": packaging.host_architecture()} | settings
        context = [f"--context={key}={value}" for key, value in settings.items()]
        printed = self.cdk(folder, "deploy", "--require-approval=never", f"--output={self.assembly}", *context)
        return Stack(self, settings.get("stack", outputs.DEFAULT_STACK), printed)

    def denials(self):
        """Each call that IAM has refused so far: who, the action and the resource."""
        return (self._scratch / "denials").read_text().splitlines()


class Stack:
    """A deployed stack. `printed` is what its deploy showed."""

    def __init__(self, account, name=outputs.DEFAULT_STACK, printed=""):
        self.account, self.name, self.printed = account, name, printed
        cloudformation, self._lambda = account.client("cloudformation"), account.client("lambda")
        [described] = cloudformation.describe_stacks(StackName=name)["Stacks"]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in described["Outputs"]}
        parts = cloudformation.describe_stack_resources(StackName=name)["StackResources"]
        configurations = [
            self._lambda.get_function_configuration(FunctionName=part["PhysicalResourceId"])
            for part in parts
            if part["ResourceType"] == "AWS::Lambda::Function"
        ]
        self.functions = {function["Handler"].split(".")[1]: function for function in configurations}
        self.variables = self.functions["sweeps"]["Environment"]["Variables"]

    def url(self, path):
        """Where a path of the HTTP API is served on loopback. The printed host name resolves nowhere."""
        api = urlsplit(self.outputs[outputs.SLACK_REQUEST_URL]).hostname.partition(".")[0]
        return f"{self.account.url}/_aws/execute-api/{api}/$default{path}"

    def put_secret(self, path, value):
        name = resources.secret_id(self.name, path)
        self.account.client("secretsmanager").create_secret(Name=name, SecretString=value)

    def invoke(self, function, event):
        """The function's result. It must not fail."""
        reply = self._lambda.invoke(FunctionName=self.functions[function]["FunctionName"], Payload=json.dumps(event))
        result = json.loads(reply["Payload"].read() or "null")
        assert "FunctionError" not in reply, result
        return result

    def log(self, function):
        """All that a function has logged, to explain a failure."""
        group = self.functions[function]["LoggingConfig"]["LogGroup"]
        events = self.account.client("logs").filter_log_events(logGroupName=group)["events"]
        return "\n".join(event["message"] for event in events)
