"""The second step: the stack, by the CDK's own command."""

import os
import shutil
import subprocess
import sys

from threadwire_cli.base.errors import CommandError
from threadwire_cli.deployment.stack import session_in

_BOOTSTRAP_VERSION = "/cdk-bootstrap/hnb659fds/version"  # the parameter that every CDK deploy looks for


class Account:
    """Making one shows that the CDK is installed and that the credentials work."""

    def __init__(self, region: str | None, profile: str | None) -> None:
        if not (cdk := shutil.which("cdk")):
            raise CommandError("The CDK's command is not installed. Run `npm install --global aws-cdk`.")
        self._cdk, self._profile = cdk, profile
        session, self.region = session_in(region, profile)
        self.id = str(session.client("sts", self.region).get_caller_identity()["Account"])
        parameters = session.client("ssm", self.region).get_parameters(Names=[_BOOTSTRAP_VERSION])
        self.is_bootstrapped = bool(parameters["Parameters"])

    def deploy(self) -> None:
        if not self.is_bootstrapped:
            self._run("bootstrap", f"aws://{self.id}/{self.region}")
        self._run("deploy", "--require-approval=never")  # setup has asked

    def _run(self, *arguments: str) -> None:
        print(f"\nRunning `cdk {arguments[0]}`. It can take several minutes.", flush=True)
        command = [self._cdk, *arguments, *([f"--profile={self._profile}"] if self._profile else [])]
        environment = os.environ | {"AWS_REGION": self.region, "AWS_DEFAULT_REGION": self.region}
        if subprocess.run(
            command, env=environment, stdin=None if sys.stdin.isatty() else subprocess.DEVNULL
        ).returncode:
            raise CommandError(f"`cdk {arguments[0]}` failed, and its output says why.")
