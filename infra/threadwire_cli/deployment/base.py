"""What a stack and a sandbox have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from boto3 import Session
from botocore.config import Config as ClientConfig

from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.file_bucket import BUCKET, FileBucket
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.aws.secrets import SecretsManager
from threadwire.adapters.aws.sqs import Sqs
from threadwire.core.base import resources
from threadwire.core.base.ports import Json
from threadwire.core.config import Config
from threadwire_cli.base.errors import CommandError


class Deployment(ABC):
    """Its tables, queues and secrets, reached with the operator's own credentials."""

    label: str  # for messages, such as "stack Threadwire in eu-west-1"
    slack_request_url: str
    environment: Mapping[str, str]  # of its functions
    is_local = False  # on this machine, so that no proxy applies

    def __init__(self, session: Session, **client_options: str) -> None:
        self.runtime = SystemRuntime()
        self._session = session
        self._client_options = client_options

    def client(self, service: str, *, read_timeout: float = 30, attempts: int = 3) -> Any:
        retries: Any = {"mode": "standard", "total_max_attempts": attempts}
        proxies: dict[str, str] | None = {} if self.is_local else None
        config = ClientConfig(connect_timeout=5, read_timeout=read_timeout, retries=retries, proxies=proxies)
        options: dict[str, Any] = self._client_options
        return self._session.client(service, config=config, **options)

    @property
    def name(self) -> str:
        return self.environment[resources.STACK]

    @cached_property
    def store(self) -> DynamoDb:
        return DynamoDb(self.client("dynamodb"), self.environment, self.runtime)

    @cached_property
    def bucket(self) -> FileBucket:
        if BUCKET not in self.environment:
            raise CommandError(f"The {self.label} runs an earlier release. Use its command, or deploy this one.")
        return FileBucket(lambda: self.client("s3"), self.environment[BUCKET])

    @cached_property
    def queues(self) -> Sqs:
        return Sqs(self.client("sqs"), self.environment, self.runtime)

    @cached_property
    def secrets(self) -> SecretsManager:
        return SecretsManager(self.client("secretsmanager"), self.name, self.runtime)

    @cached_property
    def config(self) -> Config:
        """The config that the functions run with, which the local files may be ahead of."""
        return Config.loads(self._config_text())

    @property
    @abstractmethod
    def operator(self) -> str:
        """Who runs the command, for the audit log."""

    @abstractmethod
    def _config_text(self) -> str: ...

    @abstractmethod
    def ask_sweeps(self, event: Json) -> Json:
        """Run the `sweeps` function, with its role and on its network, and return its answer."""
