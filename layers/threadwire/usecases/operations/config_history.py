"""Applying a config, rolling it back, and keeping a deploy and an apply from undoing each other."""

from dataclasses import dataclass

from threadwire.core.base import limits
from threadwire.core.base.audit import OPERATIONS, AuditEntry, Detail
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Save
from threadwire.core.config import changes
from threadwire.core.config.applied import AppliedConfig, ConfigArchive, Deployed, VersionUnreadable

_RESOURCES_AUDITED = 50


@dataclass
class History:
    """One deploy's configs, as they were when it was read. A write raises `Conflict` if they have changed since."""

    store: Store
    archive: ConfigArchive
    deployed: Deployed
    applied: AppliedConfig

    def config(self, *, back: int = 0) -> str:
        """The live config, or the one so many applies before it."""
        versions = self.applied.versions
        if back >= len(versions):
            return self.deployed.config
        return self.archive.version(self.applied.deploy, versions[-1 - back])

    @property
    def can_roll_back(self) -> bool:
        return len(self.applied.versions) > (0 if self.applied.are_all else 1)

    def apply(self, version: str, found: list[changes.Change], *, operator: str, now: float) -> None:
        versions = [*self.applied.versions, version]
        self.applied.versions = versions[-limits.APPLY_ROLLBACKS - 1 :]
        self.applied.are_all &= versions == self.applied.versions
        self.store.commit(Save(self.applied), self._audit("config_applied", found, operator, now))

    def roll_back(self, found: list[changes.Change], *, operator: str, now: float) -> None:
        self.applied.versions.pop()
        self.store.commit(Save(self.applied), self._audit("config_rolled_back", found, operator, now))

    def _audit(self, event: str, found: list[changes.Change], operator: str, now: float) -> Save:
        resources = list(dict.fromkeys(change.address[0] for change in found))
        details: dict[str, Detail] = {"operator": operator, "version": self.applied.live_version or "deployed"}
        details |= {"changes": len(found), "resources": resources[:_RESOURCES_AUDITED]}
        return Save(AuditEntry(at=now, event=event, thread=OPERATIONS, details=details))


def read_history(store: Store, archive: ConfigArchive, deploy: str) -> History | None:
    if not (deployed := archive.deployed(deploy)):
        return None
    applied = store.get(AppliedConfig, AppliedConfig.key_of(deploy))
    return History(store, archive, deployed, applied or AppliedConfig(deploy=deploy))


class WouldUndoApply(Exception):
    def __init__(self, version: str, fields: list[str]) -> None:
        super().__init__(version, fields)
        self.version = version
        self.fields = fields


def begin_deploy(
    archive: ConfigArchive, deploy: str, config: str, code: str, before: History | None, *, discard: str = ""
) -> None:
    """Raises `WouldUndoApply`, unless `discard` is the live version: that is how an operator says to go ahead."""
    replaced: dict[str, str] = {}
    if before:
        live = deployed = changes.tree_of(before.deployed.config)
        new = changes.tree_of(config)
        try:
            live = changes.tree_of(before.config())
            lost = changes.lost_by_deploy(deployed, live, new)
        except VersionUnreadable:
            lost = ["unknown, since the applied config cannot be read"]
        version = before.applied.live_version
        if version and lost and discard != version_tag(version):
            raise WouldUndoApply(version, lost)
        latest = changes.replaced_by(changes.changes(live, new))
        earlier = [(field, old) for field, old in before.deployed.replaced.items() if field not in latest]
        replaced = dict([*earlier, *latest.items()][-limits.REPLACED_FIELDS :])
    if not archive.deployed(deploy):  # it is there if CloudFormation is rolling back to it
        archive.keep_deployed(deploy, Deployed(config=config, code=code, replaced=replaced))


def end_deploy(store: Store, archive: ConfigArchive, deploy: str) -> None:
    """It was replaced, rolled back or removed. If the same one is deployed again, it starts with nothing applied."""
    store.erase(AppliedConfig.key_of(deploy))
    archive.erase(deploy)


def version_tag(version: str) -> str:
    """A short name for an S3 version id, which is safe to type in a shell."""
    return "v" + changes.digest(version)[:8]
