"""A deployment whose Binding has a hosted Agent: the real loop, between a model and tools on the virtual clock.

The last word of a message picks what the model does: `read`, `change`, `change-two`, `change-slowly`, `ask`,
`delegate`, `attach`, `search`, `look`, `write`, or else a short answer. No two calls have the same arguments, and no
two replies the same words.
"""

import hashlib
import json
import re
from functools import cache
from itertools import count, takewhile
from typing import NamedTuple

from tests.simulation.world import World
from tests.support.hosted import HOST, agent, loaded, tool
from threadwire.core.agents.measurement import Usage
from threadwire.core.hosted import results
from threadwire.core.hosted.builtin import BUILT_IN
from threadwire.core.hosted.enclosures import enclosed
from threadwire.core.hosted.reply import ModelError, Trouble
from threadwire.core.hosted.results import Result
from threadwire.core.hosted.transcript import Entry
from threadwire.usecases.hosted.agent import HostedAgent
from threadwire.usecases.hosted.assignment import Assignment, Host

_CALLS = {
    "read": ["disk"],
    "change": ["restart"],
    "change-two": ["restart", "disk", "restart"],
    "change-slowly": ["migrate"],
    "ask": ["ask-user"],
    "delegate": ["dba"],
    "attach": ["attach-file"],
    "search": ["read-file"],
    "look": ["read-slack"],
}
_SECONDS = {"disk": 0.3, "restart": 2, "migrate": 20}


class ToolRun(NamedTuple):
    name: str
    arguments: str
    decisions: list  # the audit log's, as it stood when the tool ran


@cache
def _config(binding):
    children = [{"name": "dba", "agent": {"agentRef": {"name": "dba"}}}]
    return loaded(
        agent(guidance=f"Use @disk, @restart, @migrate, @{', @'.join(BUILT_IN)}.", children=children),
        agent("dba", description="Looks after databases.", guidance="Use @restart."),
        *(tool(name, inputSchema=HOST, readOnly=name == "disk") for name in _SECONDS),
        binding=json.loads(binding),
    )


class HostedWorld(World):
    def __init__(self, *arguments, **options):
        self.tool_runs = []
        self.looks_at = {}  # the model's arguments to read-slack
        self.whole_replies = {}  # the words of each reply that the model finished, by its number
        self.stale_reasoning = []
        self.numbers = count()
        super().__init__(*arguments, **options)

    def deploy(self, binding=None):
        super().deploy()
        self.config = _config(json.dumps({"interactions": {"toolApprovals": True}} | (binding or {})))

    def transcripts(self):
        """The messages of each conversation, by its thread and its id."""
        found = {}
        for entry in sorted(self.store.scan([Entry], "state"), key=lambda entry: entry.index):
            found.setdefault((entry.thread, entry.conversation), []).append(entry.message)
        return found

    def _services(self):
        services = super()._services()
        host = Host(services, Models(self, services.runtime), Tools(self, services.runtime), open_backend=None)
        services.open_agent = lambda binding, conversation: HostedAgent(Assignment.of(host, binding, conversation))
        return services


class Models:
    """The `Models` port. Like Claude, it signs its reasoning against all that came before."""

    def __init__(self, world, process):
        self._world = world
        self._process = process

    def unfit(self, model, tool):
        return ""

    def stream(self, model, namespace, prompt, reply, silence):
        world, number = self._world, next(self._world.numbers)
        busy = dict.fromkeys(("throttle", "unavailable", "time out", "time out after"), _busy)
        world.chaos.call(self._process, "model.request", 0.4, lambda: None, busy)
        signatures = list(_signatures(prompt))
        if any(each.reasoning not in ("", signatures[place]) for place, each in enumerate(prompt.messages)):
            world.stale_reasoning.append(number)
        script, calls = _next_move(prompt.messages)
        words = [f"r{number}w{each}" for each in range(200 if script == "write" else 0 if calls else 6)]
        for start in range(0, len(words), 20 if script == "write" else 3):
            self._stumble(silence)
            self._process.sleep(0.5)
            yield reply.write("".join(f"{word} " for word in words[start : start + (20 if script == "write" else 3)]))
        self._stumble(silence)
        for place, name in enumerate(calls):
            files = [each.file.id for each in enclosed(prompt.messages)]
            arguments = {
                "ask-user": {"question": "Which cluster?"},
                "dba": {"task": "change"},
                "attach-file": {"name": f"f{number}.csv", "content": f"rows of {number}"},
                "read-file": {"file": files[-1] if files else "none", "search": "error"},
                "read-slack": world.looks_at,
            }
            reply.call(place, name, json.dumps(arguments.get(name, {"host": f"h{number}x{place}"})))
        reply.reasoning, reply.usage, reply.finished = signatures[-1], Usage(100, 10), True
        world.whole_replies[number] = words

    def _stumble(self, silence):
        fault = self._world.chaos.pick("model.event", ("stream cut", "model silent", "die before"))
        if fault == "die before":
            self._process.kill()
        if fault == "model silent":
            self._process.sleep(silence)
        if fault:
            raise _busy()


def _busy():
    return ModelError(Trouble.PASSING, "simulated")


def _signatures(prompt):
    """Of what comes before each message, and then of the whole."""
    digest = hashlib.sha256(repr((prompt.tools, prompt.system)).encode())
    for message in prompt.messages:
        yield digest.hexdigest()
        digest.update(repr(message).encode())
    yield digest.hexdigest()


def _next_move(messages):
    """The script, and the tools to call now. Like a careless model, it repeats a call whose outcome is unknown."""
    since = list(takewhile(lambda message: message.role != "user", reversed(messages)))
    script = re.sub(r"(\n+\[.*\])+\Z", "", messages[-1 - len(since)].text).split()[-1]  # before any line on files
    steps = sum(message.role == "assistant" for message in since)
    is_due = steps == 0 or (steps == 1 and results.is_unknown(Result(since[0].text, since[0].failed)))
    return script, _CALLS.get(script, []) if is_due else []


class _CallFailed(Exception):
    pass


class Tools:
    """The `Tools` port. A tool runs each time that a call reaches it, so that a second one would show."""

    def __init__(self, world, process):
        self._world = world
        self._process = process

    def run(self, tool, remote_name, arguments, most_bytes, caller):
        world, name = self._world, tool.metadata.name

        def effect():
            world.tool_runs.append(ToolRun(name, json.dumps(arguments), world.audit("approval_decided")))
            return Result(f"done to {arguments['host']}")

        errors = {"unavailable": lambda: _CallFailed(results.not_run("it could not be reached"))}
        for fault in ("time out", "time out after", "lands late"):
            errors[fault] = lambda: _CallFailed(results.unknown("it timed out"))
        try:
            return world.chaos.call(self._process, "tool.call", _SECONDS[name], effect, errors)
        except _CallFailed as failure:
            return failure.args[0]
