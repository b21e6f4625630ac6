"""From documents to a `Config`, or to every fault in them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from threadwire.core.checks import agents, backends, bindings, channels, spend, tools
from threadwire.core.checks.scope import Scope
from threadwire.core.checks.triggers import TEXT_CHECKS, hooks, trigger_problems
from threadwire.core.checks.wording import problems_in
from threadwire.core.config import AgentBackend, ChatConnection
from threadwire.core.config.agent import Agent
from threadwire.core.config.binding import Binding
from threadwire.core.config.catalog import Config, Contents
from threadwire.core.config.faults import ConfigError, Document, Fault, Problem, suggestion
from threadwire.core.config.kinds import KINDS, model_of
from threadwire.core.config.resource import Resource
from threadwire.core.config.tool import Tool
from threadwire.core.linking.servers import links_people

_Checked = list[tuple[Document, Resource]]


def build_config(
    documents: Iterable[Document], *, in_vpc: bool = False, origin: str = "config", whole: bool = True
) -> Config:
    """Raises `ConfigError`. `origin` is what a fault names as its file when it belongs to no one document.

    `whole` is false when some text could not be read: what seems to be missing may be there, and is not reported.
    """
    faults: list[Fault] = []
    checked: _Checked = []
    declared: dict[str, dict[str, Resource | None]] = {kind: {} for kind in KINDS}
    first: dict[tuple[str, str], Document] = {}
    for document in documents:
        if fault := _kind_fault(document):
            faults.append(fault)
            continue
        kind, id = document.data["kind"], _written_id(document.data)
        resource = _validated(document, faults)
        if (earlier := first.setdefault((kind, id), document)) is not document:
            if resource:
                message = f"{kind} {id} is already at {earlier.location}. Rename or remove one."
                faults.append(document.fault("metadata.name", message))
            continue
        declared[kind][id] = resource
        if resource:
            checked.append((document, resource))

    scope = Scope(declared, in_vpc, whole)
    if whole and not declared["ChatConnection"]:
        faults.append(Fault(origin, 0, "", "there is no ChatConnection. Add one that names your Slack app's secret."))
    faults += _connection_faults([first["ChatConnection", id] for id in declared["ChatConnection"]])
    faults += channels.sharing_faults([(document, it) for document, it in checked if isinstance(it, Binding)])
    faults += [document.fault(*problem) for document, resource in checked for problem in _problems(resource, scope)]
    if faults:
        raise ConfigError(faults)
    contents = _contents(checked)
    config = Config(contents, {(resource.kind, resource.id): resource for _, resource in checked})
    if links_people(config):
        contents["signs_people_in"] = True
    return config


def _problems(resource: Resource, scope: Scope) -> Iterator[Problem]:
    match resource:
        case ChatConnection(direct_message_binding_id=str(binding)):
            yield from scope.missing("spec.directMessages.defaultBindingRef", "Binding", binding)
        case AgentBackend():
            yield from backends.problems(resource, scope)
        case Binding():
            yield from bindings.problems(resource, scope)
            yield from spend.problems(resource, scope)
            yield from trigger_problems(resource.spec.chat.triggers)
        case Agent():
            yield from agents.problems(resource, scope)
        case Tool():
            yield from tools.problems(resource, scope)


def _kind_fault(document: Document) -> Fault | None:
    if not isinstance(document.data, dict):
        return document.fault((), "a document must be a mapping with apiVersion, kind, metadata and spec.")
    kind = document.data.get("kind")
    if kind is None:
        return document.fault("kind", f"is required. Write one of {', '.join(KINDS)}.")
    if kind == "Secret":
        return document.fault("kind", "secrets live in Secrets Manager. Remove it, and use threadwire secret set.")
    if not isinstance(kind, str) or kind not in KINDS:
        return document.fault("kind", f"must be one of {', '.join(KINDS)}.{suggestion(str(kind), KINDS)}")
    return None


def _written_id(data: dict[str, Any]) -> str:
    metadata = data["metadata"] if isinstance(data.get("metadata"), dict) else {}
    return f"{metadata.get('namespace') or 'default'}/{metadata.get('name')}"


def _validated(document: Document, faults: list[Fault]) -> Resource | None:
    model = model_of(document.data["kind"])
    try:
        return model.model_validate(document.data, context=TEXT_CHECKS)
    except ValidationError as error:
        faults += [document.fault(*problem) for problem in problems_in(error, model)]
        return None


def _connection_faults(connections: Sequence[Document]) -> Iterator[Fault]:
    for extra in connections[1:]:
        message = f"a deployment serves one ChatConnection, and one is at {connections[0].location}. Remove this one."
        yield extra.fault("kind", message)


def _contents(checked: _Checked) -> Contents:
    texts: dict[str, dict[str, str]] = {}
    for document, resource in checked:
        texts.setdefault(resource.kind, {})[resource.id] = json.dumps(document.data, separators=(",", ":"))
    secrets = {ref.path(owner.metadata.namespace) for _, owner in checked for ref in owner.agent_secrets()}
    bindings = [resource for _, resource in checked if isinstance(resource, Binding)]
    return Contents(
        resources=texts,
        channels=_index((id, it) for it in bindings for id in it.spec.chat.channel_ids),
        name_patterns=_index((pattern, it) for it in bindings for pattern in it.spec.chat.channels.names),
        agent_secrets=sorted(secrets),
        hook_tokens={binding.id: found for binding in bindings if (found := hooks(binding))},
    )


def _index(entries: Iterable[tuple[str, Binding]]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for key, binding in entries:
        index.setdefault(key, []).append(binding.id)
    return index
