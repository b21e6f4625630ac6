"""The `Secrets` port on Secrets Manager."""

from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from threadwire.core.base import limits, resources
from threadwire.core.base.ports import Runtime, SecretMissing

# The second is for a secret that is scheduled for deletion. The third is for one that is not there, too: a role's
# grant ends in the random characters that only an existing secret's ARN has.
_ABSENT = ("ResourceNotFoundException", "InvalidRequestException", "AccessDeniedException")


class SecretsManager:
    def __init__(self, client: Any, stack: str, runtime: Runtime, *, fresh_for: float = 0) -> None:
        self._client = client
        self._fresh_for = fresh_for
        self._stack = stack
        self._runtime = runtime
        self._cache: dict[str, tuple[float, str]] = {}

    def get(self, path: str, *, fresh: bool = False) -> str:
        now = self._runtime.now()
        read_at, value = self._cache.get(path, (0, ""))
        if value and now - read_at < (self._fresh_for if fresh else limits.SECRET_CACHE):
            return value
        name = resources.secret_id(self._stack, path)
        try:
            # A secret stored from a file or `echo` ends in a line break, which is never part of a token.
            value = self._client.get_secret_value(SecretId=name).get("SecretString", "").strip()
        except ClientError as error:
            if error.response["Error"]["Code"] in _ABSENT:
                value = ""
            elif not value:
                raise
        except BotoCoreError:
            # An outage of Secrets Manager should not take a working token away.
            if not value:
                raise
        self._cache[path] = (now, value)
        if not value:
            raise SecretMissing(name)
        return value
