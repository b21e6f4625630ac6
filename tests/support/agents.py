"""Agents to test against: real servers in processes of their own, and strict stand-ins.

Each is a context manager that yields an object with `url`, `backend` (an AgentBackend's `spec`), `runs` and
`tool_runs`. `shared(sdk1_agent)` gives one that lasts for the whole test process.

The last line of a message picks what a real server does:

| Words | Result |
|---|---|
| anything else | `ANSWER`, in three chunks |
| `write <chars> <seconds>` | `written(chars)`, a chunk every 50 ms |
| `say <words>` | those words |
| `hold <name>` | the first chunk of `ANSWER`, and the rest after `agent.release(name)` |
| `approve` | asks to run `restart`, then "Restarted db1." or "Left db1 alone." |
| `ask` | asks "Which cluster?", then "Using <answer>." (Strands: the answer alone) |
| `draw` | a2a-sdk only: `chart.png`, and `hosts.csv` in two chunks |
| a file with no text after it | ADK and Strands: the type and the digest of each that reached the model |
| `fail` | raises "scripted failure" |
| `choose`, `direct`, `status` | a2a-sdk only: choices prod and dev; a lone message; an answer in the last status |
| `tool`, `think` | ADK and Strands: calls `disk_usage`; ADK: reasons first |
"""

import atexit
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

from tests.cases.agents import harness
from tests.cases.agents.harness import written
from tests.support.agent_environments import python_for
from tests.support.gateways import agentcore, bearer_gateway, iam_gateway, oauth2_gateway
from tests.support.kagent import kagent
from threadwire_sandbox import loopback
from threadwire_sandbox.child import bare_environment

__all__ = [
    "ANSWER",
    "adk_agent",
    "agentcore",
    "bearer_gateway",
    "iam_gateway",
    "kagent",
    "oauth2_gateway",
    "sdk03_agent",
    "sdk1_agent",
    "shared",
    "strands_agent",
    "written",
]

ANSWER = "".join(harness.ANSWER)
_START_TIME = 180


class RunningAgent:
    def __init__(self, url, journal):
        self.url = url
        self.backend = {"dialect": "a2a", "url": url}
        self.journal = journal

    @property
    def runs(self):
        """Each message that the agent ran, answers included: `message_id`, `context_id`, `task_id`, `text`, `at`."""
        return self._noted("run")

    @property
    def tool_runs(self):
        return [tool.name for tool in self._noted("tool")]

    @property
    def cancels(self):
        """Each cancel that reached an a2a-sdk agent: `task_id`, `at`."""
        return self._noted("cancel")

    def forget(self):
        """Start `runs`, `tool_runs` and `cancels` anew, for the next test of a shared agent."""
        self.journal.write_text("")

    def release(self, name):
        Path(f"{self.journal}.{name}").touch()

    def _noted(self, kind):
        notes = map(json.loads, self.journal.read_text().split("\n")[:-1])
        return [SimpleNamespace(**note) for note in notes if note["kind"] == kind]


def _running(name, *options, port=0):
    """Options are in each script's docstring. `port` brings an agent back where one was."""
    python = sys.executable if name == "sdk1" else python_for(name)
    script = Path(harness.__file__).with_name(f"{name}_agent.py")
    return serving([python, "-E", script], options, port=port)


@contextmanager
def serving(command, options=(), *, port=0, environment=None):
    """Runs `COMMAND FD JOURNAL OPTIONS` in an empty folder, and yields it once it answers on that socket."""
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w+") as log:
        journal = Path(folder, "journal")
        journal.touch()
        with loopback.listen(port) as listener:
            url = loopback.url_of(listener)
            process = subprocess.Popen(
                [*command, str(listener.fileno()), journal, *options],
                stdin=subprocess.PIPE,  # the agent exits when this closes, however the test ends
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                env=bare_environment() | (environment or {}),
                cwd=folder,
            )
        with process:
            try:
                _wait_for_card(url, log)
                yield RunningAgent(url, journal)
            finally:
                process.kill()


def _wait_for_card(url, log):
    try:
        loopback.request(f"{url}/.well-known/agent-card.json", timeout=_START_TIME)
    except OSError as error:
        raise RuntimeError(f"The agent did not start:\n{Path(log.name).read_text()}") from error


sdk1_agent = partial(_running, "sdk1")
sdk03_agent = partial(_running, "sdk03")
adk_agent = partial(_running, "adk")
strands_agent = partial(_running, "strands")


@cache
def shared(start, *options):
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(start(*options))
