"""The sandbox: its parts, started and stopped in order."""

import math
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from threadwire.core.base import resources
from threadwire.core.base.ports import Store
from threadwire.core.config import Config, ConfigError
from threadwire.core.linking.servers import protected_servers
from threadwire_sandbox import demo, front, linking, loopback, socket_mode, state
from threadwire_sandbox.deployment import Deployment, Sources
from threadwire_sandbox.emulator import Emulator, meter
from threadwire_sandbox.emulator.store import open_store
from threadwire_sandbox.functions.event_sources import QueueMapping, run_schedule
from threadwire_sandbox.functions.fork_server import COLD, PYTHON
from threadwire_sandbox.functions.function import Function
from threadwire_sandbox.functions.workers import ForkServer, InvocationFailed, LogLine
from threadwire_sandbox.options import Options, SandboxError
from threadwire_sandbox.secrets_file import as_written
from threadwire_sandbox.serving import LocalOnly, serving
from threadwire_sandbox.slack import Workspace
from threadwire_sandbox.slack.delivery import Courier
from threadwire_sandbox.slack.fitting import fit_to_config
from threadwire_sandbox.slack.server import API_PATH

_OTHERS_AT_ONCE = 12
_WARM_FOR = 10 * 60


class Sandbox:
    """A context manager. Entering raises `ConfigError` or `SandboxError`, and returns once events are accepted.

    `log` gets each line that a function writes, and `tell` what the person who runs the sandbox should know.
    """

    def __init__(self, options: Options, log: Callable[[LogLine], None], tell: Callable[[str], None]) -> None:
        self.options = options
        self.slack = Workspace()
        self.slack.latency = options.delays.slack
        self.ready = threading.Event()
        self._log = log
        self._tell = tell
        self._stopping = threading.Event()
        self._stored_secrets: dict[str, str] = {}

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            self._start(parts)
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    @property
    def config(self) -> Config:
        return self._sources.deployment.config

    @cached_property
    def store(self) -> Store:
        return open_store(self.emulator.url, self.emulator.environment())

    def environment(self, function: str = "turns") -> dict[str, str]:
        """A function's variables. With those of `turns`, any process reaches the tables, queues, secrets and config."""
        return dict(self.functions[function].environment)

    def workers(self) -> list[dict[str, Any]]:
        return [
            {"function": name, "pid": worker.pid, "busy": worker.idle_since is None}
            for name, function in self.functions.items()
            for worker in function.workers()
        ]

    def reload(self) -> None:
        """Read the config and the secrets now. Raises `ConfigError`, and keeps the last good ones."""
        self._sources.reload(self._deploy)

    def check(self) -> None:
        """Raises `SandboxError` if a part that nothing can replace has ended."""
        parts = {"AWS emulator": self.emulator.process, "workers' parent process": self._fork_server.process}
        for name, process in parts.items():
            if not process.running:
                raise SandboxError(f"The {name} has ended. Start the sandbox again.")

    def _start(self, parts: ExitStack) -> None:
        options = self.options
        self._folder = Path(parts.enter_context(TemporaryDirectory(prefix="threadwire-sandbox-")))
        listener = parts.enter_context(_listen(options.port))
        self.url = loopback.url_of(listener)
        saved = parts.enter_context(state.kept_in(options.state, self.slack)) if options.state else None
        self._sources = self._read_sources(parts)
        tokens = self._sources.deployment.socket_tokens() if options.socket else None

        metering = meter.settings(dynamodb_delay=options.delays.dynamodb, record=options.record_aws_calls)
        self.emulator = parts.enter_context(Emulator(saved, variables=metering))
        cold = {COLD: options.python_path or "", PYTHON: options.python} if options.cold else {}
        self._fork_server = ForkServer(self.emulator.aws_environment() | cold)
        self.functions = {name: self._function(name, timeout) for name, timeout in options.timeouts.items()}
        self.courier = Courier(self.url + resources.SLACK_PATH)
        self.slack.listeners.append(self.courier)
        try:
            self.emulator.provision(timeouts={name: math.ceil(limit) for name, limit in options.timeouts.items()})
            self._deploy(self._sources.deployment)
            parts.enter_context(serving(LocalOnly(front.app(self)), listener))
        finally:
            # The workers end first, as if their machine had failed, and see nothing else go away.
            parts.callback(self._stop_work)
        self._start_work()
        if tokens and options.slack_api:
            relay = socket_mode.Relay(self.courier.url, lambda: self.courier.secret, self._tell)
            parts.enter_context(socket_mode.connected(options.slack_api, tokens[0], tokens[1], relay))

    def _read_sources(self, parts: ExitStack) -> Sources:
        options = self.options
        if options.config:
            return Sources(options.config, options.secrets, options)
        config = self._folder / "config"
        if options.agent:
            demo.write_a2a_config(config, options.agent)
        else:
            listener = state.demo_listener(options.state, self._tell) if options.state else loopback.listen()
            demo.write_config(config, parts.enter_context(demo.running_server(listener)))
        return Sources(config, options.secrets or demo.SECRETS, options)

    def _function(self, name: str, timeout: float) -> Function:
        caps = [self._cap(queue) for queue, about in resources.QUEUES.items() if about.function == name]
        return Function(name, self._fork_server, timeout=timeout, at_once=sum(caps) or _OTHERS_AT_ONCE, log=self._log)

    def _cap(self, queue: str) -> int:
        """Each queue has a cap of its own, so a Stop does not wait for the turns that share its function."""
        return self.options.turns_at_once if queue == "turns" else _OTHERS_AT_ONCE

    def _deploy(self, deployment: Deployment) -> None:
        config, secrets = deployment
        for path in self._stored_secrets.keys() - secrets.keys():
            self.emulator.delete_secret(path)
        for path, value in secrets.items() - self._stored_secrets.items():
            self.emulator.put_secret(path, value)
        self._stored_secrets = secrets
        for path in deployment.missing_secrets():
            self._tell(f"The config needs a secret that --secrets does not give: {as_written(path)}")

        fit_to_config(self.slack, config)
        self.slack.token = secrets.get(config.bot_token_path, self.slack.token)
        self.courier.secret = secrets.get(config.signing_secret_path, self.courier.secret)
        shared = self.emulator.environment() | {
            resources.SLACK_API: self.options.slack_api or self.url + API_PATH,
            resources.CAPACITY: str(self.options.turns_at_once),
            **self.options.environment,
        }
        if protected_servers(config):
            linking.provision(self.emulator)
            shared |= linking.environment(config, self.url)
        for name, function in self.functions.items():
            function.deploy(shared | deployment.environment(name, self._folder))

    def _start_work(self) -> None:
        if not self.options.cold:
            for name in ("slack_events", "intake", "turns"):
                try:
                    self.functions[name].warm_up()
                except InvocationFailed as error:
                    raise SandboxError(f"The {name} function did not start: {error}.") from None
        for queue, about in resources.QUEUES.items():
            function, hop = self.functions[about.function], self.options.delays.queue_hop
            mapping = QueueMapping(self.emulator, queue, function, hop, self._cap(queue))
            _in_background(mapping.run, self._stopping)
        for sweep, minutes in resources.SWEEPS.items() if self.options.scheduled_sweeps else ():
            first = 0 if self.options.state else minutes * 60  # saved work fell due while nothing ran
            _in_background(run_schedule, self.functions["sweeps"], sweep, minutes * 60, first, self._stopping)
        _in_background(self._reload_on_change)
        _in_background(self._retire_idle_workers)
        self.ready.set()

    def _stop_work(self) -> None:
        self.ready.clear()
        self._stopping.set()
        self.courier.close()
        self._fork_server.stop()
        for function in self.functions.values():
            function.retire()

    def _reload_on_change(self) -> None:
        while self._sources.wait_for_change(self._stopping):
            with suppress(OSError):  # the sandbox is stopping
                try:
                    self.reload()
                    self._tell("Reloaded the config and the secrets.")
                except ConfigError as error:
                    self._tell(f"{error}\nThe last good version stays in force.")

    def _retire_idle_workers(self) -> None:
        while not self._stopping.wait(60):
            for function in self.functions.values():
                function.retire(idle_for=_WARM_FOR)


def _listen(port: int) -> socket.socket:
    try:
        return loopback.listen(port)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise SandboxError(f"Port {port} cannot be used: {reason}. Name another with --port.") from None


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()
