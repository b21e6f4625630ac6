"""Which config is live: the one that a deploy shipped, or one that `threadwire apply` has put in its place.

All of it is kept by deploy, so a function never reads a config that was checked for other code or other grants.
"""

from typing import ClassVar, Protocol

from pydantic import Field

from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record

APPLIED_PARTITION = "switches"  # beside the paused Bindings, since `Controls` reads both at once


class AppliedConfig(Record):
    """Small, since every worker reads it every few seconds."""

    kind: ClassVar[str] = "applied_config"

    deploy: str
    versions: list[str] = Field(default_factory=list)  # oldest first; the last is live, and none means the deploy's own
    are_all: bool = True  # false once the oldest were dropped, so that a rollback past them would skip some

    @staticmethod
    def key_of(deploy: str) -> Key:
        return Key("state", APPLIED_PARTITION, f"config#{deploy}")

    def key(self) -> Key:
        return self.key_of(self.deploy)

    @property
    def live_version(self) -> str | None:
        return self.versions[-1] if self.versions else None


class Deployed(Model):
    """What a deploy leaves for `apply` and for the next deploy to compare with."""

    config: str  # `Config.dumps()`
    code: str  # a hash of the code that reads configs
    replaced: dict[str, str]  # what this deploy and earlier ones changed, as `changes.replaced_by` gives it


class VersionUnreadable(Exception):
    """The message says why."""


class ConfigArchive(Protocol):
    """The configs of each deploy. `deploy` is a hash of the code and config that it shipped."""

    def deployed(self, deploy: str) -> Deployed | None: ...

    def keep_deployed(self, deploy: str, deployed: Deployed) -> None: ...

    def version(self, deploy: str, version: str) -> str:
        """Raises `VersionUnreadable`."""

    def add_version(self, deploy: str, config: str) -> str: ...

    def erase(self, deploy: str) -> None: ...
