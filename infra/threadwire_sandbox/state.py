"""The folder that `--state` names: the emulator's tables and queues, the stand-in's messages and the demo's port."""

import fcntl
import json
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from threadwire_sandbox import loopback
from threadwire_sandbox.options import SandboxError
from threadwire_sandbox.slack import Workspace


@contextmanager
def kept_in(directory: Path, workspace: Workspace) -> Iterator[Path]:
    """Hold the folder, restore the workspace and save it at the end. Yields the place for the emulator's files."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (directory / "lock").open("w")
    except OSError as error:
        raise SandboxError(f"{directory} cannot hold the state: {error.strerror}. Name another folder.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SandboxError(f"Another sandbox is using {directory}. Stop it, or name another folder.") from None
        messages = directory / "slack.json"
        if messages.exists():
            _restore(workspace, messages)
        try:
            yield directory.resolve() / "aws"
        finally:
            draft = messages.with_suffix(".new")
            draft.write_text(json.dumps(workspace.dump()))
            draft.replace(messages)


def demo_listener(directory: Path, tell: Callable[[str], None]) -> socket.socket:
    """The demo keeps its port between runs, since Threadwire takes an agent at a new address for another agent."""
    path = directory / "demo-port"
    if path.exists():
        try:
            return loopback.listen(int(path.read_text()))
        except OSError, ValueError, OverflowError:
            tell("The demo agent's last port cannot be used. It has a new address, so its conversations start anew.")
    listener = loopback.listen()
    path.write_text(str(listener.getsockname()[1]))
    return listener


def _restore(workspace: Workspace, path: Path) -> None:
    try:
        workspace.restore(json.loads(path.read_bytes()))
    except ValueError, LookupError, TypeError:
        raise SandboxError(f"{path} is damaged, or from a later release. Remove it, or name another folder.") from None
