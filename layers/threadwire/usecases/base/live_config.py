"""Following `threadwire apply` in a function."""

from threadwire.core.base import limits
from threadwire.core.base.ports import Runtime, Store, Telemetry
from threadwire.core.config import Config
from threadwire.core.config.applied import AppliedConfig, ConfigArchive, VersionUnreadable


class LiveConfig:
    def __init__(
        self, deploy: str, shipped: Config, store: Store, archive: ConfigArchive, runtime: Runtime, telemetry: Telemetry
    ) -> None:
        self._deploy = deploy
        self._shipped = self._config = shipped
        self._store = store
        self._archive = archive
        self._runtime = runtime
        self._telemetry = telemetry
        self._version: str | None = None
        self._checked_at: float | None = None

    def latest(self) -> Config:
        """The live config, or the last good one if that cannot be read.

        A new process has no last good one, and raises, so that its message is tried again. The shipped config will
        not do: it could ignore a channel that was added since, or skip an approval.
        """
        now = self._runtime.now()
        if self._checked_at is None or now - self._checked_at >= limits.APPLIED_CONFIG_CACHE:
            try:
                self._follow()
            except Exception as error:
                if self._checked_at is None:
                    raise
                self._telemetry.log("config_not_refreshed", error=error)
            self._checked_at = now
        return self._config

    def fault_of(self, version: str) -> str | None:
        """Why this function could not run that version, if it could not."""
        try:
            self._load(version)
        except VersionUnreadable as error:
            return str(error)
        return None

    def _load(self, version: str) -> Config:
        return Config.loads(self._archive.version(self._deploy, version))

    def _follow(self) -> None:
        # The item is gone once a newer deploy has replaced this one, whose last turns may still be running.
        applied = self._store.get(AppliedConfig, AppliedConfig.key_of(self._deploy))
        if applied and (version := applied.live_version) != self._version:
            self._config = self._load(version) if version else self._shipped
            self._version = version
            self._telemetry.log("config_changed", version=version or "deployed")
