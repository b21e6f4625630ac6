"""The A2A client as the runner holds it, and a way to hear a stream out."""

import uuid
from dataclasses import dataclass, field

from threadwire.adapters.a2a import A2AAgent
from threadwire.core.agents.messages import AgentError, Answer, Named, Noticed, Paused, Request
from threadwire.core.agents.output import Output
from threadwire.core.agents.port import Conversation
from threadwire.core.agents.reported_usage import Used
from threadwire.core.base.ports import SecretMissing
from threadwire.core.config import AgentBackend, Binding

TRACE_ID = "0123456789abcdef" * 2


class CachedSecrets:
    """As Secrets Manager behind its cache: a change in `stored` is seen only by a fresh read."""

    def __init__(self, stored=None):
        self.stored, self._cache = stored or {}, {}

    def get(self, path, *, fresh=False):
        if path not in self.stored:
            raise SecretMissing(path)
        if fresh or path not in self._cache:
            self._cache[path] = self.stored[path]
        return self._cache[path]


def connect(backend, binding=None, secrets=None, thread="C0123456789/1.1", name=None):
    """`backend` and `binding` are specs. Each client has read no card yet, unless two share a `name`."""
    head = {"apiVersion": "threadwire/v1", "metadata": {"name": name or f"n{uuid.uuid4().hex}"}}
    binding = binding or {}
    agent = {"backendRef": {"name": head["metadata"]["name"]}, **binding.get("agent", {})}
    return A2AAgent(
        AgentBackend.model_validate({**head, "kind": "AgentBackend", "spec": backend}),
        Binding.model_validate({**head, "kind": "Binding", "spec": {**binding, "agent": agent}}),
        Conversation(thread, TRACE_ID, commit=print),
        secrets or CachedSecrets(),
    )


def request(text="hello", **fields):
    return Request(**{"message_id": uuid.uuid4().hex, "context_id": uuid.uuid4().hex, "text": text, **fields})


def answer(**fields):
    return Answer(message_id=uuid.uuid4().hex, **fields)


@dataclass
class Heard:
    output: Output
    events: list = field(default_factory=list)
    texts: list = field(default_factory=list)  # what a reader saw after each event
    notices: list = field(default_factory=list)
    task = pause = state = error = None

    @property
    def text(self):
        return self.output.text

    @property
    def files(self):
        return [(file.name, file.content) for file in self.output.files.values()]

    @property
    def fault(self):
        return self.error and self.error.fault


def hear(stream, output=None, until=None):
    """Fold a stream's events as the runner does: to its end, or `until` what was heard satisfies a condition."""
    heard = Heard(output or Output())
    try:
        for event in stream:
            heard.events.append(event)
            if isinstance(event, Named):
                heard.task = event.task
            elif isinstance(event, Paused):
                heard.pause = event.pause
            elif isinstance(event, Noticed):
                heard.notices.append(event.sentence)
            elif not isinstance(event, Used):
                heard.output.apply(event)
                heard.state = getattr(event, "state", None)
            heard.texts.append(heard.text)
            if until and until(heard):
                break
    except AgentError as error:
        heard.error = error
    return heard
