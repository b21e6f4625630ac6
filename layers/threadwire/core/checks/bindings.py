"""The rules of a Binding that reach beyond one field. Those of its triggers are in `triggers`."""

from collections.abc import Iterator, Sequence

from threadwire.core.checks import channels
from threadwire.core.checks.linking import person_problems
from threadwire.core.checks.scope import Scope
from threadwire.core.config import AgentBackend, Binding, ChatConnection
from threadwire.core.config.faults import Problem


def problems(binding: Binding, scope: Scope) -> Iterator[Problem]:
    spec = binding.spec
    yield from agent_problems(binding, scope)
    yield from person_problems(binding, scope)
    yield from _connection_problems(binding, scope)
    yield from channels.problems(spec.chat)
    if spec.agent.agent_ref and "context" in spec.model_fields_set:
        yield "spec.context", "is for an agent on a backend. Set it on the Agent."
    elif spec.context.roll_over and spec.context.mode == "off":
        yield "spec.context.rollOver", "needs the context to be measured. Remove it, or remove mode: off."
    yield from _repeats("spec.chat.channels.ids", spec.chat.channels.ids)
    yield from _repeats("spec.chat.channels.names", spec.chat.channels.names)
    yield from _repeats("spec.chat.channels.addedBy.users", spec.chat.channels.added_by.users)
    yield from _repeats("spec.chat.channels.addedBy.groups", spec.chat.channels.added_by.groups)
    yield from _repeats("spec.chat.mentions", [mention.name for mention in spec.chat.mentions])
    yield from _repeats("spec.interactions.approverGroups", spec.interactions.approver_groups)
    yield from _repeats("spec.escalation.users", spec.escalation.users)
    yield from _repeats("spec.escalation.groups", spec.escalation.groups)


def agent_problems(binding: Binding, scope: Scope) -> Iterator[Problem]:
    """The problems under `spec.agent` and `spec.identity`."""
    agent, namespace = binding.spec.agent, binding.metadata.namespace
    if (agent.backend_ref is None) == (agent.agent_ref is None):
        yield "spec.agent", "give exactly one of backendRef (an AgentBackend) and agentRef (a hosted Agent)."
    elif agent.agent_ref:
        yield from scope.reference("spec.agent.agentRef", "Agent", agent.agent_ref.id(namespace), namespace)
        if agent.price:
            yield "spec.agent.price", "goes with backendRef. Give a hosted Agent's price under its model."
    elif agent.backend_ref:
        id = agent.backend_ref.id(namespace)
        yield from scope.reference("spec.agent.backendRef", "AgentBackend", id, namespace)
        if isinstance(backend := scope.find("AgentBackend", id), AgentBackend):
            yield from _backend_problems(binding, backend, scope)


def _backend_problems(binding: Binding, backend: AgentBackend, scope: Scope) -> Iterator[Problem]:
    agent, token = binding.spec.agent, "spec.identity.tokenSecretRef"
    if backend.spec.dialect == "kagent-v1":
        if not (agent.name and agent.namespace):
            yield "spec.agent", f"AgentBackend {backend.id} is kagent-v1. Add the agent's name and namespace."
        elif "/" in agent.name or not agent.name.strip("."):
            yield "spec.agent.name", "is one part of a URL's path. Write the agent's name alone."
    if binding.spec.identity.token_secret_ref and backend.authenticates:
        yield token, f"AgentBackend {backend.id} sends an Authorization header of its own. Remove this token."
    elif binding.spec.identity.token_secret_ref and backend.spec.url:
        yield from scope.cleartext(token, backend.spec.url)


def _connection_problems(binding: Binding, scope: Scope) -> Iterator[Problem]:
    chat, namespace = binding.spec.chat, binding.metadata.namespace
    only = next(iter(scope.declared["ChatConnection"]), None)
    if only is None:
        return
    id = chat.connection_ref.id(namespace) if chat.connection_ref else only
    yield from scope.reference("spec.chat.connectionRef", "ChatConnection", id, namespace)
    connection = scope.find("ChatConnection", id)
    if chat.channel or "channels" in chat.model_fields_set or not isinstance(connection, ChatConnection):
        return
    if connection.direct_message_binding_id != binding.id or any(t.type != "mention" for t in chat.triggers):
        yield (
            "spec.chat.channel",
            "is missing (in YAML, # starts a comment). Write the channel's id, such as C0123456789. Only the "
            "Binding that serves direct messages, with no triggers but mention, can go without.",
        )


def _repeats(field: str, values: Sequence[str]) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for index, value in enumerate(values):
        if first.setdefault(value, index) != index:
            yield f"{field}.{index}", f"{value} is listed twice. Remove one."
