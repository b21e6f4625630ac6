"""Following `threadwire apply` in a function."""

from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.ports import Runtime, Telemetry
from threadwire.core.config import Config
from threadwire.core.config.applied import ConfigArchive, VersionUnreadable
from threadwire.core.thread.controls import Controls


class LiveConfig:
    def __init__(
        self,
        deploy: str,
        shipped: Config,
        controls: Callable[[], Controls],
        archive: ConfigArchive,
        runtime: Runtime,
        telemetry: Telemetry,
    ) -> None:
        self._deploy = deploy
        self._shipped = self._config = shipped
        self._controls = controls  # it keeps its answer for a few seconds
        self._archive = archive
        self._runtime = runtime
        self._telemetry = telemetry
        self._version: str | None = None
        self._has_followed = False
        self._retry_at = 0.0

    def latest(self) -> Config:
        """The live config, or the last good one if that cannot be read.

        A new process has no last good one, and raises, so that its message is tried again. The shipped config will
        not do: it could ignore a channel that was added since, or skip an approval.
        """
        if self._runtime.now() >= self._retry_at:
            try:
                self._follow()
            except Exception as error:
                if not self._has_followed:
                    raise
                self._telemetry.log("config_not_refreshed", error=error)
                self._retry_at = self._runtime.now() + limits.APPLIED_CONFIG_CACHE
            self._has_followed = True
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
        applied = self._controls().applied.get(self._deploy)
        if applied and (version := applied.live_version) != self._version:
            self._config = self._load(version) if version else self._shipped
            self._version = version
            self._telemetry.log("config_changed", version=version or "deployed")
