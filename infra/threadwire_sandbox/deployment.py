"""The config and the secrets in force, and the watch that reloads them."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

from threadwire.adapters.config.files import config_files, load_config
from threadwire.adapters.config.runbooks import runbook_folders
from threadwire.core.base import resources
from threadwire.core.config import Config, ConfigError
from threadwire.core.config.faults import Fault
from threadwire_sandbox import linking
from threadwire_sandbox.emulator import STACK
from threadwire_sandbox.options import Options
from threadwire_sandbox.secrets_file import as_written, load_secrets
from threadwire_sandbox.slack import BOT_TOKEN
from threadwire_sandbox.slack.delivery import SIGNING_SECRET

_LOOK_EVERY = 0.2


class Deployment(NamedTuple):
    config: Config
    secrets: dict[str, str]

    def missing_secrets(self) -> list[str]:
        return sorted(self.config.secret_paths() - self.secrets.keys())

    def socket_tokens(self) -> list[str]:
        """The bot's token and the app-level token. Raises `ConfigError`."""
        paths = [self.config.bot_token_path, self.config.connection.secret_path("appToken")]
        if missing := [path for path in paths if path not in self.secrets]:
            raise ConfigError([Fault("--secrets", 0, "", f"--socket needs {as_written(path)}.") for path in missing])
        return [self.secrets[path] for path in paths]

    def environment(self, function: str, folder: Path) -> dict[str, str]:
        """What a function is told of the config, as the stack tells it. Files are written to `folder`."""
        if function == "slack_events":
            return {resources.SIGNING_SECRET_ID: resources.secret_id(STACK, self.config.signing_secret_path)}
        text = self.config.dumps()
        # Named after its content, so that a worker of an earlier deploy keeps its own.
        path = folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
        if not path.exists():
            path.write_text(text)
        return {resources.CONFIG_PATH: str(path)}


class Sources:
    """The files that a deployment is read from. The constructor raises `ConfigError`."""

    def __init__(self, config: Path, secrets: Path | None, options: Options) -> None:
        self._config_folder = config
        self._secrets_file = secrets
        self._options = options
        self._lock = threading.Lock()
        self._relay_secret = token_hex()  # with Socket Mode, only the sandbox's own relay signs requests
        self._runbook_folders: list[Path] = []
        self._read = self._fingerprint()
        self._config = self._load_config()
        self._secrets = self._load_secrets()

    @property
    def deployment(self) -> Deployment:
        if self._options.socket:
            return Deployment(self._config, self._secrets | {self._config.signing_secret_path: self._relay_secret})
        stand_in = {self._config.bot_token_path: BOT_TOKEN, self._config.signing_secret_path: SIGNING_SECRET}
        stand_in |= linking.stand_in_secrets(self._config)
        own_slack = self._options.slack_api and self._options.secrets
        return Deployment(self._config, self._secrets if own_slack else stand_in | self._secrets)

    def reload(self, deploy: Callable[[Deployment], None]) -> None:
        """Deploy what is good of the two, with the last good one of the other. Then raise any `ConfigError`."""
        with self._lock:
            self._read = self._fingerprint()
            faults = []
            try:
                self._config = self._load_config()
            except ConfigError as error:
                faults += error.faults
            try:
                self._secrets = self._load_secrets()
            except ConfigError as error:
                faults += error.faults
            deploy(self.deployment)
        if faults:
            raise ConfigError(faults)

    def wait_for_change(self, stopping: threading.Event) -> bool:
        """A change counts once it has stood still for a moment, since an editor empties a file before it writes."""
        seen = self._read
        while not stopping.wait(_LOOK_EVERY):
            before, seen = seen, self._fingerprint()
            if seen == before != self._read:
                return True
        return False

    def _load_config(self) -> Config:
        config = load_config(self._config_folder, in_vpc=self._options.in_vpc)
        folders = runbook_folders(config, self._config_folder)
        if folders != self._runbook_folders:
            self._runbook_folders = folders
            self._read = self._fingerprint()
        return config

    def _load_secrets(self) -> dict[str, str]:
        return load_secrets(self._secrets_file) if self._secrets_file else {}

    def _fingerprint(self) -> list[object]:
        paths = [self._secrets_file] if self._secrets_file else []
        with suppress(OSError):
            paths += config_files(self._config_folder)
            paths += [path for folder in self._runbook_folders for path in sorted(folder.rglob("*.md"))]
        marks: list[object] = []
        for path in paths:
            with suppress(OSError):
                status = path.stat()
                marks.append((path, status.st_ino, status.st_size, status.st_ctime_ns))
        return marks
