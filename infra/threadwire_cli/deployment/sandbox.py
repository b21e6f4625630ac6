"""A running `threadwire sandbox`."""

import json
from pathlib import Path
from urllib.parse import urlsplit

from boto3 import Session

from threadwire.core.base import resources
from threadwire.core.base.ports import Json
from threadwire_cli.base.errors import CommandError
from threadwire_cli.deployment.base import Deployment
from threadwire_sandbox import loopback
from threadwire_sandbox.aws_session import session_without_profile


class Sandbox(Deployment):
    is_local = True

    def __init__(self, url: str) -> None:
        self._url = url = _checked(url)
        self.label = f"the sandbox at {url}"
        self.slack_request_url = url + resources.SLACK_PATH
        try:
            served = json.loads(loopback.request(f"{url}/sandbox/environment", timeout=10).body)
            self.environment = {name: str(served[name]) for name in served if name.startswith(("AWS_", "THREADWIRE_"))}
            options = {
                "endpoint_url": served["AWS_ENDPOINT_URL"],
                "region_name": served["AWS_REGION"],
                "aws_access_key_id": served["AWS_ACCESS_KEY_ID"],
                "aws_secret_access_key": served["AWS_SECRET_ACCESS_KEY"],
            }
        except OSError, ValueError, LookupError, TypeError:
            raise CommandError(f"No sandbox answers at {url}. Start one with `threadwire sandbox`.") from None
        super().__init__(Session(botocore_session=session_without_profile()), **options)

    @property
    def operator(self) -> str:
        return "sandbox"

    def _config_text(self) -> str:
        return Path(self.environment[resources.CONFIG_PATH]).read_text(encoding="utf-8")

    def ask_sweeps(self, event: Json) -> Json:
        timeout = resources.FUNCTION_TIMEOUTS["sweeps"] + 10
        reply = loopback.request(f"{self._url}/sandbox/sweeps", json.dumps(event).encode(), timeout=timeout)
        answer: Json = json.loads(reply.body)
        if reply.status != 200:
            raise CommandError(f"The sandbox's sweeps function failed: {answer['error']}. Its output says why.")
        return answer


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme == "http" and parts.hostname in (loopback.HOST, "localhost") and parts.port:
            return f"http://{parts.hostname}:{parts.port}"
    except ValueError:
        pass
    raise CommandError(f"--sandbox takes a URL on this machine, such as http://{loopback.HOST}:8750, not {url!r}.")
