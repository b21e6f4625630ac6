"""The demo: two scripted agents, and a config that binds them to the stand-in's channels."""

import json
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threadwire_sandbox import loopback
from threadwire_sandbox.child import Child, bare_environment

_HERE = Path(__file__).parent
SECRETS = _HERE / "secrets.yaml"


@contextmanager
def running_server(listener: socket.socket) -> Iterator[str]:
    """Yields the server's URL at once; the first request waits for the process."""
    url = loopback.url_of(listener)
    process = Child("threadwire_sandbox.demo.server", listener, bare_environment())
    try:
        yield url
    finally:
        process.stop()


def write_a2a_config(folder: Path, agent_url: str) -> None:
    """A config for the A2A agent at that URL, which is the demo's or the user's own."""
    folder.mkdir()
    (folder / "a2a.yaml").write_text((_HERE / "a2a.yaml").read_text().replace("$AGENT_URL", json.dumps(agent_url)))


def write_config(folder: Path, server_url: str) -> None:
    write_a2a_config(folder, server_url)
    (folder / "hosted.yaml").write_text((_HERE / "hosted.yaml").read_text().replace("$DEMO_URL", server_url))
    for name in ("incidents.yaml", "reports.yaml"):
        shutil.copy(_HERE / name, folder)
    shutil.copytree(_HERE / "runbooks", folder / "runbooks")
