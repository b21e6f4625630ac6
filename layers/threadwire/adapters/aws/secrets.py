"""The `Secrets` port on Secrets Manager."""

from typing import Any, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from threadwire.core.base import limits, resources
from threadwire.core.base.ports import Runtime, SecretMissing

_ABSENT = (
    "ResourceNotFoundException",
    "InvalidRequestException",  # it is scheduled for deletion
    "AccessDeniedException",  # a role's grant ends in the random characters that only an existing secret's ARN has
)


class _Version(NamedTuple):
    value: str  # empty if there is none
    stored_at: float
    read_at: float


class SecretsManager:
    """`fresh_for` is for functions that anyone can call, where a stream of bad requests must not cost a read each.

    A value that was read so many seconds ago still counts as fresh, and a missing secret is remembered too.
    """

    def __init__(self, client: Any, stack: str, runtime: Runtime, *, fresh_for: float = 0) -> None:
        self._client = client
        self._stack = stack
        self._runtime = runtime
        self._fresh_for = fresh_for
        self._missing_for = limits.MISSING_SECRET_CACHE if fresh_for else 0
        self._cache: dict[tuple[str, bool], _Version] = {}  # by path, and whether it is the previous value

    def get(self, path: str, *, fresh: bool = False) -> str:
        if value := self._version(path, self._fresh_for if fresh else limits.SECRET_CACHE).value:
            return value
        raise SecretMissing(resources.secret_id(self._stack, path))

    def previous(self, path: str) -> str | None:
        if self._runtime.now() - self._version(path, limits.SECRET_CACHE).stored_at >= limits.HOOK_TOKEN_GRACE:
            return None
        return self._version(path, limits.SECRET_CACHE, previous=True).value or None

    def _version(self, path: str, max_age: float, *, previous: bool = False) -> _Version:
        now, known = self._runtime.now(), self._cache.get((path, previous))
        if known and now - known.read_at < (max_age if known.value else self._missing_for):
            return known
        try:
            version = self._read(path, now, previous=previous)
        except BotoCoreError, ClientError:
            if not (known and known.value):
                raise
            version = known._replace(read_at=now)  # an outage of Secrets Manager must not take a working token away
        if known and known.value != version.value:
            self._cache.pop((path, True), None)
        self._cache[path, previous] = version
        return version

    def _read(self, path: str, now: float, *, previous: bool) -> _Version:
        stage = {"VersionStage": "AWSPREVIOUS"} if previous else {}
        try:
            reply = self._client.get_secret_value(SecretId=resources.secret_id(self._stack, path), **stage)
        except ClientError as error:
            if error.response["Error"]["Code"] in _ABSENT:
                return _Version("", 0, now)
            raise
        stored_at = reply["CreatedDate"].timestamp() if "CreatedDate" in reply else 0
        # A secret stored from a file or `echo` ends in a line break, which is never part of a token.
        return _Version(reply.get("SecretString", "").strip(), stored_at, now)
