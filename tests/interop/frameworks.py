"""Each framework's own server, in its own pinned environment, which is built on first use."""

import json
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tests.cases.agents import harness
from tests.interop.model import scripted_model
from tests.support.agent_environments import ROOT, python_with
from tests.support.agents import RunningAgent, serving, shared
from threadwire_sandbox import loopback

SERVERS = Path(__file__).with_name("servers")
_PATHS = {
    "agno": "/a2a/agents/sre",
    "mastra": "/api/a2a/sre",
    "microsoft": "/default",
    "microsoft-streaming": "/stream",
    "javascript": "/a2a/jsonrpc",
}
_ENVIRONMENT = {
    "PYTHONPATH": f"{Path(harness.__file__).parent}:{SERVERS}",
    # Nothing may call home.
    "DO_NOT_TRACK": "1",
    "AGNO_TELEMETRY": "false",
    "MASTRA_TELEMETRY_DISABLED": "1",
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OTEL_SDK_DISABLED": "true",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
}
_OLDER_PYTHONS = {"langgraph": "3.14"}  # its requirements file says why


@cache
def _install_node_packages():
    installed, locked = SERVERS / "node_modules" / ".package-lock.json", SERVERS / "package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < locked.stat().st_mtime:
        options = ["--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
        subprocess.run(["npm", "ci", *options], cwd=SERVERS, check=True)


def _command(server):
    if server not in ("mastra", "javascript"):
        python = python_with(
            ROOT / "requirements" / f"interop-{server}.txt", _OLDER_PYTHONS.get(server, sys.executable)
        )
        return [python, SERVERS / f"{server.replace('-', '_')}_server.py"]
    _install_node_packages()
    return ["node", SERVERS / f"{server}_server.mjs"]


@contextmanager
def _started(server):
    with serving(_command(server), [f"{shared(scripted_model).url}/v1"], environment=_ENVIRONMENT) as agent:
        yield agent


def framework(name):
    """A framework's agent, with nothing noted yet. Its server lasts for the whole test process."""
    server = shared(_started, name.removesuffix("-streaming"))
    server.forget()
    path = _PATHS.get(name, "")
    if name == "langgraph":
        found = loopback.request(f"{server.url}/assistants/search", b"{}", {"Content-Type": "application/json"})
        path = f"/a2a/{json.loads(found.body)[0]['assistant_id']}"
    return RunningAgent(server.url + path, server.journal)
